"""The declared properties of unknown functions."""

from collections.abc import Iterator
from itertools import chain

import sympy as sp
from sympy import Expr
from sympy.core.function import AppliedUndef
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import AtMost, Equal, If, Kink, Less
from certeq.proofs.outline.draft import Part, citing, words
from certeq.proofs.outline.entailment import needed
from certeq.proofs.outline.trimming import steps
from certeq.proofs.outline.writer import CALCULATION, METHOD, Wording, Writer
from certeq.proofs.trusted.kernel import Phrase, Proof
from certeq.proofs.trusted.rules.functions import LAWS, Instance, stated
from certeq.symbolic.terms.binders import Binder
from certeq.symbolic.terms.unknowns import base, name_of

_PROPERTIES = {
    "weighting": "a weighting function",
    "constant": "constant, being concave and bounded below, or convex and bounded above",
}


def _declared(writer: Writer, proof: Proof) -> Iterator[Part]:
    reason = None
    for instance in proof.arguments[0]:
        name, each, _ = instance
        source = words("{} is {}", sp.Symbol(name), _PROPERTIES.get(each, each))
        writer = writer.having(stated(proof.goal.functions, instance), source)
        if each != "a function":
            writer.idea(
                METHOD if each.endswith(("concave", "convex", "tangents")) else CALCULATION, "{}", source
            )
        reason = reason or _at_once(writer, proof, instance, source)
    yield from [writer.conclude(proof, "{}", reason)] if reason else writer.argue(*proof.premises)


def _at_once(writer: Writer, proof: Proof, instance: Instance, source: Phrase) -> Phrase | None:
    """The reason, if the claim is a familiar form of this property. The proof may have taken cases."""
    name, each, _ = instance
    if each.endswith("tangents"):
        return words("since {}", source) if _is_weak_form(proof.goal.claim, instance) else None
    if not each.endswith(("concave", "convex")):
        return None
    points = _spread(writer, proof, name, each) or _chord(writer, proof, name, each)
    return words("since {}, and {}", source, points) if points else None


def _is_weak_form(claim: Boolean, instance: Instance) -> bool:
    """Whether the claim is this instance of a strict tangent's law, with equality allowed."""
    name, each, points = instance
    if not (isinstance(claim, AtMost) and each.startswith("strictly")):
        return False
    law = LAWS[each.removeprefix("strictly ")](lambda x, primes="": sp.Function(name + primes)(x), *points)
    rest = claim.rhs - claim.lhs - (law.rhs - law.lhs) if isinstance(law, AtMost) else sp.S.One
    return bool(sp.expand(rest) == 0)


def _spread(writer: Writer, proof: Proof, name: str, shape: str) -> Phrase | None:
    """If the claim weighs the function at two points against points between them, with the same mean."""
    claim = proof.goal.claim
    if not isinstance(claim, Less | AtMost) or (isinstance(claim, Less) and "strictly" not in shape):
        return None
    gap = (claim.rhs - claim.lhs) * (1 if shape.endswith("concave") else -1)
    if (weights := _weights(gap, name)) is None:
        return None
    facts, order = proof.goal.facts, claim.func
    ends = {t: used for t, k in weights.items() if (used := needed(order(k, 0), facts)) is not None}
    inner = {t: used for t, k in weights.items() if (used := needed(order(0, k), facts)) is not None}
    if len(ends) != 2 or len(inner) + 2 != len(weights) or {*ends} & {*inner}:
        return None
    if (used := _between([*inner], [*ends], isinstance(claim, Less), proof)) is None:
        return None
    grounds = citing(writer.cited(chain(used, *ends.values(), *inner.values())), " (as {})")
    mean = "mean" if all(len({weights[t] for t in each}) == 1 for each in (ends, inner)) else "weighted mean"
    points = writer.shown([*inner]), writer.shown([*ends])
    if len(inner) == 1:
        return words(
            "{} is {} {} of {}{}", points[0], "the" if mean == "mean" else "a", mean, points[1], grounds
        )
    return words("{} lie between {}{} and have the same {}", *points, grounds, mean)


