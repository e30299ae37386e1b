"""What a figure shows: panels of named series, whose numbers are certified unless they are floats."""

import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import nan
from typing import Any, Literal

from certeq.core.aliases import Axes
from certeq.numeric.number import Number

Row = Mapping[str, Number | float | int | str | None]  # None leaves a gap in a curve

# Okabe and Ito's colours. Dashes, markers and hatching repeat each distinction, for print in grey.
COLOURS = ("#0b3c6f", "#d55e00", "#009e73", "#cc79a7", "#56b4e9", "#e69f00")
_DASHES = ("-", (0, (5, 2)), (0, (6, 1.5, 1, 1.5)), (0, (1.5, 1.2)), (0, (10, 2)), (0, (4, 1, 1, 1, 1, 1)))
_MARKERS = "osD^vP"
_BARS = (("#0b3c6f", ""), ("#f6c9a5", "////"), ("#ffffff", "...."))
GUIDE = {"color": "0.4", "linewidth": 0.9}


@dataclass(frozen=True)
class PlottedSeries:
    name: str
    rows: Sequence[Row]
    mark: Literal["line", "dots", "bars", "guide", "intervals"] = "line"
    pen: int = 0

    def floats(self, column: str) -> list[float]:
        return [nan if (value := row[column]) is None else float(value) for row in self.rows]


@dataclass(frozen=True)
class Panel:
    """`x` and `y` name a column of the rows, and then label its axis. Only labels may hold mathematics."""

    title: str
    x: tuple[str, str]
    y: tuple[str, str]
    series: Sequence[PlottedSeries]
    axes: Mapping[str, Any] = field(default_factory=dict)  # for Matplotlib's `Axes.set`
    legend: Mapping[str, Any] | None = None  # for `Axes.legend`; by default it stands below

    def draw(self, ax: Axes) -> None:
        handles = self.marks(ax)
        ax.set(xlabel=self.x[1], ylabel=self.y[1], **self.axes)
        ax.set_title(literal(self.title), loc="left")
        if len(handles) > 1:
            names = [literal(name) for name in handles]
            below = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "borderaxespad": 4.2}
            place = below | {"ncols": 1 + (max(map(len, names)) < 28)} if self.legend is None else self.legend
            legend = ax.legend(handles.values(), ["-"] * len(names), frameon=False, handlelength=2.6, **place)
            for label, name in zip(legend.get_texts(), names, strict=True):
                label.set_text(name)  # Matplotlib would drop a name that starts with _

    def marks(self, ax: Axes) -> dict[str, Any]:
        """Draw the series, and give what the legend shows for each name."""
        return {series.name: self._mark(ax, series) for series in self.series}

    def _mark(self, ax: Axes, series: PlottedSeries) -> Any:
        ys, pen = series.floats(self.y[0]), series.pen
        if series.mark == "bars":
            width = 0.8 / len(self.series)
            places = [i - 0.4 + width * (pen + 0.5) for i in range(len(ys))]
            ax.set_xticks(range(len(ys)), [literal(str(row[self.x[0]])) for row in series.rows])
            colour, hatch = _BARS[pen]
            return ax.bar(places, ys, width, color=colour, hatch=hatch, edgecolor="0.15", linewidth=0.6)
        xs, colour, dashes = (
            series.floats(self.x[0]),
            COLOURS[pen % len(COLOURS)],
            _DASHES[pen % len(_DASHES)],
        )
        if series.mark == "guide":
            return ax.plot(xs, ys, linestyle=(":", "--")[pen], zorder=1.5, **GUIDE)[0]
        marker = {"marker": _MARKERS[pen % len(_MARKERS)], "markersize": 4.5, "color": colour}
        if series.mark == "intervals":
            ends = zip(series.floats("low"), ys, series.floats("high"), strict=True)
            reach = list(zip(*((y - low, high - y) for low, y, high in ends), strict=True))
            return ax.errorbar(xs, ys, reach, linestyle="", capsize=4, **marker | {"markersize": 2})
        if series.mark == "dots":
            return ax.plot(xs, ys, linestyle=dashes, linewidth=1.1, **marker)[0]
        lone = [
            i
            for i, y in enumerate(ys)
            if sum(each == each for each in ys[max(i - 1, 0) : i + 2]) == (y == y) == 1
        ]
        dots = {"marker": ".", "markevery": lone} if lone else {}  # a point between gaps would not show
        above = 2 + pen / 100  # dashes show on a solid curve that they coincide with
        return ax.plot(xs, ys, linestyle=dashes, linewidth=1.6, color=colour, zorder=above, **dots)[0]


def literal(words: str, width: int = 58, lines: int = 4) -> str:
    """A user's text, wrapped, that Matplotlib will not read as mathematics."""
    parts = (textwrap.wrap(line, width, max_lines=lines, placeholder=" …") for line in words.splitlines())
    return "\n".join(line for part in parts for line in part).replace("$", r"\$")
