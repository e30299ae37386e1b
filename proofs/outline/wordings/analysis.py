"""Equivalents, the sign of a derivative, and doing the same to both sides."""

from collections.abc import Iterator

import sympy as sp
from sympy import Expr

from certeq.core.nodes import AtMost, Equal, Less, Relation
from certeq.core.sign import Point, holds
from certeq.proofs.findings import decimals
from certeq.proofs.outline.draft import NOTHING, Assertion, Conclusion, Part, because, citing, words
from certeq.proofs.outline.layout import terms_of
from certeq.proofs.outline.names import Curve
from certeq.proofs.outline.trimming import steps
from certeq.proofs.outline.wordings.general import any_rule, declared_properties
from certeq.proofs.outline.writer import METHOD, THEOREM, Wording, Writer
from certeq.proofs.trusted.kernel import Goal, Proof, conjuncts
from certeq.proofs.trusted.rules.algebra import Bound
from certeq.proofs.trusted.rules.curves import Rising
from certeq.proofs.trusted.rules.mean_value import between, slope
from certeq.proofs.trusted.rules.signs import stating
from certeq.symbolic.terms.algebra import substitute

_DOING = {
    "reshaping.by_logarithms": "taking logarithms",
    "reshaping.by_exponentials": "taking exponentials",
    "reshaping.by_division": "dividing by {}",
    "reshaping.by_squares": "squaring both sides",
}


def _margin(writer: Writer, root: Expr) -> tuple[Curve, list[Part]]:
    """The function whose zero the equivalent is, and its definition if that is new."""
    names, meant = writer.notes.names, writer.meant(root)
    if known := names.own.get((meant.variable, meant.body)):
        return known, []
    c, domain = root.variable, list(conjuncts(root.inner[1]))
    body, name = writer.entering(Goal(tuple(domain), root.inner[1])).shown(root.body), writer.shown(root)
    where = citing(
        (writer.shown(each) for each in domain if isinstance(each, Relation) and each.has(c)), ", where {}"
    )
    curve = names.curve("MN", meant.variable, meant.body)
    return curve, [words("By definition, {} is the zero of {}{}.", name, Equal(curve(c), body), where)]


def _across(writer: Writer, proof: Proof) -> Iterator[Part]:
    (root, amount, *side), (allowed, last, rising) = proof.arguments, proof.premises
    writer.fold([allowed])
    writer.idea(METHOD, "the sign of the equivalent's margin")
    curve, said = _margin(writer, root)
    order = next(fact for fact in reversed(proof.step.premises[2].facts) if isinstance(fact, Less))
    for argument in (*order.args, writer.meant(amount)):
        writer.notes.names.evaluate(curve, argument)
    if (point := writer.notes.points.get(rising.goal)) is None:
        bounded = root.variable in root.inner[1].free_symbols
        says = "If {} in the domain, then {}" if bounded else "If {}, then {}"
        point = writer.notes.points[rising.goal] = writer.point(rising, says, [order])
        said.append(point)
    yield from said
    trend = words("{} {}, by {}", sp.Symbol(curve.name), "decreases" if side == [-1] else "increases", point)
    value = writer.entering(last.goal).unfolded(substitute(root.body, {root.variable: amount}))
    if value.is_Rational and writer.entering(last.goal).shown(last.goal.claim) is sp.true:
        yield writer.conclude(proof, "as {}, and {}", Equal(curve(writer.shown(amount)), value), trend)
    elif (there := _at_number(root, amount, last.goal)) is not None:
        number, margin = there
        sign = Less(curve(number), 0) if margin < 0 else Less(0, curve(number))
        known = words("{} (it is about {})", sign, decimals(margin, sp.S.Zero, Point())[0])
        yield writer.conclude(proof, "as {}, while {}, and {}", known, Equal(curve(amount), 0), trend)
    elif new := writer.supposed(proof, last):
        yield words("As {}, we have {}.", trend, writer.shown(new))
        yield from writer.then(proof, last)
    else:
        yield from writer.then(proof, last, words("As {}, ", trend))


