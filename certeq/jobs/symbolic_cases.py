"""The cases of an equivalent, a value or a margin that has symbols in it.

Every branch is taken to have a positive probability and, where ranks matter, payoffs that are written
differently to differ. There is a case for each way to rank the branches. An equivalent has a closed form in
it where the margin can be inverted, and otherwise the equation that defines it.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import combinations, product
from math import prod
from typing import Any

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core import limits
from certeq.core.errors import UndecidedError, UndefinedError
from certeq.core.nodes import AtMost, Equal, If, Kink, Less
from certeq.core.sign import Point
from certeq.jobs.symbolic_equivalents import Case, SymbolicEquivalent
from certeq.proofs.trusted.rules.signs import Signs
from certeq.symbolic.lotteries.distributions import Continuous
from certeq.symbolic.lotteries.lottery import Finite, Lottery, Mixture
from certeq.symbolic.lotteries.shapes import Ranked, cases
from certeq.symbolic.terms.algebra import apply, substitute
from certeq.symbolic.terms.binders import Binder, Equivalent, RandomVariable, Throughout
from certeq.symbolic.terms.formula import Formula
from certeq.symbolic.terms.inversion import preimages
from certeq.symbolic.theories import margins
from certeq.symbolic.theories.indifference import SURE, indifference
from certeq.symbolic.theories.theory import Theory

Facts = list[Boolean]


def symbolic_equivalent(theory: Theory, lottery: Lottery) -> SymbolicEquivalent:
    unknown = sp.Symbol("c")
    while unknown in theory.free_symbols | lottery.free_symbols:
        unknown = sp.Symbol(f"{unknown}_e")
    found = [
        Case(*(substitute(part, {SURE: unknown}) for part in case))
        for formula, facts in _formulas(theory, indifference, lottery)
        for case in _solved(formula, facts)
    ]
    if not found:
        raise UndecidedError("found no values of the symbols for which there is a certainty equivalent")
    common = set.intersection(*(set(sp.And.make_args(case.condition)) for case in found))
    own = (case._replace(condition=sp.And(*set(sp.And.make_args(case.condition)) - common)) for case in found)
    return SymbolicEquivalent(theory, lottery, unknown, tuple(own), sp.And(*common))


def split(
    theory: Theory, build: Callable[..., Formula], *lotteries: Lottery
) -> tuple[list[tuple[Facts, Expr]], Facts]:
    """For `derive`: each case's own conditions with its formula, and the conditions that all cases share."""
    found = [
        (known, _resolved(formula.expr, Signs(known)))
        for formula, facts in _formulas(theory, build, *lotteries)
        if (known := _essential([*facts, *(need.condition for need in formula.requirements)])) is not None
    ]
    if not found:
        raise UndefinedError("the theory is undefined for all values of the symbols")
    common = [fact for fact in found[0][0] if all(fact in facts for facts, _ in found)]
    return [([fact for fact in facts if fact not in common], expr) for facts, expr in found], common


def _formulas(
    theory: Theory, build: Callable[..., Formula], *lotteries: Lottery
) -> Iterator[tuple[Formula, Facts]]:
    """Rankings with one formula become one case, if what they have in common rules out all the others."""
    if lotteries[1:] and all(each.states for each in lotteries) and margins.sees_states(theory):
        possible = [Less(0, p) for _, p in lotteries[0].states if p.free_symbols]
        yield build(theory, *lotteries), possible  # a ranking would keep only their laws
        return
    groups: dict[Formula, list[Facts]] = defaultdict(list)
    each = [[case for case in _rankings(theory, one) if _essential(case[0]) is not None] for one in lotteries]
    limits.CASES.check(prod(map(len, each)))
    for case in product(*each):
        facts = [fact for own, _ in case for fact in own]
        if len(case) == 1 or _essential(facts) is not None:
            groups[build(theory, *(ranking for _, ranking in case))].append(facts)
    for formula, group in groups.items():
        common = [fact for fact in group[0] if all(fact in facts for facts in group)]
        others = (facts for each in groups.values() if each is not group for facts in each)
        merged = (
            len(group) > 1
            and not _compares_payoffs(theory)
            and all(_essential(common + facts) is None for facts in others)
        )
        yield from ((formula, facts) for facts in ([common] if merged else group))


def _rankings(theory: Theory, lottery: Lottery) -> Iterator[tuple[Facts, Lottery]]:
    if not isinstance(lottery, Finite):
        yield _needs(lottery), lottery
        return
    present = [p for p in lottery.probabilities if p.free_symbols]
    facts = [*(Less(0, p) for p in present), *_needs(lottery)]
    if not (margins.needs_branches(theory) or _compares_payoffs(theory)):
        yield facts, Ranked(lottery.items)  # such a theory never looks at the order
        return
    pairs = [(x, y) for x, y in combinations(lottery.payoffs, 2) if (x - y).free_symbols]
    facts += [~Equal(x, y) for x, y in pairs]
    pairs += [(y, x) for x, y in pairs]
    never = {Equal(x, y): sp.false for x, y in [*pairs, *((p, 0) for p in present)]}
    strict = {~Less(x, y): Less(y, x) for x, y in pairs}
    for condition, ranking in cases(lottery, signs=not _compares_payoffs(theory)):
        yield [*facts, *sp.And.make_args(condition.xreplace(never).xreplace(strict))], ranking


