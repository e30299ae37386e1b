"""What a search reports."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from certeq.numeric import compare
from certeq.numeric.number import DIGITS, Number
from certeq.symbolic.lotteries.lottery import Finite
from certeq.symbolic.theories.margins import has_share
from certeq.symbolic.theories.theory import Theory

Lotteries = tuple[Finite, ...]


class Progress(NamedTuple):
    done: int
    total: int


class Method(NamedTuple):
    name: Literal["sorting", "all pairs", "staircases"]
    reason: str = ""


@dataclass(frozen=True)
class Census:
    lotteries: int = 0
    cycles: int = 0  # sets of three; undecided pairs could only add to them
    ties: int = 0  # pairs
    undecided: int = 0  # pairs
    acyclic: bool | None = True  # no cycle of any length; None if that is not known
    examples: tuple[Sequence[Finite], ...] = ()  # each lottery beats the next, and the last beats the first
    intransitive_ties: int | None = 0  # triples A ~ B ~ C where A beats C; None if pairs are undecided
    indifferences: tuple[Sequence[Finite], ...] = ()  # examples of those
    method: Method = field(default=Method("all pairs"), compare=False)


@dataclass(frozen=True, repr=False)
class Cycle(Sequence[Finite]):
    """Lotteries in a ring, with the certified share or margin of each against the next."""

    lotteries: Lotteries
    links: tuple[Number, ...]
    signs: tuple[int | None, ...]  # of the links' margins: all 1, unless it shows intransitive indifference
    measure: str  # "share" or "margin"

    @classmethod
    def of(cls, theory: Theory, lotteries: Iterable[Finite], digits: int = DIGITS) -> "Cycle":
        ring = tuple(lotteries)
        pairs = list(zip(ring, ring[1:] + ring[:1], strict=True))
        measure = compare.share if has_share(theory) else compare.margin
        links = tuple(link for pair in pairs if (link := measure(theory, *pair, digits)) is not None)
        signs = tuple(compare.preference(theory, *pair) for pair in pairs)
        return cls(ring, links, signs, measure.__name__)

    @property
    def weakest(self) -> Number:
        return min(self.links, key=lambda link: link.lower)

    def __len__(self) -> int:
        return len(self.lotteries)

    def __getitem__(self, i: Any) -> Any:
        return self.lotteries[i]

    def __repr__(self) -> str:
        steps = (f"{lottery} {RELATIONS[sign]} " for lottery, sign in zip(self, self.signs, strict=True))
        return "".join(steps) + str(self[0])

    def _repr_latex_(self) -> str:
        steps = (f"{lottery.latex()} {_LATEX[sign]} " for lottery, sign in zip(self, self.signs, strict=True))
        return f"${''.join(steps)}{self[0].latex()}$"


RELATIONS = {1: "≻", 0: "~", -1: "≺", None: "?"}
_LATEX = {1: r"\succ", 0: r"\sim", -1: r"\prec", None: "?"}
