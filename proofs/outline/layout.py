"""The draft as lines: points are numbered, and moved out of what they do not depend on."""

from collections.abc import Iterator, Mapping, Sequence
from string import Formatter
from typing import Any

import sympy as sp

from certeq.core.nodes import Held, If, Kink, Relation
from certeq.core.text import only_if
from certeq.proofs.outline.document import Line, Math, formula
from certeq.proofs.outline.draft import (
    BY_ALGEBRA,
    NOTHING,
    Aim,
    Assertion,
    Conclusion,
    Definition,
    Part,
    alike,
    within,
    words,
)
from certeq.proofs.outline.names import Named, abbreviated
from certeq.proofs.trusted.kernel import Phrase
from certeq.symbolic.terms.binders import Binder, Constant, Dominates, Exists, ForAll, Surely
from certeq.symbolic.terms.printing import latex, text

Piece = str | Math
_SHORT = 50  # characters of a claim that is worth repeating at the end of its proof


def arranged(parts: Sequence[Part]) -> list[Part]:
    """Aims that only restate each other are joined, and a point follows those that can stand without it."""
    result: list[Part] = []
    for part in parts:
        if isinstance(part, Assertion):
            part.body = arranged(part.body)
            result += _standing_alone(part)
        elif isinstance(part, Aim) and result and isinstance(last := result[-1], Aim):
            openings = [each for each in (last.opening, part.opening) if each not in (NOTHING, BY_ALGEBRA)]
            if len(openings) < 2:
                result.pop()
                part = Aim(openings[0] if openings else max(last.opening, part.opening), part.claim)
        elif isinstance(part, Conclusion) and result and _repeats(part, result[-1]):
            continue
        result.append(part)
    return result


def _repeats(conclusion: Conclusion, before: Part) -> bool:
    if not isinstance(before, Assertion) or before.head:
        return False
    cited = [term for term in within(conclusion.reason) if not isinstance(term, str)]
    return cited == [before] and _same(before.claim, conclusion.claim)


def _same(a: Any, b: Any) -> bool:
    return alike(a, b) or (isinstance(b, sp.Basic) and text(_tidied(a)) == text(_tidied(b)))


def _standing_alone(point: Assertion) -> Iterator[Part]:
    """Take them from the start of its proof."""
    known = set(point.outside)
    kept: list[Assertion] = []
    while point.head is None and point.body and isinstance(point.body[0], Definition):
        yield point.body.pop(0)
        if point.body and isinstance(aim := point.body[0], Aim) and aim.opening.says == "so ":
            point.body[0] = aim._replace(opening=NOTHING)  # the statement now comes in between
    while point.body and isinstance(first := point.body[0], Assertion):
        del point.body[0]
        free = first.rests_on is not None and first.rests_on <= known and not _cites(first, kept)
        if point.head is None or free:
            known |= first.gives
            yield first
        else:
            kept.append(first)
    point.body[:0] = kept


def _cites(part: Part, points: list[Assertion]) -> bool:
    if isinstance(part, Assertion):
        return any(_cites(each, points) for each in part.body)
    return any(term in points for term in within(part) if isinstance(term, Assertion))


def terms_of(parts: Sequence[Part]) -> Iterator[sp.Basic]:
    """Those that will be printed, each as often."""
    for part in parts:
        if isinstance(part, Assertion):
            yield from terms_of([part.head or words("{}", part.claim), *part.body])
        else:
            said = part.reason if isinstance(part, Conclusion) else part
            yield from (term for term in within(said) if isinstance(term, sp.Basic))