def _compares_payoffs(theory: Theory) -> bool:
    """With each other, or with the value. Its formula is then far simpler once their order is known."""
    if not margins.has_value(theory) or margins.needs_branches(theory):
        return False
    value = margins.value(theory, margins.X).expr
    draws = (kink.atoms(RandomVariable) & kink.free_symbols for kink in value.atoms(Kink))
    return value.has(Equivalent) or any(len(each) > 1 for each in draws)


def _needs(lottery: Lottery) -> Facts:
    """What makes it a lottery."""
    if isinstance(lottery, Mixture):
        chance = lottery.chance
        return [AtMost(0, chance), AtMost(chance, 1), *_needs(lottery.first), *_needs(lottery.second)]
    if isinstance(lottery, Continuous):
        return [lottery.need.condition]
    return [need.condition for need in lottery.requirements] if isinstance(lottery, Finite) else []


def _solved(formula: Formula, facts: Facts) -> Iterator[Case]:
    Formula(0, tuple(need for need in formula.requirements if _plain(need.condition))).check(Point())
    domain = [need.condition for need in formula.requirements if not _plain(need.condition)]
    if (known := _essential([*facts, *(need for need in domain if not need.has(SURE))])) is None:
        return
    margin, *domain = (_resolved(part, Signs(known)) for part in (formula.expr, *domain))
    domain = [need for need in domain if need.has(SURE)]
    if found := preimages(margin, SURE, *domain):
        for value, conditions in found:
            if (kept := _essential([*known, *conditions])) is not None:
                yield Case(SURE, _resolved(value, Signs(kept)), sp.And(*kept))
        return
    while isinstance(margin, If) and isinstance(margin.args[0], Equal):  # a degenerate point
        known.append(~margin.args[0])
        margin = margin.args[2]
    if (kept := _essential([*known, *domain])) is not None:
        yield Case(_cleared(_resolved(margin, Signs(kept))), sp.S.Zero, sp.And(*kept))


def _essential(facts: Iterable[Boolean]) -> Facts | None:
    """The same conditions, without what plainly follows from the others. None if they plainly conflict."""
    waiting = list(dict.fromkeys(facts))
    for _ in range(2):  # a fact that has been trimmed may settle an earlier one
        kept: Facts = []
        for i, fact in enumerate(waiting):
            if (rest := _resolved(fact, Signs([*kept, *waiting[i + 1 :]]))) is sp.false:
                return None
            kept += [part for part in sp.ordered(sp.And.make_args(rest)) if part is not sp.true]
        waiting = kept
    return waiting


def _resolved(node: Any, signs: Signs) -> Any:
    """With each condition that the signs decide replaced by its truth, and so each `if` by its branch."""
    if isinstance(node, sp.Or | Throughout) and _evident(node, signs):
        return sp.true
    if isinstance(node, Binder) or not node.args:
        return node
    if node.is_Pow and node.base == 0 and signs.positive(node.exp):
        return sp.S.Zero
    if isinstance(node, Kink) and signs.holds(node.branches(*node.args)[0]) is not None:
        node = node.as_if()
    if isinstance(node, If) and (truth := signs.holds(node.args[0])) is not None:
        return _resolved(node.args[1 if truth else 2], signs)
    node = apply(node.func, *(_resolved(arg, signs) for arg in node.args))
    if (
        isinstance(node, AtMost)
        and (gap := node.lhs - node.rhs).is_polynomial()
        and signs.holds(node) is None
    ):
        truth = signs.holds(AtMost(sp.factor(gap), 0))
        return node if truth is None else sp.S(truth)
    return node if isinstance(node, Expr) or (truth := signs.holds(node)) is None else sp.S(truth)


def _evident(condition: Boolean, signs: Signs) -> bool:
    """An `or` by the denial of its other parts, and a condition on a range by the range's ends."""
    if isinstance(condition, Throughout):
        low, high = condition.outer
        t = sp.Dummy()
        inside = [Less(*pair) for pair in ((low, t), (t, high)) if not {sp.oo, -sp.oo} & set(pair)]
        return _evident(condition.body.xreplace({condition.variable: t}), Signs([*signs.facts, *inside]))
    parts = sp.Or.make_args(condition)
    return any(Signs([*signs.facts, *(~p for p in parts if p != part)]).holds(part) for part in parts)


def _plain(condition: Boolean) -> bool:
    return not condition.free_symbols and not condition.has(Binder)


def _cleared(margin: Expr) -> Expr:
    """A short rational function as its numerator, by powers of the unknown."""
    if len(sp.Add.make_args(margin)) > 4 or margin.has(If, Binder) or not margin.is_rational_function():
        return margin
    terms = sp.Poly(sp.numer(sp.cancel(margin)), SURE).terms()
    return sp.Add(*(sp.factor(coefficient) * SURE**n for (n,), coefficient in terms))
