"""The declared properties of unknown functions."""

from collections.abc import Iterator

import sympy as sp
from sympy import Expr
from sympy.core.function import AppliedUndef

from certeq.core.nodes import AtMost, Equal, Less
from certeq.proofs.outline.algebra import follows
from certeq.proofs.outline.draft import Part, citing, words
from certeq.proofs.outline.trimming import steps
from certeq.proofs.outline.writer import CALCULATION, METHOD, Wording, Writer
from certeq.proofs.trusted.kernel import Phrase, Proof
from certeq.proofs.trusted.rules.functions import stated
from certeq.symbolic.terms.unknowns import base, name_of

_PROPERTIES = {
    "weighting": "a weighting function",
    "constant": "constant, being concave and bounded below, or convex and bounded above",
}


def _declared(writer: Writer, proof: Proof) -> Iterator[Part]:
    spread = None
    for instance in proof.arguments[0]:
        name, each, _ = instance
        source = words("{} is {}", sp.Symbol(name), _PROPERTIES.get(each, each))
        writer = writer.having(stated(proof.goal.functions, instance), source)
        curved = each.endswith(("concave", "convex"))
        if each != "a function":
            writer.idea(METHOD if curved or "tangents" in each else CALCULATION, "{}", source)
        if curved and not spread and (spread := _spread(writer, proof, name, each)):
            spread = words("since {}, and {}", source, spread)
    yield from [writer.conclude(proof, "{}", spread)] if spread else writer.argue(*proof.premises)


def _spread(writer: Writer, proof: Proof, name: str, shape: str) -> Phrase | None:
    """If the claim weighs the function at two points against points between them, with the same mean."""
    claim = proof.goal.claim
    if not isinstance(claim, Less | AtMost) or (isinstance(claim, Less) and "strictly" not in shape):
        return None
    gap = sp.expand_mul(claim.rhs - claim.lhs, deep=False) * (1 if shape.endswith("concave") else -1)
    calls = {call: gap.coeff(call) for call in sp.ordered(gap.atoms(AppliedUndef)) if name_of(call) == name}
    if gap != sp.Add(*(k * call for call, k in calls.items())) or not all(k.is_Rational for k in calls.values()):
        return None
    weights = {call.args[0]: k for call, k in calls.items()}
    ends, inner = ([t for t, k in weights.items() if side * k > 0] for side in (-1, 1))
    if len(ends) != 2 or sum(weights.values()) or sp.expand(sum(k * t for t, k in weights.items())) != 0:
        return None
    if (used := _between(inner, *ends, isinstance(claim, Less), proof)) is None:
        return None
    grounds = citing(writer.cited(used), " (as {})")
    even = len({abs(k) for t, k in weights.items() if t in ends}) == len({weights[t] for t in inner}) == 1
    if len(inner) == 1:
        return words("{}{}", writer.say("{} is the {}mean of {}", inner, "" if even else "weighted ", ends), grounds)
    mean = "mean" if even else "weighted mean"
    return words("{}{} and have the same {}", writer.say("{} lie between {}", inner, ends), grounds, mean)


def _between(inner: list[Expr], a: Expr, b: Expr, strictly: bool, proof: Proof) -> list[Expr] | None:
    """The facts by which the points lie between the two ends."""
    if len(inner) == 1:  # it is their weighted mean
        return follows(~Equal(a, b), proof.goal.facts) if strictly else []
    order = Less if strictly else AtMost
    return follows(sp.And(*(order(0, (t - a) * (b - t)) for t in inner)), proof.goal.facts)


def _established(writer: Writer, proof: Proof) -> Iterator[Part]:
    """A property that is just an instance of a hypothesis needs no point."""
    (name, each), (first, rest) = proof.arguments, proof.premises
    meanings = {x: sp.Dummy(x.name.lstrip("_")) for x in first.goal.claim.free_symbols if x.name[0] == "_"}
    calls = (call for step in steps(rest) for call in step.goal.claim.atoms(AppliedUndef))
    used = base(name) in {base(name_of(call)) for call in calls}
    if used and first.goal not in writer.notes.points and not _is_assumed(first):
        point = writer.notes.points[first.goal] = writer.renaming(meanings).point(first)
        point.head = words("{} is {}: {}", sp.Symbol(name), each, point.claim)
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
