"""That a theory satisfies an axiom, or fails it at some lotteries."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import sympy as sp
from sympy.logic.boolalg import Boolean

from certeq.core.errors import CerteqError
from certeq.core.nodes import Relation
from certeq.proofs.outline.draft import Assertion, Conclusion, Part, as_clause, citing, listed, within, words
from certeq.proofs.outline.names import Named
from certeq.proofs.outline.trimming import steps
from certeq.proofs.outline.wordings.general import any_rule, hypotheses
from certeq.proofs.outline.writer import METHOD, THEOREM, Wording, Writer
from certeq.proofs.trusted.axioms import AXIOMS, DOMINANCE, NAMES, Axiom, Satisfies, Statement
from certeq.proofs.trusted.kernel import InapplicableError, Phrase, Proof
from certeq.proofs.trusted.rules.axioms.claims import case_of, compared
from certeq.proofs.trusted.rules.axioms.means import Ordered, lemma_step
from certeq.proofs.trusted.rules.axioms.moments import Moments

_IN_WORDS = "xypvV"  # letters in the rules' sentences
_MEAN = re.compile(r"[abcx]\d+")


def introduction(statement: Statement) -> list[Part]:
    """What the axiom says, which also gives the lotteries their letters."""
    axiom = statement.axiom
    return [words("The axiom, for {}, says: {}.", statement.scope, axiom.definition)] if axiom else []


def _margins(axiom: Axiom, margins: Iterable[Any], letters: Sequence[str] = ()) -> Phrase:
    pairs = axiom.pairs(NAMES, *(letters or axiom.letters + axiom.parameter))
    said = (
        words("of {} over {} is {}", *map(Named.of, pair), m) for pair, m in zip(pairs, margins, strict=True)
    )
    return words("The margin {}.", listed(said, ", and that ", ", that "))


def _audit(writer: Writer, proof: Proof) -> Iterator[Part]:
    """The rule renames the claim's symbols, which the reader need know only where two would clash."""
    (equations,), (defined, premise) = proof.step.terms, proof.premises
    writer.fold([defined])
    claims = (step.goal.claim for step in steps(premise))
    whole = {claim: claim for claim in claims if isinstance(claim, Satisfies)}  # it cannot be taken apart
    own = _own_letters(premise)
    writer.notes.names.taken |= own
    clashing = (x for x in (each.rhs for each in equations) if x.name in own or _MEAN.fullmatch(x.name))
    apart = {x: sp.Symbol(writer.notes.names.letter("mnrs")) for x in clashing}
    meanings = {each.lhs: each.rhs.xreplace(apart) for each in equations}
    meanings |= whole | {premise.goal.claim: proof.goal.claim}
    if renamed := [words("{} for the claim's {}", new, x) for x, new in apart.items() if proof.goal.has(x)]:
        yield words("From here on, write {}.", listed(renamed))
    yield from introduction(premise.goal.claim.statement)
    inner = replace(writer, facts=tuple(fact for fact in writer.facts if fact.free_symbols.isdisjoint(apart)))
    yield from inner.renaming(meanings).argue(premise)


def _own_letters(proof: Proof) -> set[str]:
    """Those of the axiom, and those that its proof brings in for payoffs, chances, values and means."""
    axiom, inner = proof.goal.claim.statement.axiom, steps(proof)
    terms = [term for step in inner for term in within(words("", step.goal.claim, *step.step.terms))]
    symbols = (x for term in terms if isinstance(term, sp.Basic) for x in term.atoms(sp.Symbol))
    letters = {*axiom.letters, *axiom.parameter, *re.findall(r"\bz\b", axiom.definition), *_IN_WORDS}
    return letters | {x.name.lstrip("_") for x in symbols}


