"""Which conditions only say that terms have values. A reader takes those in one clause."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import sympy as sp
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import AtMost, Equal, Min, Relation, Whole
from certeq.proofs.trusted.kernel import Proof, conjuncts
from certeq.proofs.trusted.rules.curves import CurveClaim
from certeq.proofs.trusted.rules.domain import domain
from certeq.proofs.trusted.rules.signs import signs_from
from certeq.symbolic.terms.binders import (
    Binder,
    Exists,
    Expectation,
    Integrable,
    Integral,
    Interchangeable,
    Surely,
    Throughout,
)
from certeq.symbolic.terms.sums import Sum

_PLAIN = (
    "logic.assumption",
    "logic.in_turn",
    "signs.by_signs",
    "draws.as_numbers",
    "draws.pointwise",
    "calculus.throughout",
)


def is_plain(proof: Proof) -> bool:
    """It needs only the signs of terms."""
    return proof.key in _PLAIN and all(map(is_plain, proof.premises))


def is_identity(proof: Proof) -> bool:
    if proof.key == "draws.as_numbers":
        return is_identity(*proof.premises)
    return proof.goal.claim is sp.true or proof.key == "algebra.identity"


def is_linearity(proof: Proof) -> bool:
    """It takes expectations in an identity."""
    return proof.key == "expectation.take_expectations" and all(map(is_identity, proof.premises[2:]))


def pointwise(condition: Boolean) -> Boolean:
    """As it is said of a draw."""
    return condition.replace(lambda node: isinstance(node, Surely), lambda node: node.body)


def is_side_condition(condition: Boolean) -> bool:
    """It has the form of what a divisor or a power needs."""
    if isinstance(condition, Surely | Throughout):
        return is_side_condition(condition.body)
    if isinstance(condition, sp.And | sp.Or):
        return any(map(is_side_condition, condition.args))
    return isinstance(condition, Whole) or (condition.is_Not and isinstance(condition.args[0], Equal))


def _is_of_zeros(node: sp.Basic) -> bool:
    """A sum or an integral up to oo, of 0 or of the negative part of what is plainly positive."""
    if not isinstance(node, Sum | Integral):
        return False
    x, body, low, high = node.args
    if not (isinstance(body, Min) and 0 in body.args and low.is_Rational and high is sp.oo):
        return bool(body == 0)
    return bool(signs_from((AtMost(low, x),)).holds(AtMost(0, sp.Add(*body.args))))


def is_trivial(claim: Boolean) -> bool:
    """That a numerical multiple of x is nondecreasing or concave, or that a sum of zeros converges."""
    if isinstance(claim, Exists):
        return _is_of_zeros(*claim.args)
    return isinstance(claim, CurveClaim) and claim.body.as_coeff_Mul()[1] == claim.variable


def is_sign_of_means(claim: Boolean) -> bool:
    """It compares a sum of expectations with 0."""
    terms = sp.Add.make_args(claim.lhs + claim.rhs) if isinstance(claim, Relation) and 0 in claim.args else ()
    return bool(terms) and all(isinstance(term, Expectation) for term in terms)


def is_definedness(condition: Boolean, terms: Sequence[Any]) -> bool:
    """It says that one of the terms, or some expectation, limit or equivalent, has a value."""
    if condition.has(Integrable, Exists, Interchangeable):
        return True
    while isinstance(condition, Surely | Throughout):
        condition = condition.body
    alternatives = condition.args if isinstance(condition, sp.Or) else ()
    needed = all(any(part in _needs(term) for term in terms) for part in conjuncts(condition))
    return needed or any(is_definedness(each, terms) for each in alternatives if is_side_condition(each))


def goes_without_saying(fact: Boolean, terms: Sequence[Any]) -> bool:
    """A comparison is worth stating even where a term also needs it."""
    return isinstance(fact, Throughout) or (not isinstance(fact, Relation) and is_definedness(fact, terms))


def is_evident(fact: Boolean, beside: Sequence[Boolean]) -> bool:
    """It holds by its form, or it is a side condition that the comparisons beside it give."""
    comparisons = (each for each in beside if isinstance(each, Relation) and is_side_condition(fact))
    return bool(signs_from(tuple(comparisons)).holds(fact))


@lru_cache(maxsize=4096)
def _needs(term: sp.Basic) -> frozenset[Boolean]:
    inner = (part for node in term.atoms(Binder) for part in node.inner)
    return frozenset(need for each in (term, *inner) for need in conjuncts(domain(each)))
