"""The model's probabilities, from dicts, arrays, DataFrames or formulas.

They range over contexts c, money labels m and options x, nested in that order: what is given comes first,
and a DataFrame's rows are the given. A formula is written in c and m, and a density lives on (0, oo).
"""

from collections.abc import Callable, Hashable, Iterator, Mapping
from html import escape
from typing import Any

import sympy as sp
from sympy import Expr

from certeq.core.errors import InputError, UndefinedError
from certeq.core.nodes import to_sympy
from certeq.core.text import only_if
from certeq.magnitude import densities
from certeq.magnitude.nesting import entries, nest
from certeq.symbolic.lotteries.lottery import decided_sign
from certeq.symbolic.notation.inputs import as_number
from certeq.symbolic.terms.formula import Formula
from certeq.symbolic.terms.printing import amount, latex

VARIABLES = {"c": sp.Symbol("c"), "m": sp.Symbol("m")}
_NOUNS = {"c": "context", "m": "label", "x": "option"}
_ROUNDING = sp.Rational(1, 10**6)  # how far from 1 a law may sum, to be rescaled


class Table(Mapping[Any, Any]):
    """Exact SymPy numbers by name, or further tables. It is accepted wherever a dict is."""

    def __init__(self, entries: Mapping[Any, Any]) -> None:
        self._entries = {k: Table(v) if isinstance(v, Mapping) else to_sympy(v) for k, v in entries.items()}

    def __getitem__(self, key: Any) -> Any:
        return self._entries[key]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def __repr__(self) -> str:
        return repr(self._entries)

    def _repr_html_(self) -> str:
        cells = (
            (k, v._repr_html_() if isinstance(v, Table) else rf"\({escape(latex(v))}\)")
            for k, v in self.items()
        )
        return (
            f"<table>{''.join(f'<tr><th>{escape(str(k))}</th><td>{v}</td></tr>' for k, v in cells)}</table>"
        )


class Space:
    """The contexts, labels and options that a calculation's tables agree on. None stands for (0, oo)."""

    def __init__(self) -> None:
        self.axes: dict[str, list[Hashable] | None] = {}

    def keys(self, axis: str) -> list[Any]:
        """What an axis runs over: for a density, its variable."""
        return [VARIABLES[axis]] if (keys := self.axes[axis]) is None else keys

    def total(self, axis: str, term: Callable[[Any], Expr]) -> Expr:
        """The sum over a table's keys, or the integral over a density's range."""
        terms = sp.Add(*map(term, self.keys(axis)))
        return densities.integral(terms, VARIABLES[axis]) if self.axes[axis] is None else terms

    def result(self, axis: str, entry: Callable[[Any], Expr]) -> Any:
        """A table, or a formula."""
        table = Table({key: entry(key) for key in self.keys(axis)})
        return table[VARIABLES[axis]] if self.axes[axis] is None else table

    def member(self, axis: str, key: Any) -> Any:
        if (keys := self.axes[axis]) is None:
            if decided_sign(key := number(key, f"{_NOUNS[axis]}s")) <= 0:
                raise InputError(
                    f"under a density the {_NOUNS[axis]}s are positive, but one is {amount(key)}"
                )
        elif not isinstance(key, Hashable) or key not in keys:
            raise InputError(f"there is no {_NOUNS[axis]} {key!r}, only {_listed(keys)}")
        return key

    def law(self, name: str, source: Any, layouts: str) -> "Chances":
        """Probabilities that sum to 1 over the layouts' last axis. An entry that is left out is 0."""
        axis, nested = layouts[-1], nest(name, source)
        if any(not depth or densities.is_density(entry, VARIABLES[axis]) for depth, entry in entries(nested)):
            self.axes[axis] = None
        law = Chances(self, name, nested, layouts, optional=axis, most=None)
        for c in self.keys("c") if axis == "m" and "c" in self.axes else [None]:
            at = {} if c is None else {"c": c}
            total = densities.simplified(self.total(axis, lambda key, at=at: law(**at, **{axis: key})))  # type: ignore[misc]
            if total != 1 and (total.free_symbols or decided_sign((total - 1) ** 2 - _ROUNDING**2) > 0):
                where = f" for the context {c!r}" if at and self.axes["c"] else ""
                verb = "integrates over (0, oo)" if self.axes[axis] is None else "sums"
                raise InputError(f"{name}{where} {verb} to {amount(total)}, not to 1")
            law.sums[c] = total
        return law


