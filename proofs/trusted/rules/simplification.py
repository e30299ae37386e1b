"""The same goal in plainer terms: without the cases that its facts exclude, or with its utilities named."""

from collections.abc import Mapping
from itertools import combinations

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean, BooleanFunction

from certeq.core.nodes import AtMost, Equal, If, Less, Relation
from certeq.proofs.trusted.kernel import Goal, Step, need, rule
from certeq.proofs.trusted.rules.domain import domain, instance, unreal
from certeq.proofs.trusted.rules.draws import fresh
from certeq.proofs.trusted.rules.signs import Signs, signs_from, stating
from certeq.symbolic.terms.algebra import apply
from certeq.symbolic.terms.binders import (
    Binder,
    Equivalent,
    Exists,
    Expectation,
    Integrable,
    Surely,
    Throughout,
)


@rule("cases")
def possible_cases(goal: Goal) -> Step:
    """Settle each comparison that the plain facts decide, within equivalents too."""
    plain = goal.keeping(lambda fact: not fact.has(If, Binder, sp.Or, sp.Implies))
    signs = signs_from(plain.facts)
    others = (_settled(fact, signs, frozenset()) for fact in goal.facts if fact not in plain.facts)
    rest = plain.given(*others).asking(_settled(goal.claim, signs, frozenset()))
    need(rest.claim != goal.claim)
    return Step([rest], "Leave out the cases that the facts exclude.")


def _settled(node: sp.Basic, signs: Signs, bound: frozenset[Expr]) -> sp.Basic:
    """Only sums are rebuilt, since a product could cancel a factor that is 0."""
    if isinstance(node, Relation) and not node.has(If, Binder):
        truth = None if node.free_symbols & bound else signs.holds(node)
        return node if truth is None else sp.S(truth)
    everywhere = isinstance(node, Throughout) and node.outer == (-sp.oo, sp.oo)
    if everywhere or isinstance(node, Equivalent | Expectation | Integrable | Surely):
        inner = [_settled(part, signs, bound | {node.variable}) for part in node.inner]
        joined = isinstance(inner[0], Expectation) and not isinstance(node.body, Expectation)
        return node if joined else node.func(node.variable, *inner, *node.outer)  # nested means are joint
    roots = [factor for factor in node.args if factor.has(Equivalent)] if node.is_Mul else []
    if len(roots) == 1 and isinstance(roots[0], Equivalent):  # nothing can cancel it
        return node.func(*(_settled(f, signs, bound) if f in roots else f for f in node.args))
    multiple = node.is_Mul and len(node.args) == 2 and node.args[0].is_Rational
    if multiple or isinstance(node, BooleanFunction | Relation | If | Exists | sp.Add):
        args = tuple(_settled(arg, signs, bound) for arg in node.args)
        return node if args == node.args or any(map(unreal, args)) else node.func(*args)
    return node


@rule("change of variable")
def name_logarithm(goal: Goal, base: Expr, unit: Expr, value: Expr | None) -> Step:
    """With log(base) = unit * v, each power base^k is exp(k * unit * v). Without a value, v is new."""
    v = fresh(goal, "v", [base, unit]) if value is None else value
    k, logarithm = apply(sp.log, base).as_coeff_Mul(rational=True)  # SymPy writes log(1/2) as -log(2)
    need(isinstance(logarithm, sp.log))
    powers = [power for power in fractional_powers(goal) if power.base == base]
    values = {logarithm: unit * v / k} | {power: apply(sp.exp, power.exp * unit * v) for power in powers}
    usable = sp.And(Less(0, base), domain(unit), Less(0, unit), domain(base), *map(domain, powers))
    if value is not None:
        usable &= domain(value) & Equal(k * logarithm, unit * value)
    rest = _renamed(goal, values, {base: v, sp.S.One: sp.S.Zero} if value is None else {})
    return Step([goal.asking(usable), *rest], "Write {} for {}.", v, sp.log(base) / unit)


@rule("change of variable")
def name_roots(goal: Goal, unit: Expr) -> Step:
    """A power above 1 is 1 + h, and any other with its exponent is 1 + h*t, where t rises with the base."""
    need(unit.is_Pow and unit.exp.is_Rational and unit.exp > 0)
    h, places = fresh(goal, "h", [unit]), {sp.S.One: sp.S.Zero, unit.base: sp.S.One}
    powers = [power for power in fractional_powers(goal) if power.exp == unit.exp]
    for power in powers:
        places.setdefault(power.base, fresh(goal, "t", [unit, *places.values()]))
    values = {power: 1 + h * places[power.base] for power in powers}
    usable = sp.And(Less(1, unit.base), *(domain(base) & AtMost(0, base) for base in places))
    rest = _renamed(goal, values, places, Less(0, h))
    return Step([goal.asking(usable), *rest], "Write {}.", [Equal(*pair) for pair in values.items()])


def fractional_powers(goal: Goal) -> list[Expr]:
    parts = (part for part in (goal.claim, *goal.facts) if not part.has(Binder))
    return list(sp.ordered({n for part in parts for n in part.atoms(sp.Pow) if not n.exp.is_Integer}))


def _renamed(
    goal: Goal, values: Mapping[Expr, Expr], places: Mapping[Expr, Expr], *known: Boolean
) -> list[Goal]:
    """The claim is defined and holds, with equal terms put in. The places are ordered as their keys are."""
    need(not goal.claim.has(Binder))
    signs, rest = signs_from(goal.facts), Goal((), sp.true, goal.functions).given(*known)
    for (a, s), (b, t) in combinations(places.items(), 2):
        rest = rest.given(stating(s - t, gap) if len(gap := signs.of(a - b)) < 3 else sp.true)
        if len(gap) > 1:
            rest = rest.given(sp.Equivalent(Less(a, b), Less(s, t)), sp.Equivalent(Less(b, a), Less(t, s)))
    for fact, defined in (instance(fact, values) for fact in goal.facts if not fact.has(Binder)):
        rest = rest.given(fact if signs_from(rest.facts).holds(defined) else ~defined | fact)
    claim, defined = instance(goal.claim, values)
    return [rest.asking(defined), rest.asking(claim.replace(lambda node: node.is_Mul, _joined))]


def _joined(product: Expr) -> Expr:
    """exp(a) * exp(b) as exp(a + b)."""
    exponents = [factor.args[0] for factor in product.args if isinstance(factor, sp.exp)]
    others = (factor for factor in product.args if not isinstance(factor, sp.exp))
    return sp.Mul(apply(sp.exp, sp.Add(*exponents)), *others) if exponents[1:] else product
