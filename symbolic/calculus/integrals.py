"""Integrals in closed form, and whether they converge.

A range is cut where its integrand switches branch. On each part, the terms that the table has are taken
from it. For the rest the claim or SymPy proposes an antiderivative, which counts if it is smooth on the open
range and differentiates back; its limits at the ends give the value. The integrand's series at each end
decides convergence, with or without a closed form.
"""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import Abs, Equal, Held, If, Kink, Less, Relation, Whole
from certeq.core.zero import is_zero
from certeq.symbolic.calculus.assumptions import Assumptions, StuckError, check, domain, regular
from certeq.symbolic.calculus.implicit import solution
from certeq.symbolic.calculus.limits import is_integrable, limit, one_sided
from certeq.symbolic.calculus.recurrences import reductions
from certeq.symbolic.calculus.table import tabled, terms
from certeq.symbolic.terms.algebra import apply, power, substitute
from certeq.symbolic.terms.binders import Binder, Equivalent, Integral, Limit
from certeq.symbolic.terms.formula import record, require_operands
from certeq.symbolic.terms.inversion import preimages
from certeq.symbolic.terms.printing import text
from certeq.symbolic.terms.sums import Sum


class Result(NamedTuple):
    exists: bool
    value: Expr | None  # where it exists, and was asked for
    how: tuple[str, ...]  # the methods, for a reader


def calculate(
    node: Integral | Limit | Sum | Equivalent, assumptions: Assumptions, *, value: bool = True
) -> Result:
    """Raises `StuckError`. Without `value`, only whether it exists is settled."""
    if isinstance(node, Limit):
        found = limit(node, assumptions)
        result = Result(found is not None, found, ("by its asymptotic series",))
    elif isinstance(node, Equivalent):
        how = "the margin is monotone on each of its branches, and just one of them has a root"
        result = Result(True, solution(node, assumptions, valued=value), (how,))
    elif isinstance(node, Sum):
        x = sp.Dummy(node.variable.name)
        check(node.outer[1] is sp.oo and not node.body.has(Whole) and not value)
        converges = is_integrable(node.body.xreplace({node.variable: x}), x, sp.oo, -1, assumptions)
        result = Result(converges, None, ("by the integral test, on its terms' asymptotic series",))
    else:
        x = sp.Dummy(node.variable.name)
        ends = (end if end in (sp.oo, -sp.oo) else assumptions.defined(end) for end in node.outer)
        result = _oriented(
            node.body.xreplace({node.variable: x}), x, *ends, assumptions=assumptions, value=value
        )
    if result.value is None or not value:
        return result._replace(value=None)
    check(not result.value.has(sp.atan, sp.nan, sp.zoo, sp.I))
    return result._replace(value=substitute(result.value, reductions(result.value, lambda a, b: False)))


def _oriented(
    body: Expr, x: sp.Symbol, low: Expr, high: Expr, *, assumptions: Assumptions, value: bool
) -> Result:
    infinite = {low, high} & {sp.oo, -sp.oo}
    check(not (infinite and low == high))
    side = (1 if assumptions.holds(Less(low, high)) else -1) if infinite else assumptions.sign(high - low)
    if side == 0:
        return Result(True, sp.S.Zero, ("its range is empty",))
    result = _integral(body, x, *(low, high)[::side], assumptions=assumptions, value=value)
    return result if result.value is None else result._replace(value=side * result.value)


def _integral(
    body: Expr, x: sp.Symbol, low: Expr, high: Expr, *, assumptions: Assumptions, value: bool
) -> Result:
    inside = assumptions.within(x, low, high)
    try:
        body = _unbranched(body, x, inside)
    except _SwitchError as switch:
        cut = _cut(switch.args[0], x, low, high, assumptions)
        parts = [
            _integral(body, x, *ends, assumptions=assumptions, value=value)
            for ends in ((low, cut), (cut, high))
        ]
        values = [part.value for part in parts if part.value is not None]
        how = (f"cut at {text(cut)}", *dict.fromkeys(method for part in parts for method in part.how))
        return Result(all(part.exists for part in parts), sp.Add(*values) if len(values) == 2 else None, how)
    continuous = regular(body, x, smooth=False)
    doubt = StuckError()
    with suppress(StuckError):
        inside.need(continuous)
        return Result(
            True,
            tabled(body, x, low, high, assumptions),
            ("by the table of Gamma, Beta and Bessel integrals",),
        )
    try:
        for end, side in ((low, 1), (high, -1)):
            if not is_integrable(body, x, end, side, assumptions):
                return Result(False, None, (f"it diverges at {text(end)}",))
        inside.need(continuous)
        if not value:
            return Result(True, None, ("its integrand is continuous, and integrable at each end",))
    except StuckError as error:
        doubt = error
    inside.need(continuous)
    known, rest = _partly_tabled(body, x, low, high, assumptions)
    positive = frozenset(s for s in rest.free_symbols if inside.holds(Less(0, s)))
    proposals = _proposals(rest, x, positive, assumptions)
    for proposal, integrand, other in chain(
        ((guess, body, sp.S.Zero) for guess in _from_guess(assumptions.guess, body, x, low, high)),
        ((each, rest, known) for each in proposals),
    ):
        try:
            found = _checked(proposal, integrand, x, inside)
            start, stop = one_sided(found, x, low, 1, assumptions), one_sided(found, x, high, -1, assumptions)
        except StuckError as error:
            doubt = doubt if doubt.args else error
            continue
        exists = not {start, stop} & {sp.oo, -sp.oo}
        return Result(
            exists, other + stop - start if exists else None, (f"by the antiderivative {text(found)}",)
        )
    raise doubt


