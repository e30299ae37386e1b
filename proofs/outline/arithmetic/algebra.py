"""What the reader knows within a step of arithmetic, and one identity in words."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import sympy as sp
from sympy import Expr
from sympy.core.function import AppliedUndef
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import AtMost, Equal, Held, Less
from certeq.core.sign import Point
from certeq.core.sign_sets import ANY, ZERO
from certeq.proofs.findings import decimals
from certeq.proofs.outline.arithmetic.certificates import Certificate, Combination, Factors, certificate
from certeq.proofs.outline.arithmetic.reasons import with_idea
from certeq.proofs.outline.draft import Assertion, Ground, because, citing, listed, stating, words
from certeq.proofs.outline.entailment import follows, needed, on_its_terms
from certeq.proofs.outline.names import Bracketed, size
from certeq.proofs.outline.routine import goes_without_saying
from certeq.proofs.outline.trimming import fewest
from certeq.proofs.outline.writer import Writer
from certeq.proofs.trusted.kernel import Phrase, conjuncts, negation
from certeq.proofs.trusted.rules import signs
from certeq.symbolic.terms.binders import Binder
from certeq.symbolic.terms.printing import text

_LONGEST = 150  # nodes of a term whose calls are worth writing out


@dataclass(frozen=True)
class Algebra:
    writer: Writer
    facts: Mapping[Boolean, Sequence[Ground]]  # each with how it is cited

    @property
    def signs(self) -> signs.Signs:
        return signs.signs_from(tuple(self.facts))

    def given(self, fact: Boolean, grounds: Sequence[Ground]) -> "Algebra":
        return replace(self, facts={**dict.fromkeys(conjuncts(fact), grounds), **self.facts})

    def supposing(self, fact: Boolean) -> "Algebra":
        return replace(
            self, facts={part: [self.writer.shown(part)] for part in conjuncts(fact)} | {**self.facts}
        )

    def having(self, fact: Boolean, reason: Phrase) -> "Algebra":
        return self.given(fact, [self.point(fact, reason)])

    def keeping(self, facts: Iterable[Boolean]) -> "Algebra":
        return replace(self, facts={fact: self.facts[fact] for fact in facts})

    def point(self, fact: Boolean, reason: Phrase) -> Assertion:
        return stating(self.writer.shown(fact), reason)

    def cite(self, facts: Iterable[Boolean]) -> list[Ground]:
        return list(dict.fromkeys(ground for fact in facts for ground in self.facts[fact]))

    def grounds(self, claim: Boolean) -> list[Ground] | None:
        """The facts from which a reader sees the claim, or else a point that shows it by one identity."""
        if claim in self.facts:
            return list(self.facts[claim])
        if (truth := self.signs.holds(claim)) is not None:
            return self._signed(claim) if truth else None
        if isinstance(claim, sp.And):
            parts = [self.grounds(part) for part in claim.args]
            return None if None in parts else [ground for part in parts for ground in part or ()]
        if options := alternatives(claim):
            return next((each for each in map(self.grounds, options) if each is not None), None)
        if not follows(claim, facts := on_its_terms(claim, self.facts)):
            return None
        if not (found := certificate(claim, facts)):
            return [self.point(claim, reason)] if (reason := self.keeping(facts).otherwise(claim)) else None
        if isinstance(found, Combination) and found.is_evident:
            return self._used(found)
        if (
            isinstance(found, Factors)
            and 0 in claim.args
            and any(side.is_Mul or side.is_Pow for side in claim.args)
        ):
            return self._factors(found)
        return [self.point(claim, self.told(claim, found))]

    def otherwise(self, claim: Boolean) -> Phrase | None:
        """By one identity that its denial makes absurd."""
        if not isinstance(claim, Less | AtMost):
            return None
        denied = self.given(negation(claim), ())
        if not isinstance(found := certificate(sp.false, list(denied.facts)), Combination):
            return None
        says = "as otherwise {} would be positive, though it is identically 0{}"
        said = words(says, self.written(found.written), citing(denied._used(found), ", using {}"))
        return with_idea("a contradiction", said)

    def reason(self, claim: Boolean) -> Phrase | None:
        """Why the claim follows, if that can be said in a line that a reader can check."""
        if claim is sp.true:
            return words("at once")
        if self.facts.get(claim):
            return because(self.facts[claim])
        found = certificate(claim, list(self.facts))
        return None if found is None else self.told(claim, found)

    def told(self, claim: Boolean, found: Certificate) -> Phrase:
        if isinstance(found, Factors):
            return with_idea("the signs of the factors", self._identity(claim, found, self._factors(found)))
        if found.linear and not _cancels(claim, found):
            return self._added(found)
        if found.linear:
            return self._identity(claim, found, self._used(found))
        if found.only_substitutes and claim is not sp.false and (grounds := self._used(found)):
            return because(grounds)
        idea = "a sum of squares" if found.has_squares else "a sum of terms of one sign"
        return with_idea(idea, self._identity(claim, found, self._used(found)))

    def written(self, term: Expr) -> Expr:
        if term.is_Add:
            term = sp.Add(*(Bracketed(*part.args) if isinstance(part, Held) else part for part in term.args))
        written = self.writer.unfolded(term) if size(term) <= _LONGEST else self.writer.shown(term)
        return written.xreplace({Held(sp.S.Zero): 0, Bracketed(0): 0})  # a branch was chosen in it

    def _identity(self, claim: Boolean, found: Certificate, grounds: list[Ground]) -> Phrase:
        writer, using = self.writer, citing(grounds, ", using {}")
        if claim is sp.false:
            return words(
                "as {} would be positive, though it is identically 0{}", self.written(found.written), using
            )
        if found.written == 0:
            return words("by algebra")
        sides = (claim.args[0] if claim.is_Not else claim).args
        written = self.written(-found.written if sides[1] == 0 else found.written)
        if isinstance(found, Combination) and found.scale:
            scale = sp.Mul(*found.scale.factors)
            times = words("({})" if scale.is_Add else "{}", writer.shown(scale))
            subject = "it" if 0 in sides else "the difference of the sides"
            return words("as {} times {} equals {}{}", times, subject, written, using)
        if 0 not in sides:
            return words("as the sides differ by {}{}", written, using)
        if text(writer.shown(written.replace(Held, lambda x: x))) in map(text, map(writer.shown, sides)):
            return words("by the signs of its parts{}", using)
        return words("as it equals {}{}", written, using)

    def _factors(self, found: Factors) -> list[Ground]:
        grounds: list[Ground] = []
        for term, exponent, own, combination in found.factors:
            sign = signs.stating(term, own)
            if exponent < 0 and 0 in own:
                grounds += self._dividing(~Equal(term, 0))
            if combination is None:
                grounds += self._signed(sign) if exponent % 2 or 0 not in own else []
                grounds += self.valued(term)
            elif combination.is_evident:
                grounds += self._used(combination)
            else:
                grounds.append(self.point(sign, self.told(sign, combination)))
        return grounds

    def _dividing(self, nonzero: Boolean) -> list[Ground]:
        """Why a divisor is not 0. That the term has a value is no reason."""
        own = {fact: grounds for fact, grounds in self.facts.items() if grounds and fact != nonzero}
        told = (fact for fact in self.writer.told_facts() if fact not in own)
        wider = replace(self, facts=own | {fact: self.writer.cited([fact]) for fact in told})
        if not self.keeping(own).signs.holds(nonzero) and (point := self.writer.unshown(nonzero)):
            return [point]
        return wider.cite(needed(nonzero, on_its_terms(nonzero, wider.facts)) or ())

    def valued(self, term: Expr) -> list[Ground]:
        """The decimal of a constant whose parts have different signs."""
        mixed = term.is_Add and len({self.signs.of(part) for part in term.args}) > 1
        value = decimals(term, sp.S.Zero, Point()) if mixed and not varies(term) else ()
        return [words("{} ≈ {}", self.written(term), value[0])] if value else []

    def _used(self, found: Combination) -> list[Ground]:
        summands = [*(each for _, each in found.parts), *filter(None, [found.scale])]
        grounds = self.cite(fact for each in summands for fact in each.facts)
        for each in summands:
            for factor in () if any(isinstance(fact, Equal) for fact in each.facts) else each.own:
                own = self.signs.of(factor)
                if not signs.signs_from(()).of(factor) <= (own if 0 not in each.signs else own | ZERO):
                    grounds += self._signed(signs.stating(factor, own))
        return grounds

    def _signed(self, sign: Boolean) -> list[Ground]:
        used = fewest(list(self.facts), lambda some: signs.signs_from(some).holds(sign))
        return self.cite(fact for fact in used if not goes_without_saying(fact, [sign]))

    def _added(self, found: Combination) -> Phrase:
        parts = [(k, each.facts[0]) for k, each in found.parts if each.facts]
        if len(parts) < 2:
            return because(grounds) if (grounds := self._used(found)) else words("by algebra")
        added: list[Ground] = []
        taken: list[Ground] = []
        more = []
        for k, fact in parts:
            own = list(self.facts[fact])
            numbered = len(own) == 1 and isinstance(own[0], Assertion)
            name = own[0] if numbered else words("({})", shown := self.writer.shown(fact))
            more += [] if numbered else [each for each in own if each != shown]
            (added if k > 0 else taken).append(name if abs(k) == 1 else words("{} times {}", abs(k), name))
        if added and taken:
            how = words(
                "subtracting {} from {}{}", listed(taken), "the sum of " * (len(added) > 1), listed(added)
            )
        else:  # equations alone may be read either way
            how = words("adding {}", listed(added or taken))
        return with_idea("a linear combination", words("by {}{}", how, citing(more, ", using {}")))


def _cancels(claim: Boolean, found: Combination) -> bool:
    """The claim has powers of sums, of which little is left once they are multiplied out."""
    facts = [fact for _, each in found.parts for fact in each.facts]
    terms = (
        (term for side in claim.args for term in sp.Add.make_args(side))
        if isinstance(claim, Less | AtMost)
        else ()
    )
    squared = any(
        f.is_Pow and f.base.is_Add and f.exp.is_Integer and f.exp > 1
        for t in terms
        for f in sp.Mul.make_args(t)
    )
    return squared and len(facts) < 2 and 2 * size(found.written) < size(claim)


def varies(term: Expr) -> bool:
    return bool(term.has(sp.Symbol, AppliedUndef, Binder))


def alternatives(claim: Boolean) -> Sequence[Boolean]:
    """Those of an `or`, or of a `!=`."""
    if (compared := signs.comparison(claim)) and compared[1] == ANY - ZERO:
        left, right = claim.args[0].args
        return Less(left, right), Less(right, left)
    return claim.args if isinstance(claim, sp.Or) else ()
