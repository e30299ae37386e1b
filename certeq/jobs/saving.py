"""`save`: the proofs and witnesses of a result, in a file that `recheck` reads."""

import json
import os
from collections.abc import Callable, Mapping
from typing import Any

from certeq.core import limits
from certeq.core.errors import InputError, UndecidedError
from certeq.files import replacing
from certeq.jobs.audit_result import Audit
from certeq.jobs.prove import Decision
from certeq.jobs.recheck import FORMAT, Place, headings, recheck_audit, recheck_worksheet
from certeq.jobs.worksheets import Check
from certeq.proofs.evidence import Data, axiom_data, verdict_data
from certeq.proofs.trusted.terms import FormatError
from certeq.proofs.trusted.verdict import Verdict
from certeq.symbolic.notation.scope import Scope

Losses = Mapping[Place, str]
_UNKNOWN = {"verdict": "unknown"}


def save(
    result: Check | Decision | Audit, path: str | os.PathLike[str], timeout: float = limits.SECONDS
) -> None:
    """Store what `check`, `prove` or `audit` gave. `timeout` is for the recheck of each verdict.

    The file holds only what was seen to recheck. Any other verdict is stored as `unknown`, and then
    `UndecidedError` is raised.
    """
    if isinstance(result, Check):
        verdicts = {claim.line: claim.result for claim in result.claims}
        ordered = [verdicts[line] for line in headings(result.worksheet)]
        data, lost = _worksheet(result.worksheet, ordered, result.names, timeout)
    elif isinstance(result, Decision):
        for worksheet in result.worksheets:
            data, lost = _worksheet(worksheet, [result.result or Verdict("unknown")], result.names, timeout)
            if not lost:
                break
    elif isinstance(result, Audit):
        data, lost = _audit(result, timeout)
    else:
        raise InputError("`save` takes what `check`, `prove` or `audit` gave")
    with replacing(path, [result.source] if isinstance(result, Check) else []) as draft:
        draft.write_text(_laid_out({"format": FORMAT} | data) + "\n", encoding="utf-8")
    if lost:
        raise UndecidedError(f"{path} has `unknown` for what did not recheck: {'; '.join(lost.values())}")


def _worksheet(
    text: str, verdicts: list[Verdict | None], names: Scope, timeout: float
) -> tuple[Data, Losses]:
    typed = list(headings(text).values())
    claims = [
        heading | ({"verdict": None} if verdict is None else _attempt(verdict_data, verdict))
        for heading, verdict in zip(typed, verdicts, strict=True)
    ]
    data = {"worksheet": text, "theories": list(names.names), "claims": claims}
    lost = recheck_worksheet("", data, names, timeout, None).rejected
    for place, heading in enumerate(typed):
        if place in lost:
            claims[place] = heading | _UNKNOWN
    return data, lost


def _audit(audit: Audit, timeout: float) -> tuple[Data, Losses]:
    if any(row.theory.free_symbols for row in audit.rows):
        raise InputError("to save an audit with symbols, state it as claims such as satisfies(T, dominance)")
    rows: list[Data] = [
        {
            "theory": row.typed or str(row.theory),
            "python": not row.theory.is_built_in(),
            "axioms": {name: _attempt(axiom_data, cell) for name, cell in row.axioms.items()},
        }
        for row in audit.rows
    ]
    data = {"payoffs": "{}..{}".format(*audit.payoffs), "audit": rows}
    own = [row.theory for row in audit.rows if not row.theory.is_built_in()]
    lost = recheck_audit(data, own, timeout, None).rejected
    for place, row in enumerate(rows):
        row["axioms"] |= {name: _UNKNOWN for name in row["axioms"] if (place, name) in lost}
    return data, lost


def _attempt(as_data: Callable[[Any], Data], verdict: Any) -> Data:
    """Without its evidence if that has no form as data, so that the recheck reports it."""
    try:
        return as_data(verdict)
    except (FormatError, RecursionError):
        return {"verdict": verdict.verdict}


def _laid_out(value: Any, indent: str = "") -> str:
    """JSON with a line for each step, so that a step can be found and two files compared."""
    inner = indent + " "
    if isinstance(value, dict) and value.keys().isdisjoint({"rule", "Witness"}):
        parts = [f"{inner}{json.dumps(key)}: {_laid_out(each, inner)}" for key, each in value.items()]
        return "{\n" + ",\n".join(parts) + f"\n{indent}}}"
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return "[\n" + ",\n".join(inner + _laid_out(each, inner) for each in value) + f"\n{indent}]"
    return json.dumps(value, ensure_ascii=False)
