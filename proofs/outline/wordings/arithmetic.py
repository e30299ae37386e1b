"""The steps that end an argument: what each rests on, and how a reader can check it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import sympy as sp
from sympy import Expr
from sympy.core.function import AppliedUndef
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import Equal, Held, If, Relation
from certeq.core.sign import Point
from certeq.proofs.findings import decimals
from certeq.proofs.outline.arithmetic.algebra import Algebra
from certeq.proofs.outline.arithmetic.cases import MOST_CASES, Cases
from certeq.proofs.outline.arithmetic.certificates import MOST_TERMS, in_factors
from certeq.proofs.outline.arithmetic.conditionals import Conditional, Instance, Lemma, applied, at_bounds
from certeq.proofs.outline.arithmetic.reasons import ideas, moment, spelt_out, with_idea
from certeq.proofs.outline.draft import Assertion, Conclusion, Part, because, citing, listed, words
from certeq.proofs.outline.entailment import needed
from certeq.proofs.outline.names import Named, size
from certeq.proofs.outline.reproving import is_intricate, plainer, without_bounds
from certeq.proofs.outline.trimming import plain_lemmas, steps
from certeq.proofs.outline.writer import CALCULATION, METHOD, Wording, Writer
from certeq.proofs.trusted.kernel import InapplicableError, Phrase, Proof, conjuncts
from certeq.proofs.trusted.rules import signs
from certeq.proofs.trusted.rules.algebra import compared
from certeq.proofs.trusted.rules.pruning import forks
from certeq.proofs.trusted.rules.ring import Ring
from certeq.symbolic.terms.binders import Binder

_MOST_FACTS = 14  # of the others that the reader knows
SPLITTING_RULES = ("logic.cases", "reshaping.by_roots", "reshaping.by_squares")
_PLAIN_RULES = {*SPLITTING_RULES, "logic.in_turn", "logic.assumption", "signs.by_signs"}
_PLAIN_RULES |= {
    "arithmetic.by_arithmetic",
    "algebra.by_coefficients",
    "algebra.by_factors",
    "algebra.identity",
}
_LONGEST = 90  # nodes of a term that is worth writing out


def _arithmetic(writer: Writer, proof: Proof) -> Iterator[Part]:
    since = moment()
    told = proof.arguments[1] if proof.key == "arithmetic.by_arithmetic" else ()
    if is_intricate(told) and (other := plainer(proof)):
        yield from writer.argue(other)
        return
    lemmas = [Lemma.of(writer, each) for each in told if not isinstance(each, int)]
    reason = _by_hand(writer, proof, lemmas)
    if not reason and (other := without_bounds(proof)):
        yield from writer.argue(other)
        return
    yield from concluding(writer, proof, reason or _by_machine(writer, proof, lemmas), since)


def impossible(writer: Writer, conditions: list[Boolean]) -> Assertion | None:
    """The point for a case that the facts exclude. Any identity would seem to prove the claim there."""
    known = [fact for fact in writer.facts if signs.comparison(fact) and size(fact) < _LONGEST]
    case = [writer.meant(each) for each in conditions]
    if not all(map(signs.comparison, case)) or (used := needed(sp.false, [*case, *known])) is None:
        return None
    if {*used}.isdisjoint(case):
        return None
    since, inner = moment(), writer.knowing(conditions)
    if not (reason := Cases(*_knowing(inner, sp.false, [*used, *known[:_MOST_FACTS]], ())).reason(sp.false)):
        return None
    head = writer.say("The case {} cannot arise", conditions)
    return Assertion(sp.false, spelt_out(Conclusion(sp.false, reason), since), head)


def concluding(writer: Writer, proof: Proof, reason: Phrase, since: int) -> Iterator[Part]:
    """The step's claim for this reason, after the points that were made for it."""
    for part in reversed(parts := spelt_out(Conclusion(None, reason), since)):
        for idea in ideas(part):
            writer.idea(METHOD if idea.startswith(("a standard", "a bound")) else CALCULATION, str(idea))
    for part in parts:
        yield writer.conclude(proof, "{}", part.reason) if isinstance(part, Conclusion) else part


def at_once(otherwise: Wording) -> Wording:
    """For a proof in several steps of plain arithmetic, where one argument may serve for them all."""

    def wording(writer: Writer, proof: Proof) -> Iterator[Part]:
        since, inner = moment(), steps(proof)
        told = [
            each for step in inner if step.key == "arithmetic.by_arithmetic" for each in step.arguments[1]
        ]
        lemmas = [Lemma.of(writer, each) for each in dict.fromkeys(told) if not isinstance(each, int)]
        plain = {step.key for step in inner} <= _PLAIN_RULES and not any(each.source for each in lemmas)
        if (
            plain
            and isinstance(proof.goal.claim, Relation)
            and (reason := _by_hand(writer, proof, lemmas, 0))
        ):
            yield from concluding(writer, proof, reason, since)
        else:
            yield from otherwise(writer, proof)

    return wording


