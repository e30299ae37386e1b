"""Which argument to try for an axiom, and with what. Floats and SymPy propose; the kernel checks."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import permutations, product
from typing import Any

import numpy as np
import sympy as sp
from sympy import Expr
from sympy.core.function import AppliedUndef

from certeq.core.errors import InputError
from certeq.core.nodes import AtMost, Equal, If, Less
from certeq.core.sign import holds
from certeq.proofs.search import Search
from certeq.proofs.tactics.ranks import is_over_copies
from certeq.proofs.trusted.axioms import INVARIANCES, ORDERS, SHIFT_INVARIANCE, Payoffs, Satisfies, Statement
from certeq.proofs.trusted.kernel import Goal, InapplicableError, Proof
from certeq.proofs.trusted.rules.algebra import identity
from certeq.proofs.trusted.rules.axioms import general, kinds, shapes
from certeq.proofs.trusted.rules.axioms.implicit_utility import V, by_implicit_utility, implicit_utility
from certeq.proofs.trusted.rules.axioms.means import Bounded, Lemma, Ordered, lemma_step
from certeq.proofs.trusted.rules.axioms.moments import Moments
from certeq.proofs.trusted.rules.axioms.scaling import C, K, Terms, degree, separated, tidy
from certeq.proofs.trusted.rules.signs import signs_from
from certeq.symbolic.lotteries.lottery import Branch
from certeq.symbolic.lotteries.shapes import Ranked
from certeq.symbolic.terms.algebra import substitute
from certeq.symbolic.terms.binders import expectations
from certeq.symbolic.terms.formula import Formula, Requirement
from certeq.symbolic.terms.function import UNWEIGHTED, Function, Weighting, p, x
from certeq.symbolic.theories import margins
from certeq.symbolic.theories.lambdified import lambdified
from certeq.symbolic.theories.library.rank_dependent import CumulativeProspectTheory
from certeq.symbolic.theories.theory import Theory

_MOST_NESTED = 4  # moments whose functions hold other moments, up to which each pair is compared
_MOST_SPELT_OUT = 2  # branches, up to which the prover is given an axiom as it stands
Attempt = tuple[Any, ...]  # a rule, and its arguments


def prove(goal: Goal, search: Search) -> Proof | None:
    """A goal of any kind. Those about an axiom are ours."""
    if isinstance(goal.claim, Satisfies):
        statement = goal.claim.statement
        attempts = _few_branches(statement) if statement.branches else _all_lotteries(goal, search)
    else:
        same = isinstance(goal.claim, Equal) and search.apply(identity, goal)  # spares sampling a long one
        return same or search.prove(goal)
    with suppress(InapplicableError, InputError):
        for rule, *args in attempts:
            with suppress(InputError):  # a term that grew too large
                if proof := search.apply(rule, goal, *args, by=lambda premise: prove(premise, search)):
                    return proof
    return None


def _all_lotteries(goal: Goal, search: Search) -> Iterator[Attempt]:
    yield from ((rule,) for rule in (general.by_value, general.by_law, kinds.by_members, kinds.by_chain))
    moments = Moments(goal.claim.statement)
    if moments.axiom in ORDERS and any(map(is_over_copies, expectations(moments.general.expr))):
        yield (general.by_random_variables,)
    if moments.axiom:
        with suppress(InapplicableError):
            yield from _implicitly(moments)
        with suppress(InapplicableError):
            yield from _by_moments(goal, moments, search)
    yield from ((rule,) for rule in (general.by_bilinearity, general.by_random_variables))


def _implicitly(moments: Moments) -> Iterator[Attempt]:
    """A value that is a root. It moves as the part of its formula that holds the payoff alone does."""
    phi = implicit_utility(moments)
    changes = [(sp.S.One, sp.S.Zero)]
    if moments.axiom in INVARIANCES:
        moved = x + C if moments.axiom is SHIFT_INVARIANCE else K * x
        u = phi.as_independent(V, as_Add=True)[0]
        signs = signs_from(Goal((), sp.true).given(moments.support, *moments.facts).facts)
        before, after = (separated(tidy(substitute(u, {x: at}), signs), x, frozenset()) for at in (x, moved))
        changes = [*_proportions(before, after), (K, sp.S.Zero) if moved.has(K) else (sp.S.One, C)]
    for side, change in product((1, -1), dict.fromkeys(changes)):
        yield by_implicit_utility, side, *change


def _proportions(before: Terms, after: Terms) -> Iterator[tuple[Expr, Expr]]:
    """The factor and the offset that may turn the one sum into the other."""
    for f in [f for f in before if f != 1 and f in after][:1]:
        factor = after[f] / before[f]
        yield factor, after.get(sp.S.One, sp.S.Zero) - factor * before.get(sp.S.One, sp.S.Zero)


def _by_moments(goal: Goal, moments: Moments, search: Search) -> Iterator[Attempt]:
    """With more and more lemmas on the moments, each kept only if it can be proved."""
    terms, _ = moments.compared
    numbers, ordered = range(len(moments.kinds)), moments.axiom in ORDERS
    plain = list(filter(moments.is_plain, numbers))
    nested = [j for j in numbers if j not in plain and moments.is_number(j)]
    if len(plain) < len(numbers) and not ordered and moments.axiom not in INVARIANCES:
        return  # the moments of a mixture are then no mixture of moments
    tests = (node.args[0] for term in terms for node in term.atoms(If) if node.args[1] == 0)
    case = ~sp.Or(*tests)  # that in which the margin is not plainly 0
    lemmas: list[Lemma] = []
    known: list[Any] = []

    def admit(lemma: Lemma) -> bool:
        with suppress(InapplicableError):
            premises, facts = lemma_step(goal, moments, lemma, known, case)
            if all(prove(premise, search) for premise in premises):
                lemmas.append(lemma)
                known.extend(facts)
                return True
        return False

    def attempts(*groups: Iterable[Lemma]) -> Iterator[Attempt]:
        """Of each group, the first lemma that holds."""
        if any([any(map(admit, group)) for group in groups]) or not lemmas:  # noqa: C419 (all must run)
            yield general.by_moments, tuple(lemmas), case

    def orders(j: int) -> list[Lemma]:
        return [Ordered(j, 1), Ordered(j, -1)] if ordered else []

    def signs(j: int) -> list[Lemma]:
        sides = ((None, j), (j, None))
        return [Bounded(low, high, strict=strict) for low, high in sides for strict in (True, False)]

    yield from attempts(*map(orders, plain))
    yield from attempts(*map(signs, plain))
    yield from attempts(*([bound] for j in plain for bound in _extremes(moments, j)))
    if ordered and not nested and len(plain) > 1:
        yield general.by_local_utility, [lemma for lemma in lemmas if isinstance(lemma, Bounded)]
    if ordered and 0 < len(nested) <= _MOST_NESTED:
        gaps = [moments.symbol("a", j) - moments.symbol("b", j) for j in plain]
        pairs = ([Bounded(*pair, gap) for gap in (sp.S.Zero, *gaps)] for pair in permutations(nested, 2))
        yield from attempts(*map(orders, nested), *map(signs, nested), *pairs)


def _extremes(moments: Moments, j: int) -> Iterator[Bounded]:
    """The least and the greatest value of a moment's function, where they seem to be short numbers."""
    if moments.kinds[j].f.has(AppliedUndef):
        return
    low, high = (float(end) for end in moments.payoffs)
    powers = 10 ** np.linspace(-3, 9, 97)
    places = np.clip(np.concatenate([-powers, [0], powers, [low, high]]), low, high)
    formula = Formula(moments.kinds[j].f, (Requirement(moments.support, ""),))
    values = lambdified(formula.at(dict.fromkeys(moments.plain - {x}, 1)), [x])(places[np.isfinite(places)])
    for lower, upper, reached in ((None, j, -values), (j, None, values)):
        most = reached[np.isfinite(reached)].max(initial=-np.inf)
        if 1e-3 < abs(most) < 1e8 and abs(most - float(short := f"{most:.5g}")) < 1e-7 * abs(most):
            yield Bounded(lower, upper, sp.Rational(short))


