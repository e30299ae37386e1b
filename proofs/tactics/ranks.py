"""Lemmas on rank-dependent means. Each is first restated for a plain payoff, as is a mean over copies."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, permutations

import sympy as sp
from sympy import Expr
from sympy.core.function import AppliedUndef
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import AtMost, Equal, Kink, Less, Relation, node_count, nodes_in
from certeq.proofs.sampling.ranges import linear
from certeq.proofs.sampling.samples import is_concrete
from certeq.proofs.search import Search, final
from certeq.proofs.tactics.dominance import ordering
from certeq.proofs.tactics.lemmas import Lemmas
from certeq.proofs.tactics.moments import averaged, in_terms_of, laws
from certeq.proofs.tactics.numbers import as_real, outermost
from certeq.proofs.tactics.payoffs import by_rule, ends_of, region_of
from certeq.proofs.trusted.kernel import Goal, Proof, Rule
from certeq.proofs.trusted.rules.domain import unreal
from certeq.proofs.trusted.rules.dominance import Utility, by_dominance
from certeq.proofs.trusted.rules.draws import fresh, integrand
from certeq.proofs.trusted.rules.laws import Law, drawn_in
from certeq.proofs.trusted.rules.logic import eliminate, suppose
from certeq.proofs.trusted.rules.ranks import (
    MOST_COPIES,
    Restatement,
    by_copies,
    by_ranking,
    by_superadditivity,
    by_utilities,
    by_weights,
    law_of,
    moved,
    ordered,
    utility_of,
    weights_of,
)
from certeq.symbolic.terms.algebra import substitute
from certeq.symbolic.terms.binders import Binder, Constant, Dominates, Exists, Throughout
from certeq.symbolic.terms.laws import Dominance, RankMean, exceeds, is_joint
from certeq.symbolic.terms.unknowns import differentiated, name_of

ONE = sp.S.One
Multiples = list[tuple[Expr, RankMean]]


def with_ends(goal: Goal, search: Search) -> Proof | None:
    """Put 0 and 1 for a declared weighting's w(0) and w(1). That it is defined needs no other fact."""
    if isinstance(goal.claim, sp.Or) and goal.has(RankMean):
        plain = goal.keeping(lambda fact: not fact.has(Binder))
        for part in (
            part for part in goal.claim.args if isinstance(part, Throughout) and is_concrete(part.body)
        ):
            if search.quick.prove(plain.asking(part)):
                return search.apply(
                    suppose, goal, part, by=lambda rest: search.prove(plain.asking(rest.claim))
                )
    means = (mean for part in (goal.claim, *goal.facts) for mean in sp.ordered(nodes_in(part, RankMean)))
    for call in (call for mean in means for end in mean.outer for call in outermost(end, AppliedUndef)):
        if (name_of(call), "weighting") in goal.functions and call.args[0] in (0, 1):
            facts = [fact for fact in goal.facts if fact.has(call)]
            by = [lambda premise: as_real(premise, search.quick), search.prove, search.prove]
            return final(search.apply(eliminate, goal, call, call.args[0], facts, by=by))
    return None


def by_ranks(lemmas: Lemmas, pool: Sequence[Expr]) -> None:
    goal = lemmas.goal
    stated = [goal.claim, *(fact for fact in goal.facts if isinstance(fact, Relation))]
    means = [m for part in stated for m in outermost(part, RankMean) if Exists(m) in goal.facts]
    spreads = goal.has(Dominance, Dominates) and any(map(is_over_copies, pool))
    if means or spreads:
        lemmas.search.trying("rank-dependent means")
        _Ranks(lemmas, list(dict.fromkeys(means)), pool).seek()


def is_over_copies(mean: Expr) -> bool:
    """Whether it may depend on the order of several draws of one law."""
    return len(laws(mean)) > 1 == len({*laws(mean)}) and mean.has(Kink)