def _by_hand(writer: Writer, proof: Proof, lemmas: list[Lemma], depth: int = MOST_CASES) -> Phrase | None:
    """First from what the step itself uses. A plainer reason may need more of what the reader knows."""
    claim = sp.And(*map(writer.meant, writer.substance(proof.goal.claim)))
    if any(fork.args[0].has(sp.Or) for fork in claim.atoms(If)):  # the reader sees its tests simplified
        claim = replace(writer, renamings=()).pruned(claim)
    given = [writer.meant(fact) for fact in proof.goal.facts]
    lemmas = [each for each in lemmas if not each.is_definition]
    if reason := Cases(*applied(*_knowing(writer, claim, given, lemmas))).reason(claim, -1):
        return reason
    writer = writer.recalling(claim)
    symbols = sp.Tuple(claim, *given).free_symbols
    known = [fact for fact in writer.facts if isinstance(fact, Relation) and size(fact) < _LONGEST]
    known.sort(key=lambda fact: not fact.free_symbols <= symbols)
    simple = [Lemma.of(replace(writer, renamings=()), each) for each in plain_lemmas(claim)]
    simple += at_bounds([claim], [*given, *known])
    algebra, own = _knowing(writer, claim, [*given, *known[:_MOST_FACTS]], lemmas)
    algebra, pending = applied(algebra, [*(each for each in simple if not each.is_definition), *own])
    return Cases(algebra, [each for each in pending if each in own]).reason(claim, depth)


def _knowing(
    writer: Writer, claim: Boolean, given: list[Boolean], lemmas: Sequence[Lemma]
) -> tuple[Algebra, list[Conditional]]:
    plain = replace(writer, renamings=())
    instances = {fact: source for fact in given if isinstance(source := plain.source(fact), Phrase)}
    facts = {fact: plain.cited([fact], [claim, *given]) for fact in given if fact not in instances}
    same = _same_calls(claim, given)
    facts = {fact.xreplace(same): own for fact, own in facts.items()}
    return Algebra(plain, facts), [
        *(Instance(f.xreplace(same), why) for f, why in instances.items()),
        *lemmas,
    ]


def _same_calls(claim: Boolean, given: list[Boolean]) -> dict[Expr, Expr]:
    """One way to write each call of an unknown function, whose argument may be multiplied out or not."""
    first: dict[Expr, Expr] = {}
    calls = (call for part in (claim, *given) for call in sp.ordered(part.atoms(AppliedUndef)))
    same = {call: first.setdefault(call.func(*map(sp.expand_mul, call.args)), call) for call in calls}
    return {call: other for call, other in same.items() if call != other and not claim.has(call)}


def _by_machine(writer: Writer, proof: Proof, lemmas: list[Lemma]) -> Phrase:
    """With all that the rule was given."""
    claim, given = proof.goal.claim, [writer.meant(fact) for fact in proof.goal.facts]
    algebra, conditionals = _knowing(writer, writer.meant(claim), given, lemmas)
    stated = [each.stated(algebra.writer) for each in conditionals]
    facts = [ground for fact, own in algebra.facts.items() for ground in own or [algebra.writer.shown(fact)]]
    grounds = citing([*stated, *facts], ", from {}")
    if proof.key == "algebra.by_coefficients":
        said = words("by expansion{}: {}", grounds, _expanded(writer, proof))
        return with_idea("the signs of coefficients", said)
    method = "real arithmetic (z3)" if proof.key == "arithmetic.by_arithmetic" else "the signs of its parts"
    factors = None
    with suppress(InapplicableError):
        if isinstance(claim, Relation) and 0 not in claim.args:
            factors = in_factors(claim.rhs - claim.lhs, proof.goal.facts)
    if factors is not None and factors.is_Mul and 2 * size(factors) < size(claim):
        said = words("as the sides differ by {}, and by {}{}", writer.unfolded(factors), method, grounds)
        return with_idea(method, said)
    return with_idea(method, words("by {}{}", method, grounds))


def _expanded(writer: Writer, proof: Proof) -> Phrase:
    """The substitution that makes every term of one sign, and the result if that is short."""
    (term, _), pairs = compared(proof.goal), proof.step.terms
    values = dict(zip(pairs[::2], pairs[1::2], strict=True))
    ring = Ring(signs.signs_from(proof.goal.facts), [term, *values.values()], True, values)
    constant, factors = ring.factors(term)
    subject = "it is" if 0 in proof.goal.claim.args else "the sides differ by"
    side = -1 if proof.goal.claim.args[1:] == (0,) else 1
    count = sum(len(factor) for factor, _ in factors)
    if count <= MOST_TERMS:
        product = sp.Mul(side * constant, *(Held(ring.term(factor)) ** k for factor, k in factors))
        result = writer.say("{} {}", subject, product)
    else:
        result = words(
            "{} a product whose factors have {} terms in all, of one sign in each", subject, str(count)
        )
    if not values:
        return result
    written = [Equal(*pair) for pair in values.items()]
    return words("with {}, where no new variable is negative, {}", writer.shown(written), result)


