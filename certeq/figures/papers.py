"""The figures of the two papers, redrawn from the models.

Of Srivastava, Vul and Schrater's, only the model's side: the paper prints neither its tables nor the
human shares, so the tables here are made up to show the same effects.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np
import sympy as sp

from certeq import magnitude
from certeq.core.aliases import Axes
from certeq.figures import kinds
from certeq.figures.indifference import lottery
from certeq.figures.panels import Panel, PlottedSeries, Row
from certeq.figures.sheets import Sheet, Work
from certeq.numeric import compare
from certeq.numeric.compare import equivalents
from certeq.numeric.number import certify, enclosed, rational_number
from certeq.symbolic.notation.inputs import as_number, as_theory
from certeq.symbolic.theories.library.magnitude import PARETO, capped

_MADE_UP = "the tables behind magnitude Figure {} are illustrations; the paper prints none"


def rps_1(points: int, digits: int) -> Work:
    theory = "rps(u=(1+x)^0.2-1)"
    sheet = yield from kinds.allais(as_theory(theory), theory, Fraction(1), Fraction(1, 5), points, digits)
    return replace(sheet, title="RPS, Figure 1: the Allais paradox")


def rps_2(points: int, digits: int) -> Work:
    u = "u=log(1+0.4x)/log(1.4)"
    theories = {"RPS(1)": as_theory(f"rps({u}, phi=exp(s/0.2))"), "expected utility": as_theory(f"eu({u})")}
    steep = (1 - Fraction(n, 10**4) for n in (1, 5, 20, 50, 100, 150))  # where the curves turn sharply
    chances = sorted({*(Fraction(i, points - 1) for i in range(points)), *steep})
    bets = [(-1, x) for x in chances[:0:-1]] + [(1, x) for x in chances]
    lotteries = [lottery((payoff, x), (0, 1 - x)) for payoff, x in bets]
    utility: Any = theories["expected utility"]
    levels = [certify(utility.value(each), digits) for each in lotteries]
    series = []
    for pen, (name, theory) in enumerate(theories.items()):
        found: list[Any] = equivalents(theory, lotteries, digits)
        rows = [
            {"payoff": payoff, "x": rational_number(x, digits), "ce": ce, "utility": level}
            for (payoff, x), ce, level in zip(bets, found, levels, strict=True)
        ]
        series.append(PlottedSeries(name, rows, pen=pen))
        yield
    x, y = ("ce", "Certainty equivalent $c$"), ("utility", "Expected utility of $(1, x; 0)$ or $(-1, x; 0)$")
    axes = {"xlim": (-1.05, 1.05), "xticks": [-1, -0.5, 0, 0.5, 1], "box_aspect": 1}
    panel = _Quadrants(f"{u}, phi=exp(s/0.2)", x, y, series, axes, {"loc": "upper left"})
    return Sheet([panel], (4.6, 4.7), title="RPS, Figure 2: gains and losses")


def magnitude_2(points: int, digits: int) -> Work:
    contexts = {"hill": 0.7, "forest": 0.2, "valley": 0.1}
    labels = "sparse", "normal", "dense"
    rows = [0.6, 0.3, 0.1], [0.1, 0.3, 0.6], [0.2, 0.6, 0.2]
    prices = {c: dict(zip(labels, row, strict=True)) for c, row in zip(contexts, rows, strict=True)}
    offered = {m: {"H": p, "F": 1 - p} for m, p in zip(labels, (0.75, 0.5, 0.25), strict=True)}
    best = {
        c: {"H": p, "F": 1 - p} for c, p in zip(contexts, map(Fraction, ("0.8", "0.2", "0.5")), strict=True)
    }
    worths = magnitude.desirability_over_labels(best, offered, prices, contexts)
    homes = {}
    for hill in (Fraction(i, points - 1) for i in range(points)):
        law = [hill, (1 - hill) * 2 / 3, (1 - hill) / 3]
        homes[hill] = magnitude.desirability_over_labels(
            best, offered, prices, dict(zip(contexts, law, strict=True))
        )
    yield
    context, label = ("context", "Context $c$"), ("label", "Label $m$")
    panels = [
        _panel("a  Lives near the hill", context, "$p(c)$", {"p(c)": contexts}, digits),
        _panel("b  Fertility", label, "$p(m|c)$", prices, digits),
        _panel("c  Bushes seen", label, "$p(x|m)$", _by_option(offered, "bush "), digits),
        _panel("d  Past choices", context, "$p(r|x, c)$", _by_option(best, "bush "), digits),
        _panel("e  Equation (3)", ("bush", "Bush $x$"), "Desirability $p(r|x)$", {"p(r|x)": worths}, digits),
        _panel(
            "f  Moving home",
            ("hill", "$p($hill$)$"),
            "Desirability $p(r|x)$",
            _by_option(homes, "bush "),
            digits,
            "line",
        ),
    ]
    return Sheet(panels, (7.2, 5.2), 3, "Magnitude, Figure 2: the forager", [_MADE_UP.format(2)])


def magnitude_3(points: int, digits: int) -> Work:
    rows = {"cheap": [0.5, 0.3, 0.15, 0.05], "dear": [0.1, 0.3, 0.35, 0.25]}
    prices, shops = {c: dict(enumerate(row, 1)) for c, row in rows.items()}, {"cheap": 0.75, "dear": 0.25}
    labels = magnitude.labels(prices, shops)
    goods = {
        "flat p(x|m)": [1] * 4,
        "usual at 2 or 3": [0.1, 0.4, 0.4, 0.1],
        "exclusive": [0.01, 0.05, 0.2, 0.8],
    }
    curves = {name: magnitude.willingness_to_pay(offered, labels) for name, offered in goods.items()}
    veblen = {"exclusive": curves.pop("exclusive"), "flat p(x|m)": curves["flat p(x|m)"]}
    pair = {"A": [0.1, 0.6, 0.05, 0.01], "B": [1] * 4}
    giffen = {m: magnitude.demand(pair, labels, {"A": m, "B": m}) for m in (2, 3)}
    seen = [4, 4, 4, 1, 1, 1, 1]
    histories = {"4, 4, 4, then 1s": seen, "1s, then 4, 4, 4": seen[::-1]}
    anchors = {
        name: {t: law["dear"] for t, law in enumerate([shops, *magnitude.anchoring(prices, shops, history)])}
        for name, history in histories.items()
    }
    amounts = [sp.Rational(f"{10 ** (power / 10):.3g}") for power in range(10, 66)]
    caps = {f"wealth {w:,}": {m: capped(PARETO, sp.S(w))(m) for m in amounts} for w in (10**3, 10**4, 10**6)}
    yield
    price, paid = ("price", "Price $m$"), "Demand $p(m|r, x)$"
    wealth = _panel(
        "f  Wealth cap", ("m", "Money label $m$"), r"Desirability $\psi(m)$", caps, digits, "line"
    )
    panels = [
        _panel("a  Prices seen", price, "$p(m|c)$", {**prices, "overall": labels}, digits, "dots"),
        _panel("b  Classical demand", price, paid, curves, digits, "dots"),
        _panel("c  Veblen demand", price, paid, veblen, digits, "dots"),
        _panel(
            "d  Giffen substitution",
            ("price", "Price of both goods"),
            "Market share",
            _by_option(giffen, "good "),
            digits,
        ),
        _panel("e  Anchoring", ("seen", "Prices seen so far"), "$p($dear$|o)$", anchors, digits, "dots"),
        replace(
            wealth,
            axes={"xscale": "log", "xlim": (10, 3e6), "ylim": (0.8, 1.005)},
            legend={"loc": "lower right"},
        ),
    ]
    return Sheet(panels, (7.2, 5.2), 3, "Magnitude, Figure 3: prices", [_MADE_UP.format(3)])


def magnitude_4(points: int, digits: int) -> Work:
    chances = [Fraction(percent, 100) for percent in (1, 5, 20, 33, 40, 50, 67)]
    panels = []
    for letter, weights in zip("ab", ("ranked", "separate"), strict=True):
        theory, series = as_theory(f"magnitude(gamma=normal(0.65, 0.2), epsilon=0.25, weights={weights})"), []
        for x in (20, 100, 400, 2100, 10400):
            bets = {p: lottery((x + 20 * (1 - p) / p, p), (x - 20, 1 - p)) for p in chances}
            shares = {p: compare.share(theory, bet, lottery((x, 1)), digits) for p, bet in bets.items()}
            rows = [{"x": x, "p": rational_number(p, digits), "share": share} for p, share in shares.items()]
            series.append(PlottedSeries(f"x = {x}", rows))
            yield
        axes = ("p", "Probability $p$ of the high payoff"), ("x", "Sure amount $x$")
        panels.append(_Shares(f"{letter}  weights={weights}", *axes, series))
    note = "magnitude Figure 4 has the paper's probabilities, but payoffs of our choosing and no human shares"
    return Sheet(
        panels, (7.2, 3.3), 2, "Magnitude, Figure 4: share choosing (x + 20(1-p)/p, p; x - 20) over x", [note]
    )


PAPERS: dict[str, Callable[[int, int], Work]] = {
    figure.__name__.replace("_", "-"): figure
    for figure in (rps_1, rps_2, magnitude_2, magnitude_3, magnitude_4)
}


@dataclass(frozen=True)
class _Quadrants(Panel):
    def marks(self, ax: Axes) -> dict[str, Any]:
        for rule in (ax.axhline, ax.axvline):
            rule(0, color="0.75", linewidth=0.6, zorder=1)
        return super().marks(ax)


@dataclass(frozen=True)
class _Shares(Panel):
    """A series is a row of cells, shaded by their shares."""

    def marks(self, ax: Axes) -> dict[str, Any]:
        shares = np.array([series.floats("share") for series in self.series])
        ax.pcolormesh(shares, cmap="Blues", vmin=0, vmax=1, edgecolors="white", linewidth=1)
        for (i, j), share in np.ndenumerate(shares):
            cell: Any = self.series[i].rows[j]["share"]
            digits = (enclosed(cell.lower, cell.upper, 3) or cell).decimal.removeprefix("0")
            ax.text(j + 0.5, i + 0.5, digits, ha="center", va="center", color="w" if share > 0.55 else "k")
        ax.set_xticks(np.arange(shares.shape[1]) + 0.5, [f"{p:g}" for p in self.series[0].floats("p")])
        ax.set_yticks(np.arange(len(shares)) + 0.5, [f"{series.rows[0]['x']:,}" for series in self.series])
        ax.tick_params(length=0)
        ax.spines[:].set_visible(False)
        return {}


def _by_option(table: Mapping[Any, Mapping[str, Any]], noun: str) -> dict[str, dict[Any, Any]]:
    return {noun + x: {key: row[x] for key, row in table.items()} for x in next(iter(table.values()))}


def _panel(
    title: str, x: tuple[str, str], y: str, tables: Mapping[str, Any], digits: int, mark: Any = "bars"
) -> Panel:
    def row(key: Any, value: Any) -> Row:
        place = key if isinstance(key, str | int) else rational_number(key, digits)
        return {x[0]: place, "value": certify(as_number(value), digits)}

    series = [
        PlottedSeries(name, [row(*entry) for entry in table.items()], mark, pen)
        for pen, (name, table) in enumerate(tables.items())
    ]
    ticks = {"xticks": list(next(iter(tables.values())))} if mark == "dots" else {}
    crowded = len(series) > 1 and max(max(each.floats("value")) for each in series) > 0.65
    axes = {
        "ylim": (0, 1.35 if crowded else 1),
        "yticks": [0, 0.25, 0.5, 0.75, 1],
        **ticks,
    }  # room for a legend
    return Panel(title, x, ("value", y), series, axes, {"loc": "upper right", "borderaxespad": 0})
