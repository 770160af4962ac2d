"""A page's tables as LaTeX and CSV files, and its figures as PDF or SVG files."""

import math
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import pandas as pd

from facegauge.report.cells import MISSING, Cell
from facegauge.report.content import Block, Exhibit, Figure, Page, SideBySide, Table, Views
from facegauge.report.figures import write_figure
from facegauge.report.latex import latex_table
from facegauge.tables import write_table
from facegauge_common.files import write_text

_LONGEST_STEM = 120


def export_page(page: Page, folder: Path, figure_format: str = "pdf", every_view: bool = False) -> list[Path]:
    """Writes every view of each table. Figures are slow to draw, so by default only their first view."""
    folder.mkdir(parents=True, exist_ok=True)
    paths = []
    for stem, exhibit, is_first in _exhibits(page):
        if isinstance(exhibit, Table):
            paths += [folder / f"table-{stem}.tex", folder / f"table-{stem}.csv"]
            write_text(paths[-2], latex_table(exhibit, stem))
            write_table(_frame(exhibit), paths[-1])
        if (isinstance(exhibit, Figure) or exhibit.heatmap) and (is_first or every_view):
            paths.append(folder / f"figure-{stem}.{figure_format}")
            write_figure(exhibit, paths[-1])
    return paths


def _exhibits(page: Page) -> Iterator[tuple[str, Exhibit, bool]]:
    """Each exhibit with a file name of its own, and whether the page opens with it."""
    taken: set[str] = set()
    for block in _views(block for section in page.sections for block in section.blocks):
        for position, (labels, exhibit) in enumerate(block.exhibits.items()):
            words = re.findall("[a-z0-9]+", " ".join([exhibit.name, *labels]).lower())
            stem = "-".join(words)[:_LONGEST_STEM]
            while stem in taken:
                stem += f"-{position + 1}"
            taken.add(stem)
            yield stem, exhibit, position == 0


def _views(blocks: Iterable[Block]) -> Iterator[Views]:
    for block in blocks:
        if isinstance(block, SideBySide):
            yield from _views(block.blocks)
        elif isinstance(block, Table | Figure):
            yield Views([], {(): block})
        elif isinstance(block, Views):
            yield block


def _frame(table: Table) -> pd.DataFrame:
    """Numbers in full, rates as fractions, and the ends of an interval in columns of their own."""
    columns = []
    for heading, cells in zip(table.columns, zip(*table.rows, strict=True), strict=True):
        heading = heading.removesuffix(" (%)")
        values = [_value(cell) for cell in cells]
        columns.append(pd.Series(values, name=heading))
        if not all(math.isnan(cell.low) for cell in cells):
            columns.append(pd.Series([cell.low for cell in cells], name=f"{heading} low"))
            columns.append(pd.Series([cell.high for cell in cells], name=f"{heading} high"))
        elif any(cell.detail for cell in cells):
            columns.append(pd.Series([cell.detail for cell in cells], name=f"{heading} note"))
    return pd.concat(columns, axis=1)


def _value(cell: Cell) -> str | float:
    return cell.text if math.isnan(cell.value) and cell.text != MISSING else cell.value
