"""How each rule is told. A rule that has no wording here is told from its own sentence."""

from collections.abc import Callable, Iterator
from typing import Any

import sympy as sp

from certeq.core.nodes import Equal, Less
from certeq.proofs.outline import leaves
from certeq.proofs.outline.draft import Part, Point, because, listed, words
from certeq.proofs.outline.writer import CALCULATION, METHOD, THEOREM, Wording, Writer, reduction
from certeq.proofs.trusted.kernel import Phrase, Proof, negation
from certeq.proofs.trusted.rules.algebra import Bound
from certeq.proofs.trusted.rules.functions import stated
from certeq.proofs.trusted.rules.mean_value import between
from certeq.proofs.trusted.rules.quantifiers import specialised
from certeq.proofs.trusted.rules.signs import comparison, stating
from certeq.symbolic.terms.binders import Constant, ForAll

WORDINGS: dict[str, Wording] = {}


def wording(*keys: str) -> Callable[[Wording], Wording]:
    def enter(function: Wording) -> Wording:
        WORDINGS.update(dict.fromkeys(keys, function))
        return function

    return enter


wording("arithmetic.by_arithmetic")(leaves.arithmetic)


@wording("logic.assumption")
def _assumption(writer: Writer, proof: Proof) -> Iterator[Part]:
    if proof.goal.claim is sp.true:
        writer.idea(CALCULATION, "direct calculation")
        yield writer.conclude(proof, "by working out both sides exactly")
    elif any(isinstance(writer.sources.get(writer.meant(fact)), Phrase) for fact in proof.goal.facts):
        yield from leaves.arithmetic(writer, proof)
    elif points := [each for each in writer.cited(proof.goal.facts) if isinstance(each, Point)]:
        yield writer.conclude(proof, "{}", because(points))
    else:
        yield writer.conclude(proof, "as is known")


@wording("signs.by_signs")
def _signs(writer: Writer, proof: Proof) -> Iterator[Part]:
    goal = proof.goal
    grounds = writer.cited(goal.facts, [goal.claim])
    if any(isinstance(writer.sources.get(writer.meant(fact)), Phrase) for fact in goal.facts):
        yield from leaves.arithmetic(writer, proof)
    elif not goal.facts and "ball" in proof.step.says:
        writer.idea(CALCULATION, "direct calculation")
        yield writer.conclude(proof, "by exact or ball arithmetic")
    elif len(grounds) == 1 and isinstance(grounds[0], Point):
        yield writer.conclude(proof, "{}", because(grounds))
    else:
        writer.idea(CALCULATION, "the signs of the terms")
        yield writer.conclude(proof, "by the signs of the terms{}", because(grounds, ", "))


@wording("algebra.identity")
def _identity(writer: Writer, proof: Proof) -> Iterator[Part]:
    writer.idea(CALCULATION, "direct calculation")
    writer.notes.routine += ((writer, premise) for premise in proof.premises)
    yield writer.conclude(proof, "as both sides simplify to the same expression")


@wording("algebra.by_coefficients")
def _coefficients(writer: Writer, proof: Proof) -> Iterator[Part]:
    if leaves.has_certificate(proof.goal):
        yield from leaves.arithmetic(writer, proof)
    else:
        yield from _computation(writer, proof)


@wording("bisection.by_bisection", "variables.by_elimination")
def _computation(writer: Writer, proof: Proof) -> Iterator[Part]:
    writer.idea(
        METHOD,
        {"bisection": "bisection"}.get(proof.rule, "a {}" if "table" in proof.rule else "{}"),
        proof.rule,
    )
    _, points, _ = writer.grounds(proof, proof.premises)
    yield from points
    grounds = because(writer.cited(proof.goal.facts, [proof.goal.claim]), ", ")
    yield writer.conclude(proof, "by computation{}", grounds)
    yield writer.say(proof.step.says, *proof.step.terms)


@wording("algebra.by_factors")
def _factors(writer: Writer, proof: Proof) -> Iterator[Part]:
    writer.idea(CALCULATION, "the signs of the factors")
    hard = [each for each in proof.premises if each.key != "signs.by_signs" or each.goal.facts]
    _, points, grounds = writer.grounds(proof, hard)
    yield from points
    known = words(", where {}", listed(words("{} holds", g) if isinstance(g, Point) else g for g in grounds))
    yield writer.conclude(
        proof, "as the sides differ by {}{}", writer.shown(proof.step.terms[0]), known if grounds else ""
    )


