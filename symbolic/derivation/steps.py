"""The steps from a theory's definition to its margin. Each formula comes from the theory's own methods."""

from collections.abc import Callable, Iterator
from typing import Any

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from certeq.core.errors import InputError
from certeq.core.text import only_if
from certeq.symbolic.derivation.chains import learner_stages
from certeq.symbolic.derivation.stages import (
    MARGIN,
    V_A,
    V_B,
    Name,
    NamedValue,
    Stage,
    abstract,
    domain_stage,
)
from certeq.symbolic.lotteries.acts import require_same_states
from certeq.symbolic.lotteries.lottery import Branch, Finite, Lottery
from certeq.symbolic.lotteries.shapes import Ranked
from certeq.symbolic.terms.formula import Formula
from certeq.symbolic.terms.function import Function
from certeq.symbolic.terms.printing import text
from certeq.symbolic.theories import margins
from certeq.symbolic.theories.chain import Learner
from certeq.symbolic.theories.population import TRAIT, Population, chosen
from certeq.symbolic.theories.theory import Theory

# For a theory, what builds its formula, and lotteries: each case's conditions and formula, and what all need.
Split = Callable[..., tuple[list[tuple[list[Boolean], Expr]], list[Boolean]]]


def stages(theory: Theory, split: Split, a: Lottery = margins.X, b: Lottery = margins.Y) -> Iterator[Stage]:
    """For two lotteries; by default for any two, with the payoffs X and Y."""
    taken = {symbol.name for each in (theory, a, b) for symbol in each.free_symbols}

    def plain(part: Any) -> Any:
        if isinstance(part, NamedValue):
            return NamedValue(
                plain(Name(part.name) if isinstance(part.name, str) else part.name), plain(part.value)
            )
        return part.xreplace(
            {name: sp.Symbol(name.name + only_if(name.name in taken, "'")) for name in part.atoms(Name)}
        )

    for title, parts in _stages(theory, a, b, split):
        yield Stage(title, tuple(map(plain, parts)))


def _stages(theory: Theory, a: Lottery, b: Lottery, split: Split) -> Iterator[Stage]:
    require_same_states(a, b)
    general = (a, b) == (margins.X, margins.Y)
    if isinstance(theory, Learner) and theory.closed:  # it needs no cases
        a, b = (Ranked(each.items) if isinstance(each, Finite) else each for each in (a, b))
    if functions := [
        _definition(name, f) for name, f in theory.parameters.items() if isinstance(f, Function)
    ]:
        yield Stage("The theory's functions", tuple(functions))
    if isinstance(theory, Learner):
        yield from learner_stages(theory, a, b, general)
    elif isinstance(theory, Population):
        yield from _population(theory, a, b, general, split)
    else:
        yield from _in_general(theory) if general else _for_a_pair(theory, a, b, split)


def _definition(name: str, f: Function) -> NamedValue:
    return NamedValue(sp.Function(name)(f.variable), f.expr)


def _population(theory: Population, a: Lottery, b: Lottery, general: bool, split: Split) -> Iterator[Stage]:
    member = theory.member(sp.Symbol(TRAIT.name.strip("_")))
    for stage in (
        _in_general(member, verdict=False) if general else _for_a_pair(member, a, b, split, verdict=False)
    ):
        yield stage._replace(title=f"{stage.title}, for one member")
    lead, more, fewer = sp.symbols("lead P_a P_b", cls=Name)
    yield Stage(
        f"The trait is {theory.law}, cut at 0. P_a and P_b are the chances that the margin is > 0 and < 0",
        (NamedValue(lead, more - fewer), NamedValue("share", chosen(lead, theory.lapse))),
    )


def _in_general(theory: Theory, verdict: bool = True) -> Iterator[Stage]:
    try:
        found = list(_general_forms(abstract(theory)))
    except InputError:  # its code needs more of a function than its values
        found = list(_general_forms(theory))
    yield from found
    if margins.has_value(theory):
        yield Stage(_PREFERRED, (NamedValue(MARGIN, V_A - V_B),))
    if verdict and not margins.needs_branches(theory):
        yield from domain_stage(margins.margin(theory, margins.X, margins.Y))


def _general_forms(theory: Theory) -> Iterator[Stage]:
    valued = margins.has_value(theory)
    if not margins.needs_branches(theory):
        if valued:
            yield Stage(
                "The value of a lottery that pays X",
                (NamedValue("V", margins.value(theory, margins.X).expr),),
            )
        else:
            margin = margins.margin(theory, margins.X, margins.Y).expr
            yield Stage(f"{_PREFERRED}; A pays X and B pays Y, independently", (NamedValue(MARGIN, margin),))
    elif valued:
        seen = set()
        for size, losses, order in _SHAPES:
            lottery = _branches("x", "p", size, losses)
            if (value := margins.value(theory, lottery).expr) not in seen:
                seen.add(value)
                yield Stage(f"The value of {lottery}, with {order}", (NamedValue("V", value),))
    else:
        brief = theory.most_branches_by_shape < Theory.most_branches_by_shape  # or it would fill pages
        a, b = _branches("x", "p", 2, 0), _branches("y", "q", 1 if brief else 2, 0)
        title = f"The margin of {a} over {b}, each with gains only, best first"
        yield Stage(title, (NamedValue(MARGIN, margins.margin(theory, a, b).expr),))


def _for_a_pair(
    theory: Theory, a: Lottery, b: Lottery, split: Split, verdict: bool = True
) -> Iterator[Stage]:
    provided: list[Boolean] = []

    def by_cases(
        title: str, name: Expr, build: Callable[..., Formula], *lotteries: Lottery
    ) -> Iterator[Stage]:
        if not (theory.free_symbols or any(each.free_symbols for each in lotteries)):
            yield Stage(title, (NamedValue(name, build(theory, *lotteries).expr),))
            return
        found, common = split(theory, build, *lotteries)
        provided.extend(common)
        for conditions, value in found:
            where = f", if {text(sp.And(*conditions))}" if conditions else ""
            yield Stage(title + where, (NamedValue(name, value),))

    if margins.has_value(theory):
        yield from by_cases("The value of A", V_A, margins.value, a)
        yield from by_cases("The value of B", V_B, margins.value, b)
        yield Stage(_PREFERRED, (NamedValue(MARGIN, V_A - V_B),))
    else:
        yield from by_cases("The margin of A over B", MARGIN, margins.margin, a, b)
    if verdict and provided:
        yield Stage("These formulas hold provided that", tuple(dict.fromkeys(provided)))


def _branches(payoff: str, chance: str, size: int, losses: int) -> Ranked:
    items = (Branch(*sp.symbols(f"{payoff}_{i} {chance}_{i}")) for i in range(1, size + 1))
    return Ranked(tuple(items), loss_count=losses)


_PREFERRED = "A is preferred when the margin is positive"
_SHAPES = (
    (2, 0, "x_1 >= x_2 >= 0"),
    (3, 0, "x_1 >= x_2 >= x_3 >= 0"),
    (3, 1, "x_1 >= x_2 >= 0 > x_3"),
    (2, 2, "0 > x_1 >= x_2"),
)