class Chances:
    """A table in the first of the layouts that fits, such as "cx"; "-" is a lone entry.

    Only a key of the `optional` axis may be left out.
    """

    def __init__(
        self, space: Space, name: str, source: Any, layouts: str, optional: str = "", most: int | None = 1
    ) -> None:
        self.space, self.name, self.optional, self.most = space, name, optional, most
        self.layout = self._layout(nested := nest(name, source), layouts)
        self.open = set(self.layout) - set(space.axes)  # the axes whose keys this table introduces
        self.cells = dict(self._cells(nested, ()))
        self.rows = {keys[:-1] for keys in self.cells} if optional and self.layout.endswith(optional) else ()
        self.sums: dict[Any, Expr] = {}  # of a law, by its context

    def __call__(self, **at: Any) -> Expr:
        keys = tuple(at[axis] for axis in self.layout)
        if keys not in self.cells:
            if keys[:-1] in self.rows:
                return sp.S.Zero
            raise InputError(f"{self._place(keys)} is missing")
        formula = self.cells[keys]
        values = {
            symbol: number(at[axis], f"{self.name} is a formula in {axis}, so the {_NOUNS[axis]}s")
            for axis, symbol in VARIABLES.items()
            if symbol in formula.free_symbols and axis in at and at[axis] is not symbol
        }
        if values:
            formula = self._checked(formula.at(values), keys)
        return formula.expr / self.sums.get(at.get("c") if self.optional == "m" else None, 1)

    def listed(self, **at: Any) -> Expr:
        """1 where the table has an entry, and 0 where its row has none."""
        keys = tuple(at[axis] for axis in self.layout)
        if not any(each[:-1] == keys[:-1] for each in self.cells):
            raise InputError(f"{self._place(keys[:-1])} is missing")
        return sp.S(int(keys in self.cells))

    def _layout(self, nested: Any, layouts: str) -> str:
        axes, depths = self.space.axes, {depth for depth, _ in entries(nested)}
        if len(depths) > 1:
            raise InputError(f"the entries of {self.name} are not all nested alike")
        # A continuous axis has no keys: its variable stands in the entries.
        forms = [
            "".join(a for a in each.strip("-") if axes.get(a, []) is not None) for each in layouts.split()
        ]
        if not (fitting := [form for form in forms if len(form) in depths]):
            wanted = (
                "".join(f"{{{_NOUNS[a]}: " for a in form) + "chance" + "}" * len(form) for form in forms
            )
            raise InputError(f"{self.name} must have the form {' or '.join(dict.fromkeys(wanted))}")
        named = (f for f in fitting if isinstance(nested, dict) and set(nested) <= set(axes.get(f[0]) or ()))
        return next(named, fitting[0])

    def _cells(self, nested: Any, keys: tuple[Any, ...]) -> Iterator[tuple[tuple[Any, ...], Formula]]:
        if len(keys) == len(self.layout):
            try:
                formula = densities.formula(nested, VARIABLES.get(self.optional))
            except InputError as error:
                raise InputError(f"{self._place(keys)}: {error}") from None
            waits = any(self.space.axes.get(a) and s in formula.free_symbols for a, s in VARIABLES.items())
            yield keys, formula if waits else self._checked(formula, keys)
            return
        axis = self.layout[len(keys)]
        known, noun = self.space.axes.setdefault(axis, []), _NOUNS[axis]
        assert known is not None
        if isinstance(nested, list):
            if known and len(nested) != len(known):
                raise InputError(f"{self._place(keys)} has {len(nested)} entries for {len(known)} {noun}s")
            nested = dict(zip(known or range(len(nested)), nested, strict=True))
        members = set(known)
        for key, inner in nested.items():
            if key not in members:
                if axis not in self.open:
                    raise InputError(
                        f"{self.name} has the {noun} {key!r}, but the {noun}s are {_listed(known)}"
                    )
                known.append(key)
            yield from self._cells(inner, (*keys, key))

    def _checked(self, formula: Formula, keys: tuple[Any, ...]) -> Formula:
        if fault := densities.fault(formula, self.most):
            raise InputError(f"{self._place(keys)} {fault}")
        return formula

    def _place(self, keys: tuple[Any, ...]) -> str:
        return self.name + "".join(f"[{key!r}]" for key in keys)


def number(value: Any, what: str) -> Expr:
    try:
        if not (exact := as_number(value)).free_symbols and exact not in (sp.oo, -sp.oo):
            return exact
    except InputError:
        pass
    raise InputError(f"{what} must be finite numbers, but one is {value!r}")


def quotient(top: Expr, bottom: Expr, problem: str) -> Expr:
    if bottom == 0 or (not bottom.free_symbols and decided_sign(bottom) == 0):
        raise UndefinedError(problem)
    return densities.simplified(top / bottom)


def _listed(keys: list[Any]) -> str:
    return ", ".join(map(repr, keys[:8])) + only_if(len(keys) > 8, ", …")
