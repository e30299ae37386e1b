"""`recheck`: saved verdicts, from the claims read afresh and with no search. See `docs/recheck.md`."""

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from certeq.core import limits, worker
from certeq.core.aliases import JsonObject
from certeq.core.errors import InputError, UndecidedError
from certeq.files import read_text
from certeq.jobs import inputs
from certeq.jobs.audit_result import Audit, TheoryAudit, payoff_range
from certeq.jobs.worksheets import Check, Work, run
from certeq.proofs.axioms.outcome import AxiomVerdict
from certeq.proofs.evidence import Data, axiom_from, verdict_from
from certeq.proofs.outline.explained import commented
from certeq.proofs.trusted import axioms
from certeq.proofs.trusted.problem import Problem
from certeq.proofs.trusted.recheck import RejectedError
from certeq.proofs.worksheet.context import Context
from certeq.proofs.worksheet.lines import WorksheetLine, statements
from certeq.proofs.worksheet.sides import with_sides
from certeq.symbolic.notation.inputs import as_theory
from certeq.symbolic.notation.scope import Scope
from certeq.symbolic.theories.theory import Theory

FORMAT = 1
_HIDING = re.compile("[\b\x1b\x9b\ud800-\udfff]")  # a terminal would overwrite a verdict, or fail to print it
Progress = Callable[[int, int], None]
Place = int | tuple[int, str]  # of a saved verdict: which claim it is, or which theory and axiom


@dataclass(frozen=True, repr=False)
class Recheck:
    """The verdicts as they were checked again. It is true only if every saved verdict stands."""

    result: Check | Audit
    rejected: Mapping[Place, str]  # each with where it is and why

    @property
    def status(self) -> int:
        return 1 if self.rejected else 0

    def __bool__(self) -> bool:
        return not self.rejected

    def to_json(self, explain: bool = False, latex: bool = False) -> JsonObject:
        found = self.result.to_json(explain, latex)
        verdicts = found if isinstance(found, dict) else {"audit": found}
        return verdicts | {"stands": bool(self), "rejected": list(self.rejected.values())}

    def text(self, explain: bool = False, full: bool = False, latex: bool = False) -> str:
        ending = [f"Rejected: {each}" for each in self.rejected.values()] or ["Every saved verdict stands."]
        return "\n".join([self.result.text(explain, full, latex), *map(commented if latex else str, ending)])

    __repr__ = text


def recheck(
    proofs: str | os.PathLike[str],
    timeout: float = limits.SECONDS,
    progress: Progress | None = None,
    theories: Any = None,
) -> Recheck:
    """Check the file that `save` wrote. `timeout` is for each verdict.

    Nothing in the file is run as code. So `theories` must give again those that came from Python: as `check`
    takes them, or for an audit as a list.
    """
    worker.check_seconds(timeout)
    source = os.fspath(proofs)
    match data := _loaded(source):
        case {"worksheet": str(), "theories": list(wanted), "claims": list(claims)} if _all(dict, claims):
            names = inputs.scope(theories, timeout)
            if missing := [str(name) for name in wanted if str(name) not in names.names]:
                raise InputError(
                    f"{source} was saved with the theory {missing[0]}, which it does not hold; "
                    f"name it again, as in --theory {missing[0]}=mine.py:Mine"
                )
            return recheck_worksheet(source, data, names, timeout, progress)
        case {"payoffs": str(), "audit": list(rows)} if rows and all(map(_is_row, rows)):
            listed = theories if isinstance(theories, list | tuple) else [theories] if theories else []
            return recheck_audit(data, [inputs.theory(each, timeout) for each in listed], timeout, progress)
    raise InputError(f"{source} is damaged: it holds neither a worksheet's claims nor an audit")


def _loaded(source: str) -> Data:
    try:
        data = json.loads(read_text(source))
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{source} is not a whole file of saved proofs, since it is not JSON: {error}"
        ) from None
    if not isinstance(data, dict) or "format" not in data:
        raise InputError(f"{source} is not a file of saved proofs; write one with --save")
    if type(data["format"]) is not int or data["format"] != FORMAT:
        raise InputError(f"{source} is in format {data['format']!r}, and this certeq reads format {FORMAT}")
    if _HIDING.search(str(data.get("worksheet"))):
        raise InputError(f"{source} is damaged: its worksheet has characters that are not text")
    return data


