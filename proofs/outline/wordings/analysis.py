"""The sign of a derivative, the shape of a function, and doing the same to both sides."""

from collections.abc import Iterator

import sympy as sp

from certeq.core.nodes import Abs, Equal, Max, Min, Relation
from certeq.proofs.outline.draft import (
    NOTHING,
    Assertion,
    Conclusion,
    Ground,
    Naming,
    Part,
    because,
    citing,
    words,
)
from certeq.proofs.outline.reproving import by_main_factor
from certeq.proofs.outline.wordings.general import Convex, any_rule, declared_properties
from certeq.proofs.outline.writer import METHOD, THEOREM, Wording, Writer
from certeq.proofs.trusted.kernel import Proof
from certeq.proofs.trusted.rules.algebra import Bound
from certeq.proofs.trusted.rules.curves import Concave, Rising
from certeq.proofs.trusted.rules.mean_value import between, slope
from certeq.proofs.trusted.rules.signs import stating
from certeq.symbolic.terms.algebra import substitute

_DOING = {
    "reshaping.by_logarithms": "taking logarithms",
    "reshaping.by_exponentials": "taking exponentials",
    "reshaping.by_division": "dividing by {}",
    "reshaping.by_squares": "squaring both sides",
}


def _derivative(writer: Writer, proof: Proof) -> Iterator[Part]:
    (x, side, anchor, far, start_signs, rise_signs), term = proof.arguments, proof.step.terms[0]
    *conditions, start, rise = proof.premises
    writer.idea(THEOREM, "the sign of a derivative in {}", x)
    writer.fold(conditions)
    body = writer.unfolded(term)
    known = writer.notes.names.own.get((writer.meant(x), writer.meant(term)))
    curve = known or writer.notes.names.curve("FGH", writer.meant(x), writer.meant(term))
    argument = writer.meant(x)  # a draw goes by its random variable
    if writer.notes.once(words("{} is {}", curve(argument), writer.pruned(term))):  # or on another branch
        yield Naming("Let {}.", (Equal(curve(argument), body),))
    at = anchor.at if isinstance(anchor, Bound) else anchor
    first: Ground = writer.point(start)
    if isinstance(anchor, Bound):
        value, name = substitute(term, {x: at}), curve(writer.shown(at))
        if start.goal.claim is sp.true:
            first = Equal(name, value) if value.is_Rational else stating(name, start_signs)
        elif isinstance(lemma := writer.source(start.goal.claim), Assertion):
            first = words("{} (by {})", stating(name, start_signs), lemma)
        else:
            first.head = words("{} = {}", name, first.claim)
    inside = [
        each
        for each in between(x, side, Bound(at, True), [Bound(end.at, True) for end in far])
        if each is not sp.true
    ]
    slope, derivative = writer.point(rise, "{}{}", inside), curve._replace(name=curve.name + "'")(argument)
    shown = (
        stating(derivative, rise_signs)
        if slope.claim is sp.true or _is_factored(slope)
        else words("{} = {}", derivative, slope.claim)
    )
    slope.head = words("{}{}", writer.say("For {}, ", inside) if inside else NOTHING, shown)
    slope.rests_on = None
    yield from (each for each in (first, slope) if isinstance(each, Assertion))
    yield Conclusion(
        writer.fact(proof.goal.claim), citing([first, slope], "by the mean value theorem, from {}")
    )


def _is_factored(point: Assertion) -> bool:
    """Its reason gives the term in a better form."""
    match point.body:
        case [*points, Conclusion(_, reason)] if all(isinstance(each, Assertion) for each in points):
            return "as it equals" in repr(reason)
    return False


