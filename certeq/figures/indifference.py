"""Curves on which a preference turns: the Allais region, and the Marschak-Machina triangle.

Each is traced along lines across its figure. A line is scanned at fixed points, and each turn between two
of them is closed in on by exact signs. Two turns between the same two points are missed.
"""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from itertools import groupby, pairwise
from typing import Any

import numpy as np
import sympy as sp

from certeq.core.aliases import Axes
from certeq.core.errors import NoEquivalentError, UndecidedError
from certeq.figures.panels import COLOURS, GUIDE, Panel, PlottedSeries, Row, literal
from certeq.numeric import compare
from certeq.numeric.analysis.crossing import Gauge, crossing
from certeq.numeric.number import Number, enclosed, rational_number
from certeq.symbolic.lotteries.lottery import Finite, finite
from certeq.symbolic.terms.printing import amount
from certeq.symbolic.theories.theory import Theory

Pair = Callable[[Fraction], tuple[Finite, Finite]]
_TINY = Fraction(1, 10**40)
_EDGE = Fraction(1, 1000)  # as near as a curve comes to where a branch vanishes, and a theory may jump
_SCAN = [_TINY, *(Fraction(i, 8) for i in range(1, 8)), 1 - _TINY]
_HALVINGS = 5  # of the step between lines, where a curve ends


def lottery(*branches: tuple[Any, Any]) -> Finite:
    """From fractions."""
    return finite((sp.S(payoff), sp.S(chance)) for payoff, chance in branches)


def turns(theory: Theory, pair: Pair, scan: Iterable[Fraction], digits: int) -> list[tuple[int, Number]]:
    """Where the preference between the pair turns, each after the sign that follows it."""
    gauge = Gauge(
        lambda t: compare.margin_ball(theory, *pair(t)), lambda t: compare.preference(theory, *pair(t))
    )
    signs = [(t, sign) for t in sorted(scan) if (sign := gauge.sign(t))]
    found = []
    for (low, before), (high, after) in pairwise(signs):
        if before != after:
            with suppress(NoEquivalentError, UndecidedError):  # a flat stretch has no one point
                found.append((after, crossing(gauge, low, high, digits)))
    return found


def inner_points(points: int) -> list[Fraction]:
    """Evenly spaced in [0, 1]. Each end gives way to two points inside, since weights are steep there."""
    edges = min(_EDGE, Fraction(1, 8 * points)), Fraction(1, 4 * (points - 1))
    return sorted({*(Fraction(i, points - 1) for i in range(1, points - 1)), *edges, *(1 - e for e in edges)})


@dataclass(frozen=True)
class AllaisPanel(Panel):
    def marks(self, ax: Axes) -> dict[str, Any]:
        sure, mixed = (np.array(series.floats("c")) for series in self.series)
        gaps, prize = np.nan_to_num(abs(mixed - sure)), np.ptp(self.axes["xlim"])
        if 1e-4 < gaps.max() / prize < 0.04:  # too thin to see, so magnify its widest part
            c, x = (sure + mixed)[gaps.argmax()] / 2, self.series[0].floats("x")[gaps.argmax()]
            reach = 3 * gaps.max()
            corner = _emptiest_corner(
                (sure - self.axes["xlim"][0]) / prize, np.array(self.series[0].floats("x"))
            )
            inset = ax.inset_axes((*corner, 0.36, 0.36), xticks=[], yticks=[])
            self._regions(inset, sure, mixed)
            inset.set(xlim=(c - reach, c + reach), ylim=(x - reach / prize, x + reach / prize))
            inset.spines[:].set(visible=True, color="0.4")
            ax.indicate_inset_zoom(inset, edgecolor="0.4", alpha=1, linewidth=0.6)
        return self._regions(ax, sure, mixed)

    def _regions(self, ax: Axes, sure: Any, mixed: Any) -> dict[str, Any]:
        handles = super().marks(ax)
        pairs = [(a["c"], b["c"]) for a, b in zip(*(series.rows for series in self.series), strict=True)]
        apart = np.array(
            [
                isinstance(a, Number) and isinstance(b, Number) and (a.upper < b.lower or b.upper < a.lower)
                for a, b in pairs
            ]
        )
        regions = {
            "Allais region": (sure < mixed, {"facecolor": "#b4cbe6"}),
            "reverse Allais": (sure > mixed, {"facecolor": "none", "hatch": "////", "edgecolor": "0.5"}),
        }
        for name, (side, style) in regions.items():
            if (where := side & apart).any():
                chances = self.series[0].floats("x")
                handles[name] = ax.fill_betweenx(chances, sure, mixed, where, interpolate=True, lw=0, **style)
        return handles


def _emptiest_corner(across: Any, up: Any) -> tuple[float, float]:
    """For an inset, given the points of a curve as parts of the axes."""
    corners = (0.6, 0.05), (0.05, 0.6), (0.6, 0.6), (0.05, 0.05)
    return max(corners, key=lambda at: np.nanmin(np.hypot(across - at[0] - 0.18, up - at[1] - 0.18)))