def _chord(writer: Writer, proof: Proof, name: str, shape: str) -> Phrase | None:
    """If the claim sets the slope of a chord against that of a tangent to one side of it."""
    claim = proof.goal.claim
    calls = list(sp.ordered(claim.atoms(AppliedUndef)))
    values, slopes = ([call for call in calls if name_of(call) == name + primes] for primes in ("", "'"))
    if not isinstance(claim, AtMost) or len(values) != 2 or len(slopes) != 1:
        return None
    gap = (claim.rhs - claim.lhs) * (1 if shape.endswith("concave") else -1)
    for near, far in (values, values[::-1]):
        (at,), (y,), (x,) = slopes[0].args, near.args, far.args
        rest = (gap - near + far - slopes[0] * (x - y)).xreplace({call: sp.Dummy() for call in calls})
        if (
            sp.expand(rest) == 0
            and (used := needed(AtMost(0, (y - at) * (x - y)), proof.goal.facts)) is not None
        ):
            between = writer.say("{} lies between {} and {}", y, at, x)
            says = "{}{}, so that the slope at {} bounds that of the chord"
            return words(says, between, citing(writer.cited(used), " (as {})"), writer.shown(at))
    return None


def _weights(gap: Expr, name: str) -> dict[Expr, Expr] | None:
    """That of each point, if the gap is a sum of the function's values which is 0 for any affine function."""
    calls = {call: sp.Dummy() for call in sp.ordered(gap.atoms(AppliedUndef)) if name_of(call) == name}
    line = gap.xreplace(calls)
    if gap.has(Binder, If, Kink) or not line.is_polynomial(*calls.values()):
        return None
    weights = {call.args[0]: line.diff(x) for call, x in calls.items()}
    rest = line - sp.Add(*(x * k for x, k in zip(calls.values(), weights.values(), strict=True)))
    moments = (rest, sp.Add(*weights.values()), sp.Add(*(k * t for t, k in weights.items())))
    linear = not any(k.has(*calls.values()) for k in weights.values())
    return weights if linear and all(sp.expand(each) == 0 for each in moments) else None


def _between(inner: list[Expr], ends: list[Expr], strictly: bool, proof: Proof) -> list[Expr] | None:
    """The facts by which the points lie between the two ends."""
    a, b = ends
    if len(inner) == 1:  # it is their weighted mean
        return needed(~Equal(a, b), proof.goal.facts) if strictly else []
    order = Less if strictly else AtMost
    return needed(sp.And(*(order(0, (t - a) * (b - t)) for t in inner)), proof.goal.facts)


def _established(writer: Writer, proof: Proof) -> Iterator[Part]:
    """A property that is just an instance of a hypothesis needs no point."""
    (name, each), (first, rest) = proof.arguments, proof.premises
    meanings = {x: sp.Dummy(x.name.lstrip("_")) for x in first.goal.claim.free_symbols if x.name[0] == "_"}
    calls = (call for step in steps(rest) for call in step.goal.claim.atoms(AppliedUndef))
    used = base(name) in {base(name_of(call)) for call in calls}
    if used and first.goal not in writer.notes.points and not _is_assumed(first):
        point = writer.notes.points[first.goal] = writer.renaming(meanings).point(first)
        point.head = words("{} is {}: {}", sp.Symbol(name), each, point.claim)
        point.unprompted = True
        yield point
    yield from writer.argue(rest)


def _is_assumed(proof: Proof) -> bool:
    """The claim is an instance of one fact, or a part of that."""
    instances = [step for step in steps(proof) if step.key == "quantifiers.instantiate"]
    if len(instances) != 1 or len(instances[0].arguments[0]) != 1:
        return False
    claim = proof.goal.claim.args[1] if isinstance(proof.goal.claim, sp.Implies) else proof.goal.claim
    return any(fact.has(claim) for fact in instances[0].step.premises[0].facts)


WORDINGS: dict[str, Wording] = {"functions.declared": _declared, "functions.established": _established}
