"""Any rule, from its own sentence and its premises."""

from collections.abc import Iterator

import sympy as sp

from certeq.proofs.outline.draft import Part, because, words
from certeq.proofs.outline.routine import is_plain
from certeq.proofs.outline.writer import CALCULATION, METHOD, Writer
from certeq.proofs.trusted.kernel import Phrase, Proof


def any_rule(writer: Writer, proof: Proof) -> Iterator[Part]:
    """A last premise that is the only one of substance carries the proof on."""
    minor = proof.rule.startswith(("a ", "any ", "definition", "example", "axiom"))
    writer.idea(CALCULATION if minor else METHOD, "{}", proof.rule)
    main = [each for each in proof.premises if not writer.is_routine(proof, each) and not is_plain(each)]
    last = proof.premises[-1] if proof.premises else None
    goes_on = last and (
        last.goal.claim == proof.goal.claim
        or proof.rule.startswith("change of")
        or (main == [last] and _reduces(proof))
    )
    if goes_on:
        yield from reduction(writer, proof, writer.sentence(proof))
        return
    _, points, grounds = writer.grounds(proof, proof.premises)
    passed = {fact for each in proof.premises for fact in each.goal.facts}
    mentioned = [term for term in proof.step.terms if term in proof.goal.facts]
    own = (fact for fact in proof.goal.facts if fact not in passed and fact not in mentioned)
    yield from (writer.sentence(proof), *points)
    grounds += writer.cited(own, [proof.goal.claim])
    yield writer.conclude(proof, "{}", because(grounds))


def _reduces(proof: Proof) -> bool:
    """Its last premise is a statement of the claim's own kind, and not a hypothesis of a theorem."""
    return len(proof.premises) == 1 or proof.premises[-1].goal.claim.func is proof.goal.claim.func


def reduction(writer: Writer, proof: Proof, says: Phrase | None) -> Iterator[Part]:
    """A step that is allowed by its other premises, and leaves its last to be shown."""
    *others, last = proof.premises
    inner, points, grounds = writer.grounds(proof, others)
    if says:
        yield from (says, *points)
        if grounds:
            yield Phrase("That is allowed {}.", (because(grounds),))
        if new := inner.supposed(proof, last):
            yield inner.entering(last.goal).say("Here {}.", new)
    else:
        yield from points
    yield from inner.then(proof, last)


def declared_properties(proof: Proof) -> Iterator[Phrase]:
    """Those of the unknown functions that the proof uses."""
    for name, each, _ in proof.arguments[0] if proof.key == "functions.declared" else ():
        if each != "a function":
            yield words("{} is {}", sp.Symbol(name), each)
    for premise in proof.premises:
        yield from declared_properties(premise)