@wording("logic.in_turn")
def _parts(writer: Writer, proof: Proof) -> Iterator[Part]:
    main = [each for each in proof.premises if not writer.is_routine(proof, each)] or [proof.premises[-1]]
    inner, points, grounds = writer.grounds(proof, [each for each in proof.premises if main != [each]])
    yield from points
    if len(main) == 1:
        yield from inner.argue(main[0])
    else:
        claim = sp.And(*(each.goal.claim for each in main))
        yield writer.conclude(proof, "{}", because(grounds))._replace(claim=writer.shown(claim))


@wording("logic.cut", "pruning.prune", "simplification.possible_cases")
def _quietly(writer: Writer, proof: Proof) -> Iterator[Part]:
    yield from reduction(writer, proof, None)


@wording("logic.branch")
def _branch(writer: Writer, proof: Proof) -> Iterator[Part]:
    inner, points, grounds = writer.grounds(proof, proof.premises[:-1])
    yield from points
    yield from inner.then(proof, proof.premises[-1], because(grounds, end=", "))


@wording("logic.rewrite", "logic.eliminate")
def _replace(writer: Writer, proof: Proof) -> Iterator[Part]:
    inner, points, grounds = writer.grounds(proof, proof.premises[:-1])
    last = proof.premises[-1]
    yield from points
    if last.key in ("logic.assumption", "signs.by_signs"):
        yield writer.conclude(
            proof, "{}", because([*grounds, *inner.cited(last.goal.facts, [last.goal.claim])])
        )
    else:
        yield from inner.then(proof, last, because(grounds, end=", "))


@wording("draws.as_numbers")
def _as_numbers(writer: Writer, proof: Proof) -> Iterator[Part]:
    names = proof.arguments[0]
    yield from writer.renaming({symbol: term for term, symbol in names.items()}).argue(*proof.premises)


@wording("logic.suppose")
def _suppose(writer: Writer, proof: Proof) -> Iterator[Part]:
    claim, (first, *_) = proof.goal.claim, proof.premises
    if isinstance(claim, sp.Equivalent):
        points = []
        for asked, premise in zip(proof.step.premises, proof.premises, strict=True):
            side = claim.args[claim.args.index(asked.claim) - 1]
            points.append(writer.knowing(asked.facts).point(premise, writer.say("If {}, then", side)))
        yield from points
        yield writer.conclude(proof, "{}", because(points))
    elif isinstance(claim, sp.Not):
        yield from writer.then(proof, first)
    else:
        others = [negation(part) for part in claim.args if part != first.goal.claim]
        yield writer.say("Suppose that {}.", claim.args[0] if isinstance(claim, sp.Implies) else others)
        yield from writer.knowing(proof.step.premises[0].facts).argue(first)


@wording("logic.cases", "logic.alternatives")
def _cases(writer: Writer, proof: Proof) -> Iterator[Part]:
    (condition,) = proof.arguments
    cases = (condition, negation(condition)) if proof.key == "logic.cases" else condition.args
    points = [
        writer.knowing(asked.facts).point(premise, writer.say("If {}, then", case))
        for case, asked, premise in zip(cases, proof.step.premises, proof.premises, strict=True)
    ]
    writer.idea(CALCULATION, "cases")
    yield from points
    exhaustive = writer.cited([condition]) if proof.key == "logic.alternatives" else []
    yield writer.conclude(proof, "in every case, {}", because([*points, *exhaustive]))


@wording("logic.contradiction")
def _contradiction(writer: Writer, proof: Proof) -> Iterator[Part]:
    (premise,) = proof.premises
    if proof.goal.claim is not sp.false:
        yield writer.say("Suppose instead that {}.", negation(proof.goal.claim))
    yield from writer.argue(premise)
    if premise.goal.claim is not sp.false:
        yield words(
            "That contradicts {}.", listed(writer.cited(proof.arguments) or [writer.shown(*proof.arguments)])
        )


@wording("functions.declared")
def _declared(writer: Writer, proof: Proof) -> Iterator[Part]:
    for instance in proof.arguments[0]:
        name, each, _ = instance
        source = words("{} is {}", sp.Symbol(name), _PROPERTIES.get(each, each))
        writer = writer.citing(stated(proof.goal.functions, instance), source)
        writer.idea(
            METHOD if "conc" in each or "conv" in each or "tang" in each else CALCULATION, "that {}", source
        )
    yield from writer.argue(*proof.premises)


_PROPERTIES = {"weighting": "a weighting function"}


