"""A theory's formulas for given lotteries, with their domains. Every solver starts from these."""

from collections.abc import Callable
from functools import lru_cache, partial
from itertools import product
from math import prod

import sympy as sp
from sympy import Expr

from certeq.core import limits
from certeq.core.errors import CerteqError, InputError
from certeq.symbolic.lotteries.lottery import Finite, Lottery, NeedsBranchesError, Random, sure
from certeq.symbolic.lotteries.shapes import Shape, cases, template
from certeq.symbolic.terms.binders import Equivalent, Exists, RandomVariable
from certeq.symbolic.terms.formula import Formula, record, require, require_defined, switch
from certeq.symbolic.terms.function import Function
from certeq.symbolic.theories.chain import ChainTheory
from certeq.symbolic.theories.theory import Theory, ValueTheory

X, Y = Random(RandomVariable("X")), Random(RandomVariable("Y"))


def margin(theory: Theory, a: Lottery, b: Lottery) -> Formula:
    """For lotteries of any kind. Symbolic branches give an `if` over their cases."""
    if has_value(theory):
        return record(lambda: value(theory, a).use() - value(theory, b).use())
    return _by_cases(theory, theory.margin, a, b)


def value(theory: Theory, lottery: Lottery) -> Formula:
    assert isinstance(theory, ValueTheory)
    return _by_cases(theory, theory.value, lottery)


def share(theory: Theory, a: Lottery, b: Lottery) -> Formula:
    if not has_share(theory):
        raise InputError(f"{theory.title} says which lottery is preferred, but gives no share")
    return _by_cases(theory, theory.share, a, b)


def equivalent(theory: Theory, lottery: Lottery) -> Formula:
    """The certainty equivalent, defined implicitly."""

    def indifference(c: sp.Symbol) -> tuple[Expr, Expr]:
        formula = margin(theory, sure(c), lottery)
        for need in formula.requirements:
            if c not in need.condition.free_symbols:
                require(need.condition, need.reason)
        return formula.expr, sp.And(*(r.condition for r in formula.requirements if r.condition.has(c)))

    def build() -> Expr:
        payoffs = lottery.payoffs if isinstance(lottery, Finite) else ()
        root = Equivalent.bind(sp.Symbol("c"), indifference, *payoffs)
        require(Exists(root), "there is not exactly one certainty equivalent")
        return root

    return record(build)


@lru_cache(maxsize=1024)
def shape_margin(theory: Theory, a: Shape, b: Shape) -> Formula:
    """In the symbols of `template(a, "a")` and `template(b, "b")`."""
    return margin(theory, template(a, "a"), template(b, "b"))


@lru_cache(maxsize=1024)
def shape_share(theory: Theory, a: Shape, b: Shape) -> Formula:
    return share(theory, template(a, "a"), template(b, "b"))


@lru_cache(maxsize=1024)
def shape_value(theory: Theory, shape: Shape, side: str = "a") -> Formula:
    return value(theory, template(shape, side))


def has_value(theory: Theory) -> bool:
    return isinstance(theory, ValueTheory) and type(theory).margin is ValueTheory.margin


def has_share(theory: Theory) -> bool:
    return type(theory).share is not Theory.share


@lru_cache(maxsize=256)
def needs_branches(theory: Theory) -> bool:
    """False for a theory built from expectations alone: `margin(theory, X, Y)` is its general form."""
    try:
        _build(theory, theory.margin, X, Y)
    except NeedsBranchesError:
        return True
    return False


def _by_cases(theory: Theory, method: Callable[..., Expr], *lotteries: Lottery) -> Formula:
    def build() -> Expr:
        for parameter in theory.parameters.values():
            if isinstance(parameter, Function):  # even one that these lotteries never use
                parameter.require_parameters()
        for lottery in lotteries:
            for need in lottery.requirements if isinstance(lottery, Finite) else ():
                require(need.condition, need.reason)
        rank = needs_branches(theory) and not isinstance(theory, ChainTheory)  # a chain takes any order
        each = [list(cases(lottery, rank=rank)) for lottery in lotteries]
        limits.CASES.check(prod(map(len, each)))
        return switch(
            (sp.And(*(c for c, _ in case)), partial(_use, theory, method, *(lottery for _, lottery in case)))
            for case in product(*each)
        )

    return record(build)


def _use(theory: Theory, method: Callable[..., Expr], *lotteries: Lottery) -> Expr:
    return _build(theory, method, *lotteries).use()


def _build(theory: Theory, method: Callable[..., Expr], *lotteries: Lottery) -> Formula:
    """Run the theory's own code, which may be a user's."""
    try:
        return record(lambda: require_defined(method(*lotteries)))
    except (CerteqError, RecursionError, MemoryError):
        raise
    except Exception as error:
        symbolic = isinstance(error, TypeError)
        hint = "; payoffs are symbols, so use SymPy's functions, and Piecewise for `if`" if symbolic else ""
        problem = " ".join(str(error).split())
        raise InputError(
            f"{theory.title}.{method.__name__} raised {type(error).__name__}: {problem}{hint}"
        ) from error