def _by_points(writer: Writer, proof: Proof) -> Iterator[Part]:
    """That a function rises or is concave, from the definition."""
    (premise,) = proof.premises
    if len(sources := set(declared_properties(premise))) == 1:
        yield writer.conclude(proof, "{}", because(sources))
    elif premise.key == "trends.by_parts":
        writer.fold(premise.premises)
        yield writer.conclude(
            proof, "by the trends of its parts{}", citing(writer.cited(proof.goal.facts), ", given {}")
        )
    elif isinstance(claim := proof.goal.claim, Concave) and _is_least_of_lines(claim.body, claim.variable):
        yield writer.conclude(proof, "as a sum of lines, and of minima of lines")
    else:
        yield from any_rule(writer, proof)


def _is_least_of_lines(f: sp.Expr, x: sp.Symbol) -> bool:
    """Each term is linear in x, or is the less of two such: a `min`, or minus a `max` or an `abs`."""

    def linear(term: sp.Expr) -> bool:
        return bool(term.is_polynomial(x)) and sp.degree(term, x) <= 1

    def bends_down(k: sp.Expr, kink: sp.Expr) -> bool:
        return isinstance(kink, Min if k > 0 else Max | Abs) and all(map(linear, kink.args))

    return all(linear(term) or bends_down(*term.as_coeff_Mul()) for term in sp.Add.make_args(f))


def _by_derivative(writer: Writer, proof: Proof) -> Iterator[Part]:
    *conditions, last = proof.premises
    writer.fold(conditions)
    x, f, _ = proof.goal.claim.args
    rising = isinstance(proof.goal.claim, Rising)
    if isinstance(writer.meant(proof.goal.claim), Convex):
        f, bend = -f, last.goal.claim
        if isinstance(bend, Relation):
            writer = writer.renaming({bend: bend.func(-bend.rhs, -bend.lhs)})
    derivative = slope(f, x) if rising else slope(slope(f, x), x)
    which = "derivative" if rising else "second derivative"
    if derivative.is_Rational:
        yield writer.conclude(proof, "as its {} is {}", which, derivative)
        return
    *points, end = writer.entering(last.goal).argue(last)
    if isinstance(end, Conclusion) and all(isinstance(each, Assertion) for each in points):
        sign = writer.shown(last.goal.claim)
        yield from (*points, writer.conclude(proof, "since its {} {}, {}", which, sign, end.reason))
    else:
        point = Assertion(writer.shown(last.goal.claim), [*points, end])
        yield from (
            point,
            writer.conclude(proof, "as its {} is {}, by {}", which, writer.shown(derivative), point),
        )


def _logarithm(writer: Writer, proof: Proof) -> Iterator[Part]:
    """With a value, the rule names nothing: it puts that value for the logarithm."""
    base, unit, value = proof.arguments
    if value is None:
        yield from any_rule(writer, proof)
        return
    inner, points, grounds = writer.grounds(proof, proof.premises[:-1])
    how = writer.say("putting {} for {}", sp.exp(unit * value, evaluate=False), base)
    yield from (
        *points,
        *inner.then(proof, proof.premises[-1], words("{}{}, ", how, citing(grounds, ", by {}"))),
    )


def _reshape(writer: Writer, proof: Proof) -> Iterator[Part]:
    if proof.key != "reshaping.by_division" and (other := by_main_factor(proof.goal)):
        yield from writer.argue(other)
        return
    inner, points, grounds = writer.grounds(proof, proof.premises[:-1])
    doing = writer.say(_DOING[proof.key], *proof.step.terms)
    writer.idea(METHOD, doing.says.partition(" by ")[0])
    aside = words(" ({})", because(grounds)) if grounds else NOTHING
    yield from (*points, *inner.then(proof, proof.premises[-1], words("{}{}, ", doing, aside)))


WORDINGS: dict[str, Wording] = {
    "curves.by_derivative": _by_derivative,
    "curves.by_points": _by_points,
    "simplification.name_logarithm": _logarithm,
    "mean_value.from_anchor": _derivative,
    "mean_value.from_limit": _derivative,
    **dict.fromkeys(_DOING, _reshape),
}