def _few_branches(statement: Statement) -> Iterator[Attempt]:
    yield from ((rule,) for rule in (shapes.defined_by_shapes, shapes.by_splitting))
    if statement.axiom in INVARIANCES:
        yield from ((shapes.by_equivariance, *change) for change in dict.fromkeys(_changes(statement)))
    if statement.axiom and margins.has_value(statement.theory):
        yield from ((shapes.by_representation, other) for other in dict.fromkeys(_rank_dependent(statement)))
    if (statement.branches or 0) <= _MOST_SPELT_OUT:
        yield (shapes.by_definition,)


def _changes(statement: Statement) -> Iterator[tuple[Expr, Expr]]:
    """The factor and the offset that a shift or a scaling might apply, judged from sure amounts."""
    theory, shifts = statement.theory, statement.axiom is SHIFT_INVARIANCE
    lottery, facts = next(shapes.forms(statement))
    moved = next(shapes.Form(lottery, facts).moved(statement))
    signs = signs_from(Goal((), sp.true).given(Less(0, K), Less(0, C), *moved.facts).facts)
    if margins.has_value(theory):
        before, after = (
            separated(tidy(margins.value(theory, each).expr, signs), lottery.payoffs[0], frozenset())
            for each in (lottery, moved.lottery)
        )
        yield from _proportions(before, after)
    else:
        other = Ranked((Branch((1 if shifts else K) * general.y, sp.S.One),), loss_count=lottery.loss_count)
        yield K ** (degree(tidy(margins.margin(theory, moved.lottery, other).expr, signs)) or 0), sp.S.Zero