@wording("quantifiers.instantiate")
def _instances(writer: Writer, proof: Proof) -> Iterator[Part]:
    writer.idea(METHOD, "instances of what holds for all values")
    for fact, values in proof.arguments[0]:
        at = Equal(fact.variable, values[0]) if isinstance(fact, ForAll) and not values[1:] else None
        general = listed(writer.cited([fact]) or [writer.shown(fact)])
        source = words(
            "{} holds at {}", general, writer.shown(list(values) if at in (None, sp.true) else values[0])
        )
        writer = writer.citing(specialised(fact, values), source)
    yield from writer.argue(*proof.premises)


@wording("draws.pointwise")
def _almost_surely(writer: Writer, proof: Proof) -> Iterator[Part]:
    inner, said = writer.drawing(proof)
    yield from said
    yield from inner.argue(*proof.premises)


@wording("expectation.take_expectations")
def _expectations(writer: Writer, proof: Proof) -> Iterator[Part]:
    inner, said = writer.drawing(proof)
    manner, (_, event, evidence) = proof.arguments[2], proof.step.terms
    writer.idea(
        METHOD, "symmetry in two independent copies" if manner.swapped else "a pointwise comparison, averaged"
    )
    compared = proof.premises[2:]
    writer.notes.routine += ((inner, premise) for premise in proof.premises[:2])
    if all(each.goal.claim is sp.true or each.key == "algebra.identity" for each in compared):
        yield writer.conclude(proof, "by linearity of the expectation" + " and independence" * bool(said))
        return
    _, points, grounds = inner.grounds(proof, compared, routine=False)
    yield from (*said, *points)
    strict = event is not None and words(
        ", where {} has positive probability {}", inner.shown(event), because(writer.cited([evidence]))
    )
    twice = ", which doubles each side" * bool(manner.swapped)
    yield writer.conclude(proof, "by taking expectations in {}{}{}", listed(grounds), twice, strict or "")


@wording("expectation.jensen")
def _jensen(writer: Writer, proof: Proof) -> Iterator[Part]:
    (curve, strict, by_chords), (f, t, g, within) = proof.arguments[:3], proof.step.terms
    shape = "strictly " * strict + ("convex" if curve.side > 0 else "concave")
    writer.idea(
        THEOREM, "Jensen's inequality for {}", f.func.__name__ if f.args == (t,) and f.is_Function else f
    )
    where = writer.say(" where {}", within) if within is not sp.true else ""
    curved = writer.say(f"{{}} is {shape} in {{}}{{}}", f, t, where)
    curvature = proof.premises[3 if by_chords else 2]
    writer.notes.routine += ((writer, premise) for premise in proof.premises if premise is not curvature)
    grounds: list[Any] = [curved]
    if properties := list(dict.fromkeys(_properties(curvature))):
        grounds = (
            properties
            if f.is_Function and f.args == (t,)
            else [words("{} (as {})", curved, listed(properties))]
        )
    else:
        inner = writer.knowing(curvature.goal.facts)
        says = "{}: its chords give" if by_chords else "{}: inside that range its second derivative is"
        says = says if within is not sp.true else says.replace("inside that range ", "")
        grounds = [inner.point(curvature, words(says, curved))]
        yield grounds[0]
    varying = writer.cited([~Constant(curve.mean.variable.law)]) if strict else []
    at = writer.say(" at {} = {}", t, g) if g != curve.mean.variable else ""
    yield writer.conclude(proof, "by Jensen's inequality{}{}", at, because([*grounds, *varying], ", "))


def _properties(proof: Proof) -> Iterator[Phrase]:
    """Those of the unknown functions that the proof uses."""
    for name, each, _ in proof.arguments[0] if proof.key == "functions.declared" else ():
        if each != "a function":
            yield words("{} is {}", sp.Symbol(name), each)
    for premise in proof.premises:
        yield from _properties(premise)


def margin(writer: Writer, root: Any) -> tuple[Any, list[Part]]:
    """The function whose zero the equivalent is, and its definition if that is new."""
    names, root = writer.notes.names, writer.meant(root)
    for known in names.curves:
        if (known.variable, known.body) == (root.variable, root.body):
            return known, []
    body, name = writer.shown(root.body), writer.shown(root)
    curve = names.curve("MN", root.variable, root.body)
    return curve, [words("{} is the zero of {}.", name, Equal(curve(root.variable), body))]


