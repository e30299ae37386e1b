"""Named utility and weighting functions. Each takes the variable first, then its parameters."""

from collections.abc import Callable

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.errors import InputError
from certeq.core.nodes import AtMost, Equal, If, Less
from certeq.core.sign import holds
from certeq.symbolic.terms.formula import operate, require


def _allow(condition: Boolean, reason: str) -> None:
    """Refuse a number at once. For a symbol, the condition joins the formula's domain."""
    if not condition.free_symbols and holds(condition) is False:
        raise InputError(reason)
    require(condition, reason)


def tk(p: Expr, g: Expr) -> Expr:
    """Tversky and Kahneman (1992)."""
    _allow(Less(0, g), "tk(g) needs g > 0")
    return p**g / (p**g + (1 - p) ** g) ** (1 / g)


def prelec(p: Expr, a: Expr, b: Expr = sp.S.One) -> Expr:
    """Prelec (1998)."""
    _allow(Less(0, a) & Less(0, b), "prelec(a, b) needs a > 0 and b > 0")
    return sp.exp(-b * (-operate(sp.log, p)) ** a)


def log_odds(p: Expr, g: Expr, delta: Expr = sp.S.One) -> Expr:
    """Linear in log odds: Goldstein and Einhorn (1987)."""
    _allow(Less(0, g) & Less(0, delta), "log_odds(g, delta) needs g > 0 and delta > 0")
    return delta * p**g / (delta * p**g + (1 - p) ** g)


def power(x: Expr, a: Expr, loss_aversion: Expr | None = None, b: Expr | None = None) -> Expr:
    """x^a; with loss aversion, -loss_aversion (-x)^b on losses, where b is a unless given."""
    given = [each for each in (a, loss_aversion, b) if each is not None]
    _allow(sp.And(*(Less(0, each) for each in given)), "power(a, loss_aversion, b) needs positive numbers")
    if loss_aversion is None and b is None:
        return x**a
    return If(AtMost(0, x), x**a, -(loss_aversion or 1) * (-x) ** (b or a))


def crra(x: Expr, r: Expr) -> Expr:
    """Constant relative risk aversion r."""
    _allow(AtMost(0, x), "crra is undefined on losses")  # where a whole r would rank them above all gains
    return If(Equal(r, 1), sp.log(x), x ** (1 - r) / (1 - r))


def cara(x: Expr, a: Expr) -> Expr:
    """Constant absolute risk aversion a."""
    return If(Equal(a, 0), x, (1 - sp.exp(-a * x)) / a)


def pareto(x: Expr, shape: Expr, scale: Expr = sp.S.One, location: Expr = sp.S.Zero) -> Expr:
    """The generalised Pareto distribution function, for a shape of 0 or more."""
    _allow(AtMost(0, shape) & Less(0, scale), "pareto(shape, scale) needs shape >= 0 and scale > 0")
    z = (x - location) / scale
    tail = sp.exp(-z) if shape == 0 else If(Equal(shape, 0), sp.exp(-z), (1 + shape * z) ** (-1 / shape))
    return If(AtMost(location, x), 1 - tail, 0)


FAMILIES: dict[str, Callable[..., Expr]] = {
    family.__name__: family for family in (tk, prelec, log_odds, power, crra, cara, pareto)
}
