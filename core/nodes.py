"""Comparisons and branches that SymPy cannot decide behind our back.

SymPy's own `<`, `Abs`, `Max` and `Piecewise` trust a two-digit float as they build. These fold only
on rational numbers. Symbols carry no assumptions, for the same reason.
"""

from functools import lru_cache
from typing import Any, ClassVar

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean
from sympy.printing.printer import Printer

INFINITIES = frozenset({sp.oo, -sp.oo})


class Relation(Boolean):
    sign: ClassVar[str]
    signs: ClassVar[frozenset[int]]  # those of lhs - rhs that make it true

    @sp.cacheit  # equal terms are then mostly one object, and compare at once
    def __new__(cls, lhs: Any, rhs: Any) -> Any:
        lhs, rhs = sp.sympify(lhs, strict=True), sp.sympify(rhs, strict=True)
        if lhs == rhs:
            return sp.S(0 in cls.signs)
        if all(side.is_Rational or side in INFINITIES for side in (lhs, rhs)):
            return sp.S((1 if lhs > rhs else -1) in cls.signs)
        return sp.Basic.__new__(cls, lhs, rhs)

    @property
    def lhs(self) -> Expr:
        return self.args[0]

    @property
    def rhs(self) -> Expr:
        return self.args[1]

    def _sympystr(self, printer: Printer) -> str:
        return f"{printer._print(self.lhs)} {self.sign} {printer._print(self.rhs)}"


class Less(Relation):
    sign, signs = "<", frozenset({-1})


class AtMost(Relation):
    sign, signs = "<=", frozenset({-1, 0})


class Equal(Relation):
    sign, signs = "=", frozenset({0})


class Whole(Boolean):
    """The argument is an integer. A negative base has a power only then."""

    def __new__(cls, number: Expr) -> Any:
        if number.is_Rational:
            return sp.S(bool(number.is_Integer))
        shift, rest = number.as_coeff_Add(rational=True)  # so that x^n and x^(n-1) have one condition
        return sp.Basic.__new__(cls, rest if shift.is_Integer else number)


class If(Expr):
    """`if(condition, then, otherwise)`. Only the chosen branch needs to be defined."""

    is_commutative = True

    @sp.cacheit
    def __new__(cls, condition: Any, then: Any, otherwise: Any) -> Any:
        condition, then, otherwise = (sp.sympify(a, strict=True) for a in (condition, then, otherwise))
        if condition is sp.true or then == otherwise:
            return then
        return otherwise if condition is sp.false else Expr.__new__(cls, condition, then, otherwise)

    def _eval_derivative(self, variable: sp.Symbol) -> Expr:
        condition, then, otherwise = self.args
        return If(condition, then.diff(variable), otherwise.diff(variable))


class Kink(sp.Function):
    """A continuous function with two branches."""

    @staticmethod
    def branches(*args: Expr) -> tuple[Boolean, Expr, Expr]:
        raise NotImplementedError

    @classmethod
    def eval(cls, *args: Expr) -> Expr | None:
        chosen = If(*cls.branches(*args)) if all(a.is_Rational for a in args) else None
        return args[0] if len(args) == 2 and args[0] == args[1] else chosen

    def as_if(self) -> Expr:
        return If(*self.branches(*self.args))

    def _eval_derivative(self, variable: sp.Symbol) -> Expr:
        return self.as_if().diff(variable)

    def _eval_evalf(self, precision: int) -> None:
        return None


class Abs(Kink):
    @staticmethod
    def branches(*args: Expr) -> tuple[Boolean, Expr, Expr]:
        return AtMost(0, args[0]), args[0], -args[0]


class Min(Kink):
    @staticmethod
    def branches(*args: Expr) -> tuple[Boolean, Expr, Expr]:
        return AtMost(*args), args[0], args[1]


class Max(Kink):
    @staticmethod
    def branches(*args: Expr) -> tuple[Boolean, Expr, Expr]:
        return AtMost(*args), args[1], args[0]


class Held(Expr):
    """A constant that SymPy must not look into, lest it misjudge its sign or factor it for ever.

    It means its argument, and prints as it.
    """

    is_commutative = True
    is_number = False


class Computed(sp.AtomicExpr):
    """A constant that is known only by its balls. Its arguments identify it, and SymPy never sees them."""

    is_commutative = True
    is_number = False
    data: tuple[Any, ...]

    def __new__(cls, *data: Any) -> Any:
        constant = sp.AtomicExpr.__new__(cls)
        constant.data = data
        return constant

    def __getnewargs__(self) -> tuple[Any, ...]:
        return self.data

    def _hashable_content(self) -> tuple[Any, ...]:
        return self.data

    def _eval_derivative(self, variable: sp.Symbol) -> Expr:
        return sp.S.Zero

    def _sympystr(self, printer: Printer) -> str:
        return f"{type(self).__name__}{self.data}"

    def enclose(self) -> Any:
        """At FLINT's current precision."""
        raise NotImplementedError