def _at_number(root: Expr, amount: Expr, goal: Goal) -> tuple[Expr, Expr] | None:
    """The number with which the claim compares the margin's zero, and the margin there, if that is exact."""
    claim, zero = goal.claim, Equal(substitute(root.body, {root.variable: amount}), 0)
    if not (isinstance(claim, Less | AtMost) and amount in claim.args and root.free_symbols == set()):
        return None
    number = claim.lhs if claim.rhs == amount else claim.rhs
    if not number.is_Rational or not {zero, Equal(0, zero.lhs)} & {*goal.facts}:
        return None
    margin, allowed = (substitute(part, {root.variable: number}) for part in root.inner)
    return (number, margin) if margin.is_Rational and margin != 0 and holds(allowed) else None


def _name_root(writer: Writer, proof: Proof) -> Iterator[Part]:
    (root,), (c,), (premise,) = proof.arguments, proof.step.terms, proof.premises
    if not (
        premise.goal.claim.has(c) or any(step.goal.has(c) for step in steps(premise) if not step.premises)
    ):
        yield from writer.argue(premise)
        return
    zero, parts = Equal(root.body.xreplace({root.variable: c}), 0), writer.argue(premise)
    claims = (part.claim for part in parts if isinstance(part, Conclusion))
    if any(term.has(c) for term in (*terms_of(parts), *claims)):
        yield writer.say("Write {} for {}, so that by its definition {}.", c, root, zero)
    yield from parts


def _derivative(writer: Writer, proof: Proof) -> Iterator[Part]:
    (x, side, anchor, far, start_signs, rise_signs), term = proof.arguments, proof.step.terms[0]
    *conditions, start, rise = proof.premises
    writer.idea(THEOREM, "the sign of a derivative in {}", x)
    writer.fold(conditions)
    body = writer.unfolded(term)
    curve = writer.notes.names.curve("FGH", writer.meant(x), writer.meant(term))
    argument = writer.meant(x)  # a draw goes by its random variable
    yield words("Let {}.", Equal(curve(argument), body))
    at = anchor.at if isinstance(anchor, Bound) else anchor
    first: Assertion | sp.Basic = writer.point(start)
    if isinstance(anchor, Bound):
        value = substitute(term, {x: at})
        name = curve(writer.shown(at))
        if start.goal.claim is sp.true:
            first = Equal(name, value) if value.is_Rational else stating(name, start_signs)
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
        writer.stated(proof.goal.claim), citing([first, slope], "by the mean value theorem, from {}")
    )


def _is_factored(point: Assertion) -> bool:
    """Its reason gives the term in a better form."""
    match point.body:
        case [Conclusion(_, reason)]:
            return "as it equals" in repr(reason)
    return False


def _by_points(writer: Writer, proof: Proof) -> Iterator[Part]:
    """That a function rises or is concave, from the definition."""
    (premise,) = proof.premises
    if len(sources := set(declared_properties(premise))) == 1:
        yield writer.conclude(proof, "{}", because(sources))
    else:
        yield from any_rule(writer, proof)


def _by_derivative(writer: Writer, proof: Proof) -> Iterator[Part]:
    *conditions, last = proof.premises
    writer.fold(conditions)
    x, f, _ = proof.goal.claim.args
    rising = isinstance(proof.goal.claim, Rising)
    derivative = slope(f, x) if rising else slope(slope(f, x), x)
    which = writer.say("as its {} is {}", "derivative" if rising else "second derivative", derivative)
    _, points, grounds = writer.grounds(proof, [last], folding=False)
    yield from (*points, writer.conclude(proof, "{}{}", which, citing(grounds, ", using {}")))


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
    inner, points, grounds = writer.grounds(proof, proof.premises[:-1])
    doing = writer.say(_DOING[proof.key], *proof.step.terms)
    writer.idea(METHOD, doing.says.partition(" by ")[0])
    aside = words(" ({})", because(grounds)) if grounds else NOTHING
    yield from (*points, *inner.then(proof, proof.premises[-1], words("{}{}, ", doing, aside)))


WORDINGS: dict[str, Wording] = {
    "curves.by_derivative": _by_derivative,
    "curves.by_points": _by_points,
    "simplification.name_logarithm": _logarithm,
    "equivalents.across": _across,
    "equivalents.name_root": _name_root,
    "mean_value.from_anchor": _derivative,
    "mean_value.from_limit": _derivative,
    **dict.fromkeys(_DOING, _reshape),
}
