"""What the reader knows at a place in the proof, and the telling of a step that has no wording of its own."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

import sympy as sp
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import AtMost, Equal, Whole
from certeq.proofs.outline.draft import Aim, Conclusion, Part, Point, because, listed, words
from certeq.proofs.outline.names import Names
from certeq.proofs.trusted.kernel import Goal, Phrase, Proof, conjuncts
from certeq.proofs.trusted.rules.domain import domain
from certeq.proofs.trusted.rules.draws import Draws
from certeq.proofs.trusted.rules.signs import Signs, signs_from
from certeq.symbolic.terms.binders import (
    Binder,
    Exists,
    Expectation,
    Integrable,
    Interchangeable,
    RandomVariable,
    Surely,
    Throughout,
)

Wording = Callable[["Writer", Proof], Iterable[Part]]
Source = Point | Phrase | None  # of a fact: where it is shown, why it holds, or that it goes without saying
THEOREM, METHOD, CALCULATION = range(3)  # how much an idea says about a proof
_PLAIN = ("logic.assumption", "signs.by_signs", "logic.in_turn", "draws.as_numbers", "draws.pointwise")


@dataclass
class Notes:
    """What is gathered over the whole proof."""

    wordings: Mapping[str, Wording]
    names: Names
    requirements: set[Boolean]  # for the claim to be defined
    wanted: set[Boolean]  # the parts of the claim, which are never routine
    ideas: dict[Phrase, int] = field(default_factory=dict)
    routine: list[tuple["Writer", Proof]] = field(default_factory=list)
    points: dict[Goal, Point] = field(default_factory=dict)


@dataclass(frozen=True)
class Writer:
    notes: Notes
    facts: tuple[Boolean, ...] = ()  # all that hold here, whether they are used or not
    sources: Mapping[Boolean, Source] = field(default_factory=dict)
    renamings: tuple[Mapping[Any, Any], ...] = ()  # of the proof's own symbols, the latest first

    @property
    def signs(self) -> Signs:
        return signs_from(self.facts)

    def meant(self, term: Any) -> Any:
        for renaming in self.renamings:
            term = term.xreplace(renaming)
        return term

    def shown(self, term: Any) -> Any:
        if isinstance(term, Phrase):
            return Phrase(term.says, tuple(map(self.shown, term.terms)))
        if type(term) in (tuple, list):
            return listed(map(self.shown, term))
        if isinstance(term, sp.Basic):
            return self.notes.names.shown(self.meant(term), self.signs)
        return term if isinstance(term, Point) else str(term)

    def say(self, says: str, *terms: Any) -> Phrase:
        return words(says, *map(self.shown, terms))

    def conclude(self, proof: Proof, says: str, *shown: Any) -> Conclusion:
        return Conclusion(self.shown(proof.goal.claim), words(says, *shown))

    def idea(self, rank: int, says: str, *terms: Any) -> None:
        self.notes.ideas.setdefault(self.say(says, *terms), rank)

    def knowing(self, facts: Iterable[Boolean]) -> "Writer":
        return replace(self, facts=tuple(dict.fromkeys((*self.facts, *map(self.meant, facts)))))

    def citing(self, fact: Boolean, source: Source) -> "Writer":
        parts = list(conjuncts(fact))
        sources = {**dict.fromkeys(map(self.meant, parts), source), **self.sources}
        return replace(self.knowing(parts), sources=sources)

    def renaming(self, meanings: Mapping[Any, Any]) -> "Writer":
        return replace(self, renamings=(meanings, *self.renamings))

    def drawing(self, proof: Proof) -> tuple["Writer", list[Part]]:
        """A step's draws are called by their random variables, unless that would bring them under an E."""
        draws = next(term for term in proof.step.terms if isinstance(term, Draws))
        names = {x: RandomVariable(law.name + "'" * k) for (law, k), x in draws.made.items()}
        means = (mean for each in proof.premises for mean in each.goal.claim.atoms(Expectation))
        if any(mean.has(*names) for mean in means) or {*names.values()} & self._free_draws():
            return self, [words("{}", str(draws))]
        said = []
        if orders := [pair for pair in draws.orders if any(law in pair for law, _ in draws.made)]:
            self.idea(THEOREM, "a coupling")
            ordered = listed(AtMost(low, high) for high, low in orders)
            said.append(
                words("By dominance, couple the variables through their quantiles, so that {}.", ordered)
            )
        if copies := [x for x in names.values() if x != x.law]:
            said.append(
                words(
                    "Let {} be " + ("independent copies." if copies[1:] else "an independent copy."),
                    listed(copies),
                )
            )
        if len({draws.level(law, 0) for law, _ in draws.made}) > 1:
            said.append(words("Take {} independent.", listed(x.law for x in names.values())))
        return self.renaming(names), list(said)

    def _free_draws(self) -> set[Any]:
        return {x for each in self.renamings for x in each.values() if isinstance(x, RandomVariable)}

    def cited(self, facts: Iterable[Boolean], beside: Sequence[Any] = ()) -> list[Any]:
        """Each by its number or in full, but for those that only make the terms beside them defined."""
        facts = list(map(self.meant, facts))
        terms, grounds = [*map(self.meant, beside), *facts], []
        for fact in facts:
            source = self.sources.get(fact)
            if isinstance(source, Point):
                grounds.append(source)
            elif _is_sign(fact) or not is_definedness(fact, terms):
                shown = self.notes.names.shown(fact, self.signs)
                grounds.append(words("{} ({})", shown, source) if source else shown)
        return [each for each in dict.fromkeys(grounds) if each is not sp.true]

    def argue(self, proof: Proof) -> list[Part]:
        """The proof of a claim that the reader has before them."""
        wording = self.notes.wordings.get(proof.key, any_rule)
        parts = list(wording(self.knowing(proof.goal.facts), proof))
        match parts:
            case [*earlier, Point(claim, body, None) as last, Conclusion(same, reason)]:
                if claim == same and reason == words("{}", because([last])) and body:
                    self.notes.points = {goal: p for goal, p in self.notes.points.items() if p is not last}
                    return [*earlier, *body]
        return parts

    def supposed(self, parent: Proof, premise: Proof) -> list[Any]:
        """The facts of a premise that are new to the reader, and that no other premise shows."""
        shown = {
            part for each in parent.premises if each is not premise for part in conjuncts(each.goal.claim)
        }
        new = [fact for fact in premise.goal.facts if fact not in parent.goal.facts and fact not in shown]
        terms = [self.meant(part) for part in (premise.goal.claim, *new)]
        return [
            fact
            for fact in new
            if not self._is_known(meant := self.meant(fact))
            and (_is_sign(meant) or not is_definedness(meant, terms))
        ]

    def _is_known(self, fact: Boolean) -> bool:
        surely = (each.body for each in self.facts if isinstance(each, Surely))
        return bool(
            signs_from((*self.facts, *(part for body in surely for part in conjuncts(body)))).holds(fact)
        )

    def then(self, parent: Proof, premise: Proof, opening: Phrase | None = None) -> Iterator[Part]:
        """Go on to the premise to which a step has reduced its claim."""
        inner = self.knowing(premise.goal.facts)
        claim = inner.shown(premise.goal.claim)
        if claim != inner.shown(parent.goal.claim) and claim not in (sp.true, sp.false):
            yield Aim(words("{}it remains to show that", opening or ""), claim)
        yield from inner.argue(premise)

    def point(self, premise: Proof, opening: Phrase | None = None) -> Point:
        inner = self.knowing(premise.goal.facts)
        return Point(inner.shown(premise.goal.claim), inner.argue(premise), opening)

    def is_routine(self, parent: Proof, premise: Proof) -> bool:
        """Whether the premise says only that terms are defined."""
        claim = premise.goal.claim
        if claim in self.notes.wanted:
            return False
        others = [each.goal.claim for each in (parent, *parent.premises) if each is not premise]
        terms = [self.meant(t) for t in (*others, *parent.step.terms) if isinstance(t, sp.Basic)]
        lemma = parent.key in ("logic.cut", "algebra.by_factors")
        return claim in self.notes.requirements or all(
            is_definedness(self.meant(part), terms) or (not lemma and _is_side_condition(part))
            for part in conjuncts(claim)
        )

    def grounds(
        self, parent: Proof, premises: Iterable[Proof], routine: bool = True
    ) -> tuple["Writer", list[Part], list[Any]]:
        """The writer who knows these premises, the points that show them, and how to cite them."""
        writer, points, grounds = self, [], []
        for premise in (part for each in premises for part in _parts(each)):
            goal, supposed = premise.goal, writer.supposed(parent, premise)
            meant = Goal(tuple(map(writer.meant, goal.facts)), writer.meant(goal.claim), goal.functions)
            source: Source = None
            if goal.claim is sp.true or (routine and writer.is_routine(parent, premise)):
                self.notes.routine.append((writer, premise))
            elif isinstance(known := writer.sources.get(meant.claim) or self.notes.points.get(meant), Point):
                grounds.append(source := known)
            elif premise.key == "logic.assumption" and not supposed:
                grounds += writer.cited(conjuncts(goal.claim))
            elif _is_plain(premise) and not supposed and not writer._rests_on_points(premise):
                grounds.append(writer.shown(goal.claim))
            elif premise.key != "logic.assumption":
                point = writer.point(premise, writer.say("If {}, then", supposed) if supposed else None)
                self.notes.points[meant] = source = point
                points.append(point)
                grounds.append(point)
            writer = writer if supposed else writer.citing(goal.claim, source)
        return writer, list(points), list(dict.fromkeys(grounds))

    def _rests_on_points(self, proof: Proof) -> bool:
        return any(self.sources.get(self.meant(fact)) for fact in proof.goal.facts)


