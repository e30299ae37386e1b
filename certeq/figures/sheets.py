"""Figures on the page: their layout, their files, and their numbers as a table."""

import os
from collections.abc import Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from itertools import groupby
from pathlib import Path
from typing import Any

from certeq.core.aliases import Axes, JsonObject, Record
from certeq.core.errors import InputError
from certeq.core.text import aligned
from certeq.figures.panels import Panel, PlottedSeries, literal
from certeq.files import check_destination, replacing
from certeq.numeric.number import Number

# No dates, so that the same figure gives the same bytes.
_METADATA: dict[str, dict[str, None]] = {".png": {}, ".svg": {"Date": None}, ".pdf": {"CreationDate": None}}
_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "axes.titlesize": 9,
    "legend.fontsize": 8.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "figure.constrained_layout.h_pad": 0.08,
    "figure.constrained_layout.w_pad": 0.08,
    "hatch.linewidth": 0.5,
    "pdf.fonttype": 42,  # publishers refuse Type 3
    "savefig.dpi": 200,
    "svg.hashsalt": "certeq",
    "text.usetex": False,
}


@dataclass(frozen=True)
class Sheet:
    """One figure."""

    panels: Sequence[Panel]
    size: tuple[float, float] = (4.6, 4.4)  # inches
    columns: int = 1
    title: str = ""
    notes: Sequence[str] = ()

    def lay_out(self, figure: Any) -> list[Any]:
        if self.title:
            figure.suptitle(literal(self.title, int(13 * self.size[0])), fontsize=10, fontweight="bold")
        axes = list(figure.subplots(len(self.panels) // self.columns, self.columns, squeeze=False).flat)
        for panel, ax in zip(self.panels, axes, strict=True):
            panel.draw(ax)
        return axes


Work = Generator[None, None, Sheet]  # each pause renews the time limit


@dataclass(frozen=True, repr=False)
class Plot:
    """The numbers of a figure, or of several. Each is certified, except that a float is an estimate."""

    kind: str
    read: Mapping[str, str]  # how the input was understood
    sheets: Sequence[Sheet]

    @property
    def notes(self) -> list[str]:
        return [note for sheet in self.sheets for note in sheet.notes]

    @property
    def rows(self) -> list[Record]:
        """One flat table, a point a row."""
        return [
            place | {column: v.decimal if isinstance(v, Number) else v for column, v in row.items()}
            for place, _, series in self._series()
            for row in series.rows
        ]

    def draw(self, ax: Axes = None) -> Any:
        """On these axes, one for each panel, or else in a new figure. Gives the axes."""
        import matplotlib.axes
        import numpy as np

        panels = [panel for sheet in self.sheets for panel in sheet.panels]
        if ax is None:
            from matplotlib import pyplot

            with matplotlib.rc_context(_STYLE):
                axes = _stacked(pyplot.figure(), self.sheets)
        else:
            axes = list(np.ravel(ax))
            if len(axes) != len(panels) or not all(isinstance(each, matplotlib.axes.Axes) for each in axes):
                raise InputError(
                    f"ax must be Matplotlib axes for each panel, and {self.kind} has {len(panels)}"
                )
            for panel, each in zip(panels, axes, strict=True):
                panel.draw(each)
        return axes if len(axes) > 1 else axes[0]

    def save(self, path: str | os.PathLike[str], figure: Any = None) -> Any:
        """As PNG, SVG or PDF, which has a page for each figure. `figure` is one already drawn."""
        import matplotlib
        from matplotlib.backends.backend_pdf import PdfPages
        from matplotlib.figure import Figure

        check_picture_destination(path)
        metadata = _METADATA[suffix := Path(path).suffix.lower()]
        with matplotlib.rc_context(_STYLE), replacing(path) as draft:
            groups = [[sheet] for sheet in self.sheets] if suffix == ".pdf" else [self.sheets]
            pages = [figure] if figure else [Figure() for _ in groups]
            axes = (
                [] if figure else [ax for page in zip(pages, groups, strict=True) for ax in _stacked(*page)]
            )
            if suffix == ".pdf":
                with PdfPages(draft, metadata=metadata) as book:
                    for page in pages:
                        book.savefig(page, bbox_inches="tight")
            else:
                pages[0].savefig(draft, metadata=metadata, bbox_inches="tight")
        return axes[0] if len(axes) == 1 else axes

    def to_json(self) -> JsonObject:
        series = [
            place
            | {"x": panel.x[0], "y": panel.y[0], "estimate": series.mark == "intervals"}
            | {
                "points": [
                    {c: v.to_json() if isinstance(v, Number) else v for c, v in r.items()}
                    for r in series.rows
                ]
            }
            for place, panel, series in self._series()
        ]
        return {"kind": self.kind, "read": dict(self.read), "series": series, "notes": self.notes}

    def summary(self, **more: str) -> str:
        return aligned([*self.read.items(), *(("note", note) for note in self.notes), *more.items()])

    def __repr__(self) -> str:
        blocks = [self.summary()]
        for heading, group in groupby(self.rows, lambda row: ", ".join(row[k] for k in _PLACE if k in row)):
            rows = [{column: v for column, v in row.items() if column not in _PLACE} for row in group]
            cells = (["none" if v is None else str(v) for v in row.values()] for row in rows)
            blocks.append(f"{heading}\n{aligned([list(rows[0]), *cells])}")
        return "\n\n".join(filter(None, blocks))

    def _repr_html_(self) -> str:
        return f"<pre>{escape(repr(self))}</pre>"

    def _series(self) -> Iterator[tuple[dict[str, Any], Panel, PlottedSeries]]:
        for sheet in self.sheets:
            for panel in sheet.panels:
                figure = {"figure": sheet.title} if len(self.sheets) > 1 else {}
                part = {"panel": panel.title} if len(sheet.panels) > 1 else {}
                yield from ((figure | part | {"name": each.name}, panel, each) for each in panel.series)


_PLACE = ("figure", "panel", "name")


def check_picture_destination(path: str | os.PathLike[str]) -> None:
    check_destination(path)
    if Path(path).suffix.lower() not in _METADATA:
        raise InputError(f"cannot tell the format of {path}: end it with one of {', '.join(_METADATA)}")


def _stacked(figure: Any, sheets: Sequence[Sheet]) -> list[Any]:
    widths, heights = zip(*(sheet.size for sheet in sheets), strict=True)
    figure.set(size_inches=(max(widths), sum(heights)), layout_engine="constrained")
    if len(sheets) == 1:
        return sheets[0].lay_out(figure)
    parts = figure.subfigures(len(sheets), height_ratios=heights)
    return [ax for sheet, part in zip(sheets, parts, strict=True) for ax in sheet.lay_out(part)]
