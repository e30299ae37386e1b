"""NumPy and mpmath evaluators of a formula, through `lambdify`. They estimate; they never decide.

Outside the formula's domain they give NaN. Every operation is total, so both branches of an `if` can be
computed, and a subexpression that recurs is computed once.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import pairwise
from numbers import Rational
from typing import Any

import mpmath
import sympy as sp

from certeq.core.errors import InputError
from certeq.core.functions import KNOWN
from certeq.core.nodes import AtMost, Equal, Held, If, Less, Max, Min, Whole
from certeq.symbolic.lotteries.lottery import Lottery
from certeq.symbolic.terms.binders import Binder, Equivalent, Exists
from certeq.symbolic.terms.formula import Formula, Requirement
from certeq.symbolic.terms.printing import text
from certeq.symbolic.theories import margins
from certeq.symbolic.theories.theory import Theory

Evaluator = Callable[..., Any]

_SCAN = sorted([0.0, *(side * 4.0**n for side in (-1, 1) for n in range(-10, 26))])
_JOINED = {
    sp.Add: " + ",
    sp.Mul: " * ",
    sp.And: " & ",
    sp.Or: " | ",
    Less: " < ",
    AtMost: " <= ",
    Equal: " == ",
}
_WRITTEN = {
    Held: "{0}",
    If: "where({0}, {1}, {2})",
    Min: "minimum({0}, {1})",
    Max: "maximum({0}, {1})",
    Whole: "({0} % 1 == 0)",
    Exists: "({0} == {0})",
    sp.Not: "({0} ^ True)",
    sp.Implies: "(({0} ^ True) | {1})",
}


def lambdified(formula: Formula, symbols: Sequence[sp.Symbol], backend: str = "numpy") -> Evaluator:
    """A function of the symbols, in order. NumPy's broadcasts; mpmath's works at its current precision."""
    if backend not in _BACKENDS:
        raise InputError(f"an evaluator's back end is {' or '.join(_BACKENDS)}, not {backend!r}")
    if missing := formula.free_symbols - set(symbols):
        raise InputError(f"the formula needs a value for {', '.join(sorted(map(str, missing)))}")
    functions, guard = _BACKENDS[backend]()
    outputs = [sp.S(formula.expr), *(need.condition for need in formula.requirements)]
    arguments = [sp.Symbol(f"a{i}") for i in range(len(symbols))]
    functions = dict(functions)  # the printer adds one for each root
    printer = _Printer(dict(zip(symbols, map(str, arguments), strict=True)), functions, backend)
    steps = printer.hoist(outputs)
    compute = sp.lambdify(
        arguments, outputs, [functions], printer, use_imps=False, cse=lambda _: steps, docstring_limit=0
    )
    return guard(compute)


def evaluator(theory: Theory, given: Sequence[Lottery], backend: str, *, share: bool) -> Evaluator:
    """See `Theory.evaluator`."""
    if len(given) == 2:
        formula = (margins.share if share else margins.margin)(theory, *given)
    elif len(given) == 1 and margins.has_value(theory) and not share:
        formula = margins.value(theory, *given)
    else:
        raise InputError("an evaluator takes two lotteries, or one if the theory gives each a value")
    symbols = sorted(theory.free_symbols.union(*(lottery.free_symbols for lottery in given)), key=str)
    compute, names = lambdified(formula, symbols, backend), [symbol.name for symbol in symbols]

    def evaluate(*args: Any, **named: Any) -> Any:
        if len(args) > len(names) or named.keys() != set(names[len(args) :]):
            raise InputError(f"this evaluator takes {', '.join(names) or 'no arguments'}")
        return compute(*args, *(named[name] for name in names[len(args) :]))

    return evaluate


def uses(roots: Iterable[Any]) -> Counter[Any]:
    """How many nodes use each node, with operands before whatever uses them."""
    counts: Counter[Any] = Counter()

    def visit(node: sp.Basic) -> None:
        if node not in counts:
            for arg in () if isinstance(node, Binder) else node.args:
                visit(arg)
        counts[node] += 1

    for root in roots:
        visit(root)
    return counts


class _Printer:
    def __init__(self, names: dict[Any, str], functions: dict[str, Any], backend: str) -> None:
        self.names, self.functions, self.backend = names, functions, backend

    def hoist(self, outputs: list[Any]) -> tuple[list[tuple[sp.Symbol, "_Step"]], list["_Step"]]:
        steps: list[tuple[sp.Symbol, _Step]] = []
        for node, count in uses(outputs).items():
            if count > 1 and node not in self.names:
                steps.append((sp.Symbol(f"t{len(steps)}"), _Step(self.code(node))))
                self.names[node] = steps[-1][0].name
        return steps, [_Step(self.code(node)) for node in outputs]

    def doprint(self, piece: Any) -> str:
        return str(piece.name)

    def code(self, node: sp.Basic) -> str:
        if node in self.names:
            return self.names[node]
        if node.is_Rational:
            return f"ratio({node.p:#x}, {node.q:#x})"
        if node in (sp.true, sp.false):
            return str(node)
        if isinstance(node, Equivalent):
            given = sorted(node.free_symbols, key=str)
            self.functions[name := f"root{len(self.functions)}"] = _root(node, given, self.backend)
            return f"{name}({', '.join(map(self.code, given))})"
        args, name = [self.code(arg) for arg in node.args], type(node).__name__
        if node.func in _JOINED:
            return f"({_JOINED[node.func].join(args)})"
        if node.func in _WRITTEN:
            return _WRITTEN[node.func].format(*args)
        if isinstance(node, sp.Equivalent):
            return f"({' & '.join(f'({args[0]} == {arg})' for arg in args[1:])})"
        if name not in self.functions or isinstance(node, sp.core.function.AppliedUndef):
            raise InputError(f"there is no floating-point evaluator for {text(node)}")
        return f"{name}({', '.join(args)})" if args else name


def _root(node: Equivalent, given: list[sp.Symbol], backend: str) -> Evaluator:
    """By bisection, where a scan finds just one change of sign."""
    v, (f, domain) = node.variable, node.inner
    fixed = sp.And(*(part for part in sp.And.make_args(domain) if v not in part.free_symbols))
    wanted = lambdified(Formula(sp.S.One, (Requirement(fixed, ""),)), given, backend)
    at = lambdified(Formula(f, (Requirement(domain, ""),)), [v, *given], backend)
    functions, _ = _BACKENDS[backend]()
    where = functions["where"]

    def solve(*numbers: Any) -> Any:
        low = high = rising = wanted(*numbers) * functions["NaN"]
        if not functions["any"](wanted(*numbers) == 1):
            return low
        changes, before = 0, at(_SCAN[0], *numbers)
        for left, right in pairwise(_SCAN):
            after = at(right, *numbers)
            turns = (before < 0) & (after >= 0) | (before > 0) & (after <= 0)
            low, high, rising = (
                where(turns, left, low),
                where(turns, right, high),
                where(turns, -before, rising),
            )
            changes, before = changes + turns, after
        for _ in range(functions["bits"]()):
            middle = (low + high) * functions["ratio"](1, 2)
            past = (at(middle, *numbers) > 0) == (rising > 0)
            low, high = where(past, low, middle), where(past, middle, high)
        return where(changes == 1, (low + high) / 2, functions["NaN"])

    return solve


class _Step(sp.Symbol):
    """Finished code, which `lambdify` passes through."""


def _constants(number: Callable[[str], Any], pi: Any, e: Any) -> dict[str, Any]:
    named = {"Infinity": "inf", "NegativeInfinity": "-inf", "NaN": "nan", "ComplexInfinity": "nan"}
    return {"Pi": pi, "Exp1": e, "ImaginaryUnit": number("nan")} | {k: number(v) for k, v in named.items()}


@cache
def _numpy() -> tuple[dict[str, Any], Callable[[Evaluator], Evaluator]]:
    import numpy as np

    def guard(compute: Evaluator) -> Evaluator:
        def evaluate(*args: Any) -> Any:
            arrays = [np.asarray(arg, dtype=float) for arg in args]
            defined = np.ones(np.broadcast_shapes(*(array.shape for array in arrays)), dtype=bool)
            with np.errstate(all="ignore"):
                value, *conditions = compute(*arrays)
            for condition in conditions:
                defined &= condition
            return np.where(defined, value, np.nan)[()]

        return evaluate

    functions = {name: getattr(np, name) for name in ["where", "minimum", "maximum"]}
    functions |= {head.__name__: known.floats for head, known in KNOWN.items()} | {"Abs": np.abs}
    functions |= {"Pow": lambda base, exponent: np.asarray(base) ** exponent}
    functions |= {"ratio": cache(lambda p, q: float(sp.Rational(p, q)))}
    functions |= {"any": np.any, "bits": lambda: 56}
    return functions | _constants(float, np.pi, np.e), guard


@cache
def _mpmath() -> tuple[dict[str, Any], Callable[[Evaluator], Evaluator]]:
    def total(function: Evaluator) -> Evaluator:
        def real(*args: Any) -> Any:
            try:
                value = mpmath.nan if any(map(mpmath.isnan, args)) else function(*args)
            except (ZeroDivisionError, ValueError):
                return mpmath.nan
            return mpmath.nan if isinstance(value, mpmath.mpc) else value

        return real

    def number(value: Any) -> Any:
        if isinstance(value, Rational):
            return mpmath.mpf(int(value.numerator)) / int(value.denominator)
        return mpmath.mpf(str(value) if isinstance(value, float) else value)

    def guard(compute: Evaluator) -> Evaluator:
        def evaluate(*args: Any) -> Any:
            value, *conditions = compute(*map(number, args))
            return mpmath.mpf(value) if all(conditions) else mpmath.nan

        return evaluate

    functions = {head.__name__: total(getattr(mpmath, head.__name__)) for head in KNOWN}
    functions |= {"Pow": total(pow), "Abs": abs, "minimum": total(min), "maximum": total(max)}
    functions |= {"where": lambda condition, then, otherwise: then if condition else otherwise}
    functions |= {"ratio": lambda p, q: mpmath.mpf(p) / q}
    functions |= {"any": bool, "bits": lambda: mpmath.mp.prec + 20}
    return functions | _constants(mpmath.mpf, mpmath.pi, mpmath.e), guard


_BACKENDS = {"numpy": _numpy, "mpmath": _mpmath}
