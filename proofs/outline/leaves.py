"""The steps of arithmetic that end an argument: what each rests on, and how a reader can check it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import sympy as sp
from sympy.logic.boolalg import Boolean

from certeq.core.functions import KNOWN, MONOTONE
from certeq.core.nodes import If, Kink
from certeq.proofs.outline.certificates import Combination, Factors, certificate
from certeq.proofs.outline.draft import Conclusion, Part, Point, because, listed, words
from certeq.proofs.outline.trimming import fewest
from certeq.proofs.outline.writer import CALCULATION, METHOD, Writer
from certeq.proofs.trusted.kernel import Goal, InapplicableError, Phrase, Proof, conjuncts, infer
from certeq.proofs.trusted.rules.arithmetic import by_arithmetic
from certeq.proofs.trusted.rules.lemmas import Citation, Tangent
from certeq.proofs.trusted.rules.ring import Ring
from certeq.proofs.trusted.rules.signs import ANY, Signs, SignSet, comparison, signs_from, stating

_WORK = 20_000  # for z3, on the premise of a lemma


def follows(claim: Boolean, facts: Sequence[Boolean]) -> list[Boolean] | None:
    """The fewest of the facts from which the kernel gets the claim by arithmetic, if it does."""

    def suffice(some: tuple[Boolean, ...]) -> bool:
        if signs_from(some).holds(claim):
            return True
        return bool(infer(by_arithmetic, Goal(some, claim), False, tuple(range(len(some))), _WORK, by=()))

    return fewest(facts, suffice) if suffice(tuple(facts)) else None


def arithmetic(writer: Writer, proof: Proof) -> Iterator[Part]:
    """Each lemma and each instance of a property becomes a point. The rest is algebra on those."""
    claim, given = proof.goal.claim, list(proof.goal.facts)
    plain = [fact for fact in given if not isinstance(fact, sp.Implies)]
    told = proof.arguments[1] if proof.key == "arithmetic.by_arithmetic" else ()
    drawn = [_lemma(writer, each, plain) for each in told if not isinstance(each, int)]
    for fact in given:
        if isinstance(source := writer.sources.get(writer.meant(fact)), Phrase):
            drawn.append(_instance(writer, fact, source, [each for each in plain if each != fact]))
    facts = [fact for fact in given if not isinstance(writer.sources.get(writer.meant(fact)), Phrase)]
    if len(drawn) == 1 and drawn[0][0] is not None and _is_same(drawn[0][0], claim, signs_from(tuple(plain))):
        yield writer.conclude(proof, "{}", drawn[0][1].body[0].reason)
        return
    stated: dict[Boolean, Point] = {}
    unstated = []
    for fact, point in drawn:
        yield point
        if fact is None:
            unstated.append(point)
        else:
            stated |= dict.fromkeys(conjuncts(fact), point)
    usable, found = [*stated, *facts], None
    with suppress(InapplicableError):  # a polynomial may be too large for the ring
        found = certificate(claim, usable, signs_from(tuple(usable))) if not unstated else None

    def cite(some: Sequence[Boolean]) -> list[Any]:
        own = [stated[fact] for fact in some if fact in stated]
        return [*own, *writer.cited([fact for fact in some if fact not in stated], [claim])]

    if found is None:
        writer.idea(CALCULATION, "real arithmetic")
        grounds = because([*unstated, *cite(usable)], ", ")
        yield writer.conclude(proof, "by {}{}", _method(proof), grounds)
    else:
        yield writer.conclude(proof, "{}", _Telling(writer, usable, cite).reason(claim, found))


def _method(proof: Proof) -> str:
    return "the signs of the terms" if proof.key == "signs.by_signs" else "polynomial arithmetic (z3)"


def _is_same(fact: Boolean, claim: Boolean, signs: Signs) -> bool:
    """Whether the fact gives the claim by moving terms across."""
    if fact == claim or not ((a := comparison(fact)) and (b := comparison(claim))):
        return bool(fact == claim)
    return a[1] <= b[1] and bool(Ring(signs, [a[0], b[0]]).of(a[0] - b[0]).top.is_zero())


def _instance(writer: Writer, fact: Boolean, source: Phrase, others: list[Boolean]) -> tuple[Boolean, Point]:
    """Without those of its premises that hold."""
    used: list[Boolean] = []
    while isinstance(fact, sp.Implies) and (some := follows(fact.args[0], others)) is not None:
        used, fact = [*used, *some], fact.args[1]
    shown, grounds = writer.shown(fact), because([source, *writer.cited(used)])
    return fact, Point(shown, [Conclusion(shown, grounds)])


def _lemma(writer: Writer, told: Citation | Tangent, facts: list[Boolean]) -> tuple[Boolean | None, Point]:
    """As a comparison, where the facts settle its guard and the sign that it speaks of."""
    left, right, guard = told.lemma.wording.terms
    source, fact, used = _source(writer, told), None, follows(guard, facts)
    if used is not None:
        for signs in map(frozenset, ({0}, {1}, {-1}, {0, 1}, {0, -1})):
            if (more := follows(stating(right, signs), facts)) is not None:
                fact, used = _balanced(left, signs), [*used, *more]
                break
    if fact is None:
        shown = writer.shown(told.lemma.wording)
        return None, Point(shown, [Conclusion(shown, words("by {}", source))])
    shown = writer.shown(fact)
    return fact, Point(
        shown, [Conclusion(shown, words("by {}{}", source, because(writer.cited(used or ()), ", ")))]
    )


def _balanced(term: Any, signs: SignSet) -> Boolean:
    """That the term has these signs, with its negative parts on the other side."""
    below = sp.Add(*(-part for part in sp.Add.make_args(term) if part.could_extract_minus_sign()))
    x = sp.Dummy()
    relation = stating(x, signs)
    return relation.func(*(term + below if side == x else below for side in relation.args))


def _source(writer: Writer, told: Citation | Tangent) -> Phrase:
    term = told.term
    name = KNOWN[term.func].name if term.func in KNOWN else "powers"
    if isinstance(term, If | Kink):
        return writer.say("the definition of {}", term)
    if term.func not in KNOWN and not term.is_Pow:
        return words("equality of the arguments" if term.free_symbols else "ball arithmetic")
    if not term.free_symbols and isinstance(told, Citation) and told.lemma.right == 1 and told.other is None:
        return words("ball arithmetic")
    if isinstance(told, Tangent):
        says = f"a bound on {name} from its value at {told.at}"
    elif told.rank == 0 and (term.func in MONOTONE or term.is_Pow):
        says = f"the {'sign' if told.lemma.right in (0, 1) else 'monotonicity'} of {name}"
        says = "the laws of powers" if term.is_Pow and told.lemma.right == 0 else says
    else:
        says = f"a standard inequality for {name}"
    writer.idea(METHOD if told.__class__ is Tangent or told.rank else CALCULATION, says)
    return words(says)


class _Telling:
    """A certificate in words."""

    def __init__(self, writer: Writer, facts: list[Boolean], cite: Any) -> None:
        self.writer, self.facts, self.cite = writer, facts, cite

    def reason(self, claim: Boolean, found: Combination | Factors) -> Phrase:
        if isinstance(found, Combination) and found.linear:
            return self._added(found)
        difference = "it is" if 0 in getattr(claim, "args", ()) else "the sides differ by"
        if isinstance(found, Combination):
            squares = any(not each.facts and each.factors for _, each in found.parts)
            self.writer.idea(CALCULATION, "a sum of squares" if squares else "a sum of terms of one sign")
            if claim is sp.false:
                return self.writer.say(
                    "as 0 equals {}, which is positive{}", found.written, self._signs(found)
                )
            written, grounds = self.writer.shown(self._signed(claim) * found.written), self._used(found)
            return words(f"as {difference} {{}}{{}}", written, self._with(grounds))
        self.writer.idea(CALCULATION, "the signs of the factors")
        clauses, grounds = [], []
        for factor in found.factors:
            sign = self.writer.shown(stating(factor.term, factor.signs))
            if (
                factor.because is None
                and factor.signs != ANY
                and factor.exponent % 2 + (0 not in factor.signs)
            ):
                grounds += self._plain(stating(factor.term, factor.signs))
            elif factor.because and factor.because.linear and len(factor.because.parts) == 1:
                grounds += self._used(factor.because)
            elif factor.because:
                why = self.reason(stating(factor.term, factor.signs), factor.because)
                clauses.append(words("{} ({})", sign, why))
        written = self.writer.shown(self._signed(claim) * found.written)
        return words(f"as {difference} {{}}{{}}", written, self._with(grounds, clauses))

    @staticmethod
    def _signed(claim: Boolean) -> int:
        """A certificate is of the right side less the left, and "it" is the side that is not 0."""
        return -1 if claim.args[1:] == (0,) else 1

    def _with(self, grounds: list[Boolean], clauses: Sequence[Phrase] = ()) -> Phrase:
        known = [*self.cite(list(dict.fromkeys(grounds))), *clauses]
        return words(
            ", where {}" if known else "{}",
            listed(words("{} holds", k) if isinstance(k, Point) else k for k in known),
        )

    def _signs(self, found: Combination) -> Phrase:
        return self._with(self._used(found))

    def _used(self, found: Combination) -> list[Boolean]:
        used = [fact for _, each in found.parts for fact in each.facts]
        for _, each in found.parts:
            scale = each.factors[: len(each.factors) - len(each.facts)]
            used += self._plain(stating(sp.Mul(*scale), signs_from(tuple(self.facts)).of(sp.Mul(*scale))))
        return used

    def _plain(self, sign: Boolean) -> list[Boolean]:
        return fewest(self.facts, lambda some: signs_from(some).holds(sign))

    def _added(self, found: Combination) -> Phrase:
        parts = [
            (k, self.cite(each.facts) or [self.writer.shown(each.facts[0])])
            for k, each in found.parts
            if each.facts
        ]
        if not parts:
            self.writer.idea(CALCULATION, "direct calculation")
            return words("by algebra")
        if len(parts) == 1:
            return because(parts[0][1])
        self.writer.idea(CALCULATION, "a linear combination")
        multiples = []
        for k, (cited, *_) in parts:
            name = cited if isinstance(cited, Point) else words("({})", cited)
            multiples.append(name if k == 1 else words("{} times {}", k, name))
        return words("by adding {}", listed(multiples))


def has_certificate(goal: Goal) -> bool:
    with suppress(InapplicableError):
        return certificate(goal.claim, goal.facts, signs_from(goal.facts)) is not None
    return False
