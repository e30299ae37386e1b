"""The values of one unknown at which a claim holds."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from html import escape
from typing import Any

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core import limits, worker
from certeq.core.aliases import ClaimLike, JsonObject
from certeq.core.errors import InputError, TimeLimitError
from certeq.core.nodes import Equal, Less
from certeq.core.sign import holds
from certeq.core.text import only_if
from certeq.jobs import inputs
from certeq.numeric.analysis.roots import Root
from certeq.numeric.analysis.solution_sets import runs, solution_set
from certeq.numeric.calculus import CellWithCalculus
from certeq.numeric.integration.integrals import Inverter
from certeq.numeric.number import DIGITS, Number, check_digits
from certeq.proofs.rereading import confirm_runs
from certeq.symbolic.notation.inputs import as_formula, as_number
from certeq.symbolic.notation.scope import Scope
from certeq.symbolic.terms.binders import Binder, ForAll
from certeq.symbolic.terms.formula import Formula
from certeq.symbolic.terms.printing import amount, text
from certeq.symbolic.theories.satisfaction import Complies

_RANGE = re.compile(r"(?P<name>[^=]+)(=(?P<low>.+?)\.\.(?P<high>.+))?", re.DOTALL)
_LONGEST_FORM = 24  # characters of an exact end that is shown


@dataclass(frozen=True, repr=False)
class Interval:
    """An end that is None is infinite. A lone point has equal ends."""

    low: Number | None
    high: Number | None
    closed: tuple[bool, bool]  # whether each end belongs to it

    def __iter__(self) -> Iterator[Number | None]:
        return iter((self.low, self.high))

    @property
    def is_point(self) -> bool:
        return self.low is not None and self.low is self.high

    def to_json(self) -> list[JsonObject | None]:
        return [
            end.to_json() | {"closed": closed} if end else None
            for end, closed in zip(self, self.closed, strict=True)
        ]

    def describe(self, name: str) -> str:
        if self.low and self.is_point:
            return f"{name} = {_shown(self.low)}"
        left, right = ("<=" if closed else "<" for closed in self.closed)
        low, high = _shown(self.low) if self.low else "-oo", _shown(self.high) if self.high else "oo"
        line = f"{low} {left} {name} {right} {high}"
        if self.low and self.high and float(self.low.decimal) == float(self.high.decimal):
            line += f", a stretch about {float(self.high.upper - self.low.lower):.0e} wide"
        return line

    def __repr__(self) -> str:
        return self.describe("·")


@dataclass(frozen=True, repr=False)
class Solution:
    """Everywhere else in the range the claim is defined and false."""

    claim: str
    formula: Formula
    unknown: sp.Symbol
    range: tuple[Expr, Expr]
    holds: tuple[Interval, ...]
    undecided: tuple[Interval, ...]
    undefined: tuple[Interval, ...]

    @property
    def status(self) -> int:
        return 3 if self.undecided else 0

    def to_json(self) -> JsonObject:
        read = {
            "claim": text(self.formula.expr),
            "for": text(self.unknown),
            "range": [*map(text, self.range)],
        }
        return {name: [each.to_json() for each in found] for name, found in self._lists()} | read

    def __repr__(self) -> str:
        name, read = text(self.unknown), text(self.formula.expr)
        lines = [
            f"claim      {read if len(read) <= 2 * len(self.claim) + 40 else self.claim}",
            f"for        {name} from {amount(self.range[0])} to {amount(self.range[1])}",
        ]
        if not self.holds:
            lines.append("holds      nowhere" + only_if(self.undecided, " that is decided"))
        return "\n".join(
            lines + [f"{title:11}{each.describe(name)}" for title, found in self._lists() for each in found]
        )

    def _repr_html_(self) -> str:
        return f"<pre>{escape(repr(self))}</pre>"

    def _lists(self) -> list[tuple[str, tuple[Interval, ...]]]:
        return [("holds", self.holds), ("undecided", self.undecided), ("undefined", self.undefined)]


def solve(
    claim: ClaimLike,
    unknown: Any = None,
    low: Any = None,
    high: Any = None,
    *,
    digits: int = DIGITS,
    theories: Mapping[str, Any] | Iterable[str] | None = None,
    timeout: float = limits.SECONDS,
) -> Solution:
    """`solve(claim, "g=0.3..2")` or `solve(claim, "g", 0.3, 2)`. An end that is left out is infinite.

    `theories` gives names, for use in the claim, to theories or their classes.
    """
    worker.warm_up()
    check_digits(digits)
    return worker.call(
        _solve, claim, inputs.scope(theories, timeout), unknown, low, high, digits, timeout, seconds=timeout
    )


def _solve(
    claim: ClaimLike, scope: Scope, unknown: Any, low: Any, high: Any, digits: int, seconds: float
) -> Solution:
    x = None
    if unknown is not None:
        if not (match := _RANGE.fullmatch(str(unknown))) or "..." in str(unknown):
            raise InputError("write the unknown and its range as g=0.3..2")
        if not (x := as_formula(match["name"]).expr).is_Symbol:
            raise InputError(f"{match['name'].strip()} is not a name that can vary")
        low, high = (match["low"], match["high"]) if match["low"] else (low, high)
        scope = scope.bind(x.name, x)
    formula = as_formula(claim, "claim", scope)
    x = x or min(formula.free_symbols, key=str, default=None)
    if others := sorted(map(text, formula.free_symbols - {x})):
        raise InputError(f"solve takes one unknown, {text(x)}, so it needs a value for {', '.join(others)}")
    if x is None or (formula.free_symbols != {x} and not _mentions(claim, x)):
        raise InputError(f"the claim has no unknown{'' if x is None else f' {text(x)}'}")
    ends = _end(low, -sp.oo), _end(high, sp.oo)
    if ends[0] == sp.oo or ends[1] == -sp.oo or holds(Less(ends[1], ends[0])) is not False:
        raise InputError("a range goes from the lower end to the higher")
    ends = ends if holds(Less(*ends)) else (ends[0], ends[0])
    found: dict[str, list[Interval]] = {"true": [], "undecided": [], "undefined": []}
    settled = _without_axioms(formula, x, ends, seconds)
    stretches = [*runs(solution_set(settled, x, *ends, helper=_Prover(seconds), cell=_cell(formula)))]
    if isinstance(claim, str):
        confirm_runs(stretches, x, partial(_typed_in, claim, scope))
    for run in stretches:
        if run.outcome in found:
            numbers = {end: end.number(digits) if end.finite else None for end in (run.low, run.high)}
            found[run.outcome].append(Interval(numbers[run.low], numbers[run.high], run.closed))
    typed = " ".join(claim.split()) if isinstance(claim, str) else text(formula.expr)
    return Solution(typed, formula, x, ends, *map(tuple, found.values()))


def _without_axioms(formula: Formula, x: sp.Symbol, ends: tuple[Expr, Expr], seconds: float) -> Formula:
    if not formula.expr.has(Complies):
        return formula
    from certeq.proofs.thresholds import characterised  # it loads the prover

    return characterised(formula, x, *ends, seconds / 2)


def _typed_in(claim: str, scope: Scope, numbers: Mapping[sp.Symbol, Expr]) -> Formula:
    for x, number in numbers.items():
        scope = scope.bind(x.name, Formula(number))
    return as_formula(claim, "claim", scope)


def _cell(formula: Formula) -> type[CellWithCalculus]:
    if not (formula.expr.has(ForAll) or formula.domain.has(ForAll)):
        return CellWithCalculus
    from certeq.proofs.trusted.rules.elimination import CellWithQuantifiers  # it loads the prover's algebra

    return CellWithQuantifiers


class _Prover(Inverter):
    """The prover settles what balls cannot: tangencies, and stretches that end at a singular point."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds / 3

    @cached_property
    def search(self) -> Any:
        from certeq.proofs.prover import new_search  # it loads only where balls do not suffice

        return new_search(self.seconds).at(2)

    def zeros(self, term: Expr, x: sp.Symbol) -> list[Expr]:
        """Those of the derivative too, for a tangency."""
        terms = (term, term.diff(x)) if sp.count_ops(term) < 40 and not term.has(Binder) else ()
        return [guess for each in terms for guess in Inverter.zeros(self, each, x)]

    def shows(self, condition: Boolean, x: sp.Symbol, low: Root, high: Root) -> bool:
        from certeq.proofs.trusted.kernel import Goal

        if low is high and low.exact is not None:
            facts = [Equal(x, low.exact)]
        else:
            facts = [Less(_bound(low, -1), x), Less(x, _bound(high, 1))]
        try:
            return bool(
                self.search.prove(Goal((), condition).given(*(f for f in facts if not f.has(sp.oo, -sp.oo))))
            )
        except TimeLimitError:
            return False