def _assumption(writer: Writer, proof: Proof) -> Iterator[Part]:
    sources = [source for fact in proof.goal.facts if (source := writer.source(fact))]
    if proof.goal.claim is sp.true:
        writer.idea(CALCULATION, "direct calculation")
        yield writer.conclude(proof, "by direct calculation of both sides")
    else:
        yield writer.conclude(proof, "{}", because(sources) if sources else "as we know")


def _signs(writer: Writer, proof: Proof) -> Iterator[Part]:
    claim, facts = proof.goal.claim, proof.goal.facts
    grounds = writer.cited(facts, [claim])
    if any(isinstance(writer.source(fact), Phrase) for fact in facts):
        yield from _arithmetic(writer, proof)
    elif not facts and "ball" in proof.step.says:
        writer.idea(CALCULATION, "direct calculation")
        yield writer.conclude(proof, "{}", in_numbers(writer, claim))
    elif _restates(proof):
        yield writer.conclude(proof, "{}", because(grounds))
    else:
        writer.idea(CALCULATION, "the signs of the parts")
        sides = [side for side in claim.args if side != 0] if 0 in claim.args else []
        hidden = (
            sides
            and not sides[0].has(Binder)
            and writer.shown(sides[0]).has(Named)
            and size(sides[0]) < 2 * _LONGEST
        )
        written = writer.unfolded(sides[0]) if hidden else None
        parts = (
            words("the parts of {}", written) if hidden and written != writer.shown(sides[0]) else "its parts"
        )
        yield writer.conclude(proof, "by the signs of {}{}", parts, citing(grounds, ", using {}"))


def in_numbers(writer: Writer, claim: Boolean, named: bool = False) -> Phrase:
    """With the decimals that a reader's calculator would give. Unless `named`, a lone term is "it"."""
    parts = [*conjuncts(claim), *(fork.test for fork in forks(claim))]
    clauses = [clause for part in parts if (clause := _about(writer, part, not (named or parts[1:])))]
    if clauses and any(isinstance(part, Equal) for part in conjuncts(claim)):  # no decimal shows that
        return words("by exact arithmetic, where {}", listed(clauses))
    if clauses:
        return words("as {}", listed(clauses))
    return words("by exact arithmetic" if isinstance(claim, Equal) else "by exact or ball arithmetic")


def _about(writer: Writer, claim: Boolean, alone: bool) -> Phrase | None:
    relation = claim.args[0] if claim.is_Not else claim
    if not isinstance(relation, Relation) or isinstance(claim, Equal):
        return None
    sides = [side for side in relation.args if not side.is_Rational]
    if not (sides and (values := decimals(relation.lhs, relation.rhs, Point()))):
        return None
    if len(sides) == 2:
        subject = "the sides" if alone else writer.say("{} and {}", *sides)
        return words("{} are about {} and {}", subject, *values)
    subject = "it" if alone and 0 in relation.args and relation == claim else writer.shown(sides[0])
    return words("{} is about {}", subject, values[relation.args.index(sides[0])])


def _restates(proof: Proof) -> bool:
    """Whether the claim is one of the facts, with terms moved across."""
    own = signs.comparison(proof.goal.claim)
    others = filter(None, map(signs.comparison, proof.goal.facts))
    if not own:
        return False
    ways = (1, -1) if isinstance(proof.goal.claim, Equal) else (1,)
    return any((own[0] - way * other[0]).is_Rational for other in others for way in ways)


def _computation(writer: Writer, proof: Proof) -> Iterator[Part]:
    if other := plainer(proof):
        yield from writer.argue(other)
        return
    writer.idea(METHOD, "{}", "a table of signs" if proof.rule == "table of signs" else proof.rule)
    writer.fold(proof.premises)
    facts = filter(signs.comparison, proof.goal.facts)
    grounds = citing(writer.cited(facts, [proof.goal.claim]), ", using {}")
    yield from (writer.conclude(proof, "by a certified computation{}", grounds), writer.sentence(proof))


WORDINGS: dict[str, Wording] = {
    "logic.assumption": _assumption,
    "signs.by_signs": _signs,
    "arithmetic.by_arithmetic": _arithmetic,
    "algebra.by_coefficients": _arithmetic,
    "bisection.by_bisection": _computation,
    "variables.by_elimination": _computation,
}
