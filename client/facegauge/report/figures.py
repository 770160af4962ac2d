"""Figures and heatmaps as PDF or SVG files."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib import ticker
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Sheet
from matplotlib.patches import Rectangle

from facegauge.report.content import Axis, Exhibit, Figure, Series, Table
from facegauge.report.palette import INK
from facegauge_common.files import atomic_path

_STYLE: Any = {
    # A name with dollar signs in it is not a formula.
    "text.parse_math": False,
    "text.usetex": False,
    "font.size": 8,
    "axes.titlesize": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    # Publishers refuse Type 3 fonts.
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
}
_DASHES = {"solid": "-", "dash": "--", "dot": ":", "dashdot": "-."}
_SYMBOLS = {"circle": "o", "diamond": "D", "square": "s", "x": "X"}
_WIDTH_INCHES, _PIXELS_PER_INCH = 9.0, 130
_CELL_INCHES = (0.72, 0.3)


def write_figure(exhibit: Exhibit, path: Path) -> None:
    """The format is that of the path's suffix."""
    with mpl.rc_context(_STYLE), atomic_path(path) as partial:
        sheet = _heatmap(exhibit) if isinstance(exhibit, Table) else _plots(exhibit)
        sheet.savefig(partial, format=path.suffix[1:], bbox_inches="tight")


def _plots(figure: Figure) -> Sheet:
    columns = min(figure.columns, len(figure.plots))
    rows = math.ceil(len(figure.plots) / columns)
    size = (_WIDTH_INCHES * columns / figure.columns, rows * figure.height / _PIXELS_PER_INCH)
    sheet = Sheet(figsize=size, layout="constrained")
    legend = {}
    for position, plot in enumerate(figure.plots, start=1):
        axes = sheet.add_subplot(rows, columns, position, title=plot.title)
        axes.grid(color="#eceff2", linewidth=0.6)
        axes.set_axisbelow(True)
        for series in plot.series:
            legend[series.name] = _draw(axes, series)
        _set_axis(axes, "x", plot.x)
        _set_axis(axes, "y", plot.y)
    legend.pop("", None)
    if legend:
        sheet.legend(
            legend.values(), legend, loc="upper center", bbox_to_anchor=(0.5, 0), ncols=4, frameon=False
        )
    return sheet


def _draw(axes: Axes, series: Series) -> Artist:
    x, y, colour = series.x, series.y, series.colour
    if series.x_intervals:
        axes.hlines(y, *_ends(series.x_intervals), color=colour, linewidth=1)
    if series.y_intervals:
        axes.vlines(x, *_ends(series.y_intervals), color=colour, linewidth=1)
    if series.print_labels:
        for label, point in zip(series.labels, zip(x, y, strict=True), strict=True):
            axes.annotate(label, point, (0, 4), textcoords="offset points", ha="center", size=6)
    if series.style == "area":
        return axes.fill_between(x, y, color=colour, alpha=0.45, linewidth=0.6)
    if series.style == "points" or len(x) == 1:
        return axes.scatter(x, y, 16, colour, marker=_SYMBOLS[series.symbol], zorder=3)
    width = 0.7 if series.style == "guide" else 1.2
    return axes.plot(x, y, color=colour, linestyle=_DASHES[series.dash], linewidth=width)[0]


def _ends(intervals: Sequence[tuple[float, float]]) -> tuple[list[float], list[float]]:
    return [low for low, _ in intervals], [high for _, high in intervals]


def _set_axis(axes: Axes, name: str, axis: Axis) -> None:
    axes.set(**{f"{name}label": axis.title, f"{name}scale": "log" if axis.log else "linear"})
    ticks = axes.xaxis if name == "x" else axes.yaxis
    ticks.set_minor_locator(ticker.NullLocator())
    if axis.categories:
        slant: Any = {"rotation": 40, "ha": "right"} if name == "x" else {}
        ticks.set_ticks(range(len(axis.categories)), axis.categories, **slant)
    else:
        ticks.set_major_formatter(lambda value, _: f"{100 * value:g}%" if axis.percent else f"{value:g}")
    if axis.log and not axis.limits:
        ticks.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
    if axis.whole_numbers:
        ticks.set_major_locator(ticker.MaxNLocator(5, integer=True))
    if axis.limits:
        axes.set(**{f"{name}lim": axis.limits})


def _heatmap(table: Table) -> Sheet:
    columns, rows = len(table.columns) - 1, len(table.rows)
    sheet = Sheet(figsize=(columns * _CELL_INCHES[0], rows * _CELL_INCHES[1]))
    axes = sheet.add_axes((0, 0, 1, 1), xlim=(-0.5, columns - 0.5), ylim=(rows - 0.5, -0.5), frame_on=False)
    axes.set_xticks(range(columns), table.columns[1:], rotation=40, ha="left", rotation_mode="anchor")
    axes.set_yticks(range(rows), [row[0].text + row[0].marks for row in table.rows])
    axes.tick_params(length=0, labeltop=True, labelbottom=False)
    centred: Any = {"ha": "center", "va": "center", "color": INK, "in_layout": False}
    for y, row in enumerate(table.rows):
        for x, cell in enumerate(row[1:]):
            if cell.fill:
                axes.add_artist(Rectangle((x - 0.5, y - 0.5), 1, 1, facecolor=cell.fill, edgecolor="white"))
            axes.text(
                x,
                y - 0.16 * bool(cell.detail),
                cell.text + cell.marks,
                weight="bold" if cell.bold else "normal",
                **centred,
            )
            axes.text(x, y + 0.25, cell.detail, size=5.5, **centred)
    return sheet
