"""The result of a search for cycles, as text, JSON, a table and HTML."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from certeq.core.aliases import JsonObject, Record
from certeq.core.text import only_if
from certeq.jobs.display import html_table
from certeq.jobs.saved_fits import Fitted
from certeq.numeric.cycles.census import RELATIONS, Census, Cycle
from certeq.numeric.number import Number
from certeq.symbolic.lotteries.lottery import Finite
from certeq.symbolic.terms.printing import text
from certeq.symbolic.theories.margins import has_value
from certeq.symbolic.theories.theory import Theory

_LEGIBLE = 60  # characters of an exact form that is shown beside its decimal


@dataclass(frozen=True, repr=False, kw_only=True)
class Cycles(Census):
    examples: tuple[Cycle, ...]
    indifferences: tuple[Cycle, ...]
    theory: Theory
    searched: str
    total: int | None  # lotteries to search; None for a range of payoffs, where the counts are of the example
    strongest: bool
    length: int  # that was asked of the examples
    stopped: str  # why it ended early, if it did: the counts are then of the simplest `lotteries`
    names: Mapping[Finite, str]  # the user's, for lotteries in the examples
    rescaled: int  # lotteries whose probabilities were rescaled to sum to 1
    fitted: Fitted | None = None  # if the theory is a fit, whose choice rule then gives the shares

    @property
    def partial(self) -> bool:
        return bool(self.stopped)

    @cached_property
    def sample_size(self) -> int | None:
        """The choices on each pair that show every majority of the strongest cycle, with 80% power."""
        if not (self.strongest and self.examples):
            return None
        from certeq.numeric.fits.power import to_see_cycle  # SciPy's laws are slow to load

        cycle = self.examples[0]
        if self.fitted and self.fitted.rule != "stated":
            from certeq.numeric.fits.disagreement import Chooser

            return None if cycle[0].states else to_see_cycle(Chooser(*self.fitted).shares_of(cycle))
        return to_see_cycle([*map(float, cycle.links)]) if cycle.measure == "share" else None

    @property
    def conclusion(self) -> str:
        if self.acyclic:
            if has_value(self.theory):
                return "no cycle of any length: the theory gives each lottery a value of its own"
            return "no cycle of any length among these lotteries: every pair was decided exactly"
        if self.acyclic is None:
            if self.partial:
                return "no cycle so far"
            if self.total is None:
                return "no cycle was found, which is no proof that there is none"
            return "no cycle was found, but an undecided pair might close one"
        if self.strongest and self.examples and not self.partial:
            cycle = self.examples[0]
            return f"the strongest cycle found has a weakest {cycle.measure} of {cycle.weakest.decimal}"
        found = "there are cycles" if self.cycles else "there are cycles, though none of three lotteries"
        return found + only_if(
            self.length > 3 and not self.examples, f"; none of length {self.length} was found"
        )

    def to_json(self) -> JsonObject:
        counts = (
            "lotteries",
            "cycles",
            "ties",
            "undecided",
            "acyclic",
            "intransitive_ties",
            "partial",
            "total",
        )
        return {
            "theory": str(self.theory),
            "searched": self.searched,
            **{name: getattr(self, name) for name in (*counts, "stopped", "rescaled", "conclusion")},
            "sample_size": self.sample_size,
            "method": None if self.total is None else self.method._asdict(),
            "examples": [[*map(str, cycle)] for cycle in self.examples],
            "links": [[{c.measure: link.to_json()} for link in c.links] for c in self.examples],
            "indifferences": [[*map(str, triple)] for triple in self.indifferences],
            "names": {str(lottery): name for lottery, name in self.names.items()},
        }

    def rows(self, *, indifference: bool = False) -> list[Record]:
        """A row for each link of each example. A partial result says so, even with no example."""
        scope = {"partial": "yes", "lotteries": self.lotteries, "cycles": self.cycles} if self.partial else {}
        rows = [
            {"example": number}
            | ({"name": self.names.get(a, "")} if self.names else {})
            | {
                "lottery": str(a),
                "against": str(b),
                "preferred": {1: "lottery", -1: "against"}.get(sign, "neither"),
            }
            | {cycle.measure: link.decimal, "exact": link.to_json()["exact"]}
            | scope
            for number, cycle in enumerate(self.indifferences if indifference else self.examples, 1)
            for a, sign, b, link in _links(cycle)
        ]
        return [scope] if scope and not rows else rows

    def text(self, *, indifference: bool = False) -> str:
        """With `indifference`, the examples are those of A ~ B ~ C where A is preferred to C."""
        lines = [f"{label:<11}{fact}" for label, fact in self._facts(indifference)]
        for cycle in self.indifferences if indifference else self.examples:
            links = [
                (self._named(a), RELATIONS[sign], self._named(b), link) for a, sign, b, link in _links(cycle)
            ]
            width = max(len(a) for a, *_ in links)
            lines += [
                "",
                *(f"  {a:<{width}} {r} {b:<{width}}  {cycle.measure} {_shown(n)}" for a, r, b, n in links),
            ]
        return "\n".join(lines)

    def __repr__(self) -> str:
        return self.text()

    def _repr_html_(self) -> str:
        rows = list(self._facts())
        for cycle in self.examples:
            links = f"{cycle.measure}s {', '.join(link.decimal for link in cycle.links)}"
            rows += [("example", cycle._repr_latex_()), ("", links)]
        return html_table(rows)

    def _facts(self, indifference: bool = False) -> Iterator[tuple[str, str]]:
        yield "theory", str(self.theory)
        if self.total is None:
            yield "lotteries", self.searched
        else:
            rescaled = (
                f"; {self.rescaled:,} had their probabilities rescaled to sum to 1" if self.rescaled else ""
            )
            yield "lotteries", f"{self.total:,} ({self.searched}){rescaled}"
        if self.partial:
            scope = (
                f"; what follows is exact for the {self.lotteries:,} simplest lotteries" if self.total else ""
            )
            yield "partial", self.stopped + scope
        if self.total is not None:
            shown = len(self.examples) if self.length == 3 and not (self.strongest or indifference) else 0
            bound = "at least " if self.undecided and not self.acyclic else ""
            listed = f"; the {shown:,} simplest follow" if 1 < shown < self.cycles else ""
            yield "cycles", f"{bound}{self.cycles:,}{listed}"
            broken = ""
            if self.intransitive_ties or indifference:
                count = "an unknown number of" if (n := self.intransitive_ties) is None else f"{n:,}"
                broken = f"; A ~ B ~ C with A ≻ C in {count} triple{only_if(n != 1, 's')}"
            yield "ties", f"{self.ties:,}{broken}"
            yield "undecided", f"{self.undecided:,}"
            yield "method", ": ".join(filter(None, self.method))
        yield "result", self.conclusion
        if n := self.sample_size:
            yield "to see it", f"{n:,} choices on each pair give 80% power to show every link at the 5% level"

    def _named(self, lottery: Finite) -> str:
        return f"{self.names[lottery]} = {lottery}" if lottery in self.names else str(lottery)


def _links(cycle: Cycle) -> Iterator[tuple[Finite, Any, Finite, Number]]:
    return zip(cycle, cycle.signs, cycle[1:] + cycle[:1], cycle.links, strict=True)


def _shown(link: Number) -> str:
    exact = "" if link.form is None else text(link.form)
    return (
        f"{link.decimal} ({exact})"
        if exact not in ("", link.decimal) and len(exact) <= _LEGIBLE
        else link.decimal
    )
