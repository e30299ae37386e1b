"""A formula as straight-line code on Arb's balls, with its derivative in one variable.

Constants are exact. A comparison counts only where it holds throughout its balls, so a finite result shows
that the formula is defined, and keeps to one smooth branch, on the whole ball of the variable.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import sympy as sp
from flint import arb
from sympy import Expr

from certeq.core import balls
from certeq.core.functions import KNOWN
from certeq.core.nodes import AtMost, Equal, If, Kink, Less, Whole, branches_of
from certeq.core.sign import Point
from certeq.symbolic.terms.formula import Formula
from certeq.symbolic.theories.lambdified import uses

# The code for a relation that surely holds, and for one that surely fails.
_RELATIONS = {
    Less: ("{} < {}", "{} >= {}"),
    AtMost: ("{} <= {}", "{} > {}"),
    Equal: ("{} == {}", "{} != {}"),
    Whole: ("whole({}) is True", "whole({}) is False"),
}


class Compiled(NamedTuple):
    value: Callable[[arb], arb]  # says nothing of the domain
    slope: Callable[[arb], tuple[arb, arb]]  # the value and the derivative; NaN unless surely in the domain


@lru_cache(maxsize=512)
def compiled(
    formula: Formula, variable: sp.Symbol, parameters: Sequence[sp.Symbol], precision: int
) -> Callable[..., Compiled | str | None]:
    """A function of the parameters' balls, to be used at this precision.

    Where they are outside the domain it gives the reason, and None where they may be.
    """
    program = _Program(variable, parameters, precision)
    conditions = [need.condition for need in formula.requirements]
    value, slope = program.run(formula.expr)
    values = list(program.values)
    for condition in conditions:
        program.run(condition)
    fixed, moving = (
        " and ".join(["True", *(program.surely(c) for c in conditions if (c in program.moving) == moves)])
        for moves in (False, True)
    )
    failures = {i: program.surely(c, False) for i, c in enumerate(conditions) if c not in program.moving}
    program.namespace["reasons"] = [need.reason for need in formula.requirements]
    source = [
        f"def bind({', '.join(program.names[symbol] for symbol in parameters)}):",
        *(f"    {line}" for line in program.fixed),
        f"    if not ({fixed}):",
        *(f"        if {failure}: return reasons[{i}]" for i, failure in failures.items()),
        "        return None",
        "    def value(x):",
        *(f"        {line}" for line in values),
        f"        return {value}",
        "    def slope(x):",
        *(f"        {line}" for line in (*program.values, *program.derivatives)),
        f"        return ({value}, {slope}) if {moving} else (NAN, NAN)",
        "    return Compiled(value, slope)",
    ]
    exec("\n".join(source), program.namespace)  # every name in it is ours
    return program.namespace["bind"]


def compiled_test(
    conditions: Iterable[sp.Basic], parameters: Sequence[sp.Symbol], precision: int
) -> Callable[..., bool]:
    """Whether the conditions surely hold at the parameters' balls."""
    program = _Program(sp.Dummy(), parameters, precision)
    program.run(condition := sp.And(*conditions))
    test = program.surely(condition)
    source = [
        f"def holds({', '.join(program.names[symbol] for symbol in parameters)}):",
        *(f"    {line}" for line in program.fixed),
        f"    return {test}",
    ]
    exec("\n".join(source), program.namespace)
    return program.namespace["holds"]


