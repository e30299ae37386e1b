"""Which amendments are worth a proof, by a sample in floats: those that leave out every point of failure."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import sympy as sp
from sympy.logic.boolalg import Boolean

from certeq.core.nodes import Equal
from certeq.proofs.counterexamples.real import premised, unknowns_of
from certeq.proofs.outcomes import Repair
from certeq.proofs.sampling.floats import Array
from certeq.proofs.sampling.sampler import Sample
from certeq.proofs.trusted.kernel import Goal
from certeq.proofs.trusted.problem import Problem, conditions
from certeq.proofs.trusted.rules.functions import WEAKER, properties
from certeq.proofs.trusted.rules.signs import comparison
from certeq.proofs.trusted.witness import laws_of, states_of
from certeq.proofs.worksheet.context import Context
from certeq.proofs.worksheet.lines import WorksheetLine
from certeq.symbolic.terms.binders import Constant, Equivalent, ForAll
from certeq.symbolic.terms.formula import Formula

SIZE = 4000
_RESAMPLED = 6  # equations that get a sample of their own


@dataclass(frozen=True)
class Candidate:
    repair: Repair
    kept: Array  # the sample's points that meet what it adds; none, if the sample cannot test it
    conditions: tuple[Boolean, ...] = ()  # its assumptions
    halves: tuple["Candidate", ...] = ()  # of a pair, those that may be enough alone
    weight: float = 1  # less for what an author would be less likely to mean
    additions: int = 1  # of assumptions and properties

    def __and__(self, other: "Candidate") -> "Candidate":
        mine, its = self.repair, other.repair
        both = replace(mine, assume=mine.assume + its.assume, declare=_joined(mine.declare + its.declare))
        weight, additions = self.weight * other.weight, self.additions + other.additions
        return Candidate(
            both, self.kept & other.kept, self.conditions + other.conditions, (), weight, additions
        )

    @property
    def is_equation(self) -> bool:
        return any(isinstance(part, Equal) for each in self.conditions for part in sp.And.make_args(each))


def _joined(lines: tuple[str, ...]) -> tuple[str, ...]:
    """Two properties of one function make one declaration."""
    if len(lines) == 2 and lines[0].partition(": ")[0] == lines[1].partition(": ")[0]:
        return (f"{lines[0]}, {lines[1].partition(': ')[2]}",)
    return lines


def read_claim(context: Context, claim: str) -> Formula:
    return context.claim(WorksheetLine("claim", 0, claim))


def sample_for(problem: Problem, goal: Goal, size: int) -> Sample:
    """Points that meet the goal's facts, if any are found."""
    sample = Sample.of(goal, size // (4 if problem.claim.expr.has(Equivalent, ForAll) else 1), 0)
    sample.draw(unknowns_of(problem))
    met = sample.fit().meets_facts()
    return sample.taken(np.flatnonzero(met if met.any() else ~met), keeping_digits=True)


@dataclass(frozen=True)
class Screen:
    """How a claim fares at each point of a sample."""

    problem: Problem
    context: Context
    sample: Sample
    wrong: Array
    tight: Array  # it fails by a tie of round numbers
    clear: Array  # it fails by more than a tie
    telling: Array  # a repair must keep more than sure things, and points at which an inequality is tight

    @classmethod
    def of(cls, problem: Problem, context: Context, sample: Sample, wider: Sample | None = None) -> "Screen":
        """`wider` is the sample of the claim's own range, if this one meets a further assumption."""
        whole, conclusion = sp.And(*conditions(problem.claim)), premised(problem).claim
        wrong, grade, truth = sample.fails(whole), sample.truth(whole), sample.truth(conclusion)
        sure = [*map(Constant, laws_of(problem.claim.expr))]
        sure += [read_claim(context, f"constant({name})").expr for name in states_of(problem.claim.expr)]
        avoidable = (each for each in sure if ((wider or sample).truth(each) < 0).any())
        tests = [sample.truth(sp.true) > 0, *(sample.truth(each) < 0 for each in avoidable)]
        if (compared := comparison(conclusion)) and compared[1] != {0} and truth.any():
            tests.append(truth == 2)
        if isinstance(conclusion, sp.Equivalent) and truth.any():  # nor may it just make both sides false
            tests += [sample.truth(side) > 0 for side in conclusion.args]
        return cls(problem, context, sample, wrong, wrong & (grade == -1), grade == -2, np.all(tests, axis=0))

    @property
    def is_circular(self) -> bool:
        goal = premised(self.problem)
        folded = self.problem.claim.expr is sp.true and self.sample.goal.facts  # as `A => A` is
        return bool(folded) or goal.claim in goal.facts

    def is_clean(self, kept: Array) -> bool:
        """A few failures may be the floats' own, but not at a tie of round numbers."""
        return not (kept & self.tight).any() and bool((kept & self.wrong).sum() <= kept.sum() / 200)

    def is_plausible(self, kept: Array) -> bool:
        """It is clean but for ties."""
        return bool((kept & self.clear).sum() <= kept.sum() / 50)

    def viable(self, options: Iterable[Candidate], share: float) -> list[Candidate]:
        """What only round numbers meet is an equation in disguise, such as a <= b with a >= b."""
        rough = self.sample.source.digits == self.sample.source.digits.max()
        good = (each for each in options if self.is_clean(each.kept) and (each.kept & self.telling).any())
        broad = (each for each in good if each.kept[rough].mean() > share or _is_special(each))
        return sorted(broad, key=lambda each: (-each.weight * each.kept.sum(), len(str(each.repair))))

    def singles(self, added: list[Candidate]) -> list[Candidate]:
        """The additions that will do alone. Last come those on which this sample says too little."""
        found = self.viable(added, 0)
        taken = {each.repair for each in found}
        others = [each for each in added if each.repair not in taken and self.is_plausible(each.kept)]
        equations = [each for each in others if each.is_equation and self.is_clean(each.kept)][:_RESAMPLED]
        doubtful = [*filter(self._is_strict_form, others), *self._failing_by_few_ties(others)]
        return [*found, *doubtful, *filter(self._does_where_solved, equations)]

    def pairs(self, added: list[Candidate]) -> list[Candidate]:
        partial = [each for each in added if not (self.is_clean(each.kept) or each.kept.all())]
        pairs = (
            replace(a & b, halves=tuple(half for half in (a, b) if self.is_plausible(half.kept)))
            for a, b in combinations(partial, 2)
            if self.is_clean(a.kept & b.kept) and not (_part(a, b) or _meet(a, b))
        )
        return self.viable(pairs, 0.02)

    def _is_strict_form(self, candidate: Candidate) -> bool:
        """Of a declared property. Its ties may be the floats' own, as where a utility levels off."""
        name, _, shape = "".join(candidate.repair.declare).removeprefix("function ").partition(": ")
        return bool(shape) and WEAKER.get(shape) in properties(self.problem.functions, name)

    def _failing_by_few_ties(self, plausible: list[Candidate]) -> list[Candidate]:
        """In floats an increasing function can be flat, so that a few ties count for nothing."""
        wide = (each for each in plausible if (each.kept & self.telling).mean() > 0.1)
        near = (each for each in wide if each.conditions and self.wrong[each.kept].mean() < 0.1)
        ranked = sorted(near, key=lambda each: self.wrong[each.kept].mean())
        return ranked[:3] if self.problem.functions else []

    def _does_where_solved(self, equation: Candidate) -> bool:
        own = self.where_solved(equation)
        kept = own.sample.meets_facts()
        return own.is_clean(kept) and bool((kept & own.telling).any())

    def where_solved(self, equation: Candidate) -> "Screen":
        sample = sample_for(self.problem, self.sample.goal.given(*equation.conditions), SIZE // 2)
        return Screen.of(self.problem, self.context, sample, self.sample)


def _is_special(candidate: Candidate) -> bool:
    """It asks for an equation or a shape."""
    return bool(candidate.repair.declare) or any(each.has(Equal) for each in candidate.conditions)


def _part(first: Candidate, second: Candidate) -> bool:
    """Whether they put two unknowns on either side of 1, which is only a poor way to order them."""
    bounds = [
        re.fullmatch(r"(?:0 <=? )?(\S+) ([<>])=? 1", "".join(each.repair.assume)) for each in (first, second)
    ]
    return bool(bounds[0] and bounds[1] and bounds[0][1] != bounds[1][1] and bounds[0][2] != bounds[1][2])


def _meet(first: Candidate, second: Candidate) -> bool:
    """Whether they are the two halves of an equation."""
    one, other = ("".join(each.repair.assume) for each in (first, second))
    return one != other and one.replace(">=", "<=") == other.replace(">=", "<=")
