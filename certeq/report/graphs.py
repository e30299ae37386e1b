"""The graph of each function in a witness, over the amounts that the witness uses."""

from typing import NamedTuple

import numpy as np
from sympy.core.function import AppliedUndef

from certeq.core.nodes import to_sympy
from certeq.proofs.trusted.replay import Counterexample
from certeq.proofs.trusted.witness import ARGUMENT, concrete, states_of
from certeq.symbolic.terms.formula import Formula
from certeq.symbolic.terms.unknowns import Domain, base, domain_of, name_of
from certeq.symbolic.theories.lambdified import lambdified

_POINTS = 81


class SvgGraph(NamedTuple):
    name: str
    xs: tuple[float, float]  # the ends of each axis
    ys: tuple[float, float]
    points: list[tuple[float, float]]  # as fractions of the axes


def graphs(found: Counterexample) -> list[SvgGraph]:
    """A function that floats cannot draw is left out; its formula stands beside the graphs anyway."""
    joint = states_of(*found.problem.parts)
    drawn = []
    for name, formula in sorted(found.witness.functions.items()):
        if name in joint:
            continue
        xs = np.linspace(*_range(_amounts(found, name), domain_of(found.problem.functions, name)), _POINTS)
        ys = np.broadcast_to(lambdified(Formula(formula), [ARGUMENT])(xs), xs.shape)
        xs, ys = xs[np.isfinite(ys)], ys[np.isfinite(ys)]
        if len(xs) > 1 and xs[0] < xs[-1]:
            room = 0 if np.ptp(ys) else abs(ys[0]) + 1
            low, high = ys.min() - room, ys.max() + room
            points = zip((xs - xs[0]) / np.ptp(xs), (ys - low) / (high - low), strict=True)
            drawn.append(SvgGraph(name, (xs[0], xs[-1]), (low, high), list(points)))
    return drawn


def _amounts(found: Counterexample, name: str) -> list[float]:
    """Where the claim evaluates the function."""
    parts = (concrete(part, found.witness.lotteries, {}) for part in found.problem.parts)
    calls = (call for part in parts for call in part.atoms(AppliedUndef) if base(name_of(call)) == name)
    amounts = (to_sympy(call.args[0].xreplace(found.witness.numbers)) for call in calls)
    return [float(amount) for amount in amounts if amount.is_comparable]


def _range(amounts: list[float], domain: Domain) -> tuple[float, float]:
    if domain.low.is_finite and domain.high.is_finite:
        return float(domain.low), float(domain.high)
    low, high = min(amounts, default=0.0), max(amounts, default=0.0)
    room = 0 if low < high else 1
    return max(low - room, float(domain.low)), min(high + room, float(domain.high))
