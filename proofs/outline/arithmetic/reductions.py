"""A polynomial claim that no one identity shows is reduced to simpler ones, each of which becomes a point."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import AtMost, Equal, Less, Relation
from certeq.core.sign import Point
from certeq.core.sign_sets import NEGATIVE, NONNEGATIVE, POSITIVE, ZERO, SignSet, product_of
from certeq.proofs.outline.arithmetic.algebra import Algebra, varies
from certeq.proofs.outline.arithmetic.certificates import (
    MOST_TERMS,
    Combination,
    RootRing,
    certificate,
    factors_of,
    rings,
)
from certeq.proofs.outline.arithmetic.facts import (
    cleared,
    gap_of,
    numerator,
    relevant,
    substituted,
    with_divisors,
)
from certeq.proofs.outline.arithmetic.reasons import moment, spelt_out, with_idea
from certeq.proofs.outline.arithmetic.summands import Summand, turning_points
from certeq.proofs.outline.draft import Assertion, Conclusion, because, citing, words
from certeq.proofs.outline.entailment import follows
from certeq.proofs.outline.names import size
from certeq.proofs.trusted.kernel import InapplicableError, Phrase, negation
from certeq.proofs.trusted.rules.ring import Ring
from certeq.proofs.trusted.rules.signs import comparison, stating
from certeq.symbolic.terms.algebra import substitute

_ROUNDS = ((True, 1), (True, 2), (False, 1), (False, 2), (False, 3))  # how neatly, and how deep
_MOST_EFFORT = 120
_ROOTS = {2: "square", 3: "cube", 4: "fourth"}
_WIDE = 6  # the effort of a search among all products


@dataclass
class Effort:
    """It is counted in statements, so that the outline is the same on any machine."""

    spent: dict[object, int] = field(default_factory=dict)

    def allows(self, claim: Boolean, algebra: Algebra, cost: int = 1) -> bool:
        if sum(self.spent.values()) < _MOST_EFFORT:
            self.spent[claim, *algebra.facts, cost] = cost
        return (claim, *algebra.facts, cost) in self.spent


class Expansion(NamedTuple):
    """A polynomial in one variable, which may be a term such as exp(x)."""

    variable: Expr
    coefficients: list[Expr]  # from the constant up

    @property
    def degree(self) -> int:
        return len(self.coefficients) - 1

    def at(self, value: Expr) -> Expr:
        return sp.Add(*(c * value**k for k, c in enumerate(self.coefficients)))


Move = Callable[[Boolean, int], Iterator[Phrase | None]]


@dataclass(frozen=True)
class Reductions:
    algebra: Algebra
    effort: Effort
    neatly: bool = True  # with no long or awkward multipliers

    def reason(self, claim: Boolean, sure: bool = False) -> Phrase | None:
        """The fewer reductions the better. Unless `sure`, z3 must first agree that the claim follows."""
        if claim is not sp.false and not isinstance(claim, Relation):
            return None
        with suppress(InapplicableError):  # a polynomial may be too large for the ring
            plain = with_divisors(cleared(self.algebra.keeping(filter(comparison, self.algebra.facts))))
            if (algebra := relevant(plain, claim)) is None:
                return replace(self, algebra=plain)._within(claim, 1) if sure else None
            attempts = (Reductions(algebra, self.effort, neatly)._within(claim, n) for neatly, n in _ROUNDS)
            return next(filter(None, attempts), None)
        return None

    def _within(self, claim: Boolean, depth: int) -> Phrase | None:
        if not self.effort.allows(claim, self.algebra):
            return None
        if direct := self.algebra.reason(claim):
            return direct
        moves: list[Move] = [self._by_factors]
        if depth > 0:
            moves = [self._solving, *moves, self._clearing, self._squaring, self._by_ends, self._by_products]
            moves += [self._by_bound, self._by_discriminant, self._both_ways, self._by_fact, self._in_parts]
        return next((found for move in moves for found in move(claim, depth - 1) if found), None)

    def _showing(self, claims: Sequence[Boolean], depth: int) -> Algebra | None:
        """With these among the facts, each as a point unless it is plain."""
        algebra = self.algebra
        if not all(self.effort.allows(c, algebra) and follows(c, algebra.facts) for c in claims):
            return None
        for claim in claims:
            if (grounds := algebra.grounds(claim)) is not None:
                algebra = algebra.given(claim, grounds)
            elif reason := replace(self, algebra=algebra)._within(claim, depth):
                algebra = algebra.having(claim, reason)
            else:
                return None
        return algebra

    def _solving(self, claim: Boolean, depth: int) -> Iterator[Phrase | None]:
        """Put in what an equation gives for one of its terms."""
        algebra = self.algebra
        for equation in (fact for fact in algebra.facts if isinstance(fact, Equal)):
            lines = [
                each for each in self._expansions(numerator(gap_of(equation), algebra)) if each.degree == 1
            ]
            lines.sort(key=lambda each: (size(each.coefficients[1]), not claim.has(each.variable)))
            for x, (level, rise) in lines[:3]:
                if level.has(x) or rise.has(x) or (nonzero := algebra.grounds(~Equal(rise, 0))) is None:
                    continue
                value, grounds = self._tidied(-level / rise), [*algebra.facts[equation], *nonzero]
                values, solved = {x: value}, algebra.point(Equal(x, value), because(grounds))
                if equation.args in ((x, value), (value, x)):
                    solved = next(iter(algebra.facts[equation]), solved)
                if x.is_Pow and x.exp.is_Rational and x.exp.p == 1 and not value.has(x.base):
                    values[x.base] = sp.Pow(value, x.exp.q)
                    solved = algebra.point(Equal(x.base, values[x.base]), because([solved]))
                inner = replace(self, algebra=substituted(algebra, equation, values, solved))
                if (left := substitute(claim, values)) is sp.true:
                    yield because([solved])
                elif left == claim:
                    yield inner._within(claim, depth)
                elif reason := inner._within(left, depth):
                    yield with_idea("substitution", because([solved, algebra.point(left, reason)]))

    def _by_factors(self, claim: Boolean, depth: int) -> Iterator[Phrase | None]:
        """Show the sign of each factor. That costs no depth, as each is simpler than the claim."""
        if not isinstance(claim, Less | AtMost):
            return
        wanted = (POSITIVE,) if isinstance(claim, Less) else (NONNEGATIVE, POSITIVE)
        options = [signs for each in wanted for signs in (each, product_of(each, NEGATIVE))]
        for ring in list(rings([gap_of(claim)], list(self.algebra.facts)))[::-1]:
            constant, factors = factors_of(ring, gap_of(claim))
            if [each.exponent for each in factors] in ([], [1]) or any(size(f.term) > 400 for f in factors):
                continue
            odd = [f for f in factors if f.exponent % 2 or (f.exponent > 0 and isinstance(claim, Less))]
            open_ = [f for f in odd if f.signs not in options]
            if (
                len(open_) == 1
                and open_[0].exponent == 1
                and all(f.signs == POSITIVE for f in odd if f not in open_)
            ):
                last = claim.func(0, sp.sign(constant) * open_[0].term)  # as good as the claim itself
                if reason := self._within(last, depth + 1):
                    yield self.algebra.having(last, reason).reason(claim)
                continue
            claims = [self._sign(f.term, options) for f in open_]
            if claims and sp.false not in claims and (algebra := self._showing(claims, depth + 1)):
                yield algebra.reason(claim)

    def _sign(self, term: Expr, options: Sequence[SignSet]) -> Boolean:
        claims = (stating(term, signs) for signs in options)
        stated = next((each for each in claims if follows(each, self.algebra.facts)), sp.false)
        return stated.func(0, sp.expand(-term, deep=False)) if stated.args[1:] == (0,) else stated

    def _squaring(self, claim: Boolean, depth: int) -> Iterator[Phrase | None]:
        """As 0 <= a + b*sqrt(t), where a part that is not negative has the greater square, or cube."""
        for root, coefficients in self._expansions(gap_of(claim)) if isinstance(claim, Less | AtMost) else ():
            degree = root.exp.q if root.is_Pow and root.exp.is_Rational and root.exp.p == 1 else 0
            if degree not in _ROOTS or len(coefficients) > 2:
                continue
            a, b = map(sp.factor_terms, coefficients)
            for low, high in ((-b * root, a), (-a, b * root)):
                squares = claim.func(low**degree, high**degree)
                if not (
                    follows(squares, self.algebra.facts)
                    and (algebra := self._showing([AtMost(0, high)], depth))
                ):
                    continue
                if reason := self._within(squares, depth):
                    grounds = [algebra.point(squares, reason), *algebra.facts.get(AtMost(0, high), ())]
                    yield with_idea(
                        "comparing powers",
                        words("by taking {} roots{}", _ROOTS[degree], citing(grounds, ", using {}")),
                    )

    def _by_products(self, claim: Boolean, depth: int) -> Iterator[Phrase | None]:
        for slack in range(depth + 1):
            if self.effort.allows(claim, self.algebra, _WIDE + slack):
                found = certificate(claim, list(self.algebra.facts), slack)
                if isinstance(found, Combination) and (found.is_neat or not self.neatly):
                    yield self.algebra.told(claim, found)

    def _clearing(self, claim: Boolean, depth: int) -> Iterator[Phrase | None]:
        """Show the sign of a fact's denominator, and multiply by it."""
        for fact in (fact for fact in self.algebra.facts if isinstance(fact, Less | AtMost)):
            others = replace(self, algebra=self.algebra.keeping(f for f in self.algebra.facts if f != fact))
            factors = factors_of(Ring(self.algebra.signs, [gap_of(fact)]), gap_of(fact)).factors
            options = [NONNEGATIVE, NEGATIVE | ZERO]
            divisors = [f.term for f in factors if f.exponent < 0 and {1, -1} <= f.signs]
            claims = [others._sign(term, options) for term in divisors]
            if claims and sp.false not in claims and (algebra := others._showing(claims, depth + 1)):
                algebra = cleared(algebra.given(fact, self.algebra.facts[fact]))
                if fact not in algebra.facts:
                    yield replace(self, algebra=algebra)._within(claim, depth)

    def _bounds(self, x: Expr) -> Iterator[tuple[Boolean, Expr, SignSet]]:
        """Each inequality that is linear in x, with the value where it is tight and the side of x."""
        for fact in (fact for fact in self.algebra.facts if isinstance(fact, Less | AtMost) and fact.has(x)):
            for line in (
                each for each in self._expansions(gap_of(fact)) if (each.variable, each.degree) == (x, 1)
            ):
                level, rise = line.coefficients
                if (side := self.algebra.signs.of(rise)) in (POSITIVE, NEGATIVE):
                    yield fact, self._tidied(-level / rise), side

    def _by_ends(self, claim: Boolean, depth: int) -> Iterator[Phrase | None]:
        """What is linear in a variable is least at an end of its range."""
        for line in self._expansions(gap_of(claim)) if isinstance(claim, Less | AtMost) else ():
            x = line.variable
            if line.degree > 1 or not x.is_Symbol or any(c.has(x) for c in line.coefficients):
                continue
            bounds = [each for each in self._bounds(x) if each[1].is_Rational]
            ends = {side: (fact, value) for fact, value, side in bounds}
            claims = [claim.func(0, self._tidied(line.at(value))) for _, value in ends.values()]
            if len(ends) == 2 and (algebra := self._showing(claims, depth)):
                grounds = algebra.cite(
                    [*(c for c in claims if c is not sp.true), *(f for f, _ in ends.values())]
                )
                says = "as it is linear in {} and holds at {} and {}{}"
                values = sorted(value for _, value in ends.values())
                said = words(says, algebra.writer.shown(x), *values, citing(grounds, ", using {}"))
                yield with_idea("the ends of a range", said)

    def _by_bound(self, claim: Boolean, depth: int) -> Iterator[Phrase | None]:
        """The term is its value where a fact is tight, and a multiple of that fact."""
        curves = self._expansions(term := gap_of(claim)) if isinstance(claim, Less | AtMost) else []
        for curve in sorted(curves, key=lambda each: (each.variable.is_Symbol, each.degree)):
            for fact, value, _ in self._bounds(curve.variable):
                there = self._tidied(curve.at(value))
                ratio = self._tidied((term - there) / gap_of(fact))
                ways = [(claim.func, AtMost), (AtMost, Less)][: 1 + (claim.func is fact.func is Less)]
                for first, second in ways:
                    if algebra := self._showing([second(0, ratio), first(0, there)], depth):
                        own = Summand(
                            (gap_of(fact),), POSITIVE if isinstance(fact, Less) else NONNEGATIVE, (fact,)
                        )
                        parts = [_summand(first, there), _summand(second, ratio).times(own)]
                        yield _by_sum(algebra, claim, parts)

    def _by_discriminant(self, claim: Boolean, depth: int) -> Iterator[Phrase | None]:
        for x, coefficients in self._expansions(gap_of(claim)) if isinstance(claim, Less | AtMost) else ():
            if len(coefficients) == 3:
                c, b, a = coefficients
                rest = claim.func(0, gap := self._tidied(4 * a * c - b**2))
                if algebra := self._showing([Less(0, a), rest], depth):
                    square = Summand((sp.Pow(2 * a * x + b, 2, evaluate=False),), NONNEGATIVE)
                    scale = Summand((sp.S(4),), POSITIVE).times(_summand(Less, a))
                    yield _by_sum(algebra, claim, [square, _summand(claim.func, gap)], scale)

    def _both_ways(self, claim: Boolean, depth: int) -> Iterator[Phrase | None]:
        ways = [AtMost(*claim.args), AtMost(*claim.args[::-1])] if isinstance(claim, Equal) else []
        if ways and (algebra := self._showing(ways, depth)):
            yield because(algebra.cite(ways))

    def _by_fact(self, claim: Boolean, depth: int) -> Iterator[Phrase | None]:
        """An absurdity, as the other facts deny the longest."""
        facts = [fact for fact in self.algebra.facts if isinstance(fact, Less | AtMost)]
        for fact in sorted(facts, key=size)[:-3:-1] if claim is sp.false else ():
            others = replace(self, algebra=self.algebra.keeping(f for f in self.algebra.facts if f != fact))
            if algebra := others._showing([negation(fact)], depth + 1):
                yield because([*algebra.facts[negation(fact)], *self.algebra.facts[fact]])

    def _in_parts(self, claim: Boolean, depth: int) -> Iterator[Phrase | None]:
        """On each side of a turning point, or of 0."""
        if not isinstance(claim, Less | AtMost):
            return
        ring = Ring(self.algebra.signs, [gap_of(claim)])
        top = ring.of(gap_of(claim)).top
        points = (sp.S.Zero, sp.S.One) if len(ring.generators) == 1 else (sp.S.Zero,) * (not self.neatly)
        cuts = [(ring.generators[i], sp.Rational(int(at.p), int(at.q))) for i, at in turning_points(top)]
        for x, at in dict.fromkeys(
            [*cuts, *((x, at) for at in points for x in ring.generators if x.is_Symbol)]
        ):
            is_the_claim = claim in (AtMost(x, at), Less(at, x))
            if is_the_claim and (reason := self._case(claim, negation(claim), depth)):
                yield words("{}, as the remaining case is the statement itself", because([reason]))
            elif not is_the_claim and {1, -1} <= self.algebra.signs.of(x - at):
                below = self._case(claim, AtMost(x, at), depth)
                if below and (above := self._case(claim, Less(at, x), depth)):
                    yield with_idea("cases", words("in every case, {}", because([below, above])))

    def _case(self, claim: Boolean, case: Boolean, depth: int) -> Assertion | None:
        writer, since = self.algebra.writer, moment()
        if not (reason := replace(self, algebra=self.algebra.supposing(case))._within(claim, depth)):
            return None
        head = writer.say("If {}, then {}", case, claim)
        return Assertion(head.terms[1], spelt_out(Conclusion(head.terms[1], reason), since), head)

    def _expansions(self, term: Expr) -> list[Expansion]:
        """In each of its variables, if it is a polynomial of a readable size."""
        ring = RootRing(self.algebra.signs, [term], laws=term.has(sp.exp) or _has_roots(term))
        top, bottom, _ = ring.of(term)
        if not bottom.is_constant() or len(top) > MOST_TERMS:
            return []
        found = []
        for i, x in enumerate(ring.generators):
            rest, coefficients = top / bottom, []
            while not rest.is_zero():
                rest, level = divmod(rest, ring.context.gen(i))
                coefficients.append(ring.term(level))
            found += [Expansion(x, coefficients)] * (len(coefficients) > 1 and varies(x))
        return found

    def _tidied(self, term: Expr) -> Expr:
        """As one quotient in lowest terms. A constant loses the roots of its denominator."""
        if term.is_number and Point().sign((plain := sp.expand(sp.radsimp(term))) - term) == 0:
            return plain
        ring = Ring(self.algebra.signs, [term], laws=term.has(sp.exp))
        top, bottom, _ = ring.of(term)
        return ring.term(top / bottom) if bottom.is_constant() else ring.term(top) / ring.term(bottom)


def _has_roots(term: Expr) -> bool:
    return any(not power.exp.is_Integer for power in term.atoms(sp.Pow))


def _summand(relation: type[Relation], term: Expr) -> Summand:
    """A term that has been shown to stand in this relation to 0, or else is a number that does."""
    if (fact := relation(0, term)) is sp.true:
        return Summand((term,), POSITIVE if term else NONNEGATIVE)
    return Summand((term,), POSITIVE if relation is Less else NONNEGATIVE, (fact,))


def _by_sum(
    algebra: Algebra, claim: Boolean, summands: Sequence[Summand], scale: Summand | None = None
) -> Phrase | None:
    """If the identity holds."""
    found = Combination(tuple((sp.S.One, each) for each in summands), False, scale)
    error = sp.Mul(*scale.factors if scale else (), gap_of(claim)) - found.written
    exact = any(ring.of(error).top.is_zero() for ring in rings([error], list(algebra.facts)))
    signed = found.signs <= (POSITIVE if isinstance(claim, Less) else NONNEGATIVE)
    return algebra.told(claim, found) if exact and signed else None