def any_rule(writer: Writer, proof: Proof) -> Iterator[Part]:
    """From the step's own sentence. A last premise that is the only one of substance carries the proof on."""
    writer.idea(METHOD, "{}", proof.rule)
    says = writer.say(proof.step.says, *proof.step.terms)
    main = [each for each in proof.premises if not writer.is_routine(proof, each) and not _is_plain(each)]
    last = proof.premises[-1] if proof.premises else None
    if last and (main == [last] or last.goal.claim == proof.goal.claim):
        yield from reduction(writer, proof, says)
        return
    _, points, grounds = writer.grounds(proof, proof.premises)
    passed = {fact for each in proof.premises for fact in each.goal.facts}
    grounds += writer.cited((f for f in proof.goal.facts if f not in passed), [proof.goal.claim])
    yield from (says, *points)
    yield writer.conclude(proof, "{}", because(grounds) if grounds else words("by this"))


def reduction(writer: Writer, proof: Proof, says: Phrase | None) -> Iterator[Part]:
    """A step that is allowed by its other premises, and leaves its last to be shown."""
    *others, last = proof.premises
    inner, points, grounds = writer.grounds(proof, others)
    yield from points
    if says:
        yield says
        if grounds:
            yield words("That is allowed {}.", because(grounds))
        if new := inner.supposed(proof, last):
            yield inner.say("Here {}.", new)
    yield from inner.then(proof, last)