def _all(kind: type, values: Iterable[Any]) -> bool:
    return all(isinstance(each, kind) for each in values)


def _is_row(row: Any) -> bool:
    match row:
        case {"theory": str(), "python": bool(), "axioms": dict(cells)}:
            return bool(cells) and cells.keys() <= axioms.AXIOMS.keys() and _all(dict, cells.values())
    return False


def headings(worksheet: str) -> dict[int, Data]:
    """By its line, each claim as typed with the declarations in force: what a saved verdict is about."""
    found: dict[int, Data] = {}
    given: list[str] = []
    shared = None
    for line in statements(worksheet):
        if line.keyword == "section":
            given = shared = given if shared is None else shared
        elif line.keyword == "claim":
            found[line.line] = {"name": line.name, "text": line.text, "given": given}
        elif line.keyword != "steps":
            given = [*given, f"{line.keyword} {line.text}"]
    return found


def recheck_worksheet(
    source: str, data: Data, names: Scope, timeout: float, progress: Progress | None
) -> Recheck:
    typed = headings(data["worksheet"])
    saved = dict(zip(typed, data["claims"], strict=False))

    def work(line: WorksheetLine) -> Work:
        return partial(_claim_again, typed[line.line], saved.get(line.line, {}))

    result = run(source, data["worksheet"], names, work, timeout, progress)
    claims = {claim.line: claim for claim in result.claims}
    rejected: dict[Place, str] = {}
    for place, number in enumerate(typed):
        claim = claims[number]
        if claim.verdict != saved.get(number, {}).get("verdict", "absent"):
            rejected[place] = (
                f"line {number}: {'; '.join(claim.details()) or 'the file has no verdict on it'}"
            )
    for place, entry in list(enumerate(data["claims"]))[len(typed) :]:
        rejected[place] = f"the worksheet lacks the saved claim {entry.get('text')!r}"
    return Recheck(result, rejected)


def _claim_again(
    heading: Data, saved: Data, context: Context, line: WorksheetLine, _: float
) -> Iterator[Data]:
    yield {"formula": (formula := context.claim(line))}
    try:
        if saved and saved.get("text") != heading["text"]:
            raise RejectedError(f"the saved verdict is about {saved.get('text')!r}")
        if saved and saved.get("given") != heading["given"]:
            raise RejectedError(f"the saved verdict is given other declarations: {saved.get('given')!r}")
        verdict = verdict_from(saved, Problem.of(formula, context.assumptions, context.functions))
        yield {"result": with_sides(verdict, context, line)}
    except RejectedError as error:
        yield {"error": str(error)}


def recheck_audit(data: Data, own: list[Theory], timeout: float, progress: Progress | None) -> Recheck:
    payoffs, rows = payoff_range(data["payoffs"]), []
    rejected: dict[Place, str] = {}
    for place, row in enumerate(data["audit"]):
        theory, cells = _theory(row, own, timeout), {}
        for name, saved in row["axioms"].items():
            statement = axioms.Statement(theory, axioms.AXIOMS[name], payoffs)
            try:
                cells[name] = worker.call(axiom_from, saved, statement, seconds=timeout)
            except (RejectedError, UndecidedError) as error:
                cells[name] = AxiomVerdict(statement, searched=str(error))
                rejected[place, name] = f"{theory}, {name}: {error}"
        rows.append(TheoryAudit(theory, cells, None))
        if progress:
            progress(len(rows), len(data["audit"]))
    return Recheck(Audit(tuple(rows), payoffs), rejected)


def _theory(row: Data, own: list[Theory], timeout: float) -> Theory:
    """The notation cannot name a file, so reading a theory in it runs nothing."""
    if not row["python"]:
        inputs.concrete(theory := as_theory(row["theory"], Scope(seconds=timeout)))
        return theory
    for theory in own:
        if str(theory) == row["theory"]:
            own.append(own.pop(own.index(theory)))  # two classes may have one name, and then take turns
            return theory
    raise InputError(
        f"the audit was saved with {row['theory']}, a theory in Python, which the file does not hold; "
        "name it again, as in --theory mine.py:Mine"
    )
