"""A symbolic-numeric workbench for theories of choice under risk. Names load on first use."""

from importlib import import_module
from typing import Any

_HOMES = {
    "core.errors": "CerteqError InputError LimitError NoEquivalentError UndecidedError UndefinedError "
    "Interrupted",
    "symbolic.terms.formula": "require",
    "symbolic.terms.function": "Function Weighting",
    "symbolic.lotteries.lottery": "Lottery",
    "symbolic.lotteries.acts": "Pair",
    "symbolic.notation.inputs": "Theory ValueTheory",  # with the notation, they can read text
    "numeric.number": "Number",
    "jobs.inputs": "lottery theory",
    "jobs.derive": "derive",
    "jobs.compare": "compare",
    "jobs.equivalents": "certainty_equivalent",
    "jobs.batches": "certainty_equivalents",
    "jobs.cycles": "find_cycles grid strongest_cycle",
    "jobs.prove": "prove",
    "jobs.check": "check",
    "jobs.saving": "save",
    "jobs.recheck": "recheck",
    "jobs.solve": "solve",
    "jobs.audit": "audit",
    "jobs.theories": "theories",
    "jobs.simulate": "simulate",
    "jobs.fit": "fit",
    "jobs.separate": "separate",
    "jobs.people": "observed_cycles solve_choices",
    "tables.columns": "table",
    "jobs.plot": "plot plotted",
}
_MODULES = {name: module for module, names in _HOMES.items() for name in names.split()}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'certeq' has no attribute {name!r}")
    return getattr(import_module(f"certeq.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(_MODULES)
