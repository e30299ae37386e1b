"""One cell of the audit: a short search, arguments for all lotteries, a long search, then few branches.

A proof for few branches comes last, lest it hide a counterexample with more.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from time import monotonic

from certeq.core.errors import TimeLimitError, UndecidedError, UndefinedError
from certeq.numeric.compare import preference
from certeq.proofs.axioms.outcome import AxiomVerdict
from certeq.proofs.counterexamples.axioms.grids import Hunt, far_grids, plain_grids, sure_amounts
from certeq.proofs.prover import new_search
from certeq.proofs.tactics import axioms as tactics
from certeq.proofs.trusted.axioms import Axiom, Payoffs, Satisfies, Statement
from certeq.proofs.trusted.kernel import Goal, Proof
from certeq.symbolic.lotteries.lottery import sure
from certeq.symbolic.theories import margins
from certeq.symbolic.theories.theory import Theory

_FEW = {True: 6, False: 3}  # branches, for a theory with a value and for a pairwise one


def examine(theory: Theory, axiom: Axiom, payoffs: Payoffs, seconds: float) -> Iterator[AxiomVerdict]:
    """The cell as it stands after each step. The last is the result."""
    statement, hunt = Statement(theory, axiom, payoffs), Hunt(theory, axiom, payoffs)
    few = statement._replace(branches=_FEW[margins.has_value(theory)])
    deadline = monotonic() + seconds
    share = seconds / 3  # for each attempt at a proof, so that none starves the steps after it

    def check_time() -> None:
        if monotonic() > deadline:
            raise TimeLimitError(f"stopped at the time limit of {seconds:g} s")

    for grids, attempts in (
        ((), [] if hunt.fast else [(statement, 1)]),  # where even a short search could use up the time
        (plain_grids(theory, axiom, payoffs), [(statement, 1)]),
        (far_grids(theory, axiom, payoffs), [(statement, 3), (few, 1), (few._replace(branches=2), 0)]),
    ):
        for _ in hunt.through(grids):
            yield AxiomVerdict(statement, witness=hunt.witness, searched=str(hunt))
            check_time()
        for claimed, effort in [] if hunt.witness else attempts:
            check_time()
            if proof := _prove(claimed, effort, share):
                yield (cell := AxiomVerdict(claimed, proof, searched=str(hunt)))
                defined = (_defined(each._replace(axiom=None), share) for each in (statement, claimed))
                yield replace(cell, defined=next(filter(None, defined), None))
                return
    if hunt.witness:
        yield AxiomVerdict(statement, witness=hunt.simplest())


def gap(theory: Theory, payoffs: Payoffs) -> str | None:
    """A sure amount at which the theory is undefined, and why. Raises if every one that was tried is such."""
    gaps, amounts = [], sure_amounts(theory, payoffs)
    for amount in amounts:
        try:
            with suppress(UndecidedError):
                preference(theory, sure(amount), sure(amount))
        except UndefinedError as error:
            gaps.append(f"undefined at a sure {sure(amount)}: {error}")
    if len(gaps) == len(amounts) and not Hunt.anywhere(theory, payoffs):
        raise UndefinedError(f"{theory} seems to be defined for no lottery with {payoffs}; it is {gaps[0]}")
    return gaps[0] if gaps else None


def _prove(statement: Statement, effort: int, seconds: float) -> Proof | None:
    search = new_search(seconds)
    with suppress(TimeLimitError):
        for level in range(effort + 1):
            if proof := tactics.prove(Goal((), Satisfies(statement)), search.at(level)):
                return proof
    return None


@lru_cache(maxsize=64)
def _defined(statement: Statement, seconds: float) -> Proof | None:
    return _prove(statement, 1, seconds)
