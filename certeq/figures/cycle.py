"""A cycle as a diagram."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import cos, pi, sin
from typing import Any

from certeq.core.aliases import Axes
from certeq.figures.panels import COLOURS, Panel, PlottedSeries, Row, literal
from certeq.figures.sheets import Sheet, Work
from certeq.numeric import compare
from certeq.symbolic.lotteries.lottery import Lottery
from certeq.symbolic.theories.margins import has_share
from certeq.symbolic.theories.theory import Theory


@dataclass(frozen=True)
class CyclePanel(Panel):
    """Lotteries around a ring, with an arrow from the better of two neighbours to the worse."""

    def marks(self, ax: Axes) -> dict[str, Any]:
        rows, measure = self.series[0].rows, self.y[0]
        n = len(rows)
        angles = [pi / 2 - 2 * pi * i / n for i in range(n)]
        box = {"boxstyle": "round,pad=0.5", "facecolor": "#eaf0f8", "edgecolor": COLOURS[0]}
        nodes = [
            ax.text(cos(t), sin(t), literal(str(row["A"]), 20, 12), ha="center", va="center", bbox=box)
            for t, row in zip(angles, rows, strict=True)
        ]
        for i, row in enumerate(rows):
            start, end = nodes[i], nodes[(i + 1) % n]
            head = {"A": "-|>", "B": "<|-"}.get(str(row["prefers"]), "-")
            arrow = {"arrowstyle": head, "color": COLOURS[0], "linewidth": 1.3, "mutation_scale": 14}
            arrow |= {"patchA": start, "patchB": end, "shrinkA": 9, "shrinkB": 9}
            arrow |= {"linestyle": "--" if head == "-" else "-"}
            ax.annotate("", end.get_position(), start.get_position(), arrowprops=arrow, zorder=4)
            across, up = cos(angles[i] - pi / n), sin(angles[i] - pi / n)
            words = {"neither": "indifferent", "undecided": "undecided"}.get(str(row["prefers"]))
            ax.annotate(
                words or f"{measure} {row[measure].decimal}",  # type: ignore[union-attr]
                (across * cos(pi / n), up * cos(pi / n)),
                (7 * across, 7 * up),
                textcoords="offset points",
                ha="center" if abs(across) < 0.1 else "left" if across > 0 else "right",
                va="center" if abs(up) < 0.1 else "bottom" if up > 0 else "top",
            )
        ax.set(xlim=(-1.4, 1.4), ylim=(min(map(sin, angles)) - 0.3, 1.25), aspect="equal")
        ax.set_axis_off()
        return {}


def cycle(theory: Theory, title: str, lotteries: Sequence[Lottery], digits: int) -> Work:
    """Each link has the better lottery's share or, if the theory gives none, its margin."""
    rows: list[Row] = []
    for a, b in zip(lotteries, [*lotteries[1:], lotteries[0]], strict=True):
        sign = compare.preference(theory, a, b)
        pair = (b, a) if sign == -1 else (a, b)
        share = None if sign is None else compare.share(theory, *pair, digits)
        measure = "share" if has_share(theory) else "margin"
        link = share if has_share(theory) or sign is None else compare.margin(theory, *pair, digits)
        prefers = {1: "A", -1: "B", 0: "neither", None: "undecided"}[sign]
        rows.append({"A": str(a), "B": str(b), "prefers": prefers, measure: link})
        yield
    sides = {row["prefers"] for row in rows}
    verdict = (
        "A strict cycle"
        if sides in ({"A"}, {"B"})
        else "Not settled"
        if "undecided" in sides
        else "No strict cycle"
    )
    heading = f"{title}\n{verdict}; an arrow runs from the better lottery"
    panel = CyclePanel(heading, ("A", ""), (measure, ""), [PlottedSeries("links", rows)])
    side = 3.4 + 0.45 * len(rows)
    return Sheet([panel], (side, side * (0.8 if len(rows) == 3 else 0.95)), notes=[verdict.lower()])
