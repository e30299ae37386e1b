"""Theories against the eight axioms."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from certeq.core import limits, worker
from certeq.core.aliases import TheoryLike
from certeq.core.errors import InputError, LimitError, TimeLimitError, UndecidedError
from certeq.jobs import inputs
from certeq.jobs.audit_result import Audit, TheoryAudit, payoff_range
from certeq.proofs.axioms.audit import examine, gap
from certeq.proofs.axioms.outcome import AxiomVerdict
from certeq.proofs.axioms.parameters import ParametricVerdict, examine_with_symbols
from certeq.proofs.trusted.axioms import AXIOMS, Axiom, Payoffs, Statement
from certeq.symbolic.theories.theory import Theory


def audit(
    *theories: TheoryLike,
    payoffs: Any = "0..oo",
    axioms: str | Iterable[str] = tuple(AXIOMS),
    timeout: float = limits.SECONDS,
    progress: Callable[[int, int], None] = lambda done, total: None,
    assume: str | Iterable[str] = (),
) -> Audit:
    """Prove or refute each axiom for each theory, over a range of payoffs. `timeout` is for each cell.

    With symbols in a theory, `proved` is for all values that meet `assume`, and `refuted` for those shown.
    """
    worker.warm_up()
    given = [each for part in theories for each in (part if isinstance(part, list | tuple) else [part])]
    read, within, wanted = [inputs.theory(t, timeout) for t in given], payoff_range(payoffs), _axioms(axioms)
    if not read:
        raise InputError("an audit needs a theory, such as 'rps'")
    assumed = [assume] if isinstance(assume, str) else list(assume)
    if assumed and not any(theory.free_symbols for theory in read):
        raise InputError("an assumption needs a theory with a symbol, such as kr(loss_aversion=l)")
    gaps = [None if theory.free_symbols else _gap(theory, within, timeout) for theory in read]
    rows: list[TheoryAudit] = []
    for typed, theory, undefined in zip(given, read, gaps, strict=True):
        cells: dict[str, AxiomVerdict] = {}
        for axiom in wanted:
            progress(len(rows) * len(wanted) + len(cells), len(read) * len(wanted))
            cells[axiom.name] = (
                _cell_with_symbols(Statement(theory, axiom, within), assumed, timeout)
                if theory.free_symbols
                else _cell(theory, axiom, within, timeout)
            )
        plain = isinstance(typed, str) and ".py:" not in typed
        rows.append(TheoryAudit(theory, cells, undefined, typed if plain else ""))
    return Audit(tuple(rows), within)


def _axioms(names: str | Iterable[str]) -> list[Axiom]:
    wanted = [names] if isinstance(names, str) else list(names)
    for name in wanted or ["(none)"]:
        if name not in AXIOMS:
            raise InputError(f"unknown axiom {name}; the axioms are {', '.join(AXIOMS)}")
    return [axiom for name, axiom in AXIOMS.items() if name in wanted]


def _gap(theory: Theory, payoffs: Payoffs, seconds: float) -> str | None:
    with suppress(TimeLimitError):
        return worker.call(gap, theory, payoffs, seconds=seconds)
    return None


def _cell_with_symbols(statement: Statement, assumed: list[str], seconds: float) -> AxiomVerdict:
    try:
        return worker.call(examine_with_symbols, statement, assumed, seconds, seconds=seconds)
    except (UndecidedError, LimitError) as error:
        return ParametricVerdict(statement, searched=str(error))


def _cell(theory: Theory, axiom: Axiom, payoffs: Payoffs, seconds: float) -> AxiomVerdict:
    """What was settled when the work ended, however it ended."""
    cell = AxiomVerdict(Statement(theory, axiom, payoffs), searched="nothing was searched")
    try:
        for step in worker.stream(examine, theory, axiom, payoffs, seconds, seconds=seconds):
            cell = step
    except (UndecidedError, LimitError) as error:
        return cell if cell.verdict != "unknown" else replace(cell, searched=f"{cell.searched}; {error}")
    return cell