@wording("equivalents.across")
def _across(writer: Writer, proof: Proof) -> Iterator[Part]:
    root, amount = proof.arguments
    allowed, last, rising = proof.premises
    curve, said = margin(writer, root)
    writer.notes.routine.append((writer, allowed))
    known = writer.notes.points.get(rising.goal)
    asked = proof.step.premises[2]
    order = next(fact for fact in reversed(asked.facts) if isinstance(fact, Less))
    point = known or writer.knowing(asked.facts).point(rising, writer.say("If {}, then", order))
    writer.notes.points[rising.goal] = point
    writer.idea(METHOD, "the sign of the equivalent's margin at {}", amount)
    yield from (*said, *[point] * (known is None))
    opening = words("As {} increases, by {}, ", sp.Symbol(curve.name), point)
    if new := writer.supposed(proof, last):
        yield words("{}we have {}.", opening, writer.shown(new))
        opening = words("")
    yield from writer.then(proof, last, opening)


@wording("equivalents.name_root")
def _name_root(writer: Writer, proof: Proof) -> Iterator[Part]:
    (root,), (c,), (premise,) = proof.arguments, proof.step.terms, proof.premises
    zero = Equal(root.body.xreplace({root.variable: c}), 0)
    yield writer.say("Write {} for {}, so that {}.", c, root, zero)
    yield from writer.then(proof, premise)


@wording("mean_value.from_anchor", "mean_value.from_limit")
def _derivative(writer: Writer, proof: Proof) -> Iterator[Part]:
    (term, x, _, anchor), names = proof.step.terms, writer.notes.names
    *conditions, start, rise = proof.premises
    writer.idea(THEOREM, "the sign of a derivative in {}", x)
    writer.notes.routine += ((writer, premise) for premise in conditions)
    body = writer.shown(term)
    curve = names.curve("FGH", writer.meant(x), writer.meant(term))
    yield words("Let {}.", Equal(curve(x), body))
    inner = writer.knowing(proof.step.premises[-1].facts)
    within = [fact for fact in proof.step.premises[-1].facts if fact in _bounds(proof)]
    slope = inner.point(rise, writer.say("For {},", within))
    slope.claim = _valued(curve._replace(name=curve.name + "'")(x), slope.claim, rise)
    first = writer.point(start)
    if proof.key == "mean_value.from_anchor":
        signs = proof.arguments[-2]
        first.claim = _valued(
            curve(writer.shown(anchor.at if hasattr(anchor, "at") else anchor)), first.claim, start, signs
        )
    yield from (first, slope)
    yield writer.conclude(proof, "by the mean value theorem, from {}", listed([first, slope]))


def _bounds(proof: Proof) -> list[Any]:
    x, side, anchor, far = proof.arguments[:4]
    near = Bound(anchor.at if isinstance(anchor, Bound) else anchor, True)
    return between(x, side, near, [Bound(each.at, True) for each in far])


def _valued(name: Any, claim: Any, proof: Proof, signs: Any = None) -> Any:
    """Such as F'(x) = 2x > 0, for the claim 2x > 0."""
    if claim is sp.true and signs:
        return stating(name, signs)
    if not comparison(claim) or 0 not in claim.args:
        return claim
    return words("{} = {}", name, claim) if not claim.has(name) else claim


@wording(
    "reshaping.by_logarithms", "reshaping.by_exponentials", "reshaping.by_division", "reshaping.by_squares"
)
def _reshape(writer: Writer, proof: Proof) -> Iterator[Part]:
    inner, points, grounds = writer.grounds(proof, proof.premises[:-1])
    doing = writer.say(_DOING[proof.key.partition(".")[2]], *proof.step.terms)
    writer.idea(METHOD, "{}", words(doing.says.split(" by ")[0].lower()))
    yield from points
    aside = words(" ({})", because(grounds)) if grounds else ""
    yield from inner.then(proof, proof.premises[-1], words("{}{}, ", doing, aside))


_DOING = {
    "by_logarithms": "Taking logarithms",
    "by_exponentials": "Taking exponentials",
    "by_division": "Dividing by {}",
    "by_squares": "Squaring both sides",
}


@wording("calculus.by_calculation")
def _calculation(writer: Writer, proof: Proof) -> Iterator[Part]:
    writer.idea(METHOD, "calculus")
    _, points, grounds = writer.grounds(proof, proof.premises)
    yield from points
    yield writer.conclude(proof, "by calculus{}", because(grounds, ", "))
    yield writer.say(proof.step.says, *proof.step.terms)