def _parts(proof: Proof) -> Iterator[Proof]:
    if proof.key == "logic.in_turn":
        yield from (part for premise in proof.premises for part in _parts(premise))
    else:
        yield proof


def _is_plain(proof: Proof) -> bool:
    return proof.key in _PLAIN and all(map(_is_plain, proof.premises))


def _is_sign(fact: Boolean) -> bool:
    """A comparison is worth citing even where a term also needs it."""
    return hasattr(fact, "lhs")


def _is_side_condition(condition: Boolean) -> bool:
    if isinstance(condition, Surely | Throughout):
        return _is_side_condition(condition.body)
    if isinstance(condition, sp.And | sp.Or):
        return (all if isinstance(condition, sp.And) else any)(map(_is_side_condition, condition.args))
    return isinstance(condition, Whole) or (condition.is_Not and isinstance(condition.args[0], Equal))


def is_definedness(condition: Boolean, terms: Sequence[Any]) -> bool:
    """Whether it says only that one of the terms, or some expectation, limit or equivalent, has a value."""
    if condition.has(Integrable, Exists, Interchangeable):
        return True
    while isinstance(condition, Surely | Throughout):
        condition = condition.body
    return all(any(part in _needs(term) for term in terms) for part in conjuncts(condition))


@lru_cache(maxsize=4096)
def _needs(term: Any) -> frozenset[Boolean]:
    inner = (part for node in term.atoms(Binder) for part in node.inner)
    return frozenset(need for each in (term, *inner) for need in conjuncts(domain(each)))
