"""A step of arithmetic in words: by cases, by multipliers, by factors or by squares."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice

import sympy as sp
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import AtMost, Equal, Held, Less
from certeq.proofs.outline.certificates import Combination, Factors, certificate
from certeq.proofs.outline.draft import Assertion, Ground, because, citing, listed, stating, words
from certeq.proofs.outline.names import Bracketed, size
from certeq.proofs.outline.routine import goes_without_saying
from certeq.proofs.outline.trimming import fewest
from certeq.proofs.outline.writer import CALCULATION, Writer
from certeq.proofs.trusted.kernel import Goal, InapplicableError, Phrase, conjuncts, infer, negation
from certeq.proofs.trusted.rules import signs
from certeq.proofs.trusted.rules.arithmetic import by_arithmetic
from certeq.proofs.trusted.rules.pruning import Fork, forks
from certeq.symbolic.terms.algebra import substitute
from certeq.symbolic.terms.printing import text

_WORK = 20_000  # for z3, on the premise of a lemma
_LONGEST = 150  # nodes of a term whose calls are worth writing out
_MOST_CASES = 2  # within each other


def follows(claim: Boolean, facts: Iterable[Boolean]) -> list[Boolean] | None:
    """The fewest of the facts from which the kernel gets the claim by arithmetic, if it does."""
    facts = tuple(facts)

    def plainly(some: tuple[Boolean, ...]) -> bool:
        return bool(signs.signs_from(some).holds(claim))

    def by_z3(some: tuple[Boolean, ...]) -> bool:
        return bool(infer(by_arithmetic, Goal(some, claim), False, tuple(range(len(some))), _WORK, by=()))

    if signs.signs_from(facts).holds(claim) is False:
        return None
    return next((fewest(facts, suffice) for suffice in (plainly, by_z3) if suffice(facts)), None)


@dataclass(frozen=True)
class Algebra:
    writer: Writer
    facts: Mapping[Boolean, Sequence[Ground]]  # each with how it is cited
    cases: int = 0  # that enclose this place

    def given(self, fact: Boolean, grounds: Sequence[Ground]) -> "Algebra":
        return replace(self, facts={**dict.fromkeys(conjuncts(fact), grounds), **self.facts})

    def cite(self, facts: Iterable[Boolean]) -> list[Ground]:
        return list(dict.fromkeys(ground for fact in facts for ground in self.facts[fact]))

    def grounds(self, claim: Boolean) -> list[Ground] | None:
        used = follows(claim, self.facts)
        return None if used is None else self.cite(used)

    def sharpened(self) -> "Algebra":
        """With the conclusion of each fact whose premise holds, and the sign of what is known not to be 0."""
        algebra = self
        for fact, own in self.facts.items():
            if isinstance(fact, sp.Implies):
                options = [(fact.args[0], fact.args[1])]
            elif isinstance(fact, sp.Or) and len(fact.args) == 2:
                options = [(negation(a), b) for a, b in (fact.args, fact.args[::-1])]
            elif fact.is_Not and (compared := signs.comparison(fact)):
                options = [(each, each) for each in (Less(0, -compared[0]), Less(0, compared[0]))]
            elif (compared := signs.comparison(fact)) and compared[0].is_Mul:  # perhaps a factor's sign
                parts = [part for part in compared[0].args if part.is_Symbol]
                options = [(each, each) for each in (signs.stating(x, compared[1]) for x in parts)]
                options = [pair for pair in options if not signs.signs_from(tuple(self.facts)).holds(pair[0])]
            else:
                continue
            for premise, conclusion in options if own or not isinstance(fact, sp.Or) else ():
                if (more := algebra.grounds(premise)) is not None:
                    stated = isinstance(fact, sp.Or) and not any(isinstance(each, Assertion) for each in own)
                    algebra = algebra.given(
                        conclusion, [self.writer.shown(conclusion)] if stated else [*own, *more]
                    )
                    break
        return algebra

    def reason(self, claim: Boolean) -> Phrase | None:
        """Why the claim follows, if that can be said in a line that a reader can check."""
        if claim is sp.true:
            return words("at once")
        if self.facts.get(claim):
            return because(self.facts[claim])
        said = [claim, *(fact for fact in self.facts if self.facts[fact])]
        if fork := next((fork for each in said for fork in forks(each)), None):
            return self._plain(claim) or self._by_branch(claim, fork)
        return self._plain(claim)

    def by_sign(self, claim: Boolean) -> Phrase | None:
        """In the three cases of a comparison on which one of the facts is conditional."""
        conditions = (fact.args[0] for fact in self.facts if isinstance(fact, sp.Implies))
        parts = (part for each in conditions for part in conjuncts(each) if isinstance(part, Less | AtMost))
        undecided = (part for part in parts if self.grounds(part) is None)
        return next(filter(None, (self._in_cases(claim, *each.args) for each in islice(undecided, 3))), None)

    def _in_cases(self, claim: Boolean, a: sp.Expr, b: sp.Expr) -> Phrase | None:
        inner, said = replace(self, cases=_MOST_CASES), []
        for case in (Less(a, b), Equal(a, b), Less(b, a)):
            if (grounds := self.grounds(negation(case))) is not None:
                said.append(words("{} is excluded{}", self.writer.shown(case), citing(grounds, ", by {}")))
            elif reason := inner.given(case, ()).reason(claim):
                said.append(words("if {}, {}", self.writer.shown(case), reason))
            else:
                return None
        return words("in each case: {}", listed(said, "; ", "; "))

    def _by_branch(self, claim: Boolean, fork: Fork) -> Phrase | None:
        branches = [(fork.test, fork.then), (negation(fork.test), fork.otherwise)]

        def taking(test: Boolean, value: sp.Expr, cases: int) -> Phrase | None:
            facts = {substitute(fact, {fork.node: value}): own for fact, own in self.facts.items()}
            inner = Algebra(self.writer, {f: own for f, own in facts.items() if f is not sp.true}, cases)
            return inner.given(test, ()).reason(substitute(claim, {fork.node: value}))

        for test, value in branches:
            if (grounds := self.grounds(test)) is not None:
                reason = taking(test, value, self.cases)
                seen = self.writer.shown(fork.node) == self.writer.shown(value)
                aside = words(" (where {}{})", self.writer.shown(test), citing(grounds, ", by {}"))
                return reason if seen or not reason else words("{}{}", reason, aside)
        if self.cases < _MOST_CASES and all(reasons := [taking(*each, self.cases + 1) for each in branches]):
            says = "in each case: if {}, {}; otherwise {}" if not self.cases else "(if {}, {}; otherwise {})"
            return words(says, self.writer.shown(fork.test), *reasons)
        return None

    def _plain(self, claim: Boolean) -> Phrase | None:
        algebra, found = self.sharpened(), None
        with suppress(InapplicableError):  # a polynomial may be too large for the ring
            found = certificate(claim, list(algebra.facts))
        return None if found is None else algebra._told(claim, found)

    def _told(self, claim: Boolean, found: Combination | Factors) -> Phrase:
        writer = self.writer
        if isinstance(found, Combination) and found.linear:
            return self._added(found)
        if isinstance(found, Combination):
            writer.idea(
                CALCULATION, "a sum of squares" if found.has_squares else "a sum of terms of one sign"
            )
            grounds = self._used(found)
        else:
            writer.idea(CALCULATION, "the signs of the factors")
            grounds = self._factors(found)
        using = citing(grounds, ", using {}")
        if claim is sp.false:
            return words("as {} would be both positive and 0{}", writer.shown(found.written), using)
        sides = (claim.args[0] if claim.is_Not else claim).args
        signed = -found.written if sides[1] == 0 else found.written
        if signed.is_Add:
            signed = sp.Add(
                *(Bracketed(*part.args) if isinstance(part, Held) else part for part in signed.args)
            )
        written = writer.unfolded(signed) if size(signed) <= _LONGEST else writer.shown(signed)
        written = written.xreplace({Held(sp.S.Zero): 0, Bracketed(0): 0})  # a branch was chosen in it
        if isinstance(found, Combination) and found.scale:
            subject = "it" if 0 in sides else "the difference of the sides"
            return words(
                "as {} times {} equals {}{}",
                words(
                    "({})" if found.scale.factors[0].is_Add else "{}", writer.shown(found.scale.factors[0])
                ),
                subject,
                written,
                using,
            )
        if 0 not in sides:
            return words("as the sides differ by {}{}", written, using)
        if text(writer.shown(written.replace(Held, lambda x: x))) in map(text, map(writer.shown, sides)):
            return words("by the signs of its parts{}", using)
        return words("as it equals {}{}", written, using)

    def _factors(self, found: Factors) -> list[Ground]:
        grounds: list[Ground] = []
        for term, exponent, own, combination in found.factors:
            sign = signs.stating(term, own)
            if combination is None:
                grounds += self._signed(sign) if exponent % 2 or 0 not in own else []
                if term.is_Add and not term.has(sp.Symbol):
                    grounds.append(words("ball arithmetic"))
            elif combination.is_evident:
                grounds += self._used(combination)
            elif self.cases:  # a point would outlive the case
                grounds.append(words("{} ({})", self.writer.shown(sign), self._told(sign, combination)))
            else:
                grounds.append(stating(self.writer.shown(sign), self._told(sign, combination)))
        return grounds

    def _used(self, found: Combination) -> list[Ground]:
        grounds = self.cite(fact for _, each in found.parts for fact in each.facts)
        grounds += self.cite(found.scale.facts if found.scale else ())
        if found.scale and not found.scale.facts:
            grounds += self._signed(Less(0, found.scale.factors[0]))
        known = signs.signs_from(tuple(self.facts))
        for _, each in found.parts:
            scale = sp.Mul(*each.factors[: len(each.factors) - len(each.facts)])
            grounds += (
                []
                if signs.signs_from(()).of(scale) <= each.signs
                else self._signed(signs.stating(scale, known.of(scale)))
            )
        return grounds

    def _signed(self, sign: Boolean) -> list[Ground]:
        used = fewest(list(self.facts), lambda some: signs.signs_from(some).holds(sign))
        return self.cite(fact for fact in used if not goes_without_saying(fact, [sign]))

    def _added(self, found: Combination) -> Phrase:
        parts = [(k, each.facts[0]) for k, each in found.parts if each.facts]
        if len(parts) < 2:
            self.writer.idea(CALCULATION, "direct calculation")
            otherwise = words("by that condition" if parts and self.cases else "by algebra")
            return because(grounds) if (grounds := self._used(found)) else otherwise
        self.writer.idea(CALCULATION, "a linear combination")
        added, more = [], []
        for k, fact in parts:
            own = list(self.facts[fact])
            numbered = len(own) == 1 and isinstance(own[0], Assertion)
            name = own[0] if numbered else words("({})", shown := self.writer.shown(fact))
            more += [] if numbered else [each for each in own if each != shown]
            added.append(name if k == 1 else words("{} times {}", k, name))
        return words("by adding {}{}", listed(added), citing(more, ", using {}"))
