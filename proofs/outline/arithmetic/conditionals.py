"""What holds under a condition: a lemma on a known function, an instance of a property, or an `or`."""

from collections.abc import Container, Iterator, Sequence
from itertools import permutations
from typing import NamedTuple

import sympy as sp
from sympy import Expr
from sympy.core.function import AppliedUndef
from sympy.logic.boolalg import Boolean

from certeq.core.functions import KNOWN, MONOTONE
from certeq.core.nodes import AtMost, Equal, If, Kink, Less, Relation
from certeq.core.sign_sets import SignSet
from certeq.core.text import only_if
from certeq.proofs.outline.arithmetic.algebra import Algebra, alternatives, varies
from certeq.proofs.outline.arithmetic.reasons import with_idea
from certeq.proofs.outline.draft import Assertion, Ground, because, citing, stating, words
from certeq.proofs.outline.entailment import follows
from certeq.proofs.outline.names import outside_binders
from certeq.proofs.outline.writer import Writer
from certeq.proofs.trusted.kernel import Phrase, conjuncts, negation
from certeq.proofs.trusted.rules import lemmas, signs
from certeq.symbolic.terms.algebra import apply

_SIGNS = tuple(map(frozenset, ({0}, {1}, {-1}, {0, 1}, {0, -1})))  # the finer first
_LETTERS = ((lemmas.y, lemmas.t, lemmas.r), (lemmas.z, lemmas.s, lemmas.q))  # a call, and its arguments


class Consequence(NamedTuple):
    fact: Boolean
    grounds: list[Ground]
    is_final: bool = True  # or more facts may give a sharper one


class General(NamedTuple):
    """A lemma's left term as a reader would find it in a table, and what its letters stand for."""

    left: Expr
    values: tuple[Boolean, ...]

    @classmethod
    def of(cls, writer: Writer, told: lemmas.Citation) -> "General | None":
        """None if the lemma as it is used already reads so."""
        for terms in permutations([told.term] if told.other is None else [told.term, told.other]):
            heads = tuple(term.func for term in terms)
            rows = lemmas.TWO_TERMS.get(heads, []) if heads[1:] else lemmas.ONE_TERM.get(heads[0], [])
            values: dict[Expr, Expr] = {}
            for letters, term in zip(_LETTERS, terms, strict=False):
                values.update(zip(letters, (term, *term.args), strict=False))
            for left in (lemmas.schema(row).left for row in rows if row[0] == told.rank):
                if left.xreplace(values) == told.lemma.wording.terms[0]:
                    return cls._lettered(writer, left, values)
        return None

    @classmethod
    def _lettered(cls, writer: Writer, left: Expr, values: dict[Expr, Expr]) -> "General | None":
        calls = {x: values.pop(x) for x in (lemmas.y, lemmas.z) if x in values}
        free = (sp.Symbol(x) for x in "tsvwyzkmn" if x not in writer.notes.names.taken)
        compound = [part for part in dict.fromkeys(map(writer.meant, values.values())) if part.args]
        letters = dict(zip(compound, free, strict=False))

        def lettered(part: Expr) -> Expr:
            return letters.get(meant := writer.meant(part), meant)

        parts = {x: lettered(part) for x, part in values.items()}
        parts |= {x: call.func(*map(lettered, call.args)) for x, call in calls.items()}
        return (
            cls(left.xreplace(parts), tuple(Equal(x, part) for part, x in letters.items()))
            if letters
            else None
        )


