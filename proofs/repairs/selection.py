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
from certeq.proofs.repairs.screening import Candidate, candidates
from certeq.proofs.sampling.sampler import NoSampleError
from certeq.proofs.trusted.evaluation import Evaluation
from certeq.proofs.trusted.problem import Problem
from certeq.proofs.trusted.replay import Counterexample
from certeq.proofs.trusted.verdict import Verdict
from certeq.proofs.trusted.witness import on_numbers
from certeq.proofs.worksheet.context import Context
from certeq.proofs.worksheet.lines import WorksheetLine, statements
from certeq.symbolic.terms.binders import ForAll
from certeq.symbolic.terms.formula import Formula

_MOST = 3
_PASSES = ((0, 4), (2, 2), (0, 12), (2, 3))  # each is an effort, and how many candidates get it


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
            options = candidates(found.problem, context, _plain_text(found.problem, context, statement))
    except (CerteqError, NoSampleError):
        return
    failures, proved = [found], dict[int, Candidate]()
    spent = dict.fromkeys(range(len(options)), -1)  # the effort so far, on each that is still open
    for effort, trials in _PASSES:
        for i in [i for i in spent if spent[i] < effort]:
            better = _best({j: proved[j] for j in proved if j < i})
            if len(better) == _MOST or not trials or budget.left <= 0:
                break
            needless = any(_covers(each, options[i]) for each in better)
            if needless or any(_admits(options[i], each) for each in failures):
                continue
            trials -= 1
            verdict = _tried(options[i].repair, context, budget.left * (2 / 3 if effort else 1), effort)
            spent[i] = effort
            if verdict.verdict != "unknown":
                del spent[i]
            if verdict:
                halves = (half for half in options[i].halves if budget.left > 0)
                enough = (half for half in halves if _tried(half.repair, context, budget.left, effort))
                proved[i] = next(enough, options[i])
                yield tuple(each.repair for each in _best(proved))
            elif verdict.counterexample and options[i].conditions and not options[i].repair.declare:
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
    if not (first.repair.assume or first.repair.declare):
        return not (second.repair.assume or second.repair.declare)
    if len(first.conditions) == 1 and len(second.conditions) == 2 and first.kept.sum() >= second.kept.sum():
        return True
    return bool(second.kept.any() and (second.kept & ~first.kept).sum() <= second.kept.sum() / 50)


def _admits(candidate: Candidate, failure: Counterexample) -> bool:
    """Whether a known witness meets all that the candidate adds."""
    if not candidate.conditions or candidate.repair.declare:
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
    elif isinstance(claim, sp.And):
        yield from (inner for part in claim.args for inner in _premises(part))
    elif isinstance(claim, ForAll):
        some = {claim.variable: sp.Symbol(f"_{claim.variable}")}  # no name of a user's starts so
        yield from (inner.xreplace(some) for inner in _premises(claim.body))
    else:
        yield sp.true