def _bound(end: Root, outwards: int) -> Expr:
    """The end itself if it is simple, or else a short number beyond it."""
    if end.exact is not None and len(text(end.exact)) <= 12:
        return end.exact
    at = sp.Rational(end.high if outwards > 0 else end.low)
    if abs(at) > 10**6:
        return outwards * sp.oo if at * outwards > 0 else -outwards * sp.Integer(10**6)
    return (sp.floor(at * outwards * 1000) + 1) * sp.Rational(outwards, 1000)


def _mentions(claim: ClaimLike, x: sp.Symbol) -> bool:
    """As in x = x, where it has cancelled."""
    return isinstance(claim, str) and x.name in re.findall(r"[^\W\d]\w*", claim)


def _end(value: Any, missing: Expr) -> Expr:
    word = str(value).strip().replace("−", "-").replace("∞", "oo").replace("inf", "oo").lstrip("+")
    if value is None or word in ("oo", "-oo"):
        return missing if value is None else sp.oo if word == "oo" else -sp.oo
    if (end := as_number(value)).free_symbols:
        raise InputError(f"the ends of a range must be numbers, not {text(end)}")
    return end


def _shown(number: Number) -> str:
    if number.form is None or len(form := amount(number.form)) > _LONGEST_FORM:
        return number.decimal
    return form if "/" not in form and number.form.is_Rational else f"{number.decimal} ({form})"