class Lemma(NamedTuple):
    """Where the guard holds, the two terms have the same sign."""

    left: Expr
    right: Expr
    guard: Boolean
    term: Expr
    source: str  # empty, if it says no more than the sign and the trend of a function
    general: "General | None" = None

    @classmethod
    def of(cls, writer: Writer, told: lemmas.Citation | lemmas.Tangent) -> "Lemma":
        name = KNOWN[told.term.func].name if told.term.func in KNOWN else "powers"
        if isinstance(told, lemmas.Tangent):
            source = f"a bound on {name} from its value at {told.at}"
        elif not told.term.free_symbols and told.lemma.right == 1 and told.rank:
            source = "ball arithmetic"
        else:
            kind = "identity" if told.lemma.right == 0 else "inequality"
            source = f"a standard {kind} for {name}" if told.rank else ""
        left, right, guard = map(writer.meant, told.lemma.wording.terms)
        general = General.of(writer, told) if isinstance(told, lemmas.Citation) and source else None
        if isinstance(told, lemmas.Citation) and {told.term.func, type(told.other)} == {sp.exp, sp.log}:
            source, general = "taking logarithms", None
        return cls(left, right, guard, writer.meant(told.term), source, general)

    @property
    def is_definition(self) -> bool:
        """Of a branch, or of a root, as in sqrt(x)^2 = x."""
        return isinstance(self.term, If | Kink) or self.left == self.right == 0

    def consequence(self, algebra: Algebra) -> Consequence | None:
        """As a comparison, where the facts settle its guard and the sign of one of its two terms."""
        left, right, guard, term, source, general = self
        if (grounds := algebra.grounds(guard)) is None:
            return None
        for known, other in ((right, left), (left, right))[: 1 if right.is_Rational else 2]:
            for own in _SIGNS:
                if (more := algebra.grounds(signs.stating(known, own))) is not None:
                    fact = _balanced(other, own)
                    if source:
                        name = words("{}", source)
                        if general and other == left:
                            says = "the standard {} {} with {}"
                            kind = "identity" if right == 0 else "inequality"
                            name = words(
                                says, kind, _balanced(general.left, own), algebra.writer.shown(general.values)
                            )
                        reason = words("by {}{}", name, citing([*grounds, *more], ", using {}"))
                        more = [algebra.point(fact, with_idea(source, reason))]
                    elif right.is_Rational:
                        more = grounds
                    elif varies(other):
                        more = [_trend(term), *more]
                    return Consequence(fact, more, len(own) == 1)
        return None

    def questions(self) -> Iterator[Boolean]:
        """The comparisons on which its use depends."""
        yield from conjuncts(self.guard)
        yield from (
            Less(0, f.as_base_exp()[0] if f.is_Pow and f.exp.is_Integer else f) for f in _parts(self.right)
        )

    def stated(self, writer: Writer) -> Ground:
        if isinstance(self.term, If | Kink):
            return writer.say("the definition of {}", self.term)
        if self.is_definition and self.term.is_Pow:
            base, exponent = self.term.args
            whole = sp.Pow(self.term, exponent.q, evaluate=False)
            return writer.say("{} = {}", whole, base**exponent.p)
        said = writer.shown(lemmas.Lemma(self.guard, self.left, self.right).wording)
        if self.source:
            return stating(said, with_idea(self.source, words("by {}", self.source)))
        return said if self.right.is_Rational else stating(said, because([_trend(self.term)]))


class Instance(NamedTuple):
    """Of a declared property."""

    fact: Boolean
    source: Phrase

    def consequence(self, algebra: Algebra) -> Consequence | None:
        """Its conclusion, if its premises hold; or the denial of its premise, if its conclusion fails."""
        fact, source = self
        grounds: list[Ground] = []
        if same := self._at_equal_points(algebra):
            return same
        while isinstance(fact, sp.Implies):
            premise, conclusion = fact.args
            if (more := algebra.grounds(premise)) is None:
                premise, conclusion = negation(conclusion), negation(premise)
                if isinstance(conclusion, sp.Or) or (more := algebra.grounds(premise)) is None:
                    return self._weakly(algebra)
            evident = isinstance(premise, sp.And) or len(more) < 2
            grounds += more if evident else [words("{} ({})", algebra.writer.shown(premise), because(more))]
            fact = conclusion
        if "a function" in source.terms:  # equal at equal points
            return Consequence(fact, grounds)
        if not grounds and 0 in fact.args and "holds at" not in source.says:
            return Consequence(fact, [source])
        return Consequence(fact, [algebra.point(fact, because([source, *grounds]))])

    def _at_equal_points(self, algebra: Algebra) -> Consequence | None:
        """No trend is needed, where one fact makes the two arguments the same."""
        if not (isinstance(self.fact, sp.Implies) and all(isinstance(e, AtMost) for e in self.fact.args)):
            return None
        conclusion = self.fact.args[1]
        for equation in (fact for fact in algebra.facts if isinstance(fact, Equal) and fact.rhs.is_Rational):
            if outside_binders(conclusion.lhs - conclusion.rhs, {equation.lhs: equation.rhs}) == 0:
                fact = Equal(*conclusion.args)
                return Consequence(fact, [algebra.point(fact, because(algebra.facts[equation]))])
        return None

    def _weakly(self, algebra: Algebra) -> Consequence | None:
        """What a < b says of f(a) and f(b), a <= b says weakly."""
        premise, conclusion = self.fact.args
        if not (isinstance(premise, Less) and isinstance(conclusion, Less | AtMost)):
            return None
        (a, b), (low, high) = premise.args, conclusion.args
        alike = (
            isinstance(low, AppliedUndef) and low.func == high.func and {low.args, high.args} == {(a,), (b,)}
        )
        if not alike or (grounds := algebra.grounds(AtMost(a, b))) is None:
            return None
        fact = AtMost(low, high)
        return Consequence(fact, [algebra.point(fact, because([self.source, *grounds]))], is_final=False)

    def questions(self) -> Iterator[Boolean]:
        return _premises(self.fact)

    def stated(self, writer: Writer) -> Ground:
        shown = writer.shown(self.fact)
        return shown if "a function" in self.source.terms else stating(shown, because([self.source]))


Conditional = Lemma | Instance