def allais_row(theory: Theory, prize: Fraction, chance: Fraction, x: Fraction, digits: int) -> Row:
    """The c at which (c, chance; 0) becomes better than (prize, chance x; 0), if there is just one."""

    def pair(c: Fraction) -> tuple[Finite, Finite]:
        return lottery((c, chance), (0, 1 - chance)), lottery((prize, chance * x), (0, 1 - chance * x))

    found = turns(theory, pair, (prize * t for t in _SCAN), digits)
    return {"x": rational_number(x, digits), "c": found[0][1] if [s for s, _ in found] == [1] else None}


def allais_panel(
    title: str, prize: Fraction, chance: Fraction, sure: Sequence[Row], mixed: Sequence[Row]
) -> Panel:
    best, t = (amount(sp.S(number)) for number in (prize, chance))
    scaled = f"{t}x" if "/" not in t else f"({t})x"
    series = (
        PlottedSeries(f"c ~ ({best}, x; 0)", sure, pen=1),
        PlottedSeries(f"(c, {t}; 0) ~ ({best}, {scaled}; 0)", mixed),
    )
    limits = {"xlim": sorted((0, float(prize))), "ylim": (0, 1), "box_aspect": 1}
    return AllaisPanel(
        title,
        ("c", "Amount $c$"),
        ("x", "Probability $x$ that the gamble pays " + literal(best)),
        series,
        limits,
    )


@dataclass(frozen=True)
class TrianglePanel(Panel):
    """The first series holds the reference lotteries, and each other one is a curve through one of them."""

    def marks(self, ax: Axes) -> dict[str, Any]:
        ax.plot([0, 1], [1, 0], color="black", linewidth=0.8)
        ax.spines[["top", "right"]].set_visible(False)
        handles = {}
        for series in self.series:
            xs, ys = series.floats("p_low"), series.floats("p_high")
            if series.mark == "dots":
                (handles["reference lottery"],) = ax.plot(
                    xs, ys, "o", color=COLOURS[1], markersize=4, zorder=3
                )
            elif series.mark == "guide":
                (handles["equal expected value"],) = ax.plot(xs, ys, ":", zorder=1.5, **GUIDE)
            else:
                (handles["indifferent to it"],) = ax.plot(xs, ys, color=COLOURS[0], linewidth=1.4)
        return handles


def references(curves: int) -> list[tuple[Fraction, Fraction]]:
    """The chances of the worst and of the best payoff, evenly spaced near the hypotenuse."""
    parts = (Fraction(i, curves + 1) for i in range(1, curves + 1))
    return [((1 - t) * Fraction(9, 10), t * Fraction(9, 10)) for t in parts]


def triangle_row(low: Fraction, high: Fraction, digits: int) -> Row:
    return {"p_low": rational_number(low, digits), "p_high": rational_number(high, digits)}


def triangle_curve(
    theory: Theory, payoffs: Sequence[sp.Expr], reference: tuple[Fraction, Fraction], points: int, digits: int
) -> list[Row]:
    """Traced along lines on which the middle payoff has a fixed chance. A gap parts the pieces."""

    def at(low: Fraction, high: Fraction) -> Finite:
        return lottery(*zip(payoffs, (low, 1 - low - high, high), strict=True))

    fixed = at(*reference)

    @cache
    def line(middle: Fraction) -> list[tuple[int, Row]]:
        rest, rows = 1 - middle, []
        for sign, high in turns(
            theory, lambda p: (at(rest - p, p), fixed), (rest * t for t in _SCAN), digits
        ):
            if high.lower == high.upper:
                rows.append((sign, triangle_row(rest - high.lower, high.lower, digits)))
            elif low := enclosed(rest - high.upper, rest - high.lower, digits):
                rows.append((sign, {"p_low": low, "p_high": high}))
        return rows

    def pattern(middle: Fraction) -> list[int]:
        return [sign for sign, _ in line(middle)]

    middles = {*inner_points(points), 1 - reference[0] - reference[1]}
    for _ in range(_HALVINGS):
        middles |= {Fraction(a + b, 2) for a, b in pairwise(sorted(middles)) if pattern(a) != pattern(b)}
    gap: Row = {"p_low": None, "p_high": None}
    runs = (zip(*map(line, run), strict=True) for _, run in groupby(sorted(middles), pattern))
    return [row for run in runs for piece in run for row in (*(row for _, row in piece), gap)][:-1]


def equal_mean(payoffs: Sequence[sp.Expr], reference: tuple[Fraction, Fraction], digits: int) -> list[Row]:
    """The ends of the line on which the expected value is the reference's."""
    worst, middle, best = payoffs
    mean = sp.S(reference[0]) * (worst - middle) + sp.S(reference[1]) * (best - middle)  # less the middle
    top = (mean + middle - worst) / (best - worst)
    edge = (0, mean / (best - middle)) if mean >= 0 else (mean / (worst - middle), 0)
    return [triangle_row(sp.S(low), sp.S(high), digits) for low, high in (edge, (1 - top, top))]
