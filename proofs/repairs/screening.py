"""Which amendments are worth a proof, by a sample in floats: those that leave out every point of failure."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import sympy as sp
from sympy.logic.boolalg import Boolean

from certeq.core.errors import CerteqError
from certeq.core.nodes import Equal, Relation
from certeq.proofs.counterexamples.real import premised, unknowns_of
from certeq.proofs.outcomes import Repair
from certeq.proofs.repairs import amendments, ranges, rewordings
from certeq.proofs.sampling.floats import Array
from certeq.proofs.sampling.sampler import Sample
from certeq.proofs.trusted.kernel import Goal, negation
from certeq.proofs.trusted.problem import Problem, conditions
from certeq.proofs.trusted.rules.functions import WEAKER, properties
from certeq.proofs.trusted.rules.signs import comparison, signs_from
from certeq.proofs.trusted.witness import laws_of, states_of
from certeq.proofs.worksheet.context import Context
from certeq.proofs.worksheet.lines import WorksheetLine
from certeq.proofs.worksheet.sides import CHOICES
from certeq.symbolic.notation.scope import Definition
from certeq.symbolic.notation.tokens import tokenize
from certeq.symbolic.terms.binders import Constant, Dominates, Equivalent, Expectation, ForAll, Surely
from certeq.symbolic.terms.formula import Formula
from certeq.symbolic.terms.laws import Dominance
from certeq.symbolic.terms.printing import text
from certeq.symbolic.terms.unknowns import base, order

_SIZE = 4000
_UNFOLDED = (*CHOICES, "ce", "value", "share", "wtp", "wta", "dominates", "diff", "integral", "limit", "sum")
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


def candidates(problem: Problem, context: Context, claim: str, seconds: float) -> list[Candidate]:
    """The least change first, and then whichever keeps most of the range. NumPy's warnings must be off."""
    sample = _sample(problem, premised(problem), _SIZE)
    screen = _Screen.of(problem, context, sample)
    added = [*_additions(screen, claim, seconds)]
    singles, pairs = screen.singles(added), screen.pairs(added)
    signs, weakened = [], []
    for other, weakens in rewordings.other_signs(claim, context).items():
        with suppress(CerteqError):
            edited = _Screen.of(replace(problem, claim=_read(context, other)), context, sample)
            whole = Candidate(Repair(other, reworded=True), np.ones_like(screen.wrong), additions=0)
            if edited.is_circular:
                continue
            if edited.wrong.mean() < 0.1 and not edited.tight.any():  # clear failures may be the floats' own
                signs.append(whole)
            elif weakens:
                weakened += [whole & each for each in edited.viable(added, 0.02)[:1]]

    def untested(repairs: Iterable[Repair]) -> Iterator[Candidate]:
        return (
            Candidate(each, np.zeros_like(screen.wrong), additions=int(not each.reworded)) for each in repairs
        )

    arrows = (*rewordings.converse(claim), *rewordings.directions(claim))
    general = (Repair(claim, (each,)) for each in rewordings.general_premises(claim, context))
    return [
        *signs,
        *singles,
        *untested((*_independence(problem, claim), *general)),
        *untested(Repair(other, reworded=True) for other in arrows),
        *weakened,
        *_distinct(pairs, singles),
    ]


def _read(context: Context, claim: str) -> Formula:
    return context.claim(WorksheetLine("claim", 0, claim))