class _Ranks:
    def __init__(self, lemmas: Lemmas, means: list[RankMean], pool: Sequence[Expr]) -> None:
        self.lemmas, self.goal, self.pool = lemmas, lemmas.goal, pool
        self.x = fresh(self.goal, "x", pool)
        payoffs = [law.parts[0].payoff for law in map(law_of, means) if not law.parts[1:]]
        self.cores = sorted(
            dict.fromkeys([*payoffs, *filter(None, map(_plain, [*payoffs, *pool]))]), key=node_count
        )
        self.same = {mean: self._moved(mean) for mean in means}
        self.same |= {mean: same for mean in pool if (same := self._ordered(mean)) is not None}

    def seek(self) -> None:
        claim = self.goal.claim
        if isinstance(claim, Relation):
            gap = substitute(claim.rhs - claim.lhs, self.same)
            if self._signed(gap, Equal if isinstance(claim, Equal) else AtMost) and isinstance(claim, AtMost):
                return
        self._sums()
        means = list(dict.fromkeys(self.same.values()))
        for a, b in permutations(means, 2):
            self._related(a, b)
            if self._signed(b - a, AtMost) and self.goal.has(Constant):
                self._signed(b - a, Less)
        for mean in means:
            self._bounds(mean)

    def _region(self, means: Sequence[RankMean]) -> Boolean:
        utilities = (utility_of(mean, self.x) for mean in means)
        return region_of(self.lemmas, [law_of(mean) for mean in means], self.x, *utilities)

    def _restated(self, new: Restatement, same: Expr, rule: Rule, detail: object) -> bool:
        new = new._replace(region=region_of(self.lemmas, [Law.of(new.core)], self.x, new.f))
        return all(
            by_rule(self.lemmas, each, rule, new, detail) for each in (Equal(new.mean, same), Exists(same))
        )

    def _moved(self, mean: RankMean) -> RankMean:
        """The same mean, of the plainest payoff that is ranked as its own is, or in reverse."""
        (_, variables, payoff), *others = law_of(mean).parts
        for core in self.cores[: self.cores.index(payoff)] if not others else ():
            for f in in_terms_of(payoff, core, self.x, set(variables)):
                new = Restatement(mean, core, self.x, f)
                for side in (1, -1):
                    if self._restated(new, same := moved(new, side)[0], by_ranking, side):
                        return same
        return mean

    def _ordered(self, mean: Expr) -> RankMean | None:
        for core, f, shares in self._readings(mean):
            new = Restatement(mean, core, self.x, f)
            if self._restated(new, same := ordered(new, shares), by_copies, shares):
                return same
        return None

    def _readings(self, mean: Expr) -> Iterator[tuple[Expr, Expr, list[Expr]]]:
        """A payoff, a function of it, and the shares that its ranked draws may have in the mean."""
        x, (variables, body) = self.x, integrand(mean)
        for core in self.cores:
            own = drawn_in(core)
            if set(own) == set(variables):
                yield from ((core, f, [ONE]) for f in in_terms_of(body, core, x, set(own)))
            elif len(own) == 1 and laws(mean) == own * len(variables) and len(variables) <= MOST_COPIES:
                draws = [core.xreplace({own[0]: v}) for v in variables]
                inner = [node for node in sp.preorder_traversal(body) if drawn_in(node) == own]
                for term in inner[:1] + inner[-1:] if not inner[0].is_Symbol or inner[0] == core else ():
                    term = term.as_coeff_Mul()[1]
                    for f in in_terms_of(term, core, x, set(own)):
                        values = [f.xreplace({x: draw}) for draw in draws]
                        yield from ((core, f, shares) for shares in _shares(body, values))
                for kink in outermost(body, Kink):
                    if not drawn_in(f := substitute(body, {kink: x})):
                        yield from ((core, f, shares) for shares in _shares(kink, draws))

    def _signed(self, gap: Expr, relation: type[Relation]) -> bool:
        """That a sum of multiples of the means is 0, at least 0, or positive."""
        multiples: Multiples = []
        rest = gap
        for mean in outermost(gap, RankMean):
            if not (line := linear(rest, mean)):
                return False
            multiples, rest = [*multiples, (line[0], mean)], line[1]
        claim = relation(0, gap)
        if not multiples or not self.lemmas.is_likely(claim):
            return False
        return self._by_sum(claim, multiples, rest) or (
            rest == 0 and relation is AtMost and self._by_orders(multiples)
        )

    def _by_sum(self, claim: Boolean, multiples: Multiples, rest: Expr) -> bool:
        lemmas, x, means = self.lemmas, self.x, [mean for _, mean in multiples]
        region, total = self._region(means), weights_of(means[0]).total
        if total != 0 and by_rule(lemmas, claim, by_utilities, multiples, rest / total, x, region):
            return True
        return rest == 0 and by_rule(lemmas, claim, by_weights, multiples, x, region)

    def _by_orders(self, multiples: Multiples) -> bool:
        """One formula under two laws, of which one dominates. Its parts go together, or else one by one."""
        groups: dict[Expr, Multiples] = {}
        for c, mean in multiples:
            groups.setdefault(law_of(mean).above(self.x), []).append((c, mean))
        if len(groups) != 2:
            return False
        for own, other in permutations(groups.values()):
            pair = law_of(own[0][1]), law_of(other[0][1])
            for fact in ordering(self.lemmas, *pair):
                if self._dominant(fact, pair, own):
                    return True
                if own[1:] and all(self._dominant(fact, pair, [each]) for each in own):
                    return True
        return False

    def _dominant(self, fact: Boolean, pair: tuple[Law, Law], own: Multiples) -> bool:
        terms = [(c, utility_of(mean, self.x)) for c, mean in own]
        weights = [(c, weights_of(mean)) for c, mean in own]
        if len({w for _, w in weights}) == 1:
            weights = [(ONE, weights[0][1])]
        elif len({f for _, f in terms}) == 1:
            terms = [(ONE, terms[0][1])]
        else:
            return False
        u = Utility(self.x, tuple(terms), region_of(self.lemmas, pair, self.x, *(f for _, f in terms)))
        high, low = (u.ranked(law, weights).value for law in pair)
        return by_rule(self.lemmas, AtMost(low, high), by_dominance, fact, u, weights)

    def _related(self, outer: RankMean, inner: RankMean) -> None:
        """Where one utility is a function of the other: linearity, or else Jensen's inequality."""
        x, y = self.x, sp.Dummy()
        if (law_of(outer).above(x), weights_of(outer)) != (law_of(inner).above(x), weights_of(inner)):
            return
        total = weights_of(outer).total
        for f in in_terms_of(utility_of(outer, x), utility_of(inner, x), y, {x}):
            if line := linear(sp.expand_mul(f), y):
                self._signed(line[0] * inner + line[1] * total - outer, Equal)
            elif total == 1 and not f.has(Kink):
                value, slope = (substitute(each, {y: inner}) for each in (f, differentiated(f, y)))
                for side in (1, -1) if not unreal(slope) else ():
                    multiples = [(-side * ONE, outer), (side * slope, inner)]
                    self._by_sum(AtMost(*(outer, value)[::side]), multiples, side * (value - slope * inner))

    def _sums(self) -> None:
        """Where one payoff is a sum of multiples of two others."""
        paid = {mean: law_of(mean).parts[0].payoff for mean in self.same if isinstance(mean, RankMean)}
        for whole, a, b in permutations(paid, 3):
            first = linear(paid[whole], paid[a]) if str(a) < str(b) else None
            second = first and linear(first[1], paid[b])
            if first and second and second[1] == 0 and not drawn_in(first[0], second[0]):
                parts, apart = [(first[0], a), (second[0], b)], first[0] * a + second[0] * b
                for side in (1, -1):
                    by_rule(
                        self.lemmas, AtMost(*(apart, whole)[::side]), by_superadditivity, whole, parts, side
                    )

    def _bounds(self, mean: RankMean) -> None:
        """By the utilities of the payoffs' bounds, by 0, and by that of the mean payoff."""
        x, law, total = self.x, law_of(mean), weights_of(mean).total
        u = utility_of(mean, x)
        ends = [side for end in ends_of(self.goal, law, x) for side in end.args if side != x]
        for level in dict.fromkeys([*(substitute(u, {x: end}) for end in ends), sp.S.Zero]):
            for side in (1, -1) if not unreal(level) else ():
                self._signed(side * (mean - level * total), AtMost)
        (_, variables, payoff), *others = law.parts
        if others or u == x or (centre := averaged(payoff, variables)) not in self.pool:
            return
        if self.lemmas.is_likely(AtMost(mean, substitute(u, {x: centre}) * total)):
            pair = Law(exceeds(centre, x), x), law
            any(self._dominant(fact, pair, [(ONE, mean)]) for fact in ordering(self.lemmas, *pair))


def _plain(term: Expr) -> Expr | None:
    """The one random variable in a payoff, or in a mean over copies."""
    body = integrand(term)[1]
    draws = {
        *filter(is_joint, outermost(body, AppliedUndef)),
        *(c for c in body.atoms(AppliedUndef) if is_joint(c)),
    }
    found = {draw.xreplace({v: v.law for v in drawn_in(draw)}) for draw in draws or drawn_in(body)}
    return found.pop() if len(found) == 1 else None


def _shares(body: Expr, draws: list[Expr]) -> Iterator[list[Expr]]:
    """Read off where the k best draws are 1 and the others 0, in every order."""
    sums = []
    for k in range(len(draws) + 1):
        turns = list(permutations([1] * k + [0] * (len(draws) - k)))
        sums.append(sp.Add(*(substitute(body, dict(zip(draws, t, strict=True))) for t in turns)) / len(turns))
    if all(each.is_Rational for each in sums) and any(sums):
        yield [b - a for a, b in pairwise(sums)]
