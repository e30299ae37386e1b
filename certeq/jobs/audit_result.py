"""The table of theories against axioms."""

from collections.abc import Mapping
from dataclasses import dataclass
from html import escape
from textwrap import indent
from typing import Any

from certeq.core.aliases import JsonObject
from certeq.core.errors import InputError
from certeq.core.text import aligned, only_if
from certeq.jobs import inputs
from certeq.jobs.display import html_table
from certeq.proofs.axioms.outcome import AxiomVerdict
from certeq.proofs.outline.explained import commented
from certeq.proofs.trusted.axioms import AXIOMS, Payoffs
from certeq.symbolic.theories.theory import Theory

_LARGEST = 10**100  # of an end of the range, which floats must hold with room to spare
_WIDTH = max(map(len, AXIOMS)) + 2


@dataclass(frozen=True, repr=False)
class TheoryAudit:
    """One theory's cells, by the axioms' names."""

    theory: Theory
    axioms: Mapping[str, AxiomVerdict]
    gap: str | None  # a place in the range at which the theory is undefined
    typed: str = ""  # the theory as it was given, if that was text in the notation

    def __getitem__(self, axiom: str) -> AxiomVerdict:
        return self.axioms[axiom]

    def to_json(self, explain: bool = False, latex: bool = False) -> JsonObject:
        cells = {
            name: cell.to_json() | cell.explanation(explain, latex) for name, cell in self.axioms.items()
        }
        return {"theory": str(self.theory), "axioms": cells, "undefined": self.gap}

    def text(self, explain: bool = False, full: bool = False, latex: bool = False) -> str:
        plain = commented if latex else str
        lines = [plain(str(self.theory)), *only_if(self.gap, [plain(f"  It is {self.gap}.")])]
        for name, cell in self.axioms.items():
            lines.append(plain(f"  {name:{_WIDTH}}{cell.verdict:9}{cell.finding}"))
            if explain or full or latex:
                shown = f"{plain(AXIOMS[name].definition)}\n{cell.explain(full, latex)}\n"
                lines.append(indent(shown, "" if latex else " " * 6))
        return "\n".join(lines)

    __repr__ = text

    def _repr_html_(self) -> str:
        findings = (
            (name, cell.verdict, f"${cell.witness.latex()}$" if cell.witness else cell.finding)
            for name, cell in self.axioms.items()
        )
        remark = f". It is {self.gap}." if self.gap else ""
        return f"<p>{escape(self.theory._repr_latex_() + remark)}</p>{html_table(findings)}"


@dataclass(frozen=True, repr=False)
class Audit:
    """A row for each theory. `audit[0]` is the first; for one theory, `audit["dominance"]` is a cell."""

    rows: tuple[TheoryAudit, ...]
    payoffs: Payoffs

    def __getitem__(self, key: int | str) -> Any:
        if isinstance(key, str) and len(self.rows) > 1:
            raise InputError(f"this audit has several theories, so choose one first: audit[0][{key!r}]")
        return self.rows[0][key] if isinstance(key, str) else self.rows[key]

    def __len__(self) -> int:
        return len(self.rows)

    def to_json(self, explain: bool = False, latex: bool = False) -> list[JsonObject]:
        return [row.to_json(explain, latex) for row in self.rows]

    def records(self) -> list[dict[str, str]]:
        """A line for each cell, as for a table or a DataFrame."""
        return [
            {"theory": str(row.theory), "axiom": name, "verdict": cell.verdict, "scope": cell.scope}
            | {"witness": str(cell.witness or "")}
            for row in self.rows
            for name, cell in row.axioms.items()
        ]

    def text(self, explain: bool = False, full: bool = False, latex: bool = False) -> str:
        lines = self._overview()
        table = aligned(lines)
        rows = [row.text(explain, full, latex).rstrip() for row in self.rows]
        return "\n\n".join(only_if(lines, [commented(table) if latex else table]) + rows)

    __repr__ = text

    def _repr_html_(self) -> str:
        return html_table(self._overview()) * (len(self) > 1) + "".join(
            row._repr_html_() for row in self.rows
        )

    def _overview(self) -> list[list[str]]:
        """The verdicts side by side, where there are several theories."""
        titles = [row.theory.title for row in self.rows]
        header = [f"{i}. {title}" if titles.count(title) > 1 else title for i, title in enumerate(titles, 1)]
        lines = ([name, *(_brief(row[name]) for row in self.rows)] for name in self.rows[0].axioms)
        return [["", *header], *lines] if len(self.rows) > 1 else []


def payoff_range(given: Any) -> Payoffs:
    ends = inputs.interval(given, "0..100, or -oo..oo")
    if not all(end.is_infinite or (end.is_Rational and abs(end) < _LARGEST) for end in ends):
        raise InputError("each end of the payoffs must be oo, -oo, or a fraction below 1e100 in size")
    return Payoffs(*ends)


def _brief(cell: AxiomVerdict) -> str:
    return cell.verdict + only_if(cell.statement.branches, f" to {cell.statement.branches} branches")