def _rank_dependent(statement: Statement) -> Iterator[Theory]:
    """The theory of this kind that agrees on sure amounts, and on gambles between two fixed payoffs."""
    theory, (low, high) = statement.theory, statement.payoffs
    sure = [margins.value(theory, Ranked((Branch(x, sp.S.One),), loss_count=n)) for n in (0, 1)]
    gain, loss = sure[bool(high < 0)], sure[bool(low < 0)]
    u = Function.of(x, lambda _: gain.use() if gain == loss else If(AtMost(0, x), gain.expr, loss.expr))
    yield CumulativeProspectTheory(u, UNWEIGHTED, UNWEIGHTED)
    sides = [Payoffs(max(low, sp.S.Zero), high), Payoffs(low, min(high, sp.S.Zero))]
    found = [_weighting(theory, u, side) for side in sides if side.low < side.high]
    yield CumulativeProspectTheory(u, found[0], found[-1])


def _weighting(theory: Theory, u: Function, side: Payoffs) -> Weighting:
    """The weight of the payoff that lies further from 0."""
    losses = bool(side.low < 0)
    start, step = (
        side.high if losses else side.low,
        min(side.high - side.low, sp.Integer(4)) * (-1 if losses else 1),
    )
    near, far = start + step / 4, start + step
    items = (Branch(far, p), Branch(near, 1 - p))[:: -1 if losses else 1]
    value = margins.value(theory, Ranked(items, loss_count=2 * losses)).expr
    if holds(Equal(u(far), u(near))) is not False:
        return UNWEIGHTED
    # Collect by the two utilities, so that they cancel whatever they are.
    terms = separated(value - u(near), p, frozenset())
    weight = sp.Add(*(f * sp.cancel(a / (u(far) - u(near))) for f, a in terms.items()))
    weight = sp.cancel(weight) if weight.is_rational_function(p) else weight
    return Weighting(p, Formula(substitute(weight, {}), (Requirement(Less(0, p) & Less(p, 1), "an end"),)))