def _proposals(
    body: Expr, x: sp.Symbol, positive: frozenset[sp.Symbol], assumptions: Assumptions
) -> Iterator[Expr]:
    """They are asked for in plain symbols, so that they can be remembered, and saved with a proof."""
    names = {s: sp.Symbol(f"#{s.name}") for s in body.free_symbols | {x} if isinstance(s, sp.Dummy)}
    found = assumptions.propose(body.xreplace(names), names[x], frozenset(names.get(s, s) for s in positive))
    return (each.xreplace({name: s for s, name in names.items()}) for each in found)


def _from_guess(guess: Expr | None, body: Expr, x: sp.Symbol, low: Expr, high: Expr) -> Iterator[Expr]:
    """As a function of an end of the range, the value is itself an antiderivative."""
    for end, side in ((high, 1), (low, -1)):
        if guess is not None and end in guess.free_symbols - body.free_symbols:
            yield side * guess.xreplace({end: x})


class _SwitchError(StuckError):
    """A comparison is not shown to keep its truth over the range."""


def _unbranched(expr: Expr, x: sp.Symbol, inside: Assumptions) -> Expr:
    """An equal term without branches or inner integrals."""
    if isinstance(expr, Integral | Limit):
        check((found := calculate(expr, inside).value) is not None)
        return found
    if isinstance(expr, Binder) or (x not in expr.free_symbols and not expr.has(Integral, Limit)):
        return expr
    if expr.is_Pow and not expr.exp.is_Integer and (root := _square_root(expr.base)) is not None:
        return _unbranched(power(Abs(root), 2 * expr.exp), x, inside)
    args = [_unbranched(arg, x, inside) for arg in expr.args[: 1 if isinstance(expr, If) else None]]
    if not isinstance(expr, If | Kink):
        if isinstance(expr, Expr) and tuple(args) != expr.args:
            inside.need(sp.And(*map(domain, args), record(lambda: require_operands(expr.func, *args)).domain))
        return expr if tuple(args) == expr.args else apply(expr.func, *args)
    test, then, otherwise = (*args, *expr.args[1:]) if isinstance(expr, If) else expr.branches(*args)
    if not (truth := inside.holds(test)) and not inside.holds(~test):
        raise (_SwitchError if x in test.free_symbols else StuckError)(test)
    return _unbranched(then if truth else otherwise, x, inside)


def _square_root(term: Expr) -> Expr | None:
    """Of a polynomial that is a square. SymPy proposes its factors."""
    if not (term.free_symbols and term.is_polynomial() and not term.has(Binder, If, Kink, Held)):
        return None
    constant, factors = sp.factor_list(term)
    if not (constant.is_Rational and constant > 0) or any(k % 2 for _, k in factors):
        return None
    root = sp.sqrt(constant) * sp.Mul(*(factor ** (k // 2) for factor, k in factors))
    return root if is_zero(root**2 - term) else None


def _cut(test: Boolean, x: sp.Symbol, low: Expr, high: Expr, assumptions: Assumptions) -> Expr:
    """A point of the range at which the test may turn. Any would be sound."""
    doubt = StuckError()
    for guess in _turns(test, x):
        with suppress(StuckError):
            assumptions.defined(guess)
            try:
                if assumptions.decide(Less(low, guess)) and assumptions.decide(Less(guess, high)):
                    return guess
            except StuckError as error:
                doubt = error
    raise doubt


def _turns(test: Boolean, x: sp.Symbol) -> Iterator[Expr]:
    for term in (relation.lhs - relation.rhs for relation in sp.ordered(test.atoms(Relation))):
        for factor in (factor for factor in sp.Mul.make_args(term) if x in factor.free_symbols):
            if (found := preimages(factor, x)) is not None:
                yield from (each.value for each in found)
            elif factor.is_polynomial(x) and sp.degree(factor, x) <= 4:
                yield from sp.roots(factor, x, cubics=False, quartics=False)


def _partly_tabled(
    body: Expr, x: sp.Symbol, low: Expr, high: Expr, assumptions: Assumptions
) -> tuple[Expr, Expr]:
    """The integral of the terms that the table has, and the other terms."""
    known, rest = [], []
    for term in terms(body, x):
        try:
            known.append(tabled(term, x, low, high, assumptions))
        except StuckError:
            rest.append(term)
    return sp.Add(*known), sp.Add(*rest) if known else body


def _checked(proposal: Expr, body: Expr, x: sp.Symbol, inside: Assumptions) -> Expr:
    """The proposal, with each logarithm on its real branch, if it is an antiderivative throughout."""
    logs = (log for log in proposal.atoms(sp.log) if x in log.free_symbols and not log.args[0].has(sp.atan))
    found = proposal.xreplace(
        {log: sp.log(-log.args[0]) for log in logs if inside.holds(Less(log.args[0], 0))}
    )
    inside.need(regular(found, x, smooth=True))
    check(not (slope := found.diff(x)).has(sp.atan, sp.Derivative, sp.polygamma))
    inside.need(sp.true if is_zero(slope - body) else Equal(slope, body))
    return found
