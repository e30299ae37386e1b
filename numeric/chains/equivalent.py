"""Certainty equivalents under a chain theory.

A sure amount c enters the chain through two pulls only: when it is forgotten, and when it is remembered.
If P and h (see `chain_bounds`) belong to an equivalent, then the margin at any other c is π_c (P_c - P) h.
So the equivalent is unique if both pulls rise with c, and h is greater wherever c is played next.
"""

from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import product
from typing import Any

import sympy as sp
from flint import ctx

from certeq.core.balls import Box, ends, join, rational
from certeq.core.errors import NoEquivalentError, UndecidedError
from certeq.core.nodes import AtMost, If, Less
from certeq.core.sign import Point
from certeq.numeric.analysis.crossing import Gauge, crossing, require_continuous
from certeq.numeric.analysis.solution_sets import solution_set
from certeq.numeric.analysis.taylor import coefficients, sign_of
from certeq.numeric.chains import shares
from certeq.numeric.chains.bounds import self_reinforcing
from certeq.numeric.forms import algebraic
from certeq.numeric.number import DIGITS, Number, rational_number
from certeq.symbolic.lotteries.lottery import Lottery, sure
from certeq.symbolic.markov.windows import Side, reduced_share, transitions
from certeq.symbolic.terms.algebra import substitute
from certeq.symbolic.terms.formula import Formula, record
from certeq.symbolic.theories.chain import EXACT_STATES, Learner, checked_states, outcomes, pulls, side

_C = sp.Symbol("_c")
_ALGEBRAIC_STATES = 32  # beyond, a minimal polynomial fills pages
_FLOAT_DIGITS = 6


def equivalent(
    theory: Learner, lottery: Lottery, digits: int = DIGITS
) -> tuple[Number, list[int] | None, bool | None]:
    """The number, its minimal polynomial, and True if shown unique. A large chain gives fewer digits."""
    states = checked_states(1 + len(outcomes(theory, lottery)), theory.memory)
    gauge = Gauge(
        lambda c: shares.margin_ball(theory, sure(sp.Rational(c)), lottery),
        lambda c: shares.preference(theory, sure(sp.Rational(c)), lottery),
    )
    payoffs = [Fraction(x) if x.is_Rational else ends(Point().ball(x, 64))[0] for x in lottery.payoffs]
    if states <= EXACT_STATES.most:
        root = crossing(gauge, min(payoffs), max(payoffs), digits)
    else:
        root = _roughly(gauge, min(payoffs), max(payoffs), digits)
    formula, other = record(lambda: _sure_pulls(theory)), side(theory, lottery, theory.memory)
    try:
        require_continuous(formula, _C, root)
    except UndecidedError:
        if states <= EXACT_STATES.most and _jumps(theory.memory, formula.expr, other, root):
            raise NoEquivalentError(
                f"there is no certainty equivalent at {root.decimal}, where the preference turns by a jump"
            ) from None
        raise
    unique = _unique(theory, formula, other, root)
    if root.lower == root.upper:
        return root, [root.lower.denominator, -root.lower.numerator], unique
    if states > _ALGEBRAIC_STATES:
        return root, None, unique
    return *algebraic(2 * _share(theory.memory, formula.expr, other) - 1, _C, root, digits), unique


def _roughly(gauge: Gauge, low: Fraction, high: Fraction, digits: int) -> Number:
    """With as many digits as floats give. A crossing's enclosure is good for several more than asked."""
    try:
        root = crossing(gauge, low, high, min(digits, _FLOAT_DIGITS))
    except UndecidedError:
        root = crossing(gauge, low, high, 1)
    if root.lower == root.upper:
        return rational_number(root.lower, digits)
    return shares.surest(root.lower, root.upper, digits) or root


def _share(k: int, sure_pulls: Sequence[Any], other: Side) -> Any:
    forgotten, remembered = sure_pulls
    return reduced_share(transitions(k, Side([1], [forgotten, *[remembered] * k]), other))


def _jumps(k: int, sure_pulls: sp.Tuple, other: Side, root: Number) -> bool:
    """Whether the share avoids 1/2 throughout the enclosure, whichever way its open branches go."""
    with ctx.workprec(256):
        box = Box({_C: join(rational(root.lower), rational(root.upper))})
        tests = {node.args[0] for node in sure_pulls.atoms(If) if box.holds(node.args[0]) is None}
        for truths in product((sp.true, sp.false), repeat=len(tests)):
            branch = substitute(sure_pulls, dict(zip(tests, truths, strict=True)))
            if not sign_of(2 * _share(k, [*map(box.enclose, branch)], other.map(box.enclose)) - 1):
                return False
    return True


def _sure_pulls(theory: Learner) -> sp.Tuple:
    theory.require_domain(sure(_C))
    return sp.Tuple(*pulls(theory, theory.prior_of(sure(_C)), (theory.utility(_C),), 1))


def _unique(theory: Learner, formula: Formula, other: Side, root: Number) -> bool | None:
    forgotten, remembered = formula.expr
    rising = [remembered, *([forgotten] if forgotten.has(_C) else [])]
    with suppress(UndecidedError):
        if all(_passes_once(Formula(pull, formula.requirements), root) for pull in rising):
            low, high = (side(theory, sure(sp.Rational(c)), theory.memory) for c in (root.lower, root.upper))
            return other.pulls[0] == 0 or self_reinforcing(theory.memory, (low, high), other) or None
    return None


def _passes_once(pull: Formula, root: Number) -> bool:
    """It rises across the enclosure, is lower before it, and higher after."""
    low, high = sp.Rational(root.lower), sp.Rational(root.upper)
    with ctx.workprec(128):
        if low < high and not coefficients(pull.expr, _C, join(rational(low), rational(high)), 1)[1] > 0:
            return False
    first, last = (substitute(pull.expr, {_C: end}) for end in (low, high))
    claim = (AtMost(low, _C) | Less(pull.expr, first)) & (AtMost(_C, high) | Less(last, pull.expr))
    pieces = solution_set(Formula(claim, pull.requirements), _C, -sp.oo, sp.oo)
    return all(piece.outcome in ("true", "undefined") for piece in pieces)