class Layout:
    def __init__(self, abbreviations: Mapping[sp.Expr, Named]) -> None:
        self.abbreviations = dict(abbreviations)
        self.numbers: dict[Assertion, int] = {}

    def lines(
        self, parts: Sequence[Part], aim: Any, depth: int = 0, owner: Assertion | None = None
    ) -> Iterator[Line]:
        """The proof of the `owner`, or else of the claim. Right after a statement, a reason just joins it."""
        line: list[Piece] = []
        if owner:
            line = [f"({self.numbers[owner]}) ", *self.pieces(owner.head or owner.claim)]
        inner = depth + bool(owner)
        previous: Part | None = owner
        subject = words("{}", owner) if owner else words("the claim")
        for part in parts:
            if isinstance(part, Assertion) and (twin := self._told(part)):
                self.numbers[part] = self.numbers[twin]
                continue
            stated = line and (previous is owner or isinstance(previous, Aim))
            if isinstance(part, Conclusion) and stated and (part.claim is sp.true or _same(part.claim, aim)):
                reason = list(self.pieces(part.reason))
                if reason:
                    line.append(". That holds " if isinstance(previous, Aim) else ", ")
                line += [*reason, "."]
            elif isinstance(part, Conclusion) and owner and line and not list(self.pieces(part.reason)):
                pass  # the sentence before it says all
            elif isinstance(part, Assertion):
                if line:
                    yield Line(depth, (*line, *only_if(stated, ["."])))
                self.numbers[part] = max(self.numbers.values(), default=0) + 1
                yield from self.lines(part.body, part.claim, inner, part)
                line, depth = [], inner
            else:
                if isinstance(part, Aim):
                    aim, sentence = part.claim, words("{}it suffices to show that {}", *part)
                elif isinstance(part, Conclusion):
                    sentence = self._closing(
                        part,
                        subject if part.claim in (aim, sp.true) or isinstance(part.claim, sp.And) else None,
                        previous,
                    )
                else:
                    sentence = part
                if line:
                    line += [".", " "] if stated else [" "]
                line += _capitalised(list(self.pieces(sentence)))
            previous = part
        ends = ["."] if isinstance(previous, Aim) or previous is owner else []
        if line:
            yield Line(depth, (*line, *ends))

    def _told(self, point: Assertion) -> Assertion | None:
        """An earlier point with the same statement and, in one line, the same reason."""
        same = (each for each in self.numbers if each.claim == point.claim)
        return next((each for each in same if self._reason(each) == self._reason(point) != []), None)

    def _reason(self, point: Assertion) -> list[Piece]:
        """Empty, unless that is all of its proof."""
        match point:
            case Assertion(_, [Conclusion(_, reason)], None):
                return list(self.pieces(reason))
        return []

    def _closing(self, conclusion: Conclusion, subject: Phrase | None, previous: Any) -> Phrase:
        claim, reason = conclusion
        comma = ", " if list(self.pieces(reason)) else ""
        if claim is sp.false:
            return words(
                "{}{}{}.", "This is absurd" if previous else "The assumptions conflict", comma, reason
            )
        short = isinstance(claim, Relation) and len(text(claim)) <= _SHORT
        if subject and not short:
            return words(
                "{}{} {}{}{}.",
                "Then " if previous else "",
                subject,
                "follows" if previous else "holds",
                " " if comma else "",
                reason,
            )
        return words("{} {}{}{}.", "Then" if previous else "We have", claim, comma, reason)

    def pieces(self, term: Any) -> Iterator[Piece]:
        if isinstance(term, Phrase):
            terms = iter(term.terms)
            for literal, field, _, _ in Formatter().parse(term.says):
                if literal:
                    yield literal
                if field is not None:
                    yield from self.pieces(term.terms[int(field)] if field else next(terms))
        elif isinstance(term, Assertion):
            yield f"({self.numbers[term]})"
        elif isinstance(term, sp.Basic) and (said := _in_words(term)):
            yield from self.pieces(said)
        elif isinstance(term, sp.Basic):
            shown = abbreviated(_tidied(term), self.abbreviations)
            yield formula(text(shown, positive_first=True), latex(shown, positive_first=True))
        elif term:
            yield term


def _in_words(term: sp.Basic) -> Phrase | None:
    denied = term.args[0] if term.is_Not else None
    if term is sp.false:
        return words("there is a contradiction")
    if isinstance(term, Surely):
        return words("{}" if isinstance(term.body, Surely) else "{} almost surely", term.body)
    if isinstance(term, Constant) or isinstance(denied, Constant):
        return words("{} is constant" if denied is None else "{} is not constant", *(denied or term).args)
    if isinstance(term, Exists) and _is_total(*term.args):
        return words("{} converges", *term.args)
    if isinstance(denied, Exists) and _is_total(*denied.args):
        return words("{} diverges", *denied.args)
    if isinstance(denied, Exists):
        return words("{} does not exist", *denied.args)
    if isinstance(term, ForAll):
        return words("{} for all {}", term.body, term.variable)
    if isinstance(term, Dominates):
        return words("{} dominates {}", *term.args)
    return None


def _is_total(term: sp.Basic) -> bool:
    return text(term).startswith(("sum(", "integral("))


def _tidied(term: sp.Basic) -> sp.Basic:
    """A decimal rather than a long fraction, and fractions in lower terms. Each side keeps its value."""
    if not isinstance(term, Relation):
        return term
    if term.lhs == 0 and term.rhs.is_number:  # so that the constant comes first, as after "F(1) ="
        return term.func(0, Held(term.rhs))
    return term.func(*(Named.amount(side) if side.is_Rational else _cancelled(side) for side in term.args))


def _cancelled(side: sp.Expr) -> sp.Expr:
    """Without a factor that stands in every term of a fraction's top and bottom."""
    if side.has(Binder, If, Kink) or not any(
        power.exp == -1 and power.base.is_Add for power in side.atoms(sp.Pow)
    ):
        return side
    plain = sp.Add(*(sp.factor_terms(term) for term in sp.Add.make_args(side)))
    return plain if plain.free_symbols < side.free_symbols else side


def _capitalised(pieces: list[Piece]) -> list[Piece]:
    first = pieces[0] if pieces else None
    return [first[0].upper() + first[1:], *pieces[1:]] if isinstance(first, str) else pieces