def at_bounds(terms: Sequence[sp.Basic], facts: Sequence[Boolean]) -> Iterator[Lemma]:
    """The trend of each monotone function, between its argument and a constant that bounds that."""
    for call in sp.ordered(sp.Tuple(*terms).atoms(*MONOTONE)):
        for fact in (fact for fact in facts if isinstance(fact, Relation) and call.args[0] in fact.args):
            for bound in (side for side in fact.args if side.is_number and not side.is_Rational):
                there = call.func(bound, evaluate=False)
                for lemma in lemmas.about(call, there, 0)[:1] if signs.signs_from(()).defined(there) else ():
                    left, right, guard = lemma.wording.terms
                    if (value := apply(call.func, bound)).is_Rational:
                        yield Lemma(left.xreplace({there: value}), right, guard, call, "")


def applied(algebra: Algebra, conditionals: Sequence[Conditional]) -> tuple[Algebra, list[Conditional]]:
    """With each as far as it applies; and those of which more may come."""
    pending, count = list(dict.fromkeys(conditionals)), -1
    while count != len(algebra.facts):  # one may give the premise of another
        count, algebra = len(algebra.facts), _sharpened(algebra)
        for each in list(pending):
            for question in each.questions():
                if algebra.signs.holds(question) is None and (grounds := algebra.grounds(question)):
                    algebra = algebra.given(question, grounds)
            if found := each.consequence(algebra):
                algebra = algebra.given(found.fact, found.grounds)
                if found.is_final:
                    pending.remove(each)
    return algebra, pending


def with_trends(algebra: Algebra, pending: Sequence[Conditional]) -> Algebra:
    """And the sign of (b - a)*(f(b) - f(a)), for a monotone f whichever of a and b is greater."""
    instances = [each for each in pending if isinstance(each, Instance) and isinstance(each.fact, sp.Implies)]
    for fact, source in instances:
        if all(isinstance(part, Less | AtMost) for part in fact.args):
            run, rise = (part.rhs - part.lhs for part in fact.args)
            trend = AtMost(0, run * rise)
            alike = [each.fact for each in instances if each.source == source]
            if not algebra.signs.holds(trend) and follows(trend, [~Equal(run, 0), *alike]):
                algebra = algebra.having(trend, because([source]))
    return algebra


def questions(algebra: Algebra, pending: Sequence[Conditional]) -> Iterator[Boolean]:
    """The comparisons that would let more be used, if they were settled."""
    for each in pending:
        yield from each.questions()
    for fact in algebra.facts:
        yield from _premises(fact)
        options = alternatives(fact) if isinstance(fact, sp.Or) else ()
        if not any(map(algebra.signs.holds, options)):
            yield from (part for option in options for part in conjuncts(option))


def _premises(fact: Boolean) -> Iterator[Boolean]:
    while isinstance(fact, sp.Implies | sp.Equivalent):
        premise, fact = fact.args[:2]
        yield from conjuncts(premise)


def _sharpened(algebra: Algebra) -> Algebra:
    """With the conclusion of each fact whose premise holds, and the sign of what is known not to be 0."""
    for fact in algebra.facts:
        for premise, conclusion in _ways(fact, algebra.facts):
            plain = conclusion == premise and algebra.signs.holds(premise)
            if (
                not plain
                and conclusion not in algebra.facts
                and (more := algebra.grounds(premise)) is not None
            ):
                algebra = algebra.given(conclusion, _grounds(algebra, fact, conclusion, more))
                break
    return algebra


def _grounds(algebra: Algebra, fact: Boolean, conclusion: Boolean, more: list[Ground]) -> list[Ground]:
    """An `or` that only gives a term a value goes unsaid. A `!=` that makes a sign strict does not."""
    writer, own = algebra.writer, algebra.facts[fact]
    untold = fact in writer.notes.conditions.untold
    if isinstance(fact, sp.Or) and (untold or not own) and not any(isinstance(g, Assertion) for g in own):
        return [(untold and writer.unshown(conclusion)) or writer.shown(conclusion)]
    return [*(own or only_if(fact.is_Not, [writer.shown(fact)])), *more]


def _ways(fact: Boolean, facts: Container[Boolean]) -> list[tuple[Boolean, Boolean]]:
    """Pairs of a premise and what the fact then gives."""
    if isinstance(fact, sp.Implies):
        return [(fact.args[0], fact.args[1]), (negation(fact.args[1]), negation(fact.args[0]))]
    if isinstance(fact, sp.Equivalent) and len(fact.args) == 2:
        return [
            pair for a, b in (fact.args, fact.args[::-1]) for pair in ((a, b), (negation(a), negation(b)))
        ]
    if options := alternatives(fact):
        return [(negation(sp.Or(*(o for o in options if o != each))), each) for each in options]
    if isinstance(fact, AtMost) and AtMost(fact.rhs, fact.lhs) in facts:
        return [(AtMost(fact.rhs, fact.lhs), Equal(*list(sp.ordered(fact.args))[::-1]))]
    if (compared := signs.comparison(fact)) and compared[0].is_Mul:  # perhaps a factor's sign
        parts = [signs.stating(part, compared[1]) for part in compared[0].args if part.is_Symbol]
        return [(each, each) for each in parts]
    return []


def _parts(term: Expr) -> list[Expr]:
    return [factor for factor in sp.Mul.make_args(sp.factor_terms(term)) if varies(factor)]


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