def _sample(problem: Problem, goal: Goal, size: int) -> Sample:
    """Points that meet the goal's facts, if any are found."""
    sample = Sample.of(goal, size // (4 if problem.claim.expr.has(Equivalent, ForAll) else 1), 0)
    sample.draw(unknowns_of(problem))
    met = sample.fit().meets_facts()
    return sample.taken(np.flatnonzero(met if met.any() else ~met), keeping_digits=True)


@dataclass(frozen=True)
class _Screen:
    """How a claim fares at each point of a sample."""

    problem: Problem
    context: Context
    sample: Sample
    wrong: Array
    tight: Array  # it fails by a tie of round numbers
    clear: Array  # it fails by more than a tie
    telling: Array  # a repair must keep more than sure things, and points at which an inequality is tight

    @classmethod
    def of(cls, problem: Problem, context: Context, sample: Sample) -> "_Screen":
        whole, conclusion = sp.And(*conditions(problem.claim)), premised(problem).claim
        wrong, grade, truth = sample.fails(whole), sample.truth(whole), sample.truth(conclusion)
        sure = [*map(Constant, laws_of(problem.claim.expr))]
        sure += [_read(context, f"constant({name})").expr for name in states_of(problem.claim.expr)]
        risky = (sample.truth(each) < 0 for each in sure)
        tests = [sample.truth(sp.true) > 0, *(each for each in risky if each.any())]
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
        sample = _sample(self.problem, self.sample.goal.given(*equation.conditions), _SIZE // 2)
        own, kept = _Screen.of(self.problem, self.context, sample), sample.meets_facts()
        return own.is_clean(kept) and bool((kept & own.telling).any())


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


def _additions(screen: _Screen, claim: str, seconds: float) -> Iterator[Candidate]:
    problem, context, sample = screen.problem, screen.context, screen.sample
    conclusion, signs = sample.goal.claim, signs_from(sample.goal.facts)
    bounds = [*ranges.solved(problem, seconds), *ranges.sampled(problem, sample, screen.wrong)]
    as_typed = not _hides_its_terms(claim, context)
    # To solve a typed inequality for one of its letters would only restate it.
    formulas = [] if as_typed else [*ranges.by_formula(conclusion)]
    plain = [*amendments.assumptions(problem, context), *bounds]
    if isinstance(conclusion, Equal):  # it may hold for just one value of a parameter
        plain += [f"{text(x)} = {n}" for x in sp.ordered(conclusion.free_symbols) for n in (1, 0)]
    for written in dict.fromkeys((*plain, *formulas)):
        with suppress(CerteqError):
            formula = _read(context, written)
            known = formula.free_symbols <= problem.free_symbols and {*laws_of(formula.expr)} <= {
                *laws_of(*problem.parts)
            }
            # Of x != 0, x >= 0 and x > 0, the last reads best wherever it means the same.
            compared = comparison(formula.expr)
            if not known or (compared and not compared[1] <= signs.of(compared[0])):
                continue
            # The range of a number says something new of a preference or a derivative, even a linear one.
            solves = not as_typed and (written in formulas or _bounds_a_number(formula.expr))
            if not solves and _restates(formula.expr, conclusion, sample):
                continue
            condition = sp.And(*conditions(formula))
            weight = 1 / 4 if written not in plain else _weight(formula.expr, sample.goal)
            yield Candidate(Repair(claim, (written,)), sample.truth(condition) > 0, (condition,), (), weight)
    for name, shape in amendments.shapes(problem):
        kept = sample.kinds[base(name)].has(sample[base(name)], order(name), shape)
        weight = 1 / 10 if shape == "nonincreasing" else 1
        yield Candidate(Repair(claim, declare=(f"function {name}: {shape}",)), kept, weight=weight)


def _hides_its_terms(claim: str, context: Context) -> bool:
    """Whether it takes some work to write the claim as a plain comparison of terms."""
    defined = {name for name, meaning in context.scope.names.items() if isinstance(meaning, Definition)}
    return bool({*map(str, tokenize(claim))} & {*_UNFOLDED, *(defined - context.functions.keys()), *"≻≽≺≼"})


def _bounds_a_number(condition: Boolean) -> bool:
    relations = sp.And.make_args(condition)
    return len(condition.free_symbols) == 1 and all(side.is_Atom for r in relations for side in r.args)


def _weight(condition: Boolean, goal: Goal) -> float:
    """An order of two numbers narrows both, and a second dominance takes the place of the author's own."""
    if condition.has(Dominates, Dominance) and any(fact.has(Dominates, Dominance) for fact in goal.facts):
        return 1 / 20
    return 1 / 2 if isinstance(condition, Relation) and all(side.is_Symbol for side in condition.args) else 1


def _restates(condition: Boolean, conclusion: Boolean, sample: Sample) -> bool:
    """It is the conclusion, or bounds the very term that the conclusion, or an alternative in it, does."""
    if isinstance(conclusion, sp.Not):
        conclusion = negation(conclusion.args[0])
    if isinstance(conclusion, sp.Or | sp.Equivalent):
        return any(_restates(condition, part, sample) for part in conclusion.args)
    if isinstance(condition, sp.And):
        return any(_restates(part, conclusion, sample) for part in condition.args)
    orders = all(isinstance(each, Dominates | Dominance) for each in (condition, conclusion))
    if orders or condition in sp.And.make_args(conclusion):
        return True
    own, other = (
        comparison(each.body if isinstance(each, Surely) else each) for each in (condition, conclusion)
    )
    if not (own and other) or own[1] == {1, -1}:
        return False
    a, b = (term.as_coeff_Add()[1].as_content_primitive()[1] for term in (own[0], other[0]))
    if a in (b, -b):
        return True
    if isinstance(condition, Surely) or isinstance(conclusion, Surely) or not own[0].has(Expectation):
        return False
    # The same mean under another name, as Cov[X, Y] is E[X*Y] - E[X]*E[Y].
    return bool(np.isclose(abs(sample.truth(own[0])), abs(sample.truth(other[0]))).mean() > 0.95)


def _independence(problem: Problem, claim: str) -> Iterator[Repair]:
    for state in laws_of(*states_of(problem.claim.expr).values()):
        names = [name for name, own in states_of(*problem.parts).items() if own == state]
        if len(names) > 1:
            yield Repair(claim, declare=(f"random {', '.join(names)}: independent",))


def _distinct(pairs: list[Candidate], singles: list[Candidate]) -> list[Candidate]:
    """Without those that keep just the points that an earlier candidate keeps."""
    seen, found = {each.kept.tobytes() for each in singles}, []
    for each in pairs:
        if (key := each.kept.tobytes()) not in seen:
            seen.add(key)
            found.append(each)
    return found