def _by_moments(writer: Writer, proof: Proof) -> Iterator[Part]:
    """Each lemma is a point, and the axiom follows from them by arithmetic."""
    (lemmas, case), (named, margins) = proof.arguments, proof.step.terms
    moments, premises = Moments(proof.goal.claim.statement), iter(proof.premises)
    known: list[Boolean] = []
    assert moments.axiom and moments.compared  # which numbers the moments
    writer.idea(METHOD, "the margin as a formula in means")
    others = [words("{} for {}", moments.symbol(x, 0), sp.Symbol(x)) for x in moments.axiom.letters[1:]]
    if moments.kinds:
        yield writer.say("Write {}; and likewise {}.", [_with_draws(each) for each in named], others)
    yield _margins(moments.axiom, map(writer.shown, margins))
    for lemma in lemmas:
        asked, facts = lemma_step(proof.goal, moments, lemma, known, case)
        own, known = [next(premises) for _ in asked], known + facts
        points, grounds = hypotheses(writer, proof, own)
        if isinstance(lemma, Ordered):
            writer.idea(THEOREM, "stochastic dominance")
            reason = words("as {}{}", _respects(moments, lemma), citing(grounds, ", using {}"))
        else:
            reason = words("by taking means in {}", listed(grounds or [writer.shown(own[0].goal.claim)]))
        claim = writer.shown(sp.And(*facts))
        yield (point := Assertion(claim, [*points, Conclusion(claim, reason)]))
        writer = writer.having(sp.And(*facts), point)
    last = next(premises)
    if last.goal.claim is sp.true:
        yield writer.conclude(proof, "at once")
    elif isinstance(last.goal.claim, Relation):
        yield from writer.argue(last)
    else:
        yield from writer.then(proof, last)


def _with_draws(named: Phrase) -> Phrase:
    """A mean within another is a function of the outer draws."""
    symbol, f, *weights = named.terms
    draws = [x for x in sp.ordered(f.free_symbols) if re.fullmatch(r"x\d+", x.name)]
    return words(named.says, Named.of(symbol.name, draws) if draws else symbol, f, *weights)


def _by_form(writer: Writer, proof: Proof) -> Iterator[Part]:
    writer.idea(METHOD, "the form of the margin")
    yield writer.conclude(proof, "since {}", as_clause(writer.sentence(proof)))


def _respects(moments: Moments, lemma: Ordered) -> str:
    first, ranked = moments.axiom is DOMINANCE, not moments.kinds[lemma.moment].weights.linear
    shape = "nondecreasing" if first else "nondecreasing concave"
    weights = f" under {'nondecreasing' if first else 'nondecreasing convex'} weights" if ranked else ""
    return f"this dominance never lowers the mean of a {shape} function{weights}"


def _by_random_variables(writer: Writer, proof: Proof) -> Iterator[Part]:
    if not proof.goal.claim.statement.axiom:
        yield from any_rule(writer, proof)
    else:
        yield from writer.then(proof, proof.premises[0], words("writing out the margin of A over B, "))


def _at_case(writer: Writer, proof: Proof) -> Iterator[Part]:
    fact, entries, _ = proof.arguments
    axiom = AXIOMS[fact.axiom]
    writer.idea(METHOD, "a case in which the axiom fails")
    allowed, signed = proof.premises[:1], proof.premises[1:]
    writer.fold(allowed)
    given = citing(writer.cited(fact for each in allowed for fact in each.goal.facts), ", as {}")
    letters = [writer.notes.names.apart(letter) for letter in axiom.letters + axiom.parameter]
    case = zip(letters, *proof.step.terms, strict=True)
    named = (words("{} = {}", sp.Symbol(letter), writer.shown(*each.terms)) for letter, each in case)
    yield words("The axiom applies to {}{}.", listed(named), given)
    inner, points, grounds = writer.grounds(proof, signed, folding=False)
    with suppress(InapplicableError, CerteqError):  # a case in numbers may have no formula
        yield _margins(axiom, map(inner.unfolded, compared(fact, case_of(entries))[1]), letters)
    yield from points
    yield writer.conclude(proof, "as it breaks the axiom{}", citing(grounds, ", by {}"))


WORDINGS: dict[str, Wording] = {
    "claims.at_case": _at_case,
    "claims.by_audit": _audit,
    "general.by_law": _by_form,
    "general.by_value": _by_form,
    "general.by_moments": _by_moments,
    "general.by_random_variables": _by_random_variables,
}
