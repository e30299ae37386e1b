"""The facts of a step in a plainer form: fewer, without denominators, or with a value put in."""

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import Equal, Less, Relation
from certeq.core.sign_sets import NONNEGATIVE, POSITIVE
from certeq.proofs.outline.arithmetic.algebra import Algebra, varies
from certeq.proofs.outline.arithmetic.certificates import (
    factors_of,
)
from certeq.proofs.outline.draft import Assertion, because, citing, words
from certeq.proofs.outline.entailment import needed
from certeq.proofs.outline.names import size
from certeq.proofs.trusted.rules.ring import Ring
from certeq.proofs.trusted.rules.signs import stating
from certeq.symbolic.terms.algebra import substitute


def gap_of(relation: Boolean) -> Expr:
    return relation.rhs - relation.lhs


def relevant(algebra: Algebra, claim: Boolean) -> Algebra | None:
    """With the facts that the claim needs, and the short ones on the same terms."""
    facts = sorted(algebra.facts, key=size)
    if (least := needed(claim, facts)) is None:
        return None
    symbols = sp.Tuple(claim, *least).free_symbols
    short = [fact for fact in facts if size(fact) <= 5 and fact.free_symbols <= symbols]
    return algebra.keeping(fact for fact in algebra.facts if fact in least or fact in short)


def numerator(term: Expr, algebra: Algebra) -> Expr:
    ring = Ring(algebra.signs, [term])
    return ring.term(ring.of(term).top)


def with_divisors(algebra: Algebra) -> Algebra:
    """A fact has a value, so that none of its divisors is 0."""
    gaps = [gap_of(fact) for fact in algebra.facts if isinstance(fact, Relation)]
    ring = Ring(algebra.signs, gaps)
    divisors = sp.ordered({divisor for gap in gaps for divisor in ring.of(gap).divisors})
    return algebra.given(sp.And(*(~Equal(divisor, 0) for divisor in divisors)), ())


def cleared(algebra: Algebra) -> Algebra:
    """Each fact without its denominators, and without the factors whose signs are known."""
    for fact, own in algebra.facts.items():
        if not isinstance(fact, Relation) or not own:
            continue
        others = algebra.keeping(each for each in algebra.facts if each != fact)
        found = factors_of(Ring(others.signs, [gap_of(fact)]), gap_of(fact))
        core, grounds, gone = sp.sign(found.constant), list(own), []
        for term, k, signs, _ in found.factors:
            if k < 0 and (isinstance(fact, Equal) or k % 2 == 0):  # a divisor is not 0
                gone.append(term)
            elif signs == POSITIVE or (k < 0 and signs == NONNEGATIVE):
                gone.append(term)
                if strictly := others.grounds(Less(0, term)):  # it may be wanted as a multiplier
                    others = others.given(Less(0, term), strictly) if signs != POSITIVE else others
                grounds += strictly or others.grounds(stating(term, signs)) or ()
            else:
                core *= term**k
        plain = Equal(core, 0) if isinstance(fact, Equal) else fact.func(0, core)
        if isinstance(plain, Relation) and any(map(varies, gone)):
            numbered = len(own) == 1 and isinstance(own[0], Assertion)
            name = own[0] if numbered else algebra.writer.shown(fact)
            grounds = [each for each in grounds if each != name]
            written = algebra.written(found.written)
            same = Equal(written, 0) if isinstance(fact, Equal) else fact.func(0, written)
            said = words("as {} says that {}{}", name, same, citing(grounds, ", using {}"))
            algebra = others.having(plain, said)
    return algebra


def substituted(algebra: Algebra, equation: Boolean, values: dict[Expr, Expr], solved: Assertion) -> Algebra:
    inner = algebra.keeping(fact for fact in algebra.facts if not fact.has(*values) and fact != equation)
    for fact, own in algebra.facts.items():
        if fact not in inner.facts and fact != equation:
            inner = inner.having(substitute(fact, values), because([solved, *own]))
    return cleared(inner)
