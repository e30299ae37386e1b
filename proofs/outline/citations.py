"""Each point is cited by a later step, and stands before the first that cites it."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from certeq.proofs.outline.draft import NOTHING, Assertion, Conclusion, Naming, Part, within, words


def cited_points(parts: Sequence[Part]) -> set[Assertion]:
    """Those on which the argument rests. A condition among them gets its proof."""
    found: set[Assertion] = set()
    waiting = list(_wanted(parts))
    while waiting:
        if (point := waiting.pop()) not in found:
            found.add(point)
            if point.told:
                told, point.told = point.told(), None
                point.claim, point.body = told.claim, told.body
            waiting += _wanted([*filter(None, [point.head]), *point.body])
    return found


def _wanted(parts: Sequence[Part]) -> Iterator[Assertion]:
    """What its sentences cite, and a point with which it ends or from which it concludes without a word."""
    for part, following in pairwise([*parts, None]):
        if not isinstance(part, Assertion):
            yield from _cited([part])
        elif part.unprompted or not following or _is_bare(following):
            yield part


def _is_bare(part: Part) -> bool:
    return isinstance(part, Conclusion) and part.reason in (NOTHING, words("{}", NOTHING))


def _cited(parts: Iterable[Part | None]) -> Iterator[Assertion]:
    return (term for part in parts for term in within(part) if isinstance(term, Assertion))


def in_order(parts: Sequence[Part], wanted: set[Assertion], placed: set[Assertion]) -> Iterator[Part]:
    """With just the wanted points. A supposition that is never cited loses its number."""
    for part in parts:
        if not isinstance(part, Assertion):
            yield from in_order(sorted(_cited([part]), key=lambda point: point.serial), wanted, placed)
            yield part
        elif part in wanted and part not in placed:
            placed.add(part)
            part.body = list(in_order(part.body, wanted, placed))
            yield part
        elif part not in placed and part.head and not part.body:
            yield words("{}.", part.head)
        elif part not in placed:
            yield from _namings(part)


def _namings(point: Assertion) -> Iterator[Naming]:
    for part in point.body:
        if isinstance(part, Naming):
            yield part
        elif isinstance(part, Assertion):
            yield from _namings(part)


def unused_ideas(parts: Sequence[Part], wanted: set[Assertion]) -> Iterator[int]:
    """The places, in the notes, of the ideas that only a dropped point has."""
    for point in (part for part in parts if isinstance(part, Assertion)):
        yield from unused_ideas(point.body, wanted) if point in wanted else point.ideas
