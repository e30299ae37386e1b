"""The noise to take out of a comparison: multiples of Z - E[Z | Y], whose factors are functions of Y."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from functools import partial

import sympy as sp
from sympy import Expr

from certeq.core.errors import InputError
from certeq.core.nodes import If, Kink, branches_of
from certeq.proofs.sampling.ranges import linear
from certeq.proofs.tactics.numbers import outermost
from certeq.proofs.trusted.kernel import Goal
from certeq.proofs.trusted.rules.conditioning import Noise, is_known
from certeq.proofs.trusted.rules.domain import unreal
from certeq.proofs.trusted.rules.laws import drawn_in
from certeq.symbolic.terms.algebra import substitute
from certeq.symbolic.terms.binders import Binder
from certeq.symbolic.terms.laws import Conditional, is_joint
from certeq.symbolic.terms.unknowns import differentiated

_MOST_OPERATIONS = 200  # of a gap that is multiplied out


def noises(goal: Goal, gap: Expr, used: Collection[Expr] = ()) -> Iterator[tuple[Noise, ...]]:
    """For the gap between two sides at one draw. Linear parts are matched, and the rest gets its tangent."""
    groups: dict[Expr, dict[Conditional, None]] = {}
    for node in sp.ordered({node for part in (goal.claim, *goal.facts) for node in part.atoms(Conditional)}):
        variable, body, given, _ = node.args
        if drawn_in(body, given) == [variable]:
            body, given = (part.xreplace({variable: variable.law}) for part in (body, given))
            groups.setdefault(given, {})[Conditional(variable.law, body, given, given)] = None
    for given, means in groups.items() if sp.count_ops(gap) < _MOST_OPERATIONS else ():
        with suppress(InputError):
            if noise := _noise(
                gap, given, sorted(means.keys() - {*used}, key=lambda m: (-_degree(m.body, given), str(m)))
            ):
                yield noise


def noises_of(goal: Goal, gap: Expr) -> Iterator[tuple[Noise, ...]]:
    """For a gap between conditional means: each gives way to its integrand, where it stands linearly."""
    parts = [(mean, line[0]) for mean in outermost(gap, Conditional) if (line := linear(gap, mean))]
    for some in dict.fromkeys([tuple(parts), *((part,) for part in parts)]):
        lifted = [Noise(-factor, mean) for mean, factor in some]
        rest = gap + sp.Add(*(factor * (mean.body - mean) for mean, factor in some))
        yield from ((*lifted, *more) for more in [*noises(goal, rest, dict(some)), ()] if lifted or more)


def _noise(gap: Expr, given: Expr, means: Sequence[Conditional]) -> tuple[Noise, ...]:
    found = []
    plain = {mean.body: mean for mean in means if mean.body.is_Symbol or is_joint(mean.body)}
    for mean in means:
        if mean.body not in plain and (terms := _terms(mean.body, given)):
            leading = max(terms, key=partial(_degree, given=given))
            if (factor := sp.factor_terms(_terms(gap, given).get(leading, sp.S.Zero) / terms[leading])) != 0:
                found.append(Noise(factor, mean))
                gap -= factor * mean.body
    terms = _terms(gap, given)
    rest = sp.Add(*(c * term for term, c in terms.items()))
    for body, mean in plain.items():
        slope = substitute(_slope(rest, body), plain) if not is_known(body, given) else terms.get(body, 0)
        if slope != 0 and not unreal(slope) and is_known(slope, given):
            found.append(Noise(slope, mean))
    return tuple(found)


def _terms(term: Expr, given: Expr) -> dict[Expr, Expr]:
    """Each product of what is not known, with its known factor."""
    names = {node: sp.Dummy() for node in _leaves(term)}
    back = {name: node for node, name in names.items()}
    unknown = [name for node, name in names.items() if not is_known(node, given)]
    terms: dict[Expr, Expr] = {}
    for part in sp.Add.make_args(sp.expand(_named(term, names))):
        factor, product = (each.xreplace(back) for each in part.as_independent(*unknown, as_Add=False))
        if drawn_in(product):
            terms[product] = terms.get(product, sp.S.Zero) + factor
    return terms


def _is_polynomial(term: Expr) -> bool:
    return bool(term.is_Add or term.is_Mul or (term.is_Pow and term.exp.is_Integer and term.exp > 0))


def _leaves(term: Expr) -> list[Expr]:
    if _is_polynomial(term):
        return [leaf for arg in term.args for leaf in _leaves(arg)]
    return [] if term.is_Rational else [term]


def _named(term: Expr, names: dict[Expr, Expr]) -> Expr:
    return (
        term.func(*(_named(arg, names) for arg in term.args))
        if _is_polynomial(term)
        else names.get(term, term)
    )


def _degree(term: Expr, given: Expr) -> int:
    """How far from linear it is in what is not known."""
    if is_known(term, given) or term.is_Symbol or is_joint(term):
        return int(not is_known(term, given))
    degrees = [_degree(arg, given) for arg in term.args if isinstance(arg, Expr)]
    if term.is_Add or term.is_Mul:
        return max(degrees) if term.is_Add else sum(degrees)
    return degrees[0] * int(term.exp) if _is_polynomial(term) else 9


def _slope(term: Expr, draw: Expr) -> Expr:
    """With the binders held fixed, and each kink taken branch by branch."""
    z = sp.Dummy()
    held = {node: sp.Dummy() for node in outermost(term, Binder)}
    back = {z: draw} | {name: node for node, name in held.items()}
    return substitute(_by_branches(substitute(substitute(term, held), {draw: z}), z), back)


def _by_branches(term: Expr, z: sp.Symbol) -> Expr:
    for fork in outermost(term, If, Kink):
        if fork.has(z):
            test, *branches = branches_of(fork)
            return If(test, *(_by_branches(substitute(term, {fork: each}), z) for each in branches))
    return differentiated(term, z)
