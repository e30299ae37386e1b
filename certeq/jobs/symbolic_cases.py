"""The cases of an equivalent, a value or a margin that has symbols in it.

Every branch is taken to have a positive probability and, where ranks matter, payoffs that are written
differently to differ. There is a case for each way to rank the branches. An equivalent has a closed form in
it where the margin can be inverted, and otherwise the equation that defines it.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import combinations, permutations, product
from math import prod

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core import limits
from certeq.core.errors import UndecidedError, UndefinedError
from certeq.core.nodes import AtMost, Equal, If, Kink, Less, branches_of
from certeq.core.sign import Point
from certeq.core.zero import is_zero
from certeq.jobs.symbolic_equivalents import SolvedCase, SymbolicEquivalent
from certeq.jobs.textbook import tidied, tidied_condition
from certeq.proofs.trusted.rules import domain as domains
from certeq.proofs.trusted.rules.signs import Signs
from certeq.symbolic.calculus.antiderivatives import antiderivatives
from certeq.symbolic.calculus.assumptions import Assumptions, StuckError
from certeq.symbolic.calculus.integrals import calculate
from certeq.symbolic.lotteries.distributions import Continuous
from certeq.symbolic.lotteries.draws import Derived, drawn_in, law_of
from certeq.symbolic.lotteries.lottery import Finite, Lottery, Mixture
from certeq.symbolic.lotteries.shapes import Ranked, cases
from certeq.symbolic.terms.algebra import apply, substitute
from certeq.symbolic.terms.binders import Binder, Equivalent, Exists, Integral, RandomVariable, Throughout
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
        SolvedCase(*(substitute(part, {SURE: unknown}) for part in case))
        for formula, facts in _formulas(theory, indifference, lottery)
        for plain, known in _integrated(formula, facts)
        for case in _solved(plain, known)
    ]
    found = _merged(found)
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
    if isinstance(lottery, Derived):
        return [fact for variable in drawn_in(lottery.payoff) for fact in _needs(law_of(variable))]
    if isinstance(lottery, Continuous):
        return [lottery.need.condition]
    return [need.condition for need in lottery.requirements] if isinstance(lottery, Finite) else []


def _integrated(formula: Formula, facts: Facts, splits: int = 4) -> Iterator[tuple[Formula, Facts]]:
    """With each integral in closed form, where it has one. A sign that decides the form makes two cases."""
    nodes = [
        node
        for node in sp.ordered(formula.expr.atoms(Integral))
        if not node.has(SURE) and Exists(node) in formula.domain.atoms(Exists)
    ]
    plain = [need.condition for need in formula.requirements if not need.condition.has(SURE, Binder)]
    if (known := _essential([*facts, *plain])) is None:
        return
    if not nodes or not nodes[0].free_symbols <= formula.free_symbols:
        yield formula, facts
        return
    node, signs = nodes[0], Signs(known)
    integral = node.mapped(lambda part: _resolved(part, signs))
    try:
        result = calculate(
            integral, Assumptions(lambda c: _resolved(c, signs) is sp.true, None, antiderivatives)
        )
    except StuckError as stuck:
        questions = [q for q in stuck.args if not q.has(Binder) and signs.holds(q) is None]
        for extra in (questions[0], ~questions[0]) if splits and questions else ():
            yield from _integrated(formula, [*facts, extra], splits - 1)
        if not (splits and questions):
            yield formula, facts
        return
    if result.value is not None:
        yield from _integrated(formula.at({Exists(node): sp.true, node: result.value}), facts, splits)
    elif Exists(node) not in sp.And.make_args(formula.domain):  # it diverges, but may be guarded
        yield formula, facts


def _solved(formula: Formula, facts: Facts) -> Iterator[SolvedCase]:
    Formula(0, tuple(need for need in formula.requirements if _plain(need.condition))).check(Point())
    domain = [need.condition for need in formula.requirements if not _plain(need.condition)]
    if (known := _essential([*facts, *(need for need in domain if not need.has(SURE))])) is None:
        return
    margin, *domain = (_resolved(part, Signs(known)) for part in (formula.expr, *domain))
    domain = [need for need in domain if need.has(SURE)]
    if found := preimages(margin, SURE, *domain):
        for value, conditions in found:
            if (needed := _essential([*known, *conditions])) is None:
                continue
            if (kept := _essential(tidied_condition(fact, Signs([])) for fact in needed)) is not None:
                yield SolvedCase(SURE, tidied(_resolved(value, Signs(kept)), Signs(kept)), sp.And(*kept))
        return
    while isinstance(margin, If) and isinstance(margin.args[0], Equal):  # a degenerate point
        known.append(~margin.args[0])
        margin = margin.args[2]
    if (kept := _essential([*known, *domain])) is not None:
        yield SolvedCase(_cleared(_resolved(margin, Signs(kept))), sp.S.Zero, sp.And(*kept))


def _merged(found: list[SolvedCase]) -> list[SolvedCase]:
    """A special value of a symbol needs no case of its own if the general formula is right there too."""
    for special, general in permutations(found, 2):
        own, rest = (set(sp.And.make_args(case.condition)) for case in (special, general))
        for point in (
            fact for fact in own if isinstance(fact, Equal) and fact.lhs.is_Symbol and ~fact in rest
        ):
            at, signs = {point.lhs: point.rhs}, Signs([*own])
            others = Signs([substitute(fact, at) for fact in rest - {~point}])
            if (
                special.left == general.left
                and special.left.is_Symbol
                and all(
                    signs.holds(fact)
                    for fact in (*others.facts, substitute(domains.domain(general.right), at))
                )
                and all(others.holds(substitute(fact, at)) for fact in own)
                and is_zero(substitute(general.right - special.right, at))
            ):
                wider = general._replace(condition=sp.And(*rest - {~point}))
                return _merged([wider if case == general else case for case in found if case != special])
    return found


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


def _resolved(node: sp.Basic, signs: Signs) -> sp.Basic:
    """With each condition that the signs decide replaced by its truth, and so each `if` by its branch."""
    if isinstance(node, sp.Or | Throughout) and _evident(node, signs):
        return sp.true
    if isinstance(node, Binder) or not node.args:
        return node
    if node.is_Pow and node.base == 0 and signs.positive(node.exp):
        return sp.S.Zero
    if isinstance(node, Kink) and signs.holds(branches_of(node)[0]) is not None:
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
