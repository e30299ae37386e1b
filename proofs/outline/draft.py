"""The parts of a short proof, before they are numbered and printed."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import count
from typing import Any, NamedTuple

from sympy.logic.boolalg import Boolean

from certeq.core.nodes import Equal, Relation
from certeq.core.text import only_if
from certeq.proofs.trusted.kernel import Phrase
from certeq.symbolic.terms.binders import LawPredicate


class Aim(NamedTuple):
    """A sentence that states what is left to show."""

    opening: Phrase  # such as "Taking logarithms, "
    claim: Any


class Naming(Phrase):
    """A sentence that gives a function the letter by which later points know it."""


class Definition(Naming):
    """A sentence that holds beyond the point in which it first comes up."""


class Conclusion(NamedTuple):
    claim: Any
    reason: Phrase  # such as "by (1)"


@dataclass(eq=False)
class Assertion:
    """A numbered statement and its proof. Among a phrase's terms, it stands for its number."""

    claim: Any
    body: list["Part"]
    head: Phrase | None = None  # the statement, if it supposes something within this point alone
    rests_on: frozenset[Boolean] | None = None  # the facts that it uses, if it may be moved
    gives: frozenset[Boolean] = frozenset()
    outside: frozenset[Boolean] = frozenset()  # the facts that hold without its supposition
    ideas: range = range(0)  # the places, in the notes, of those that its proof has
    told: Callable[[], "Assertion"] | None = None  # it is told only once it is known to be cited
    unprompted: bool = False  # later steps cite it in words, and not by its number
    serial: int = field(default_factory=count().__next__)


Part = Phrase | Aim | Conclusion | Assertion  # a phrase is a sentence here
Ground = Any  # a point, a fact or a phrase, which can be cited
NOTHING = Phrase("", ())
BY_ALGEBRA = Phrase("by algebra, ", ())


def words(says: str, *terms: Any) -> Phrase:
    return Phrase(says, terms)


def as_clause(sentence: Phrase) -> Phrase:
    says = sentence.says.format(*sentence.terms) if sentence.says == "{}." else sentence.says
    if sentence.says == "{}.":
        return words("{}", says[0].lower() + says[1:].removesuffix("."))
    return Phrase(says[0].lower() + says[1:].removesuffix("."), sentence.terms)


def stating(claim: Any, reason: Phrase) -> Assertion:
    return Assertion(claim, [Conclusion(claim, reason)])


def listed(items: Iterable[Any], last: str = " and ", between: str = ", ") -> Phrase:
    items = list(dict.fromkeys(items))
    compound = [isinstance(each, Boolean) and each.is_Boolean and not each.is_Not for each in items]
    holes = ["({})" if loose and items[1:] else "{}" for loose in compound]
    return words(last.join(filter(None, (between.join(holes[:-1]), *holes[-1:]))), *items)


def _in_order(grounds: Iterable[Ground]) -> list[Ground]:
    return sorted(
        grounds, key=lambda each: (0, each.serial) if isinstance(each, Assertion) else (1, _is_clause(each))
    )


def _is_clause(ground: Ground) -> bool:
    if isinstance(ground, Phrase):
        return any(verb in ground.says for verb in (" is ", " are ", " holds "))
    return isinstance(ground, Boolean) and ground.has(LawPredicate)


def citing(grounds: Iterable[Ground], says: str) -> Phrase:
    """The grounds at the `{}`, as the objects of a word such as "using". With none, the phrase is empty."""
    grounds = [words("that {}", each) if _is_clause(each) else each for each in _in_order(grounds)]
    return words(says, listed(grounds)) if grounds else NOTHING


def because(grounds: Iterable[Ground], end: str = "") -> Phrase:
    """Such as "by (1) and (2)", or "since x > 0"."""
    grounds = _in_order(grounds)
    points = [each for each in grounds if isinstance(each, Assertion)]
    if points and any(map(_is_clause, grounds)):
        return words("by {}, since {}" + end, listed(points), listed(grounds[len(points) :]))
    return words(("by {}" if points else "since {}") + end, listed(grounds)) if grounds else NOTHING


def alike(a: Any, b: Any) -> bool:
    """They are one comparison, with terms moved across."""
    if not (isinstance(a, Relation) and a.func is b.func):
        return bool(a == b)
    return a.rhs - a.lhs in (b.rhs - b.lhs, *only_if(isinstance(a, Equal), [b.lhs - b.rhs]))


def within(part: Any) -> Iterator[Any]:
    """The terms of a phrase or a conclusion, and the points that it cites."""
    if isinstance(part, Phrase):
        yield from (term for each in part.terms for term in within(each))
    elif isinstance(part, Aim | Conclusion):
        yield from (term for each in part for term in within(each))
    else:
        yield part
