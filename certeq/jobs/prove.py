"""Decide one claim, in a worker that is stopped at the time limit."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from html import escape
from time import monotonic
from typing import Any

import sympy as sp
from sympy import Expr

from certeq.core import limits, worker
from certeq.core.aliases import ClaimLike, JsonObject
from certeq.core.errors import InputError, TimeLimitError, UndecidedError
from certeq.core.nodes import AtMost, Equal, Less, Whole
from certeq.jobs import inputs
from certeq.jobs.repairs import find_repairs
from certeq.proofs.deciding import decide_typed
from certeq.proofs.outcomes import Repair
from certeq.proofs.outline.explained import Explained, Subject, commented
from certeq.proofs.prover import decide
from certeq.proofs.trusted import transcript
from certeq.proofs.trusted.problem import Problem
from certeq.proofs.trusted.rules.signs import signs_from
from certeq.proofs.trusted.verdict import HasVerdict, Name, Verdict
from certeq.proofs.worksheet.context import Context
from certeq.proofs.worksheet.lines import WorksheetLine, statements
from certeq.symbolic.notation.inputs import as_formula
from certeq.symbolic.notation.scope import Scope
from certeq.symbolic.terms.formula import Formula
from certeq.symbolic.terms.printing import latex, text

_WIDTH = 400  # characters of a formula that are shown
_MEANINGS: dict[str, Callable[[Expr], Any]] = {
    "positive": lambda x: Less(0, x),
    "negative": lambda x: Less(x, 0),
    "nonnegative": lambda x: AtMost(0, x),
    "nonpositive": lambda x: AtMost(x, 0),
    "nonzero": lambda x: sp.Not(Equal(x, 0)),
    "zero": lambda x: Equal(x, 0),
    "integer": Whole,
    "even": lambda x: Whole(x / 2),
    "odd": lambda x: Whole((x + 1) / 2),
}


@dataclass(frozen=True, repr=False)
class Decision(Explained, HasVerdict):
    """A claim as it was read, and its verdict. It is true only if the claim is `proved`."""

    claim: str
    assumptions: tuple[str, ...] = ()
    domain: tuple[str, ...] = ()  # what definedness takes, where the assumptions do not plainly give it
    latex: str = ""
    verdict: Name = "unknown"
    witness: Mapping[str, str] | None = None
    proof: Mapping[str, Any] | None = None
    reason: str = ""
    notes: tuple[str, ...] = ()
    point: Mapping[sp.Symbol, Expr] = field(default_factory=dict)  # the witness's closed forms, in SymPy
    repairs: tuple[Repair, ...] = ()  # of a claim that fails, the best first
    typed: tuple[Context, WorksheetLine] | None = field(default=None, compare=False)  # if it came as text
    # For `save`: the evidence, the claim as a worksheet (as typed, then as read), and the theories' names.
    result: Verdict | None = field(default=None, compare=False)
    worksheets: tuple[str, ...] = field(default=(), compare=False)
    names: Scope = field(default_factory=Scope, compare=False)

    def subject(self) -> Subject | None:
        if not (self.result is not None and self.result.proof):
            return None
        context, typed = (self.typed[0], self.typed[1].text) if self.typed else (None, "")
        return Subject(self.result.proof, self.result.problem, context, typed)

    def to_json(self, explain: bool = False, latex: bool = False) -> JsonObject:
        keys = ("verdict", "witness", "proof", "reason", "notes", "claim", "assumptions", "domain")
        repairs = {"repairs": [each.to_json() for each in self.repairs]} if self.witness is not None else {}
        typed = {"text": self.typed[1].text if self.typed else self.claim}
        return {key: getattr(self, key) for key in keys} | typed | repairs | self.explanation(explain, latex)

    def text(self, explain: bool = False, full: bool = False, latex: bool = False) -> str:
        proof = self.explain(full, latex) if explain or full or latex else ""
        return "\n\n".join(filter(None, (commented(str(self)) if latex else str(self), proof)))

    def __str__(self) -> str:
        typed = " ".join(self.typed[1].text.split()) if self.typed else self.claim
        echo = [] if typed.replace(" ", "") == self.claim.replace(" ", "") else [typed]
        rows = {"typed": echo, "claim": [self.claim], "assuming": self.assumptions, "needs": self.domain}
        read = (f"  {name:9}{transcript.brief(', '.join(row))}" for name, row in rows.items() if row)
        return "\n".join(
            (repr(self), *read, *(f"  note     {note}" for note in self.notes), *self.repair_lines())
        )

    def repair_lines(self) -> list[str]:
        return [f"  repair   {each}" for each in self.repairs]

    def _repr_html_(self) -> str:
        short = 0 < len(self.latex) < 5 * _WIDTH
        claim = f"$${escape(self.latex)}$$" if short else f"<pre>{escape(transcript.brief(self.claim))}</pre>"
        rest = escape(repr(self).removeprefix(self.verdict))
        notes = "".join(
            f"<p>{escape(note)}</p>" for note in (*self.notes, *(f"Repair: {each}" for each in self.repairs))
        )
        proof = f"<details><summary>Proof</summary><pre>{escape(self.explain())}</pre></details>"
        return (
            f"<div>{claim}<p><strong>{self.verdict}</strong>{rest}</p>{notes}{proof * bool(self.proof)}</div>"
        )


def prove(
    claim: ClaimLike,
    assume: Any = (),
    timeout: float = limits.SECONDS,
    theories: Any = None,
    declare: str | Iterable[str] | None = None,
    repair: bool = True,
) -> Decision:
    """The verdict on a claim about all real values of its symbols that meet the assumptions.

    `claim` is text or a SymPy relation; `assume` is one of these or a list of them. What a SymPy symbol
    was declared to be, such as positive, is assumed too. `theories` gives names to your own theories, as in
    {"T": Mine()}. `declare` takes a worksheet's lines, such as "random X" and "function u: concave".
    With `repair`, a claim that fails gets nearby claims that are proved.
    """
    assumed = list(assume) if isinstance(assume, Iterable) and not isinstance(assume, str) else [assume]
    assumed = [
        each for each in assumed if each is not None and not (isinstance(each, str) and not each.strip())
    ]
    if any(isinstance(each, bool | sp.logic.boolalg.BooleanAtom) for each in (claim, *assumed)):
        raise InputError("Python or SymPy has already turned this claim into True or False; pass it as text")
    lines = _declarations(declare)
    read = Decision(str(claim), worksheets=(_worksheet(lines, claim, assumed),))
    names = inputs.scope(theories, timeout)
    try:  # two calls, so that the reading outlives a search that has to be stopped
        read, problem, spent = worker.call(_reading, lines, claim, assumed, names, seconds=timeout)
        left = max(timeout - spent, timeout / 10)
        read = replace(read, **worker.call(_evidence, problem, read.typed, left, seconds=left))
    except TimeLimitError:
        return replace(read, reason=f"not settled within the time limit of {timeout:g} s")
    except UndecidedError as error:
        return replace(read, reason=str(error))
    return with_repairs(read, timeout) if repair else read


def with_repairs(decision: Decision, timeout: float = limits.SECONDS) -> Decision:
    if decision.result is None or not (found := decision.result.counterexample):
        return decision
    as_read = Context(decision.names, found.problem.assumptions), WorksheetLine("claim", 0, decision.claim)
    return replace(decision, repairs=find_repairs(found, *(decision.typed or as_read), timeout))


def _declarations(declare: str | Iterable[str] | None) -> list[WorksheetLine]:
    given = (
        list(declare) if isinstance(declare, Iterable) and not isinstance(declare, str) else [declare or ""]
    )
    if not all(isinstance(each, str) for each in given):
        raise InputError('a declaration is text, such as "random X" or "function u: concave"')
    lines = [line for each in given for line in statements(each)]
    for line in lines:
        if line.error or line.keyword in ("claim", "steps", "section"):
            raise InputError(
                f"cannot declare `{line.text}`: a declaration starts with random, function, weighting or let"
            )
    return lines


def _evidence(
    problem: Problem, typed: tuple[Context, WorksheetLine] | None, seconds: float
) -> dict[str, Any]:
    # The search stops a little early, to say what it tried.
    functions = {
        name: [each for owner, each in problem.functions if owner == name] for name, _ in problem.functions
    }
    if typed:
        found = decide_typed(problem.claim, *typed, 0.9 * seconds)
    else:
        found = decide(problem.claim, problem.assumptions, functions, seconds=0.9 * seconds)
    return found.to_json() | {"notes": found.notes, "point": found.point, "result": found}


def _reading(
    lines: list[WorksheetLine], given: Any, assumed: list[Any], names: Scope
) -> tuple[Decision, Problem, float]:
    """What was read, and the seconds that it took."""
    start = monotonic()
    context = Context(names, tuple(map(Formula, _declared(given, *assumed))))
    for line in lines:
        context = context.after(line)
    for each in assumed:
        if isinstance(each, str):
            context = context.after(WorksheetLine("assume", 0, each))
        else:
            context = replace(context, assumptions=(*context.assumptions, as_formula(each, "claim")))
    claim = (
        context.claim(WorksheetLine("claim", 0, given))
        if isinstance(given, str)
        else as_formula(given, "claim")
    )
    assumptions = context.assumptions
    facts = [each.expr for each in assumptions]
    typeset = r" \quad\text{given}\quad ".join(
        filter(None, (latex(claim.expr), r",\; ".join(map(latex, facts))))
    )
    problem = Problem.of(claim, assumptions, context.functions)
    signs = signs_from(problem.absurdity.facts)
    domain = tuple(text(need.condition) for need in claim.requirements if not signs.holds(need.condition))
    written = text(claim.expr)
    if isinstance(claim.expr, sp.logic.boolalg.BooleanAtom) or len(written) > _WIDTH:
        written = str(given)  # x/x = 1 is folded to true, and a theory's margin may run to pages
    sheets = _worksheet(lines, given, assumed), _worksheet(lines, text(claim.expr), map(text, facts))
    typed = all(isinstance(each, str) for each in (given, *assumed))
    read = Decision(
        written, tuple(map(text, facts)), domain, typeset, worksheets=sheets[not typed :], names=names
    )
    if isinstance(given, str):
        read = replace(read, typed=(context, WorksheetLine("claim", 0, given)))
    return read, problem, monotonic() - start


def _worksheet(declarations: list[WorksheetLine], claim: ClaimLike, assumed: Iterable[Any]) -> str:
    lines = [f"{line.keyword} {line.text}" for line in declarations]
    lines += [*(f"assume {each}" for each in assumed), f"claim: {claim}"]
    return "".join(" ".join(line.split()) + "\n" for line in lines)


def _declared(*given: Any) -> Iterator[Any]:
    """What SymPy's symbols were declared to be."""
    symbols = {s for each in given if isinstance(each, sp.Basic) for s in each.free_symbols}
    if len({symbol.name for symbol in symbols}) < len(symbols):
        raise InputError("two different SymPy symbols have the same name")
    for symbol in sorted(symbols, key=str):
        known = symbol.assumptions0
        meant = [name for name in _MEANINGS if known.get(name)]
        implied = sp.Symbol("x", real=True, **dict.fromkeys(meant, True)).assumptions0
        if extra := sorted(name for name in known if implied.get(name) != known[name]):
            raise InputError(
                f"certeq's symbols are real, and it cannot assume whether {symbol} is {extra[0]}"
            )
        if known.get("positive") or known.get("negative"):
            meant = [name for name in meant if not name.startswith("non")]
        yield from (_MEANINGS[name](sp.Symbol(symbol.name)) for name in meant)
