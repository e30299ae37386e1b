"""From a claim to its verdict. `vacuous` comes first, then `undefined`, then `refuted`."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from time import monotonic
from typing import Any

import sympy as sp

from certeq.core import limits
from certeq.core.errors import TimeLimitError
from certeq.proofs.counterexamples.finders import counterexample, example, is_plausible, quick, thorough
from certeq.proofs.findings import failed, shown
from certeq.proofs.open_goals import left_open
from certeq.proofs.search import Search
from certeq.proofs.tactics import calculus, expectation, real
from certeq.proofs.tactics.characterisations import characterised
from certeq.proofs.tactics.interchange import assumed_derivative
from certeq.proofs.trusted.kernel import Goal, Proof
from certeq.proofs.trusted.problem import Problem, conditions
from certeq.proofs.trusted.replay import Counterexample
from certeq.proofs.trusted.rules.logic import in_turn
from certeq.proofs.trusted.verdict import Verdict
from certeq.symbolic.terms.binders import ForAll
from certeq.symbolic.terms.formula import Formula
from certeq.symbolic.terms.laws import RankMean, components

EFFORTS = (0, 1, 2, 3, 5, 8)
_EARLY_STEPS = 600  # about a second


def new_search(seconds: float) -> Search:
    return Search(
        (assumed_derivative, *real.FIRST, characterised, *expectation.TACTICS, *calculus.TACTICS, *real.LAST),
        monotonic() + seconds,
    )


def decide(
    claim: Formula,
    assumptions: Sequence[Formula] = (),
    functions: Mapping[str, Iterable[str]] | None = None,
    seconds: float = limits.SECONDS,
    effort: int = EFFORTS[-1],
) -> Verdict:
    """The verdict, in this process. Only a worker can hold the time limit against a library that hangs."""
    inquiry = _Inquiry(Problem.of(claim, assumptions, functions or {}))
    search = new_search(seconds)
    try:
        for level in EFFORTS:
            if level <= effort and (verdict := inquiry.round(search.at(level))) is not None:
                return verdict
    except TimeLimitError:
        return inquiry.unsettled("not settled within the time limit", search)
    return inquiry.unsettled("not settled", search)


class _Inquiry:
    """What is known so far, as the effort rises."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.consistent = not (problem.assumptions or problem.functions)
        self.defined = False
        self.example: Counterexample | None = None  # of the assumptions
        self.counterexample: Counterexample | None = None
        self.proof: Proof | None = None

    def round(self, search: Search) -> Verdict | None:
        problem = self.problem
        if not self.consistent:
            self.example = example(problem, search)
            self.consistent = self.example is not None
        if not self.consistent and (proof := search.prove(problem.absurdity)):
            verdict = shown("vacuous", problem, proof)
            return replace(verdict, reason=_undefined_assumption(problem, search) or verdict.reason)
        *needs, _ = parts = conditions(problem.claim)
        if not self.defined:
            self.defined = bool(_in_turn(problem.goal.asking(sp.And(*needs)), needs, search))
        if not self.defined and (gap := counterexample(problem, "undefined", search)):
            return failed(gap)
        if self.defined and not (self.proof or self.counterexample):
            self.proof = _early_proof(problem, parts, search)
        if not (self.proof or self.counterexample):
            self.counterexample = counterexample(problem, "refuted", search, quick)
        if self.defined and not (self.proof or self.counterexample):
            self.proof = _in_turn(problem.goal, parts, search)
        if not (self.proof or self.counterexample):
            self.counterexample = counterexample(problem, "refuted", search, thorough)
        if self.counterexample:
            # A point outside the domain would come first, so look a little longer for one.
            return self._refuted(self.counterexample) if self.defined or search.effort >= 2 else None
        if self.proof and _ranks_infinite_lottery(problem):
            reason = "the claim follows if its values are finite, but no lottery was found for which they are"
            return Verdict("unknown", problem, reason=reason)
        if self.proof and self.consistent:
            return shown("proved", problem, self.proof, self.example)
        return None

    def unsettled(self, how: str, search: Search) -> Verdict:
        if self.counterexample:
            return self._refuted(self.counterexample)
        if self.proof:
            how = "the claim follows, but no point was found at which the assumptions hold"
        elif not self.defined:
            how += ", not even that the claim is defined"
        if not self.proof:
            how += left_open(self.problem, search)
        return Verdict("unknown", self.problem, reason=f"{how}; tried {', '.join(search.tried) or 'nothing'}")

    def _refuted(self, found: Counterexample) -> Verdict:
        doubt = () if self.defined else ("The claim may also be undefined at other points.",)
        return failed(found, doubt)


def _early_proof(problem: Problem, parts: Sequence[Any], search: Search) -> Proof | None:
    """One that is sought even before the quick search for a counterexample."""
    attempt = partial(_in_turn, problem.goal, parts)
    if not search.effort:  # a claim that fails only rarely seems true, and its witness must not wait long
        return search.within(_EARLY_STEPS, attempt) if is_plausible(problem) else None
    # Floats test a `forall` on a grid, which in the second round costs more than seeking a proof.
    return attempt(search) if search.effort == 1 and any(part.has(ForAll) for part in problem.parts) else None


def _undefined_assumption(problem: Problem, search: Search) -> str:
    """Why an assumption can have no value, if that is so."""
    with suppress(TimeLimitError):
        for need in (need for assumption in problem.assumptions for need in assumption.requirements):
            if search.prove(Goal((), sp.false, problem.functions).given(need.condition)):
                return f"an assumption has no value, as {need.reason}"
    return ""


def _ranks_infinite_lottery(problem: Problem) -> bool:
    """Values are taken to be finite, as at finite lotteries. But worst(X + normal(0, 1)) never is."""
    means = (mean for part in problem.parts for mean in part.atoms(RankMean))
    return any(components(mean.body, mean.variable) is None for mean in means)


def _in_turn(goal: Goal, parts: Sequence[Any], search: Search) -> Proof | None:
    return search.prove(goal) if len(parts) == 1 else search.apply(in_turn, goal, parts)
