"""The parts of a short proof, before they are numbered and printed."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from certeq.proofs.trusted.kernel import Phrase


class Aim(NamedTuple):
    """A sentence that states what is shown next."""

    opening: Phrase
    claim: Any


class Conclusion(NamedTuple):
    claim: Any
    reason: Phrase  # such as "by (1)"


@dataclass(eq=False)
class Point:
    """A numbered statement and its proof. Among a phrase's terms, it stands for its number."""

    claim: Any
    body: list["Part"]
    opening: Phrase | None = None  # what is supposed, within this point alone


Part = Phrase | Aim | Conclusion | Point  # a phrase is a sentence here


def words(says: str, *terms: Any) -> Phrase:
    return Phrase(says, terms)


def listed(items: Iterable[Any], last: str = " and ", between: str = ", ") -> Phrase:
    items = list(dict.fromkeys(items))
    holes = ["{}"] * len(items)
    return words(last.join(filter(None, (between.join(holes[:-1]), *holes[-1:]))), *items)


def because(grounds: Iterable[Any], lead: str = "", end: str = "") -> Phrase:
    """Such as "by (1) and (2), since x > 0". With no grounds it is empty, without its lead and end."""
    grounds = list(grounds)
    points = [each for each in grounds if isinstance(each, Point)]
    others = [each for each in grounds if not isinstance(each, Point)]
    clauses = [words(says, listed(some)) for says, some in (("by {}", points), ("since {}", others)) if some]
    return words(f"{lead}{{}}{end}" if clauses else "", listed(clauses))
