"""What the reader knows at a place in the proof, and how a premise becomes a point or a citation."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import sympy as sp
from sympy.core.function import AppliedUndef
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import AtMost, Equal, If, Less, Relation
from certeq.proofs.outline.conditions import Condition, Conditions, comparisons
from certeq.proofs.outline.draft import (
    NOTHING,
    Aim,
    Assertion,
    Conclusion,
    Ground,
    Part,
    alike,
    because,
    listed,
    stating,
    within,
    words,
)
from certeq.proofs.outline.entailment import follows
from certeq.proofs.outline.names import Named, Names, outside_binders, pruned
from certeq.proofs.outline.routine import (
    goes_without_saying,
    is_definedness,
    is_evident,
    is_plain,
    is_side_condition,
    is_sign_of_means,
    is_trivial,
    pointwise,
)
from certeq.proofs.outline.symmetry import exchange
from certeq.proofs.outline.trimming import never_equal, steps
from certeq.proofs.trusted.kernel import Goal, Phrase, Proof, conjuncts, negation
from certeq.proofs.trusted.rules.functions import properties
from certeq.proofs.trusted.rules.pruning import forks
from certeq.proofs.trusted.rules.signs import Signs, comparison, signs_from
from certeq.symbolic.terms.binders import Binder
from certeq.symbolic.terms.printing import text
from certeq.symbolic.terms.unknowns import Declared, name_of

Wording = Callable[["Writer", Proof], Iterable[Part]]
Source = Assertion | Phrase | None  # of a fact: where it is shown, or why it holds
THEOREM, METHOD, CALCULATION, ASIDE = range(4)  # how much an idea says about a proof


@dataclass
class Notes:
    """What is gathered over the whole proof."""

    wording: Callable[[Proof], Wording]
    names: Names
    requirements: set[Boolean]  # for the claim to be defined
    wanted: set[Boolean]  # the parts of the claim, which are never routine
    functions: Declared
    values: Mapping[sp.Expr, sp.Expr]  # that are put in throughout, as 0 for w(0)
    ideas: list[tuple[Phrase, int]] = field(default_factory=list)  # each with its rank
    routine: list[tuple["Writer", Proof]] = field(default_factory=list)
    conditions: Conditions = field(default_factory=Conditions)
    points: dict[Goal, Assertion] = field(default_factory=dict)
    definitions: set[Phrase] = field(default_factory=set)

    def once(self, definition: Phrase) -> list[Part]:
        """It is said again only where it reads otherwise, as in another case."""
        is_new = definition not in self.definitions
        self.definitions.add(definition)
        return [definition] * is_new


@dataclass(frozen=True)
class Writer:
    notes: Notes
    facts: tuple[Boolean, ...] = ()  # all that hold here, whether they are used or not
    sources: Mapping[Boolean, Source] = field(default_factory=dict)
    renamings: tuple[Mapping[Any, Any], ...] = ()  # of the proof's own symbols, the latest first
    aliases: Mapping[Any, Named] = field(default_factory=dict)  # names that hold only here
    steady: frozenset[sp.Symbol] = frozenset()  # the symbols that keep their meaning in the next premise
    functions: Declared = frozenset()  # with the properties that have been shown
    aside: bool = False  # within a lemma that gives only the sign of a mean

    def _signs(self, term: sp.Basic) -> Signs:
        """By which its branches are chosen."""
        facts = (*self.facts, *(self.signed(term) if term.has(If) else ()))
        tests = (fork.args[0] for fork in sp.ordered(term.atoms(If)))
        open_ = (test for test in tests if isinstance(test, Equal) and signs_from(facts).holds(test) is None)
        return signs_from((*facts, *(~test for test in open_ if never_equal(test, facts))))

    def signed(self, term: sp.Basic) -> list[Boolean]:
        """The signs of its calls, where their functions are positive or negative."""
        functions, calls = self.functions | self.notes.functions, sp.ordered(term.atoms(AppliedUndef))
        known = ((call, properties(functions, name_of(call))) for call in calls)
        return [
            Less(0, call) if "positive" in own else Less(call, 0)
            for call, own in known
            if own & {"positive", "negative"}
        ]

    def meant(self, term: sp.Basic) -> Any:
        for renaming in self.renamings:
            term = term.xreplace(renaming)
        return outside_binders(term, self.notes.values)

    def shown(self, term: Any) -> Any:
        """A term, a phrase or a list of the proof, as the reader sees it."""
        if isinstance(term, Phrase):
            return Phrase(term.says, tuple(map(self.shown, term.terms)))
        if type(term) in (tuple, list):
            return listed(map(self.shown, term))
        if isinstance(term, sp.Basic):
            return self.notes.names.shown(meant := self.meant(term), self._signs(meant), self.aliases)
        return term if isinstance(term, Assertion) else str(term)

    def pruned(self, term: sp.Basic) -> Any:
        """On the branches that the facts decide."""
        return pruned(meant := self.meant(term), self._signs(meant))

    def unfolded(self, term: Any) -> Any:
        """With the `let` names of its parts, but no name for the whole or for a call."""
        return self.notes.names.unfolded(meant := self.meant(term), self._signs(meant), self.aliases)

    def say(self, says: str, *terms: Any) -> Phrase:
        return words(says, *map(self.shown, terms))

    def sentence(self, proof: Proof) -> Phrase:
        return self.say(proof.step.says, *proof.step.terms)

    def conclude(self, proof: Proof, says: str, *shown: Any) -> Conclusion:
        return Conclusion(self.stated(proof.goal.claim), words(says, *shown))

    def stated(self, claim: Boolean) -> Any:
        return self.shown(sp.And(*self.substance(claim)))

    def substance(self, claim: Boolean) -> list[Boolean]:
        """The parts of a conjunction that a reader would not take for granted."""
        parts = list(claim.args) if isinstance(claim, sp.And) and claim not in self.notes.wanted else [claim]
        main = [part for part in parts if not is_side_condition(part) and not signs_from(()).holds(part)]
        return [part for part in main if self.meant(part) not in self.facts] or main or parts

    def idea(self, rank: int, says: str, *terms: Any) -> None:
        self.notes.ideas.append((self.say(says, *terms), ASIDE if self.aside else rank))

    def fold(self, premises: Iterable[Proof]) -> None:
        known = {*self._pointwise_facts()}
        for premise in premises:
            self.notes.routine.append((self, premise))
            claim = self.meant(premise.goal.claim)
            self.notes.conditions.untold |= {*conjuncts(claim), *conjuncts(pointwise(claim))} - known
            for step in comparisons(premise):
                if (claim := self.meant(step.goal.claim)) not in known:
                    facts = frozenset(map(self.meant, step.goal.facts))
                    self.notes.conditions.add(Condition(claim, facts, partial(self._condition, step)))

    def _condition(self, proof: Proof) -> Assertion:
        """It is told last, and must not cite the points that follow it."""
        self.notes.points = {}
        return replace(self, aside=True).point(proof)

    def told_facts(self) -> list[Boolean]:
        """Those that the reader has been given or shown."""
        untold, facts = self.notes.conditions.untold, filter(comparison, self._pointwise_facts())
        return [each for each in facts if each not in untold or each in self.sources]

    def unshown(self, fact: Boolean) -> Assertion | None:
        """The point for a folded condition, unless its signs make it plain."""
        if signs_from((*self.told_facts(), *self.signed(fact))).holds(fact):
            return None
        return self.notes.conditions.point(fact, {*self._pointwise_facts()})

    def knowing(self, facts: Iterable[Boolean]) -> "Writer":
        return replace(self, facts=tuple(dict.fromkeys((*self.facts, *map(self.meant, facts)))))

    def entering(self, goal: Goal) -> "Writer":
        """Without what was known of a symbol that the step uses anew, as for a point on the way to x."""
        symbols = {x for part in (goal.claim, *goal.facts) for x in self.meant(part).free_symbols}
        kept = tuple(fact for fact in self.facts if fact.free_symbols.isdisjoint(symbols - self.steady))
        return replace(self, facts=kept, steady=frozenset(symbols), functions=goal.functions).knowing(
            goal.facts
        )

    def having(self, fact: Boolean, source: Source) -> "Writer":
        parts = list(conjuncts(fact))
        sources = {**self.sources, **{self.meant(part): source for part in parts if source}}
        return replace(self.knowing(parts), sources=sources)

    def recalling(self, claim: Boolean) -> "Writer":
        """With the earlier points whose own facts all hold here, and that need no other symbols."""
        writer, symbols = self, {x for each in (claim, *self.facts) for x in each.free_symbols}
        for point in self.notes.points.values():
            if point.rests_on is not None and point.rests_on <= {*self.facts} and point.head is None:
                new = (
                    fact for fact in sp.ordered(point.gives - {*self.facts}) if fact.free_symbols <= symbols
                )
                for fact in (fact for fact in new if self.shown(fact) == point.claim):
                    writer = writer.having(fact, point)
        return writer

    def renaming(self, meanings: Mapping[Any, Any]) -> "Writer":
        return replace(self, renamings=(meanings, *self.renamings))

    def source(self, fact: Boolean) -> Source:
        return self.sources.get(self.meant(fact))

    def fact(self, fact: Boolean) -> Any:
        """As it is cited: x > 0 rather than -x < 0."""
        is_denied_order = fact.is_Not and isinstance(fact.args[0], Less | AtMost)
        shown = self.shown(negation(fact.args[0]) if is_denied_order else fact)
        if isinstance(shown, Less | AtMost) and 0 in shown.args:
            k, rest = (shown.lhs + shown.rhs).as_coeff_Mul()
            if k == -1 and not rest.is_Mul:
                return shown.func(-shown.rhs, -shown.lhs)
        return shown

    def _showing(self, fact: Boolean) -> Assertion | None:
        """The point that reads the same, as when branches have been taken since."""
        points = [each for each in self.sources.values() if isinstance(each, Assertion) and not each.head]
        shown = self.shown(fact) if points and isinstance(fact, Equal) else None
        return next((point for point in points if point.claim == shown), None)

    def cited(self, facts: Iterable[Boolean], beside: Sequence[Any] = ()) -> list[Ground]:
        """Each by its number or in full, but for those that only make the terms beside them defined."""
        facts = list(facts)
        terms = [self.meant(each) for each in (*beside, *facts)]
        grounds: list[Ground] = []
        for fact in facts:
            source = self.source(fact) or self._showing(fact)
            if isinstance(source, Assertion):
                grounds.append(source)
            elif not goes_without_saying(self.meant(fact), terms) and not is_evident(fact, facts):
                if source:
                    grounds.append(words("{} (as {})", self.shown(fact), source))
                else:
                    folded = self.meant(fact) in self.notes.conditions.folded
                    grounds.append((folded and self.unshown(self.meant(fact))) or self.fact(fact))
        return [each for each in dict.fromkeys(grounds) if each is not sp.true]

    def argue(self, proof: Proof) -> list[Part]:
        """The proof of a claim that the reader has before them."""
        inner = self.entering(proof.goal)
        inner._keep_transformed(proof)
        varied = () if proof.key.startswith(("logic.", "draws.", "equivalents.")) else proof.arguments
        steady = inner.steady - {each for each in varied if isinstance(each, sp.Symbol)}
        parts = list(self.notes.wording(proof)(replace(inner, steady=steady), proof))
        match parts:  # a step that only restates one of the points that it cites
            case [*earlier, Conclusion(claim, reason)] if not proof.premises or proof.key == "logic.cut":
                cited = (each for each in within(reason) if isinstance(each, Assertion) and not each.head)
                if point := next((each for each in cited if alike(each.claim, claim)), None):
                    kept = earlier[: earlier.index(point) + 1] if point in earlier else earlier
                    for dropped in earlier[len(kept) :]:
                        self._forget(dropped)
                    parts = [*kept, Conclusion(claim, because([point]))]
        match parts:
            case [*earlier, Assertion(claim, body, None) as last, Conclusion(same, reason)] if _only(
                reason, last
            ):
                given = _by_property(body) if proof.key == "logic.cut" else None
                if alike(claim, same) or given:  # the point was the claim, or all but
                    self._forget(last)
                    return [*earlier, *([Conclusion(same, given)] if given else body)]
        return parts

    def _keep_transformed(self, proof: Proof) -> None:
        """A step may pass a fact on in another form, in which a later step does not cite it by number."""
        if proof.key == "draws.as_numbers":  # the reader sees its facts unchanged
            return
        passed = {fact for premise in proof.premises for fact in premise.goal.facts}
        for fact in proof.goal.facts if passed - {*proof.goal.facts} else ():
            if fact not in passed and isinstance(point := self.source(fact), Assertion):
                point.unprompted = True

    def _forget(self, point: Part) -> None:
        self.notes.points = {goal: other for goal, other in self.notes.points.items() if other is not point}

    def supposed(self, parent: Proof, premise: Proof) -> list[Boolean]:
        """The facts of a premise that are new to the reader, and that no other premise shows."""
        others = [each.goal.claim for each in parent.premises if each is not premise]
        old = {*parent.goal.facts, *(part for claim in others for part in conjuncts(claim))}
        new = [fact for fact in premise.goal.facts if fact not in old]
        terms = [self.meant(part) for part in (premise.goal.claim, *new)]
        known = signs_from(self._pointwise_facts())
        return [
            fact
            for fact in new
            if not known.holds(self.meant(fact)) and not goes_without_saying(self.meant(fact), terms)
        ]

    def _pointwise_facts(self) -> tuple[Boolean, ...]:
        return (*self.facts, *(part for fact in self.facts for part in conjuncts(pointwise(fact))))

    def foreseeing(self, proof: Proof) -> "Writer":
        """With the lemmas that the proof is about to show, which may rule out a branch of its claim."""
        if not (claim := self.meant(proof.goal.claim)).has(If):
            return self
        facts = {*self.facts, *proof.goal.facts}
        for step in steps(proof):
            lemmas = step.premises[:-1] if step.key == "logic.cut" else ()
            for lemma in step.premises if step.key == "calculus.by_calculation" else lemmas:
                if {*lemma.goal.facts} <= facts:
                    facts |= {*conjuncts(lemma.goal.claim)}
        known = [
            fact
            for fact in map(self.meant, sp.ordered(facts))
            if isinstance(fact, Relation) and not fact.has(If, Binder)
        ]
        for test in (fork.test for fork in forks(claim) if isinstance(fork.node, If)):
            facts |= {side for side in (test, negation(test)) if follows(side, known)}
        return self.knowing(sp.ordered(facts - {*self.facts}))

    def then(self, parent: Proof, premise: Proof, opening: Phrase = NOTHING) -> Iterator[Part]:
        """Go on to the premise to which a step has reduced its claim."""
        inner = self.entering(premise.goal)
        claim = inner.foreseeing(premise).stated(premise.goal.claim)
        if text(claim) != text(inner.foreseeing(premise).stated(parent.goal.claim)) and claim not in (
            sp.true,
            sp.false,
        ):
            yield Aim(opening, claim)
        forked = inner.stated(premise.goal.claim)
        for part in inner.argue(premise):  # it ends on the branches on which it set out
            if isinstance(part, Conclusion) and isinstance(claim, Relation) and part.claim == forked:
                part = part._replace(claim=claim)
            yield part

    def point(self, premise: Proof, says: str = "", supposed: Sequence[Boolean] = ()) -> Assertion:
        """`says` has a `{}` for what is supposed, and one for the claim."""
        goal = premise.goal
        if premise.key == "logic.suppose" and isinstance(goal.claim, sp.Implies) and not supposed:
            known = signs_from((*self.facts, *self.signed(self.meant(goal.claim))))
            open_ = [part for part in conjuncts(goal.claim.args[0]) if not known.holds(self.meant(part))]
            return self.point(premise.premises[0], "If {}, then {}", open_)
        inner = self.entering(goal).knowing(part for each in supposed for part in conjuncts(each))
        if is_sign_of_means(goal.claim) and goal.claim not in self.notes.wanted:
            inner = replace(inner, aside=True)
        start = len(self.notes.ideas)
        claim, body = inner.foreseeing(premise).stated(goal.claim), inner.argue(premise)
        for i, part in enumerate(body):
            if isinstance(part, Assertion) and (part.claim, part.head) == (
                claim,
                None,
            ):  # a step that did nothing
                self._forget(part)
                body = [*(each for each in body[:i] if isinstance(each, Assertion)), *part.body]
                break
        point = Assertion(claim, body, outside=frozenset(self._pointwise_facts()))
        point.ideas = range(start, len(self.notes.ideas))
        if supposed:
            point.head = words(says, self.shown(list(supposed)), claim)
        elif not goal.has(If):  # its branch may have been chosen by a fact that it does not use
            point.rests_on = frozenset(map(self.meant, goal.facts))
            point.gives = frozenset(conjuncts(self.meant(goal.claim)))
        return point

    def is_routine(self, parent: Proof, premise: Proof) -> bool:
        """Whether the premise says only that terms are defined."""
        claim = premise.goal.claim
        if claim in self.notes.wanted:
            return False
        others = [each.goal.claim for each in (parent, *parent.premises) if each is not premise]
        terms = [self.meant(t) for t in (*others, *parent.step.terms) if isinstance(t, sp.Basic)]
        lemma = parent.key in ("logic.cut", "algebra.by_factors")
        if claim in self.notes.requirements or (not lemma and is_plain(premise) and is_side_condition(claim)):
            return True
        return all(
            is_definedness(self.meant(part), terms) or (not lemma and is_side_condition(part))
            for part in conjuncts(claim)
        )

    def grounds(
        self, parent: Proof, premises: Iterable[Proof], folding: bool = True
    ) -> tuple["Writer", list[Part], list[Ground]]:
        """The writer who knows these premises, the points that show them, and how to cite them."""
        writer, grounds = self, []
        points: list[Assertion] = []
        for premise in (part for each in premises for part in parts_of(each)):
            goal, supposed = premise.goal, writer.supposed(parent, premise)
            meant = Goal(tuple(map(writer.meant, goal.facts)), writer.meant(goal.claim), goal.functions)
            source = writer.source(goal.claim) or self.notes.points.get(meant)
            if (
                meant.claim is sp.true
                or is_trivial(goal.claim)
                or (folding and writer.is_routine(parent, premise))
            ):
                writer.fold([premise])
            elif isinstance(source, Assertion):
                grounds.append(source)
            elif premise.key == "logic.assumption":
                grounds += [] if supposed else writer.cited(conjuncts(goal.claim))
            elif is_plain(premise) and not supposed and not any(map(writer.source, goal.facts)):
                grounds += writer.cited(writer.substance(goal.claim))
            else:
                source = (not supposed and writer._likewise(meant)) or writer.point(
                    premise, "If {}, then {}", supposed
                )
                if points and _joined(points[-1], source):
                    source = points.pop()
                self.notes.points[meant] = source
                points.append(source)
                grounds.append(source)
            writer = writer if supposed else writer.having(goal.claim, source)
        return writer, list(points), list(dict.fromkeys(grounds))

    def _likewise(self, goal: Goal) -> Assertion | None:
        """A point that has the proof of an earlier one, if that took more than a line."""
        facts, plain = {*self.facts, *goal.facts}, replace(self, renamings=())
        for earlier, point in self.notes.points.items():
            if point.body[1:] and not point.head and (pair := exchange(earlier, goal.claim, facts)):
                reason = words("as in {} with {} and {} exchanged", point, *pair)
                return stating(plain.stated(goal.claim), reason)
        return None


def _joined(first: Part, second: Assertion) -> bool:
    """Make the first an equation, if the two give a <= b and b <= a for one reason."""
    match first, second:
        case Assertion(AtMost() as a, [Conclusion(_, why)], None), Assertion(b, [Conclusion(_, same)], None):
            if b == AtMost(a.rhs, a.lhs) and why == same:
                first.claim = Equal(*a.args)
                first.body = [Conclusion(first.claim, why)]
                return True
    return False


def _only(reason: Phrase, point: Assertion) -> bool:
    return [*within(reason)] == [point] and because([point]) in (reason, *reason.terms)


def _by_property(body: list[Part]) -> Phrase | None:
    """The reason, if that is a declared property and no more."""
    match body:
        case [Conclusion(_, Phrase("{}", (Phrase("since {}", _),)) as reason)]:
            return reason
    return None


def parts_of(proof: Proof) -> Iterator[Proof]:
    if proof.key == "logic.in_turn":
        yield from (part for premise in proof.premises for part in parts_of(premise))
    else:
        yield proof
