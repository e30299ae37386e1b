"""The steps that end an argument: what each rests on, and how a reader can check it."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.functions import KNOWN, MONOTONE
from certeq.core.nodes import Equal, If, Kink, Relation
from certeq.core.sign_sets import SignSet
from certeq.proofs.outline.algebra import Algebra
from certeq.proofs.outline.certificates import in_factors
from certeq.proofs.outline.draft import (
    Assertion,
    Conclusion,
    Ground,
    Part,
    as_clause,
    because,
    citing,
    listed,
    stating,
    within,
    words,
)
from certeq.proofs.outline.names import Named, size
from certeq.proofs.outline.trimming import plain_lemmas
from certeq.proofs.outline.writer import CALCULATION, METHOD, Wording, Writer
from certeq.proofs.trusted.kernel import InapplicableError, Phrase, Proof, negation
from certeq.proofs.trusted.rules import signs
from certeq.proofs.trusted.rules.lemmas import Citation, Lemma, Tangent
from certeq.symbolic.terms.binders import Binder

_SIGNS = tuple(map(frozenset, ({0}, {1}, {-1}, {0, 1}, {0, -1})))  # the finer first
_MOST_FACTS = 14  # of the others that the reader knows
_LONGEST = 90  # nodes of a term that is worth writing out


def _arithmetic(writer: Writer, proof: Proof) -> Iterator[Part]:
    """First from what the step itself uses. A plainer reason may need more of what the reader knows."""
    claim, given = writer.meant(proof.goal.claim), [writer.meant(fact) for fact in proof.goal.facts]
    told = proof.arguments[1] if proof.key == "arithmetic.by_arithmetic" else ()
    lemmas = [_Lemma.of(writer, each) for each in told if not isinstance(each, int)]
    parts = [writer.meant(part) for part in writer.substance(proof.goal.claim)]
    plain = replace(writer, renamings=())
    own, whole = _applied(
        plain, claim, given, [each for each in lemmas if not isinstance(each.term, If | Kink)]
    )
    if not all(reasons := [own.reason(part) for part in parts]):
        writer = writer.recalling(claim)
        plain = replace(writer, renamings=())
        known = [fact for fact in writer.facts if isinstance(fact, Relation) and size(fact) < _LONGEST]
        simple = [_Lemma.of(plain, each) for each in plain_lemmas(claim)]
        wider, _ = _applied(plain, claim, [*given, *known[:_MOST_FACTS]], [*simple, *lemmas])
        reasons = [reason or wider.reason(part) for part, reason in zip(parts, reasons, strict=True)]
    if not all(reasons):
        reasons = [reason or own.by_sign(part) for part, reason in zip(parts, reasons, strict=True)]
    if len(parts) > 1 and all(reasons):
        reasons = [because(stating(plain.shown(p), r) for p, r in zip(parts, reasons, strict=True) if r)]
    yield from _with_points(
        writer, proof, reasons[0] if all(reasons) else _by_machine(own, writer, proof, whole)
    )


class _Lemma(NamedTuple):
    """Where the guard holds, the two terms have the same sign."""

    left: Expr
    right: Expr
    guard: Boolean
    term: Expr
    source: str  # empty, if it says no more than the sign and the trend of a function

    @classmethod
    def of(cls, writer: Writer, told: Citation | Tangent) -> "_Lemma":
        name = KNOWN[told.term.func].name if told.term.func in KNOWN else "powers"
        if isinstance(told, Tangent):
            source = f"a bound on {name} from its value at {told.at}"
        elif not told.term.free_symbols and told.lemma.right == 1 and told.rank:
            source = "ball arithmetic"
        else:
            kind = "identity" if told.lemma.right == 0 else "inequality"
            source = f"a standard {kind} for {name}" if told.rank else ""
        left, right, guard = map(writer.meant, told.lemma.wording.terms)
        return cls(left, right, guard, writer.meant(told.term), source)


def _applied(
    writer: Writer, claim: Boolean, given: list[Boolean], lemmas: list[_Lemma]
) -> tuple[Algebra, list[Ground]]:
    """With each lemma and each instance of a property as far as it applies; and the lemmas that do not."""
    instances = {fact: source for fact in given if isinstance(source := writer.source(fact), Phrase)}
    algebra = Algebra(writer, {f: writer.cited([f], [claim, *given]) for f in given if f not in instances})
    pending: list[Any] = [*instances, *dict.fromkeys(lemmas)]
    before = None
    while pending != before:  # one may give the premise of another
        before, pending = pending, []
        for each in before:
            found = _instance(algebra, each, instances[each]) if each in instances else _lemma(algebra, each)
            algebra = algebra.given(*found) if found else algebra
            pending += [] if found else [each]
    whole = []
    for each in pending:
        if each in instances:
            plain = "a function" in instances[each].terms  # equal at equal points
            cited = [] if plain else [stating(writer.shown(each), because([instances[each]]))]
            algebra = algebra.given(each, cited)
        elif each.right != 1 or each.source:
            whole.append(_unapplied(writer, each))
    return algebra, whole


def _by_machine(algebra: Algebra, writer: Writer, proof: Proof, lemmas: list[Ground]) -> Phrase:
    grounds = citing([*lemmas, *algebra.cite(algebra.facts)], ", from {}")
    if proof.key == "algebra.by_coefficients":
        writer.idea(CALCULATION, "the signs of coefficients")
        return words("by expansion{}: {}", grounds, as_clause(writer.sentence(proof)))
    method = "real arithmetic (z3)" if proof.key == "arithmetic.by_arithmetic" else "the signs of its parts"
    writer.idea(CALCULATION, method)
    claim, factors = proof.goal.claim, None
    with suppress(InapplicableError):
        if isinstance(claim, Relation) and 0 not in claim.args:
            factors = in_factors(claim.rhs - claim.lhs, proof.goal.facts)
    if factors is not None and factors.is_Mul and 2 * size(factors) < size(claim):
        return words("as the sides differ by {}, and by {}{}", writer.unfolded(factors), method, grounds)
    return words("by {}{}", method, grounds)


def _with_points(writer: Writer, proof: Proof, reason: Any) -> Iterator[Part]:
    """The conclusion, after the points of this step that it cites. A lone point may be the whole reason."""
    earlier = {*writer.sources.values()}
    points: dict[Assertion, None] = {}

    def gather(phrase: Any) -> None:
        for point in within(phrase):
            if isinstance(point, Assertion) and point not in earlier and point not in points:
                gather(point.body[0])
                points[point] = None

    gather(reason)
    for point in points:
        for said in (each for each in within(point.body[0]) if isinstance(each, str)):
            if said.startswith(("a standard", "a bound")):
                writer.idea(METHOD, "{}", said)
    last = list(points)[-1] if points else None
    if last and reason == because([last]) and isinstance(last.body[0], Conclusion):
        reason = last.body[0].reason
        del points[last]
    yield from points
    yield writer.conclude(proof, "{}", reason)


def _instance(algebra: Algebra, fact: Boolean, source: Phrase) -> tuple[Boolean, list[Ground]] | None:
    """Its conclusion, where its premises hold; or the denial of its premise, where its conclusion fails."""
    writer = algebra.writer
    grounds: list[Ground] = []
    while isinstance(fact, sp.Implies):
        premise, conclusion = fact.args
        if (more := algebra.grounds(premise)) is None:
            premise, conclusion = negation(conclusion), negation(premise)
            if isinstance(conclusion, sp.Or) or (more := algebra.grounds(premise)) is None:
                return None
        evident = isinstance(premise, sp.And) or len(more) < 2
        grounds += more if evident else [words("{} ({})", writer.shown(premise), because(more))]
        fact = conclusion
    if "a function" in source.terms:
        return fact, grounds
    if not grounds and 0 in fact.args and "holds at" not in source.says:
        return fact, [source]
    return fact, [stating(writer.shown(fact), because([source, *grounds]))]


def _lemma(algebra: Algebra, lemma: _Lemma) -> tuple[Boolean, list[Ground]] | None:
    """As a comparison, where the facts settle its guard and the sign of one of its two terms."""
    left, right, guard, term, source = lemma
    if (grounds := algebra.grounds(guard)) is None:
        return None
    for known, other in ((right, left), (left, right))[: 1 if right.is_Rational else 2]:
        for own in _SIGNS:
            if (more := algebra.grounds(signs.stating(known, own))) is not None:
                fact = _balanced(other, own)
                if source:
                    reason = words("by {}{}", source, citing([*grounds, *more], ", using {}"))
                    return fact, [stating(algebra.writer.shown(fact), reason)]
                return fact, [*([] if right.is_Rational or not other.free_symbols else [_trend(term)]), *more]
    return None


def _unapplied(writer: Writer, lemma: _Lemma) -> Ground:
    left, right, guard, term, source = lemma
    if left == right == 0:  # SymPy has already applied it, as in sqrt(x)^2 = x
        return writer.say("the definition of {}", term)
    said = writer.shown(Lemma(guard, left, right).wording)
    return stating(said, words("by {}", source)) if source else _trend(term) if right != 0 else said


def _balanced(term: Expr, own: SignSet) -> Boolean:
    """That the term has these signs, with its negative parts on the other side."""
    below = sp.Add(*(-part for part in sp.Add.make_args(term) if part.could_extract_minus_sign()))
    relation = signs.stating(x := sp.Dummy(), own)
    return relation.func(*(term + below if side == x else below for side in relation.args))


def _trend(term: Expr) -> Phrase:
    if term.func not in MONOTONE:
        return words("powers are monotone")
    known = KNOWN[term.func]
    return words("{} is {}", known.name, "increasing" if known.trend > 0 else "decreasing")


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
        yield writer.conclude(proof, "by exact or ball arithmetic")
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


def _restates(proof: Proof) -> bool:
    """Whether the claim is one of the facts, with terms moved across."""
    own = signs.comparison(proof.goal.claim)
    others = filter(None, map(signs.comparison, proof.goal.facts))
    if not own:
        return False
    ways = (1, -1) if isinstance(proof.goal.claim, Equal) else (1,)
    return any((own[0] - way * other[0]).is_Rational for other in others for way in ways)


def _identity(writer: Writer, proof: Proof) -> Iterator[Part]:
    writer.idea(CALCULATION, "direct calculation")
    writer.fold(proof.premises)
    claim, common = proof.goal.claim, None
    with suppress(InapplicableError):
        common = in_factors(min(claim.args, key=size), proof.goal.facts) if isinstance(claim, Equal) else None
    if common is None or size(common) > _LONGEST or size(common) >= min(map(size, claim.args)):
        yield writer.conclude(proof, "by algebra")
    else:
        yield writer.conclude(proof, "as both sides simplify to {}", writer.unfolded(common))


def _add_up(writer: Writer, proof: Proof) -> Iterator[Part]:
    writer.idea(CALCULATION, "a linear combination")
    added = []
    for (_, weight), premise in zip(proof.arguments[0], proof.premises, strict=True):
        writer, points, grounds = writer.grounds(proof, [premise], folding=False)
        yield from points
        numbered = len(grounds) == 1 and isinstance(grounds[0], Assertion)
        name = grounds[0] if numbered else writer.say("({})", premise.goal.claim)
        added.append(name if weight == 1 else words("{} times {}", sp.Rational(weight), name))
    yield writer.conclude(proof, "by adding {}", listed(added))


def _computation(writer: Writer, proof: Proof) -> Iterator[Part]:
    writer.idea(METHOD, "{}", "a table of signs" if proof.rule == "table of signs" else proof.rule)
    writer.fold(proof.premises)
    grounds = citing(writer.cited(proof.goal.facts, [proof.goal.claim]), ", using {}")
    yield from (writer.conclude(proof, "by a certified computation{}", grounds), writer.sentence(proof))


def _factors(writer: Writer, proof: Proof) -> Iterator[Part]:
    product, claim = proof.step.terms[0], proof.goal.claim
    if product.doit(deep=False) == 0:
        writer.idea(CALCULATION, "direct calculation")
        yield writer.conclude(proof, "by algebra")
        return
    writer.idea(CALCULATION, "the signs of the factors")
    _, points, grounds = writer.grounds(
        proof, [each for each in proof.premises if each.goal.facts or each.key != "signs.by_signs"]
    )
    says = "it equals" if 0 in claim.args else "the sides differ by"
    sign = -1 if claim.args[1:] == (0,) else 1
    written = writer.unfolded(in_factors(sign * product.doit(deep=False), proof.goal.facts))
    yield from (*points, writer.conclude(proof, "as {} {}{}", says, written, citing(grounds, ", using {}")))


WORDINGS: dict[str, Wording] = {
    "logic.assumption": _assumption,
    "signs.by_signs": _signs,
    "arithmetic.by_arithmetic": _arithmetic,
    "algebra.by_coefficients": _arithmetic,
    "combination.add_up": _add_up,
    "algebra.identity": _identity,
    "algebra.by_factors": _factors,
    "bisection.by_bisection": _computation,
    "variables.by_elimination": _computation,
}
