"""Results that show as labelled lines: in plain text, and typeset in a notebook."""

from collections.abc import Iterable, Iterator
from html import escape
from typing import Any, NamedTuple

from certeq.core.text import only_if
from certeq.numeric.number import Number
from certeq.symbolic.terms.printing import text

_WIDE = 200  # characters of an exact form, past which only the JSON has it


class Typeset(NamedTuple):
    text: str
    latex: str  # between dollar signs


Lines = Iterator[tuple[str, str | Typeset]]  # each with its label


class Summary:
    def lines(self) -> Lines:
        raise NotImplementedError

    def __repr__(self) -> str:
        lines = [(label, each.text if isinstance(each, Typeset) else each) for label, each in self.lines()]
        width = max(len(label) for label, _ in lines) + 2
        return "\n".join(label.ljust(width) + value for label, value in lines)

    def _repr_html_(self) -> str:
        lines = self.lines()
        return html_table((label, each.latex if isinstance(each, Typeset) else each) for label, each in lines)


def html_table(rows: Iterable[Iterable[str]]) -> str:
    """Rows of text, each headed by its first cell."""

    def cell(tag: str, content: str) -> str:
        return f'<{tag} style="text-align: left">{escape(content)}</{tag}>'

    lines = (cell("th", label) + "".join(cell("td", each) for each in rest) for label, *rest in rows)
    return f"<table>{''.join(f'<tr>{line}</tr>' for line in lines)}</table>"


def as_read(**given: Any) -> Iterator[tuple[str, Typeset]]:
    for label, each in given.items():
        note = " (probabilities rescaled to sum to 1)" if getattr(each, "rescaled", False) else ""
        yield label, Typeset(f"{each}{note}", each._repr_latex_() + note)


def number_line(number: Number) -> Typeset:
    exact = number.decimal if number.form is None else text(number.form)
    short = exact != number.decimal and len(exact) <= _WIDE
    return Typeset(number.decimal + only_if(short, f", exactly {exact}"), number._repr_latex_())
