"""Lemmas on a goal's expectations: signs, bounds, comparisons and linear relations.

Each is proposed from the form of the integrands, and kept if a rule proves it. The inner expectations come
first, since they are numbers within the outer ones.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import combinations, permutations, product
from typing import Any

import sympy as sp
from sympy import Expr
from sympy.core.function import AppliedUndef
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import AtMost, Equal, Less, Relation
from certeq.core.text import only_if
from certeq.proofs.sampling.ranges import bounds, zeros
from certeq.proofs.search import Search
from certeq.proofs.tactics.conditioning import noises
from certeq.proofs.tactics.moments import as_terms, averaged, depth, laws, relations
from certeq.proofs.tactics.numbers import as_real, outermost
from certeq.proofs.tactics.pruning import seems_false
from certeq.proofs.trusted.kernel import Goal, InapplicableError, Proof, Prover, conjuncts
from certeq.proofs.trusted.rules.algebra import Bound
from certeq.proofs.trusted.rules.domain import unreal
from certeq.proofs.trusted.rules.draws import Draws, finite, integrand, pointwise
from certeq.proofs.trusted.rules.expectation import (
    Manner,
    Term,
    dominated,
    drawn,
    own_factor,
    take_expectations,
    total,
    vanishing,
)
from certeq.proofs.trusted.rules.logic import assumption, cut, in_turn, suppose
from certeq.proofs.trusted.rules.signs import by_signs
from certeq.symbolic.terms.algebra import substitute
from certeq.symbolic.terms.binders import Constant, Dominates, Expectation, Surely, expectations
from certeq.symbolic.terms.laws import Conditional

_INDEPENDENT = Manner()


def _at_one_draw(terms: Sequence[Term]) -> Expr:
    """With the first factor of each as its integrand."""
    return total([Term(c, (*(e.body for e in means[:1]), *means[1:])) for c, means in terms])


def _given(proof: Proof, _: Goal) -> Proof:
    return proof


class Lemmas:
    def __init__(self, goal: Goal, search: Search) -> None:
        self.goal, self.search = goal, search
        self.found: dict[Boolean, Proof] = {}  # each from the facts and some earlier ones
        self.orders = [fact.args for fact in goal.facts if isinstance(fact, Dominates)]

    def is_finite(self, expectation: Expr) -> bool:
        return (fact := finite(expectation)) is sp.true or fact in self.goal.facts or fact in self.found

    def leaf(self, goal: Goal) -> Proof | None:
        """A premise of a rule, which is about real numbers or else given."""
        search = self.search
        search.seconds_left()
        if proof := search.apply(assumption, goal) or search.apply(by_signs, goal):
            return proof
        if len(parts := list(conjuncts(goal.claim))) > 1:
            return search.apply(in_turn, goal, sorted(parts, key=sp.count_ops), by=self.leaf)
        if isinstance(goal.claim, sp.Implies):
            return search.apply(suppose, goal, by=self.leaf)
        return as_real(goal, search)

    def attempt(self, claim: Boolean, prove: Prover) -> bool:
        if claim in self.found or claim in self.goal.facts or claim is sp.true:
            return True
        if self.is_likely(claim) and (proof := prove(self.beside(claim).asking(claim))):
            self.found[claim] = proof
        return claim in self.found

    def then(self, prove: Prover) -> Proof | None:
        """The goal, by all the lemmas and a proof of what is left."""
        proofs: list[Prover] = [partial(_given, proof) for proof in self.found.values()]
        return self.search.apply(cut, self.goal, *self.found, by=[*proofs, prove])

    def is_likely(self, claim: Boolean) -> bool:
        """Floats can take a small gap for a tie, so at a high effort only a plain failure counts."""
        if any(isinstance(denial.args[0], Equal) for denial in claim.atoms(sp.Not)):
            return True
        if self.search.effort > 1 and isinstance(claim, Less):
            claim = AtMost(*claim.args)
        return claim is not sp.false and not seems_false(self.goal, claim)

    def beside(self, term: sp.Basic) -> Goal:
        """The goal, with the lemmas on what is within the term's expectations, or stands beside them."""
        own = outermost(term, Expectation)
        level = max(map(depth, own), default=9)
        numbers = {e for power in term.atoms(sp.Pow) if power.exp.is_negative for e in expectations(power)}

        def helps(lemma: Boolean) -> bool:
            return all(depth(e) < level or e in numbers for e in outermost(lemma, Expectation))

        return self.goal.given(*filter(helps, self.found))

    def by_draws(self, goal: Goal) -> Proof | None:
        """A comparison, perhaps under a condition, from the same comparison of the integrands."""
        if isinstance(goal.claim, sp.Implies):
            return self.search.apply(suppose, goal, by=self.by_draws)
        every = [e for e in outermost(goal.claim, Expectation) if self.is_finite(e)]
        deepest = [e for e in every if depth(e) == max(map(depth, every))]
        for lifted in [deepest, every] if deepest != every else only_if(every, [every]):
            left, right = (as_terms(side, lifted) for side in goal.claim.args)
            for manner in self._manners(goal, left, right):
                if proof := self.search.apply(take_expectations, goal, left, right, manner, by=self.leaf):
                    return proof
        return None

    def _manners(self, goal: Goal, left: list[Term], right: list[Term]) -> Iterator[Manner]:
        used = [[law for e in term.factors for law in laws(e)] for term in (*left, *right)]
        every = list(dict.fromkeys(law for each in used for law in each))
        if len(every) == 1 and goal.has(Conditional):
            gap = _at_one_draw(right) - _at_one_draw(left)
            for noise in noises(goal, gap):
                yield Manner(noise=noise)
                denials = (f for f in goal.facts if isinstance(f, sp.Not) and isinstance(f.args[0], Surely))
                yield from (Manner(evidence=f, noise=noise) for f in denials if isinstance(goal.claim, Less))
        ordered = [law for law in every if any(law in pair for pair in self.orders)]
        for coupled in (True, False) if len(ordered) > 1 else (False,) if every else ():
            sources = [[ordered[0] if coupled and law in ordered else law for law in each] for each in used]
            twice = tuple(law for law in every if any(each.count(law) > 1 for each in sources))
            for swapped in dict.fromkeys([twice, *((law,) for law in twice), ()]):
                yield Manner(coupled, swapped)
                if isinstance(goal.claim, Less):
                    draws = Draws(goal, coupled)
                    gap = drawn(draws, right)[0] - drawn(draws, left)[0]
                    for fact, point in self._evidence(goal, draws, gap, coupled or bool(swapped)):
                        yield Manner(coupled, swapped, fact, point)

    def _evidence(self, goal: Goal, draws: Draws, gap: Expr, paired: bool) -> Iterator[tuple[Boolean, Any]]:
        for fact in goal.facts:
            denied = fact.args[0] if isinstance(fact, sp.Not) else None
            if isinstance(denied, Surely) or (isinstance(denied, Dominates) and draws.coupled):
                yield fact, None
            elif isinstance(denied, Constant) and (x := draws.made.get((denied.args[0], 0))):
                ends = [bound.at for side in bounds(draws.asking(sp.true).facts, x) for bound in side]
                means = outermost(gap, Expectation)
                points = [*only_if(paired, [None]), *zeros(gap, x), *ends, *means, sp.S.Zero, sp.S.One]
                fixed = (
                    p
                    for p in dict.fromkeys(points)
                    if p is None or p.free_symbols.isdisjoint(draws.made.values())
                )
                yield from ((fact, point) for point in fixed)

    def by_terms(
        self,
        relation: type[Relation],
        left: list[Term],
        right: list[Term],
        manner: Manner = _INDEPENDENT,
        guard: Boolean = sp.true,
    ) -> bool:
        """Attempt a comparison whose terms say which expectations are drawn, and which are numbers."""

        def prove(goal: Goal) -> Proof | None:
            if isinstance(goal.claim, sp.Implies):
                return self.search.apply(suppose, goal, by=prove)
            return self.search.apply(take_expectations, goal, left, right, manner, by=self.leaf)

        return self.attempt(sp.Implies(guard, relation(total(left), total(right))), prove)

    def compare(self, low: Expr, high: Expr, guard: Boolean = sp.true) -> None:
        """Find the order of two terms, and whether it is strict."""
        for a, b in ((low, high), (high, low)):
            weak, strict = (sp.Implies(guard, relation(a, b)) for relation in (AtMost, Less))
            if self.attempt(weak, self.by_draws) and self.attempt(strict, self.by_draws):
                if not any(weak in proof.goal.facts for proof in self.found.values()):
                    self.found.pop(weak, None)
                return

    def transfer(self) -> None:
        """A bound on one law may hold of another that dominates it, or that it dominates."""
        sure = [fact for fact in self.goal.facts if isinstance(fact, Surely) and not fact.has(Expectation)]
        for fact, law in product(sure, dict.fromkeys(law for pair in self.orders for law in pair)):
            if not fact.has(law):
                claim = Surely(law, fact.body.xreplace({fact.variable: law}))
                self.attempt(claim, lambda goal: self.search.apply(pointwise, goal, by=self.leaf))

    def signs(self, pool: Sequence[Expr]) -> None:
        for expectation in pool:
            self.compare(sp.S.Zero, expectation)

    def pairs(self, pool: Sequence[Expr], coupled: bool) -> None:
        ordered = {law for pair in self.orders for law in pair}
        for a, b in combinations(pool, 2):
            differ = set(laws(a)) ^ set(laws(b))
            if (differ and differ <= ordered) if coupled else not differ:
                self.compare(a, b)

    def twins(self, pool: Sequence[Expr]) -> None:
        """Integrands may be equal by what is known of the expectations within them, as on another scale."""
        for a, b in combinations(pool, 2):
            if laws(a) == laws(b) and depth(a) > 1 and Equal(b, a) not in self.found:
                self.attempt(Equal(a, b), self.by_draws)
            if laws(a) == laws(b) and any(each == "odd" for _, each in self.goal.functions):
                self.attempt(Equal(a, -b), self.by_draws)  # as for regret, with the lotteries exchanged

    def ends(self, pool: Sequence[Expr]) -> None:
        """Compare each expectation with its integrand at the bounds of the payoffs, and with the chord."""
        for expectation in pool:
            (variable, *others), body = integrand(expectation)
            low, high = (
                [] if others else [b.at for b in side[:2]] for side in self.payoff_bounds(variable.law)
            )
            values = {end: substitute(body, {variable: end}) for end in (*low, *high)}
            for value in dict.fromkeys([*values.values(), sp.S.One]):
                if value != 0 and not unreal(value):
                    self.compare(value, expectation)
            if (mean := averaged(variable.law, [variable.law])) != expectation and self.is_finite(mean):
                for a, b in product(low[:1], high[:1]):
                    if a != b and not (unreal(values[a]) or unreal(values[b])):
                        line = [Term(b * values[a] - a * values[b]), Term(values[b] - values[a], (mean,))]
                        for left, right in permutations([[Term(b - a, (expectation,))], line]):
                            self.by_terms(AtMost, left, right)

    def payoff_bounds(self, law: Any) -> tuple[list[Bound], list[Bound]]:
        draws = Draws(self.beside(sp.true))
        x = draws.of(law)
        return bounds(draws.asking(sp.true).facts, x)

    def extended(self, pool: Sequence[Expr]) -> list[Expr]:
        """With the means of the laws, and of unknown functions' arguments, where those are finite."""
        wanted = [averaged(law, [law]) for e in pool for law in laws(e)]
        for variables, body in map(integrand, pool):
            inner = [call.args[0] for call in outermost(body, AppliedUndef)]
            inner += body.args[:1] if body.is_Pow or body.is_Function else ()
            wanted += [averaged(g, variables) for g in inner if len(g.free_symbols & set(variables)) > 1]
        known = list(pool)
        for mean in dict.fromkeys(wanted):
            if mean not in known and self.attempt(finite(mean), lambda goal: self.dominated(goal, known)):
                known.append(mean)
        return sorted(known, key=depth)

    def dominated(self, goal: Goal, pool: Sequence[Expr]) -> Proof | None:
        mean = Expectation(*goal.claim.args)
        for terms in relations(goal, [*pool, mean]):
            if own := next((term for term in terms if term.factors == (mean,)), None):
                rest = [
                    Term(-term.coefficient / own.coefficient, term.factors) for term in terms if term != own
                ]
                solved = not any(mean in term.factors for term in rest)
                if solved and (proof := self.search.apply(dominated, goal, rest, True, by=self.leaf)):
                    return proof
        ends = [b.at for law in laws(mean) for side in self.payoff_bounds(law) for b in side]
        for e in (None, *(e for e in pool if set(laws(e)) == set(laws(mean)))):
            numbers = dict.fromkeys([sp.S.One, *ends, *sp.ordered(() if e is None else e.free_symbols)])
            terms = [*map(Term, numbers), *([] if e is None else [Term(sp.S.One, (e,))])]
            if proof := self.search.apply(dominated, goal, terms, False, by=self.leaf):
                return proof
        return None

    def linear(self, pool: Sequence[Expr]) -> None:
        twice = dict.fromkeys(law for e in pool for law in laws(e) if laws(e).count(law) > 1)
        for swapped in ((), *((law,) for law in twice)):
            for terms in relations(self.goal, pool, swapped):
                left, right = (
                    [Term(k * c, es) for c, es in terms if c.could_extract_minus_sign() == (k < 0)]
                    for k in (-1, 1)
                )
                self.by_terms(Equal, left, right, Manner(swapped=swapped))

    def centred(self, pool: Sequence[Expr]) -> None:
        """A product with an independent factor whose mean is 0."""
        for joint in (e for e in pool if len(laws(e)) > 1 and self.is_likely(Equal(e, 0))):
            for variable in integrand(joint)[0]:
                with suppress(InapplicableError):
                    mean = own_factor(joint, variable)
                    if self.attempt(finite(mean), partial(self.dominated, pool=pool)):
                        self.linear([e for e in expectations(mean) if self.is_finite(e)])
                        self._settle_product(joint, variable)

    def _settle_product(self, joint: Expr, variable: Expr) -> None:
        goal = self.goal.given(*self.found).asking(Equal(joint, 0))
        if proof := self.search.apply(vanishing, goal, joint, variable, by=self.leaf):
            self.found.setdefault(goal.claim, proof)

    def cauchy_schwarz(self, pool: Sequence[Expr]) -> None:
        bodies = {e: integrand(e)[1] for e in pool} | {sp.S.One: sp.S.One}
        for a, b in combinations(bodies, 2):
            for c in bodies:
                if c not in (a, b) and b != 1 and (bodies[a] * bodies[b] - bodies[c] ** 2) == 0:
                    self.attempt(AtMost(c**2, a * b), self.by_draws)
