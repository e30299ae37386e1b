"""The numbers that a claim compares, which its reading has worked out before the proof starts."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from functools import partial
from typing import NamedTuple

import sympy as sp
from sympy.core.function import AppliedUndef

from certeq.core.errors import CerteqError
from certeq.core.sign import Point
from certeq.core.zero import is_zero
from certeq.numeric.number import certify
from certeq.proofs.findings import decimals
from certeq.proofs.outline import names
from certeq.proofs.outline.draft import NOTHING, listed, words
from certeq.proofs.outline.names import Named, calls
from certeq.proofs.trusted.kernel import Phrase
from certeq.proofs.worksheet.sides import CHOICES
from certeq.symbolic.lotteries.acts import Pair
from certeq.symbolic.lotteries.lottery import Finite, Lottery, sure
from certeq.symbolic.lotteries.sums import sums_as_typed
from certeq.symbolic.lotteries.survival import above, capped
from certeq.symbolic.notation.reader import Reader, read
from certeq.symbolic.notation.scope import Scope
from certeq.symbolic.terms.binders import Binder
from certeq.symbolic.terms.formula import Formula, record
from certeq.symbolic.terms.printing import text
from certeq.symbolic.terms.sums import Sum
from certeq.symbolic.theories.library.salience import Salience
from certeq.symbolic.theories.margins import margin
from certeq.symbolic.theories.theory import Theory

_LONGEST = 24  # characters of an exact value that is clearer than its decimal
_MOST_LEVELS = 12


class Rounded(NamedTuple):
    name: Phrase
    term: sp.Expr
    decimal: str


Value = Phrase | Rounded


def values(typed: str, scope: Scope) -> list[Phrase]:
    """Each once, and all decimals to as many digits as the closest comparison needs."""
    found = list(_values(typed, scope))
    inexact = [each for each in found if isinstance(each, Rounded) and not _is_exact(each)]
    digits = max((len(Decimal(each.decimal).as_tuple().digits) for each in inexact), default=0)

    def said(value: Value) -> Phrase:
        if not isinstance(value, Rounded):
            return value
        if value not in inexact:
            return words("{} = {}", value.name, value.decimal)
        with suppress(CerteqError):
            return words("{} ≈ {}", value.name, certify(value.term, digits, Point()).decimal)
        return words("{} ≈ {}", value.name, value.decimal)

    return list(dict.fromkeys(map(said, found)))


def _is_exact(value: Rounded) -> bool:
    return bool(is_zero(value.term - sp.Rational(value.decimal), {}, Point().holds))


def _values(typed: str, scope: Scope) -> Iterator[Value]:
    """Of each outermost call that is a constant; for a choice, of its two values, its share or its margin."""
    done = ""
    yield from _constants(typed, scope)
    for name, call in calls(typed):
        for attempt in (
            _attempts("" if name in scope.names else name, call, scope) if call not in done else ()
        ):
            with suppress(CerteqError):
                if said := attempt():
                    done = call
                    yield from said
                    break


def _constants(typed: str, scope: Scope) -> Iterator[Phrase]:
    """The names in the claim that stand for a fraction, if it sets them side by side."""
    for pair in re.findall(r"\b([^\W\d]\w*) *[<>]=? *([^\W\d]\w*)\b(?![(\[])", typed):
        meanings = [scope.names.get(name) for name in pair]
        if all(isinstance(each, Formula) and each.expr.is_Rational for each in meanings):
            yield from (words("{} = {}", Named.of(name), scope.names[name].expr) for name in pair)


def _attempts(name: str, call: str, scope: Scope) -> Iterator[Callable[[], Sequence[Value]]]:
    first, *others = arguments = names.arguments(call)
    if name in CHOICES:
        yield partial(_evaluated, [f"value({first}, {each})" for each in others], scope)
        yield partial(_evaluated, [f"share({', '.join(arguments)})"], scope)
        yield partial(_margin, arguments, scope)
    elif name == "dominates":
        yield partial(_levels, arguments, scope)
    else:
        yield partial(_evaluated, [call], scope)
    if name == "ce":
        yield partial(_evaluated, [f"value({', '.join(arguments)})"], scope)


def _lotteries(texts: list[str], scope: Scope) -> list[Lottery]:
    reader = Reader(scope)
    return [record(partial(reader.read_lottery, *reader.parse(each))).expr for each in texts]


def _is_constant(term: sp.Expr) -> bool:
    return not (term.free_symbols or term.has(Binder, AppliedUndef))


def _margin(arguments: list[str], scope: Scope) -> list[Phrase]:
    reader = Reader(scope)
    theory = record(partial(reader.read_theory, *reader.parse(arguments[0]))).expr
    a, b = _lotteries(arguments[1:], scope)
    term = margin(theory, a, b).expr
    if not (_is_constant(term) and (rounded := decimals(term, sp.S.Zero, Point()))):
        return []
    amount = term if len(text(term)) <= _LONGEST else words("about {}", rounded[0])
    said = words("a margin of {} for {} over {}", amount, *map(Named.of, arguments[1:]))
    return [words("{}{}", said, _by_states(theory, a, b, term))]


def _by_states(theory: Theory, a: Lottery, b: Lottery, total: sp.Expr) -> Phrase:
    """What each state adds to the margin, if the two lotteries have few."""
    if not (isinstance(a, Finite) and isinstance(b, Finite)):
        return NOTHING
    if len(states := [state for state in Pair(a, b).states if state[2] != 0]) > _MOST_LEVELS:
        return NOTHING
    if isinstance(theory, Salience):
        states.sort(key=lambda state: -theory.salience(*state[:2]))
        rows = (words("{} against {} (chance {}, salience {})", *s, theory.salience(*s[:2])) for s in states)
        says = (
            " (the states are {}; the margin is the mean gain in utility, "
            "with each chance times {} for each greater salience, and rescaled)"
        )
        return words(says, listed(rows), theory.delta)
    parts = [margin(theory, sure(x), sure(y)).expr for x, y, _ in states]
    if sp.Add(*(part * state[2] for part, state in zip(parts, states, strict=True))) != total:
        return NOTHING
    rows = (words("{} at {} against {} (chance {})", part, *s) for part, s in zip(parts, states, strict=True))
    return words(" (the mean of {})", listed(rows))


def _levels(arguments: list[str], scope: Scope) -> list[Phrase]:
    """What dominance compares at each payoff of the second lottery, which are the only levels that matter."""
    first, second = lotteries = _lotteries(arguments[:2], scope)
    if not isinstance(second, Finite) or first.free_symbols or second.free_symbols:
        return []
    if arguments[2:] in ([], ["1"]):
        what, measure = "chance of t or more", partial(above, inclusive=True)
    elif arguments[2:] == ["2"]:
        what, measure = "mean of min(payoff, t)", partial(capped)
    else:
        return []
    rows = [(*(measure(each, t) for each in lotteries), t) for t in second.payoffs]
    if len(rows) > _MOST_LEVELS or not all(_is_constant(term) for row in rows for term in row):
        return []
    table = listed((words("{} against {} at t = {}", *row) for row in rows), "; ", "; ")
    return [
        words(
            "the {} in {} and in {}, at each payoff t of the second: {}",
            what,
            *map(Named.of, arguments[:2]),
            table,
        )
    ]


def as_series(call: str, scope: Scope) -> Phrase:
    """The call, and the infinite sum that it stands for if that has been put in closed form."""
    with suppress(CerteqError), sums_as_typed():
        if (
            "oo" in call
            and not call.startswith("sum(")
            and (term := read(call, "number", scope).expr).has(Sum)
        ):
            return words("{} = {}", Named.of(call), term)
    return words("{}", Named.of(call))


def _evaluated(group: list[str], scope: Scope) -> Sequence[Value]:
    terms = [read(call, "number", scope).expr for call in group]
    if not all(map(_is_constant, terms)):
        return []
    if all(len(text(term)) <= _LONGEST for term in terms):
        pairs = zip(group, terms, strict=True)
        return [words("{} = {}", as_series(call, scope), term) for call, term in pairs if text(term) != call]
    rounded = decimals(terms[0], terms[1] if terms[1:] else sp.S.Half, Point())
    named = (as_series(call, scope) for call in group)
    return [Rounded(*each) for each in zip(named, terms, rounded, strict=False)]
