"""Draws, couplings, the taking of expectations, and Jensen's inequality."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import sympy as sp
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import AtMost, Equal
from certeq.core.text import only_if
from certeq.proofs.outline.arithmetic.certificates import in_factors
from certeq.proofs.outline.draft import NOTHING, Assertion, Ground, Part, because, citing, listed, words
from certeq.proofs.outline.names import released, size
from certeq.proofs.outline.routine import is_identity, is_plain
from certeq.proofs.outline.wordings.general import declared_properties
from certeq.proofs.outline.writer import CALCULATION, METHOD, THEOREM, Wording, Writer
from certeq.proofs.trusted.kernel import InapplicableError, Proof
from certeq.proofs.trusted.rules.draws import Draws, integrand
from certeq.symbolic.terms.binders import Constant, Expectation, RandomVariable, Surely
from certeq.symbolic.terms.laws import Conditional, is_state

_NOISE = "in the deviation from the conditional mean, which averages to 0"


def _drawing(writer: Writer, proof: Proof) -> tuple[Writer, list[Part]]:
    """A step's draws are called by their random variables, unless that could be misread."""
    draws = next(term for term in proof.step.terms if isinstance(term, Draws))
    names = {x: RandomVariable(law.name + "'" * k) for (law, k), x in draws.made.items()}
    means = (mean for each in proof.premises for mean in each.goal.claim.atoms(Expectation))
    in_use = {x for each in writer.renamings for x in each.values()}
    if any(mean.has(*names) for mean in means) or in_use & {*names.values()}:
        return writer, [words("{}", str(draws))]
    said: list[Part] = []
    if orders := [AtMost(low, high) for high, low in draws.orders if high in names.values()]:
        writer.idea(THEOREM, "a coupling")
        said.append(words("By dominance, draw the variables at one quantile, so that {}.", listed(orders)))
    for copy in (x for x in names.values() if x != x.law):
        if is_state(copy):
            said.append(words("Let primes mark an independent copy of the variables with a joint law."))
        else:
            said.append(words("Let {} be an independent copy of {}.", copy, copy.law))
    sure = [fact for fact in writer.facts if isinstance(fact, Surely) and not fact.body.has(Surely)]
    at_draws = [
        fact.body.xreplace({fact.variable: x})
        for fact in sure
        for x in names.values()
        if x.law == fact.variable
    ]
    return writer.knowing((*orders, *at_draws)).renaming(names), said


def _almost_surely(writer: Writer, proof: Proof) -> Iterator[Part]:
    inner, said = _drawing(writer, proof)
    yield from (*said, *inner.argue(*proof.premises))


def _take_expectations(writer: Writer, proof: Proof) -> Iterator[Part]:
    (left, right, manner), (draws, event, evidence) = proof.arguments, proof.step.terms
    inner, said = _drawing(writer, proof)
    inner.fold(proof.premises[:2])
    compared = proof.premises[2:]
    products = any(sum(len(integrand(e)[0]) for e in term.factors) > 1 for term in (*left, *right))
    several = len({draws.level(law, 0) for law, _ in draws.made}) > 1
    independent = ", with the variables independent" if products and several else ""
    if all(map(is_identity, compared)) and not manner.noise:
        writer.idea(CALCULATION, "linearity of the expectation")
        yield writer.conclude(
            proof, "by linearity, as the integrands agree" + only_if(products, ", over independent draws")
        )
        return
    if all(map(is_identity, compared)):
        writer.idea(METHOD, "iterated expectations")
        yield writer.conclude(proof, "as the integrands agree but for a term {}", _NOISE)
        return
    writer.idea(METHOD, "symmetry in two copies" if manner.swapped else "a pointwise comparison, averaged")
    plainly_strict = event is not None and _is_evident(compared[-1])
    known = _conditional_means(inner) if manner.noise else {}
    inner = replace(inner, renamings=(*inner.renamings, known)) if known else inner
    if manner.swapped and event is None:
        inner = _as_a_product(inner, compared[0].goal.claim)
    _, points, grounds = inner.grounds(proof, compared[:1] if plainly_strict else compared, folding=False)
    strict = NOTHING
    if event is not None:
        says = "; it is strict where {}, which has positive probability {}"
        strict = words(says, inner.shown(event), because(writer.cited([evidence])))
    twice = ", which gives twice the claim" if manner.swapped else ""
    if manner.noise:
        twice += f", where there is a term {_NOISE}"
    given = citing((writer.shown(Equal(*each)) for each in known.items()), ", given {}")
    grounds = grounds or [inner.shown(compared[0].goal.claim)]
    yield from (*said, *points)
    yield writer.conclude(
        proof, "by taking expectations in {}{}{}{}", listed(grounds), independent + twice, given, strict
    )


def _conditional_means(writer: Writer) -> dict[sp.Expr, sp.Expr]:
    """Those that the facts give as numbers."""
    equations = (fact.args for fact in writer.facts if isinstance(fact, Equal))
    return {mean: value for mean, value in equations if isinstance(mean, Conditional) and value.is_Rational}


def _as_a_product(writer: Writer, claim: Boolean) -> Writer:
    """To whom the comparison is that of its factored difference with 0, if that is much shorter."""
    meant = writer.meant(claim)
    with suppress(InapplicableError):
        product = released(in_factors(meant.rhs - meant.lhs, ()))
        if 3 * size(product) < size(meant):
            return replace(writer, renamings=(*writer.renamings, {meant: meant.func(0, product)}))
    return writer


def _is_evident(proof: Proof) -> bool:
    return is_plain(proof.premises[0] if proof.key == "logic.suppose" else proof)


def _jensen(writer: Writer, proof: Proof) -> Iterator[Part]:
    (curve, strict, by_chords), (f, t, g, within) = proof.arguments[:3], proof.step.terms
    unknown = f.is_Function and f.args == (t,) and f.func.__name__
    writer.idea(THEOREM, "Jensen's inequality for {}", sp.Symbol(unknown) if unknown else f)
    shape = only_if(strict, "strictly ") + ("convex" if curve.side > 0 else "concave")
    where = NOTHING if within is sp.true else writer.say(" for {}", within)
    curved = writer.say(f"{{}} is {shape} in {{}}{{}}", f, t, where)
    curvature = proof.premises[3 if by_chords else 2]
    writer.fold(premise for premise in proof.premises if premise is not curvature)
    grounds: list[Ground] = list(dict.fromkeys(declared_properties(curvature)))
    if not grounds:
        grounds = [point := writer.point(curvature)]
        inside = "" if within is sp.true else "inside that range "
        witness = "its chords give" if by_chords else "its second derivative"
        point.head = (
            curved if point.claim is sp.true else words("{}: {}{} {}", curved, inside, witness, point.claim)
        )
        point.rests_on = None
        yield point
    elif not unknown:
        grounds = [words("{} (as {})", curved, listed(grounds))]
    varying = writer.cited([~Constant(curve.mean.variable.law)]) if strict else []
    at = NOTHING if g == curve.mean.variable else writer.say(" on {}" if unknown else " with {1} = {0}", g, t)
    grounds += varying
    why = (
        citing(grounds, ", using {}")
        if isinstance(grounds[0], Assertion)
        else words(", as {}", listed(grounds))
    )
    yield writer.conclude(proof, "by Jensen's inequality{}{}", at, why)


WORDINGS: dict[str, Wording] = {
    "draws.pointwise": _almost_surely,
    "expectation.take_expectations": _take_expectations,
    "expectation.jensen": _jensen,
}
