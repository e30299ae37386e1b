"""Any rule, from its own sentence and its premises."""

from collections.abc import Iterable, Iterator

import sympy as sp
from sympy.core.function import AppliedUndef
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import AtMost, Less
from certeq.core.text import only_if
from certeq.proofs.outline.draft import Assertion, Ground, Part, because, listed, words
from certeq.proofs.outline.layout import terms_of
from certeq.proofs.outline.routine import is_plain
from certeq.proofs.outline.writer import CALCULATION, METHOD, Writer
from certeq.proofs.trusted.kernel import Phrase, Proof
from certeq.proofs.trusted.rules.curves import Concave, CurveClaim, Rising

LONG = 50  # characters of a statement that is not worth repeating


class Convex(CurveClaim):
    word = "convex"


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
        new = [inner.entering(last.goal).fact(each) for each in inner.supposed(proof, last)]
        rest = list(inner.then(proof, last))
        used = {*terms_of(rest)}
        if new := [each for each in new if not isinstance(each, sp.Equivalent) or each in used]:
            yield words("Here {}.", listed(new))
        yield from rest
    else:
        yield from (*points, *inner.then(proof, last))


def deciding_points(writer: Writer, used: Iterable[Boolean]) -> list[Assertion]:
    """The inequalities shown earlier by which a step of algebra takes its branches or its roots."""
    settled = writer.notes.names.solved
    facts = (fact for fact in used if isinstance(fact, Less | AtMost))
    open_ = (fact for fact in facts if not settled or sp.expand(fact.lhs + fact.rhs) not in settled)
    return [point for point in map(writer.source, open_) if isinstance(point, Assertion)]


def hypotheses(writer: Writer, proof: Proof, premises: Iterable[Proof]) -> tuple[list[Part], list[Ground]]:
    """Those of a theorem. One about an unknown function alone is cited by that function's properties."""
    premises = list(premises)
    declared = [each for each in premises if _is_about_a_function(writer.meant(each.goal.claim))]
    declared = [each for each in declared if any(declared_properties(each))]
    shown = [each for each in premises if each not in declared]
    _, points, grounds = _with_convex_weights(writer, shown).grounds(proof, shown)
    owners: dict[sp.Symbol, list[str]] = {}
    for said in (said for each in declared for said in declared_properties(each)):
        owners.setdefault(said.terms[0], []).extend(only_if(said.terms[1] != "weighting", [said.terms[1]]))
    return points, [*grounds, *(words("{} is {}", name, listed(own)) for name, own in owners.items() if own)]


def _with_convex_weights(writer: Writer, premises: list[Proof]) -> Writer:
    """The kernel asks that a nondecreasing w be convex by asking that -w be concave."""
    claims = [each.goal.claim for each in premises]
    for claim in (claim for claim in claims if isinstance(claim, Concave)):
        x, f, region = claim.args
        if Rising(x, -f, region) in claims:
            writer = writer.renaming({claim: Convex(x, -f, region)})
    return writer


def _is_about_a_function(claim: Boolean) -> bool:
    """It gives the shape of u(x), or compares it with a number."""
    terms = [claim.body] if isinstance(claim, CurveClaim) else [t for t in claim.args if not t.is_Rational]
    calls = [term.as_coeff_Mul()[1] for term in terms if isinstance(term, sp.Expr)]
    return len(terms) == len(calls) == 1 and isinstance(calls[0], AppliedUndef) and calls[0].args[0].is_Atom


def declared_properties(proof: Proof) -> Iterator[Phrase]:
    """Those of the unknown functions that the proof uses."""
    for name, each, _ in proof.arguments[0] if proof.key == "functions.declared" else ():
        if each != "a function":
            yield words("{} is {}", sp.Symbol(name), each)
    for premise in proof.premises:
        yield from declared_properties(premise)
