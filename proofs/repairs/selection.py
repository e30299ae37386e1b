"""The repairs of a claim: candidates in turn are read from their text and proved, as any claim is."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from time import monotonic, process_time

import numpy as np
import sympy as sp
from sympy.logic.boolalg import Boolean

from certeq.core.errors import CerteqError
from certeq.proofs.counterexamples.finders import counterexample
from certeq.proofs.deciding import decide_typed
from certeq.proofs.outcomes import Repair
from certeq.proofs.prover import new_search
from certeq.proofs.repairs.proposals import candidates
from certeq.proofs.repairs.screening import Candidate
from certeq.proofs.sampling.sampler import NoSampleError
from certeq.proofs.trusted.evaluation import Evaluation
from certeq.proofs.trusted.problem import Problem
from certeq.proofs.trusted.replay import Counterexample
from certeq.proofs.trusted.verdict import Verdict
from certeq.proofs.trusted.witness import on_numbers
from certeq.proofs.worksheet.context import Context
from certeq.proofs.worksheet.lines import WorksheetLine, statements
from certeq.symbolic.terms.binders import ForAll, Surely
from certeq.symbolic.terms.formula import Formula

_MOST = 3
# Each pass has an effort, a number of trials, and whether to try a part of a range that was left unsettled.
_PASSES = ((0, 4, False), (2, 2, False), (0, 12, True), (2, 3, True))


class _Budget:
    """Seconds of the processor's time, so that a busy machine finds the same repairs."""

    def __init__(self, seconds: float) -> None:
        self.seconds, self.start, self.used = seconds, monotonic(), process_time()

    @property
    def left(self) -> float:
        """By the clock, at the pace so far."""
        spent = process_time() - self.used
        return (self.seconds - spent) * max(1, (monotonic() - self.start) / (spent + 0.01))


def repairs(
    found: Counterexample, context: Context, statement: WorksheetLine, seconds: float
) -> Iterator[tuple[Repair, ...]]:
    """The best that are proved so far, each time that they change."""
    budget = _Budget(seconds)
    try:
        with np.errstate(all="ignore"):
            claim = _plain_text(found.problem, context, statement)
            options = candidates(found.problem, context, claim, seconds)
    except (CerteqError, NoSampleError):
        return
    failures, proved = [found], dict[int, Candidate]()
    spent = dict.fromkeys(range(len(options)), -1)  # the effort so far, on each that is still open
    for effort, trials, narrowing in _PASSES:
        for i in [i for i in spent if spent[i] < effort]:
            better = _best({j: proved[j] for j in proved if j < i})
            if len(better) == _MOST or budget.left <= 0:
                break
            # The few that the sample cannot test all get a quick trial.
            counted = bool(effort or options[i].kept.any())
            if (counted and not trials) or any(_covers(each, options[i]) for each in better):
                continue
            unsettled = (options[j] for j in spent if spent[j] >= effort)
            if not narrowing and any(_includes(each, options[i]) for each in unsettled):
                continue
            if any(_admits(options[i], each) for each in failures):
                continue
            trials -= counted
            verdict = _tried(options[i].repair, context, budget.left * (2 / 3 if effort else 1), effort)
            spent[i] = effort
            if verdict.verdict != "unknown":
                del spent[i]
            if verdict:
                halves = (half for half in options[i].halves if budget.left > 0)
                enough = (half for half in halves if _tried(half.repair, context, budget.left, effort))
                proved[i] = next(enough, options[i])
                yield tuple(each.repair for each in _best(proved))
            elif verdict.counterexample and _only_assumes(options[i]):
                failures.append(verdict.counterexample)


def _plain_text(problem: Problem, context: Context, statement: WorksheetLine) -> str:
    """A link of a chain needs its brackets only if it would read otherwise without them."""
    with suppress(CerteqError):
        if not statement.sides or context.claim(replace(statement, sides=())) == problem.claim:
            return statement.text
    return statement.whole


def _best(proved: dict[int, Candidate]) -> list[Candidate]:
    best: list[Candidate] = []
    for _, each in sorted(proved.items()):
        best += [] if any(_covers(other, each) for other in best) else [each]
    return best[:_MOST]


def _covers(first: Candidate, second: Candidate) -> bool:
    """The second adds nothing worth showing. Of several other signs, the first is the strongest."""
    if second.repair.reworded and second.additions:
        return first.additions + first.repair.reworded == 1
    if second.is_equation and not first.additions:  # it keeps next to nothing
        return True
    if second.additions < 2:
        return _includes(first, second) or not (first.additions or second.additions)
    # Two additions must earn their place by the range that they keep.
    width, own = second.weight * second.kept.sum(), first.weight * first.kept.sum()
    if first.repair.reworded:
        return not first.additions and bool(width < len(first.kept) / 8 or not own)
    if first.additions == 1:
        return bool(width <= own or not own or first.is_equation or second.repair.declare)
    return bool(width < own / 2) or _includes(first, second)


def _includes(first: Candidate, second: Candidate) -> bool:
    """The first is the same claim on a range that seems to hold the second's."""
    outside = (second.kept & ~first.kept).sum()
    same = first.repair.claim == second.repair.claim
    return bool(same and second.kept.any() and outside <= second.kept.sum() / 50)


def _only_assumes(candidate: Candidate) -> bool:
    return bool(candidate.conditions) and not (candidate.repair.declare or candidate.repair.reworded)


def _admits(candidate: Candidate, failure: Counterexample) -> bool:
    """Whether a known witness meets all that the candidate adds."""
    if not _only_assumes(candidate):
        return False
    with suppress(CerteqError, KeyError):
        special, values = on_numbers(Problem(Formula(sp.And(*candidate.conditions))), failure.witness)
        return bool(Evaluation(values).holds(special.claim.expr))
    return False


def _tried(repair: Repair, context: Context, seconds: float, effort: int) -> Verdict:
    """It counts as proved only if its premises, too, are seen to hold somewhere."""
    try:
        for line in statements("\n".join([*repair.declare, *(f"assume {each}" for each in repair.assume)])):
            context = context.after(line)
        claim = context.claim(statement := WorksheetLine("claim", 0, repair.claim))
        verdict = decide_typed(claim, context, statement, seconds, effort)
        for premises in dict.fromkeys(_premises(claim.expr)) if verdict else ():
            if verdict.problem and premises is not sp.true:
                assumed = (*verdict.problem.assumptions, Formula(premises, claim.requirements))
                denied = replace(verdict.problem, assumptions=assumed).denial
                if not counterexample(denied, "refuted", new_search(seconds)):
                    return Verdict("unknown")
    except CerteqError:
        return Verdict("unknown")
    return verdict


def _premises(claim: Boolean) -> Iterator[Boolean]:
    """For each of its conclusions, all that it supposes. The variable of a `forall` becomes a new symbol."""
    if isinstance(claim, sp.Implies):
        yield from (claim.args[0] & inner for inner in _premises(claim.args[1]))
    elif isinstance(claim, sp.And | sp.Or):
        yield from (inner for part in claim.args for inner in _premises(part))
    elif isinstance(claim, ForAll):
        some = {claim.variable: sp.Symbol(f"_{claim.variable}")}  # no name of a user's starts so
        yield from (inner.xreplace(some) for inner in _premises(claim.body))
    elif isinstance(claim, Surely):  # what it supposes of a draw must have a positive chance
        yield from (~Surely(claim.variable, ~inner) for inner in _premises(claim.body))
    else:
        yield sp.true
