"""What a theory is: a frozen dataclass that gives a margin, positive when the first lottery is preferred."""

import sys
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import MISSING, Field, dataclass, field, fields, replace
from pickle import PicklingError
from typing import Any, ClassVar, Self

import cloudpickle
import sympy as sp
from sympy import Expr

from certeq.core import worker
from certeq.core.errors import InputError
from certeq.symbolic.lotteries.lottery import Lottery
from certeq.symbolic.terms import function
from certeq.symbolic.terms.formula import Formula
from certeq.symbolic.terms.function import Function, Weighting
from certeq.symbolic.terms.printing import amount, latex
from certeq.symbolic.theories.parameters import as_parameter

_VARIABLES = {"phi": function.s, "q": function.d, "w": function.p, "w_loss": function.p}
_KINDS = {"Function": Function, "Weighting": Weighting, "Formula": Formula, "str": str}


class Notation:
    """For the methods of a theory that take text. The notation builds theories, so it fills this in."""

    read_parameter: ClassVar[Callable[[type["Theory"], str, str], Any]]
    evaluator: ClassVar[Callable[["Theory", Sequence[Any], str, bool], Callable[..., Any]]]


@dataclass(frozen=True)
class Theory:
    """A pairwise theory. Its fields are its parameters, given as text, numbers, SymPy or callables."""

    name: ClassVar[str] = ""
    symmetric_by_construction: ClassVar[bool] = False  # spares the quick test of its margin at the door
    closed: ClassVar[bool] = True  # one formula gives the margin of all lotteries of two shapes
    laws_only: ClassVar[bool] = False  # it never asks which payoffs of two acts come in the same state
    any_order: ClassVar[bool] = False  # it reads branches, but need not have them ranked
    most_branches_by_shape: ClassVar[int] = 24  # for one longer lottery, a formula in its numbers is quicker
    # Formulas are cached by theory, and in a notebook a class can change with the names that it uses.
    _edition: Any = field(default=0, init=False, repr=False)

    def __init_subclass__(cls) -> None:
        # Formulas are cached by a theory's fields, so what `__init__` set would be mixed up.
        if "__init__" in vars(cls) and "__dataclass_fields__" not in vars(cls):
            raise InputError(
                f"{cls.__name__} must not define __init__: "
                "declare its parameters as the fields of a @dataclass(frozen=True)"
            )
        if "__repr__" not in vars(cls):  # or else `dataclass` writes one that spells out every formula's tree
            cls.__repr__ = cls.__str__  # type: ignore[method-assign, assignment]
        # Send a worker the class itself. By its name, it would import a stale copy or none.
        if not cls.is_built_in() and cls.__module__ in sys.modules:
            cloudpickle.register_pickle_by_value(sys.modules[cls.__module__])

    def margin(self, a: Lottery, b: Lottery) -> Expr:
        raise InputError(f"{self} has no closed formula for its margin")

    def share(self, a: Lottery, b: Lottery) -> Expr | None:
        """How often `a` is chosen, if the theory says."""
        return None

    def require_parameters(self) -> None:
        """State what the parameters need whatever the lotteries are, even of a function that goes unused."""
        for parameter in self.parameters.values():
            if isinstance(parameter, Function):
                parameter.require_parameters()

    @classmethod
    def create(cls, **arguments: Any) -> "Theory":
        """The theory for these arguments, which may be of another kind."""
        return cls(**arguments)

    @classmethod
    def is_built_in(cls) -> bool:
        return cls.__module__.startswith("certeq.")

    @classmethod
    def declared(cls) -> list[Field[Any]]:
        """The fields that are parameters."""
        return [f for f in fields(cls) if f.name != "_edition"]

    @classmethod
    def kinds(cls) -> dict[str, type]:
        """For each parameter: `Function`, `Weighting`, `Formula`, `str`, or else `Expr`."""
        names = {f.name: str(getattr(f.type, "__name__", f.type)) for f in cls.declared()}
        return {name: _KINDS.get(kind.rpartition(".")[2], Expr) for name, kind in names.items()}

    @classmethod
    def variable(cls, parameter: str) -> sp.Symbol:
        """The symbol in which a function-valued parameter is written."""
        return function.p if cls.kinds()[parameter] is Weighting else _VARIABLES.get(parameter, function.x)

    def __post_init__(self) -> None:
        for name, kind in self.kinds().items():
            value = getattr(self, name)
            if isinstance(value, str) and kind is not str:
                value = Notation.read_parameter(type(self), name, value)
            object.__setattr__(self, name, as_parameter(kind, name, self.variable(name), value))
        self._stamp()

    def current(self) -> Self:
        """As its class now stands, with the functions and the variables that the class uses."""
        return self if self.is_built_in() else copy(self)._stamp()

    def _stamp(self) -> Self:
        if not self.is_built_in():
            try:
                sent = cloudpickle.dumps(type(self))
            except (TypeError, PicklingError) as error:
                raise InputError(f"{self.title} uses something that cannot be pickled: {error}") from error
            object.__setattr__(self, "_edition", hash((sent, worker.reloads())))
        return self

    @property
    def runs_users_code(self) -> bool:
        return not self.is_built_in() or any(getattr(each, "code", None) for each in self.parameters.values())

    @property
    def parameters(self) -> dict[str, Any]:
        return {name: value for name in self.kinds() if (value := getattr(self, name)) is not None}

    @property
    def free_symbols(self) -> set[sp.Symbol]:
        return set().union(*(getattr(value, "free_symbols", ()) for value in self.parameters.values()))

    def at(self, values: Mapping[sp.Symbol, Expr]) -> Self:
        """With values for its free symbols."""

        def put(value: Any) -> Any:
            if isinstance(value, Expr):
                return Formula(value).at(values).expr
            return value.at(values) if hasattr(value, "at") else value

        return replace(self, **{name: put(value) for name, value in self.parameters.items()})

    def evaluator(self, *lotteries: Any, backend: str = "numpy", share: bool = False) -> Callable[..., Any]:
        """The value of one lottery, or the margin or share of two, in "numpy" or "mpmath".

        It takes the free symbols by name, or in alphabetical order, and gives NaN outside the domain.
        """
        return Notation.evaluator(self, lotteries, backend, share)

    def __str__(self) -> str:
        shown = ", ".join(f"{name}={_text(value)}" for name, value in self.parameters.items())
        return self.title + (f"({shown})" if shown else "")

    @property
    def title(self) -> str:
        """A user's subclass does not pass for the theory that it changes."""
        name = self.name if self.is_built_in() else vars(type(self)).get("name")
        return name if name and isinstance(name, str) else type(self).__name__

    @classmethod
    def required(cls) -> list[str]:
        return [f.name for f in cls.declared() if f.default is MISSING and f.default_factory is MISSING]

    def _repr_latex_(self) -> str:
        shown = r",\; ".join(f"{latex(sp.Symbol(n))} = {_latex(v)}" for n, v in self.parameters.items())
        title = self.title.replace("_", r"\_")
        return rf"$\operatorname{{{title}}}\left({shown}\right)$"


@dataclass(frozen=True)
class ValueTheory(Theory):
    """A theory that gives each lottery a value of its own."""

    def value(self, lottery: Lottery) -> Expr:
        raise InputError(f"{self.title} must define value(self, lottery)")

    def margin(self, a: Lottery, b: Lottery) -> Expr:
        return self.value(a) - self.value(b)


def _text(value: Any) -> str:
    value = value.expr if isinstance(value, Formula) else value
    return amount(value) if isinstance(value, Expr) else str(value)


def _latex(value: Any) -> str:
    if isinstance(value, Lottery):
        return value.latex()
    return rf"\text{{{value}}}" if isinstance(value, str) else latex(getattr(value, "expr", value))
