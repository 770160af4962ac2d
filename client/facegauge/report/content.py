"""What a report is made of. The page and the exported files are both drawn from these records.

Every string is plain text. Each renderer escapes it for its own format.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Literal

from facegauge.report.cells import Cell, Tone

Symbol = Literal["circle", "diamond", "square", "x"]


@dataclass(frozen=True)
class Paragraph:
    text: str
    style: Literal["body", "lead", "note"] = "body"


@dataclass(frozen=True)
class Point:
    """A statement, with an opening in bold."""

    opening: str
    text: str = ""
    tone: Tone = ""


@dataclass(frozen=True)
class Points:
    title: str
    points: Sequence[Point]


@dataclass(frozen=True)
class Table:
    """The first cell of a row names the row. `name` is for exported files."""

    name: str
    title: str
    caption: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    # A grid of filled cells, which is exported as a figure as well.
    heatmap: bool = False


@dataclass(frozen=True)
class Axis:
    title: str
    log: bool = False
    # The values are fractions, shown as percentages.
    percent: bool = False
    # The values at the left and right, or at the bottom and top.
    limits: tuple[float, float] | None = None
    # Names for the positions 0, 1, 2...
    categories: Sequence[str] = ()
    whole_numbers: bool = False


@dataclass(frozen=True)
class Series:
    """A guide is a thin line for reference. It answers no hover."""

    name: str
    x: Sequence[float]
    y: Sequence[float]
    colour: str
    style: Literal["line", "points", "area", "guide"] = "line"
    dash: Literal["solid", "dash", "dot", "dashdot"] = "solid"
    symbol: Symbol = "circle"
    # A name for each point, shown on hover.
    labels: Sequence[str] = ()
    print_labels: bool = False
    # Each point's interval along x, or along y.
    x_intervals: Sequence[tuple[float, float]] = ()
    y_intervals: Sequence[tuple[float, float]] = ()


@dataclass(frozen=True)
class Plot:
    x: Axis
    y: Axis
    series: Sequence[Series]
    title: str = ""


@dataclass(frozen=True)
class Figure:
    """Plots side by side, with one legend for all their named series."""

    name: str
    title: str
    caption: str
    plots: Sequence[Plot]
    columns: int = 2
    # Of one plot, in CSS pixels.
    height: int = 380


Exhibit = Table | Figure


@dataclass(frozen=True)
class Views:
    """One exhibit for each setting of a few menus. The first is shown when the page opens."""

    menus: Sequence[str]
    exhibits: Mapping[tuple[str, ...], Exhibit]


@dataclass(frozen=True)
class SideBySide:
    """Blocks that share a row while there is room."""

    blocks: Sequence["Block"]


Block = Paragraph | Points | Table | Figure | Views | SideBySide


@dataclass(frozen=True)
class Section:
    """A section without blocks is left out."""

    title: str
    blocks: Sequence[Block]

    @property
    def anchor(self) -> str:
        return self.title.lower().replace(" ", "-")


@dataclass(frozen=True)
class Page:
    title: str
    subtitle: str
    note: str
    sections: Sequence[Section]


def views(build: Callable[..., Exhibit | None], **menus: Mapping[str, object]) -> Iterator[Views]:
    """Calls `build` with each combination of the menus' values. Yields nothing if no call gives an exhibit.

    A menu maps its labels to those values, and its keyword is both its heading and the argument's name.
    """
    exhibits = {}
    for labels in product(*menus.values()):
        values = {name: menus[name][label] for name, label in zip(menus, labels, strict=True)}
        if exhibit := build(**values):
            exhibits[labels] = exhibit
    if exhibits:
        yield Views([name.replace("_", " ").capitalize() for name in menus], exhibits)