class _Program:
    """Forward differentiation. What does not move with the variable is computed once."""

    def __init__(self, variable: sp.Symbol, parameters: Sequence[sp.Symbol], precision: int) -> None:
        self.precision, self.point = precision, Point()
        self.names: dict[Any, str] = {variable: "x"} | {p: f"a{i}" for i, p in enumerate(parameters)}
        self.slopes: dict[Any, str] = {variable: "ONE"}
        self.folds: dict[str, str] = {}
        self.moving, self.constant = {variable}, set[Any]()
        self.fixed, self.values, self.derivatives = list[str](), list[str](), list[str]()
        self.namespace: dict[str, Any] = {"Compiled": Compiled, "arb": arb, "whole": balls.whole}
        self.namespace |= {"NAN": balls.NAN, "ZERO": arb(0), "ONE": arb(1)}

    def run(self, root: Any) -> tuple[str, str]:
        for node in uses([root]):
            if node not in self.names:
                if any(arg in self.moving for arg in node.args):
                    self.moving.add(node)
                elif not node.is_Symbol and all(arg in self.constant for arg in node.args):
                    self.constant.add(node)
        return self.emit(root) if isinstance(root, Expr) else ("", "")

    def emit(self, node: Expr) -> tuple[str, str]:
        """The names of the node's value and of its derivative."""
        if node not in self.names:
            if node in self.constant:
                name = self.names[node] = f"k{len(self.names)}"
                self.namespace[name] = self.point.ball(node, self.precision)
            else:
                value, slope = self._code(node)
                name = self.names[node] = f"t{len(self.names)}"
                (self.values if node in self.moving else self.fixed).append(f"{name} = {value}")
                if node in self.moving and slope.isidentifier():
                    self.slopes[node] = slope
                elif node in self.moving:
                    self.slopes[node] = f"d{name}"
                    self.derivatives.append(f"d{name} = {slope.replace('@', name).replace(' * ONE', '')}")
        return self.names[node], self.slopes.get(node, "ZERO")

    def surely(self, condition: sp.Basic, truth: bool = True) -> str:
        """Code that is true only if the condition has this truth throughout."""
        if condition in (sp.true, sp.false):
            return str(bool(condition) == truth)
        if condition.func in _RELATIONS:
            return _RELATIONS[condition.func][not truth].format(*(self.emit(a)[0] for a in condition.args))
        if isinstance(condition, sp.Not):
            return self.surely(condition.args[0], not truth)
        if isinstance(condition, sp.And | sp.Or):
            word = " and " if isinstance(condition, sp.And) == truth else " or "
            return f"({word.join(self.surely(arg, truth) for arg in condition.args)})"
        if isinstance(condition, sp.Implies):
            return self.surely(~condition.args[0] | condition.args[1], truth)
        return "False"

    def _code(self, node: Expr) -> tuple[str, str]:
        """In the derivative's code, @ stands for the value."""
        if isinstance(node, If | Kink):
            condition, *branches = branches_of(node)
            for part in (condition, *branches):
                self.run(part)
            then, otherwise = map(self.emit, branches)
            yes, no = self.surely(condition), self.surely(condition, False)
            value, slope = (
                f"{a} if {yes} else {b} if {no} else NAN" for a, b in zip(then, otherwise, strict=True)
            )
            return value, slope
        if node.is_Add or node.is_Mul:
            return self._arithmetic(node)
        if node.is_Pow:
            (base, rising), (exponent, growing) = map(self.emit, node.args)
            if node.exp == -1:
                return f"ONE / {base}", f"-@ * @ * {rising}"
            if node.exp.is_Integer:
                return f"{base} ** {node.exp}", f"{exponent} * {base} ** {node.exp - 1} * {rising}"
            drift = f" + {growing} * {base}.log()" if node.exp in self.moving else ""
            return f"{base} ** {exponent}", f"@ * ({exponent} * {rising} / {base}{drift})"
        if (known := KNOWN.get(node.func)) and known.arity == 1:
            x, rising = self.emit(node.args[0])
            return f"{x}.{known.method}()", f"{known.slope.format(x=x, y='@')} * {rising}"
        return "NAN", "NAN"

    def _arithmetic(self, node: Expr) -> tuple[str, str]:
        divisors = [
            a.base for a in node.args if node.is_Mul and a in self.moving and a.is_Pow and a.exp == -1
        ]
        if divisors and len(node.args) > 1:
            rest = [arg for arg in node.args if not (arg.is_Pow and arg.args == (divisors[0], -1))]
            (top, rising), (bottom, falling) = self._combined(rest, " * "), self.emit(divisors[0])
            return f"{top} / {bottom}", f"({rising} - @ * {falling}) / {bottom}"
        return self._combined(node.args, " + " if node.is_Add else " * ")

    def _folded(self, operands: list[str], sign: str) -> str:
        """Their sum or product. SymPy spreads a mean's terms over each sum, and this adds them once."""
        total, *others = sorted(operands, key=lambda name: (name[0] != "t", name))
        for operand in others:
            if (code := f"{total}{sign}{operand}") not in self.folds:
                self.folds[code] = f"f{len(self.folds)}"
                self.fixed.append(f"{self.folds[code]} = {code}")
            total = self.folds[code]
        return total

    def _combined(self, args: Sequence[Expr], sign: str) -> tuple[str, str]:
        moving = [self.emit(arg) for arg in args if arg in self.moving]
        operands = [self.emit(arg)[0] for arg in args if arg not in self.moving]
        if len(operands) > 1:
            operands = [self._folded(operands, sign)]
        names = [name for name, _ in moving]
        terms = (
            slope if sign == " + " else " * ".join([*operands, *names[:i], *names[i + 1 :], slope])
            for i, (_, slope) in enumerate(moving)
        )
        return sign.join([*operands, *names]), " + ".join(terms)