def adopt(expr: Any) -> Any:
    """An expression written with SymPy's own nodes, in ours. A float means the decimal that it prints as."""
    expr = sp.sympify(expr, strict=True)
    if _is_ours(expr):
        return expr
    if expr.is_Float:
        return sp.Rational(repr(float(expr)) if expr._prec <= 53 else str(expr))
    if isinstance(expr, sp.Piecewise):
        result = sp.nan
        for value, condition in reversed(expr.args):
            result = If(adopt(condition), adopt(value), result)
        return result
    args = [adopt(arg) for arg in expr.args]
    if isinstance(expr, sp.Min | sp.Max):
        return fold(Min if isinstance(expr, sp.Min) else Max, args)
    if expr.func in _ADOPTED:
        return _ADOPTED[expr.func](*args)
    return expr if all(new is old for new, old in zip(args, expr.args, strict=True)) else expr.func(*args)


@lru_cache(maxsize=1 << 14)  # a requirement is adopted again by each formula that takes it up
def _is_ours(expr: sp.Basic) -> bool:
    foreign = expr.is_Float or isinstance(expr, sp.Piecewise | sp.Min | sp.Max) or expr.func in _ADOPTED
    return not foreign and all(_is_ours(sp.sympify(arg, strict=True)) for arg in expr.args)


def fold(kink: type[Kink], args: list[Expr]) -> Expr:
    """`min` or `max` of any number of arguments."""
    half = len(args) // 2
    return kink(fold(kink, args[:half]), fold(kink, args[half:])) if half else args[0]


def branches_of(switch: If | Kink) -> tuple[Boolean, Expr, Expr]:
    """Its test, its value where the test holds, and its value elsewhere."""
    return switch.args if isinstance(switch, If) else switch.branches(*switch.args)


@lru_cache(maxsize=1 << 16)
def node_count(term: sp.Basic) -> int:
    return 1 + sum(map(node_count, term.args))


@lru_cache(maxsize=1 << 16)
def nodes_in(term: sp.Basic, *kinds: type) -> frozenset[Any]:
    """As `term.atoms(*kinds)`, for terms that share their parts and are asked about often."""
    own = frozenset([term] if isinstance(term, kinds) else [])
    return own.union(*(nodes_in(arg, *kinds) for arg in term.args))


@lru_cache(maxsize=1 << 16)
def free_in(term: sp.Basic) -> frozenset[Any]:
    """As `term.free_symbols`, likewise."""
    if type(term).free_symbols is sp.Basic.free_symbols:
        return frozenset().union(*map(free_in, term.args))
    return frozenset(term.free_symbols)


def to_sympy(expr: sp.Basic) -> sp.Basic:
    """The expression in SymPy's own nodes: for its proposals and for `lambdify`, never for a decision."""
    if not expr.has(Relation, Whole, If, Kink, Held):
        return expr
    args = [to_sympy(arg) for arg in expr.args]
    if expr.func in _RELEASED:
        return _RELEASED[expr.func](*args)
    return sp.Pow(*args, evaluate=False) if expr.is_Pow and expr.base.has(Held) else expr.func(*args)


_ADOPTED: dict[type, Any] = {
    sp.Lt: Less,
    sp.Le: AtMost,
    sp.Eq: Equal,
    sp.Gt: lambda a, b: Less(b, a),
    sp.Ge: lambda a, b: AtMost(b, a),
    sp.Ne: lambda a, b: sp.Not(Equal(a, b)),
    sp.Abs: Abs,
    sp.sign: lambda a: If(Less(0, a), 1, If(Less(a, 0), -1, 0)),
    sp.Heaviside: lambda a, at_zero: If(Less(0, a), 1, If(Less(a, 0), 0, at_zero)),
    sp.ITE: lambda c, a, b: (c & a) | (~c & b),
}
_RELEASED: dict[type, Any] = {
    Less: lambda a, b: sp.Lt(a, b, evaluate=False),
    AtMost: lambda a, b: sp.Le(a, b, evaluate=False),
    Equal: lambda a, b: sp.Eq(a, b, evaluate=False),
    Whole: lambda a: sp.Eq(sp.floor(a), a, evaluate=False),
    If: lambda c, a, b: sp.Piecewise((a, c), (b, True), evaluate=False),
    Abs: lambda a: sp.Abs(a, evaluate=False),
    Min: lambda a, b: sp.Min(a, b, evaluate=False),
    Max: lambda a, b: sp.Max(a, b, evaluate=False),
    Held: lambda a: a,
}
