"""A step of arithmetic by cases: on a branch, on a sign, or against the denied claim."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

import sympy as sp
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import Abs, AtMost, Equal, Kink, Less, Max, Min, Relation
from certeq.proofs.outline.arithmetic.algebra import Algebra, alternatives
from certeq.proofs.outline.arithmetic.conditionals import Conditional, applied, questions, with_trends
from certeq.proofs.outline.arithmetic.odd_powers import by_odd_power
from certeq.proofs.outline.arithmetic.products import factor_by_factor
from certeq.proofs.outline.arithmetic.reasons import ideas, moment, spelt_out, with_idea
from certeq.proofs.outline.arithmetic.reductions import Effort, Reductions
from certeq.proofs.outline.draft import Assertion, Conclusion, Ground, because, citing, listed, words
from certeq.proofs.outline.entailment import follows, on_its_terms
from certeq.proofs.outline.names import plain_test
from certeq.proofs.trusted.kernel import Phrase, conjuncts, negation
from certeq.proofs.trusted.rules.pruning import Fork, forks
from certeq.proofs.trusted.rules.signs import comparison, signs_from
from certeq.symbolic.terms.algebra import substitute

MOST_CASES = 4  # within each other
_MOST_SPLITS = 3  # that are tried at one place
_CASES = "cases"
_ASIDE = "{} ({})"


@dataclass(frozen=True)
class Cases:
    algebra: Algebra
    pending: Sequence[Conditional] = ()
    effort: Effort = field(default_factory=Effort)

    def supposing(self, fact: Boolean) -> "Cases":
        return Cases(*applied(self.algebra.supposing(fact), self.pending), self.effort)

    def reason(self, claim: Boolean, depth: int = MOST_CASES) -> Phrase | None:
        """With at most `depth` splits within each other. At -1, one identity must do."""
        algebra = self.algebra
        if isinstance(claim, sp.And):
            return self._each(claim.args, depth)
        undecided = all(algebra.signs.holds(fork.test) is None for fork in forks(claim))
        if undecided and (direct := algebra.reason(claim)):
            return direct
        said = [claim, *(fact for fact in algebra.facts if algebra.facts[fact])]
        open_ = list(dict.fromkeys(fork for each in said for fork in _all_forks(each)))
        for fork in open_:
            if taken := self._branch(fork):
                return self._on_branch(claim, fork, *taken, depth)
        if (bounds := _each_bounded(claim)) is not None and (each := self._each(bounds.args, min(depth, 0))):
            return each
        if claim in _with_bounds(algebra, open_).facts:
            return words("by definition")
        if plain := with_trends(_with_bounds(algebra, open_), self.pending).reason(claim):
            return plain
        if alternatives(claim) and (grounds := algebra.grounds(claim)):
            return because(grounds)
        if power := by_odd_power(algebra, claim):
            return power
        if depth < 0 or not self.effort.allows(claim, algebra):
            return None
        if not any(forks(claim)) and (reduced := factor_by_factor(algebra, claim) or self._reduced(claim)):
            return reduced
        if not depth:
            return None
        if claim is not sp.false and not isinstance(claim, Relation):
            return self._by_denial(claim, depth - 1)
        return next(filter(None, (self._split(claim, *each) for each in self._attempts(open_, depth))), None)

    @property
    def _is_plain(self) -> bool:
        """Nothing is conditional, so that a true claim follows from the comparisons alone."""
        facts = self.algebra.facts
        return not self.pending and all(comparison(f) and not any(forks(f)) for f in facts)

    def _each(self, claims: Sequence[Boolean], depth: int) -> Phrase | None:
        grounds: list[Ground] = []
        for claim in claims:
            if self.algebra.facts.get(claim):
                grounds += self.algebra.facts[claim]
            elif reason := self.reason(claim, depth):
                grounds.append(self.algebra.point(claim, reason))
            else:
                return None
        return because(grounds)

    def _reduced(self, claim: Boolean) -> Phrase | None:
        for each in alternatives(claim) or [claim]:
            if reason := Reductions(self.algebra, self.effort).reason(
                each, sure=each == claim and self._is_plain
            ):
                return reason if each == claim else because([self.algebra.point(each, reason)])
        return None

    def _attempts(self, open_: Sequence[Fork], depth: int) -> Iterator[tuple[Sequence[Boolean], int]]:
        """Splits, each with the depth that is left to its cases. Two cases are better than three."""
        splits = list(islice(dict.fromkeys(self._splits(open_)), _MOST_SPLITS))
        for cases in splits:
            if len(cases) == 3 and not any(self._settled(negation(case)) for case in cases):
                yield from (((case, negation(case)), 0) for case in cases[::2])
            yield cases, 0
        yield from ((cases, depth - 1) for cases in splits if depth > 1)

    def _settled(self, claim: Boolean) -> bool:
        return follows(claim, on_its_terms(claim, self.algebra.facts))

    def _branch(self, fork: Fork) -> tuple[Boolean, sp.Expr, list[Ground]] | None:
        """The one that applies, with its test and the grounds for that."""
        if isinstance(fork.test, sp.And | sp.Or) and plain_test(fork.test, signs_from(())) is sp.true:
            return fork.test, fork.then, []
        tests = [(fork.test, fork.then), (negation(fork.test), fork.otherwise)]
        if isinstance(fork.node, Kink):  # its branches agree where they meet
            tests.append((AtMost(*fork.test.args[::-1]), fork.otherwise))
        found = ((test, value, self.algebra.grounds(test)) for test, value in tests)
        return next(((test, value, grounds) for test, value, grounds in found if grounds is not None), None)

    def _on_branch(
        self, claim: Boolean, fork: Fork, test: Boolean, value: sp.Expr, grounds: list[Ground], depth: int
    ) -> Phrase | None:
        writer, chosen = self.algebra.writer, {fork.node: value}
        facts = {substitute(fact, chosen): own for fact, own in self.algebra.facts.items()}
        inner = Algebra(writer, {fact: own for fact, own in facts.items() if fact is not sp.true})
        reason = replace(self, algebra=inner).reason(substitute(claim, chosen), depth)
        if not reason or grounds == [writer.shown(test)]:
            return reason
        if writer.shown(fork.node) == writer.shown(value):  # the reader sees only this branch
            points = [each for each in grounds if isinstance(each, Assertion)]
            return _with_aside(reason, citing(points, "on the branch given by {}")) if points else reason
        equal = writer.say("{} = {}", fork.node, value) if isinstance(fork.node, Kink) else writer.shown(test)
        return _with_aside(reason, words("where {}{}", equal, citing(grounds, ", by {}")))

    def _splits(self, open_: Sequence[Fork]) -> Iterator[tuple[Boolean, ...]]:
        """Each has cases that cover everything."""
        yield from ((fork.test, negation(fork.test)) for fork in open_ if not any(forks(fork.test)))
        for question in questions(self.algebra, self.pending):
            relation = question.args[0] if question.is_Not else question
            if isinstance(relation, Relation) and not relation.has(sp.oo, -sp.oo):
                a, b = sp.ordered(relation.args)
                cases = (Less(b, a), Equal(b, a), Less(a, b))
                if not any(map(self._settled, cases)):
                    yield cases

    def _split(self, claim: Boolean, cases: Sequence[Boolean], depth: int) -> Phrase | None:
        points: list[Assertion] = []
        exclusions: list[Ground] = []
        for case in cases:
            if (grounds := self.algebra.grounds(negation(case))) is not None:
                exclusions += grounds
            elif point := self._case(claim, case, depth):
                points.append(point)
            else:
                return None
        whole = citing(exclusions, " (there is no other, by {})")
        short = [
            words("if {}, {}", point.head.terms[0], only.reason)
            for point in points
            if point.head and isinstance(only := point.body[0], Conclusion) and _CASES not in [*ideas(only)]
        ]
        if len(short) == len(points):
            return with_idea(_CASES, words("in each case{}: {}", whole, listed(short, "; ", "; ")))
        return with_idea(_CASES, words("in every case{}, {}", whole, because(points)))

    def _case(self, claim: Boolean, case: Boolean, depth: int) -> Assertion | None:
        writer, since = self.algebra.writer, moment()
        inner, shown = self.supposing(case), writer.shown(claim)
        absurd = claim is not sp.false and follows(sp.false, inner.algebra.facts)
        if absurd:  # any identity would seem to prove the claim here
            return replace(inner, effort=Effort())._absurdity(negation(case), case, since, min(depth, 1))
        if not (reason := inner.reason(claim, depth)):
            return None
        head = words("If {}, then {}", writer.shown(case), shown)
        return Assertion(shown, spelt_out(Conclusion(shown, reason), since), head)

    def _by_denial(self, claim: Boolean, depth: int) -> Phrase | None:
        since, denial = moment(), negation(claim)
        point = self.supposing(denial)._absurdity(claim, denial, since, depth)
        return because([point]) if point else None

    def _absurdity(self, claim: Boolean, supposed: Boolean, since: int, depth: int) -> Assertion | None:
        if not (reason := self.reason(sp.false, depth)):
            return None
        writer = self.algebra.writer
        opening = writer.say("Suppose instead that {}.", list(conjuncts(supposed)))
        return Assertion(writer.shown(claim), [opening, *spelt_out(Conclusion(sp.false, reason), since)])


def _with_aside(reason: Phrase, aside: Phrase) -> Phrase:
    """Only once, though several branches may have one test."""
    inner = reason
    while inner.says == _ASIDE:
        inner, earlier = inner.terms
        if earlier == aside:
            return reason
    return words(_ASIDE, reason, aside)


def _each_bounded(claim: Boolean) -> Boolean | None:
    """A maximum is below a term if each of its arguments is, and a minimum above."""
    if not isinstance(claim, Less | AtMost):
        return None
    lows, highs = _arguments(claim.lhs, Max), _arguments(claim.rhs, Min)
    parts = sp.And(*(claim.func(low, high) for low in lows for high in highs))
    return parts if len(lows) * len(highs) > 1 and isinstance(parts, sp.And) else None


def _arguments(term: sp.Expr, kind: type[Kink]) -> list[sp.Expr]:
    return [each for arg in term.args for each in _arguments(arg, kind)] if isinstance(term, kind) else [term]


def _all_forks(term: sp.Basic) -> Iterator[Fork]:
    """Also those in a test, which come first."""
    for fork in forks(term):
        yield from (*_all_forks(fork.test), fork)


def _with_bounds(algebra: Algebra, open_: Sequence[Fork]) -> Algebra:
    """An absolute value or a maximum is at least each of its branches, and a minimum at most."""
    for node, _, *branches in (fork for fork in open_ if isinstance(fork.node, Kink)):
        for value in branches:
            algebra = algebra.supposing(
                AtMost(value, node) if isinstance(node, Abs | Max) else AtMost(node, value)
            )
    return algebra
