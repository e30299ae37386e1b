"""A reason for a step of arithmetic is a phrase, which may cite points of its own and name an idea."""

from collections.abc import Iterator

from certeq.proofs.outline.draft import Assertion, Conclusion, Part, because, within, words
from certeq.proofs.trusted.kernel import Phrase


class Idea(str):
    """Among a phrase's terms, but not printed there. So a reason that is dropped leaves no trace."""


def with_idea(idea: str, reason: Phrase) -> Phrase:
    return words("{}", reason, Idea(idea))


def ideas(part: Part) -> Iterator[Idea]:
    if isinstance(part, Assertion):
        yield from (idea for each in part.body for idea in ideas(each))
    else:
        yield from (term for term in within(part) if isinstance(term, Idea))


def moment() -> int:
    """Points that are made from here on have a greater serial."""
    return Assertion(None, []).serial


def spelt_out(conclusion: Conclusion, since: int) -> list[Part]:
    """After the points that it needs and that were made since then. A lone point may be the whole reason."""
    points: dict[Assertion, None] = {}

    def gather(part: Part) -> None:
        for point in _cited(part):
            if point.serial > since and point not in points:
                gather(point)
                points[point] = None

    gather(conclusion)
    last = next(reversed(points), None)
    if last and conclusion.reason == because([last]) and isinstance(only := last.body[0], Conclusion):
        del points[last]
        conclusion = conclusion._replace(reason=only.reason)
    return [*points, conclusion]


def _cited(part: Part) -> Iterator[Assertion]:
    """The points outside it."""
    if isinstance(part, Assertion):
        return (point for each in part.body for point in _cited(each) if point not in part.body)
    return (term for term in within(part) if isinstance(term, Assertion))
