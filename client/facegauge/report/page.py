"""A page as one HTML file that needs nothing else."""

import math
from collections.abc import Sequence
from html import escape
from importlib.resources import files
from pathlib import Path

import jinja2
from markupsafe import Markup
from plotly.offline import get_plotlyjs
from pydantic_core import to_json

from facegauge.report.cells import MISSING, Cell
from facegauge.report.content import Page, Plot, Table
from facegauge_common.files import write_text

_ASSETS = files("facegauge.report") / "assets"
_LONG_TEXT = 45


def write_page(page: Page, path: Path) -> Path:
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters.update(
        kind=lambda block: type(block).__name__, row=_row, plots_json=_plots_json, text_columns=text_columns
    )
    html = environment.from_string(_asset("page.html")).render(
        page=page,
        sections=[section for section in page.sections if section.blocks],
        style=Markup(_asset("page.css")),
        scripts=[Markup(script) for script in (get_plotlyjs(), _asset("plots.js"), _asset("page.js"))],
    )
    write_text(path, html)
    return path


def text_columns(table: Table) -> list[bool]:
    """Which columns hold words, and so are set to the left."""
    return [
        all(math.isnan(cell.value) for cell in cells) and any(cell.text != MISSING for cell in cells)
        for cells in zip(*table.rows, strict=True)
    ]


def _asset(name: str) -> str:
    return (_ASSETS / name).read_text(encoding="utf-8")


def _plots_json(plots: Sequence[Plot]) -> Markup:
    """JSON that cannot close the script element around it."""
    return Markup(to_json(plots, inf_nan_mode="null").decode().replace("<", "\\u003c"))


def _row(cells: Sequence[Cell], is_text: Sequence[bool]) -> Markup:
    """Built here, because a large report has tens of thousands of cells and a template is slow at them."""
    tags = ["th", *["td"] * (len(cells) - 1)]
    return Markup(f"<tr>{''.join(map(_cell, tags, cells, is_text))}</tr>")


def _cell(tag: str, cell: Cell, is_text: bool) -> str:
    attributes, body = "", escape(cell.text)
    if not math.isnan(cell.value):
        attributes += f' data-value="{cell.value:.8g}"'
    if is_text:
        attributes += ' class="text long"' if len(cell.text) > _LONG_TEXT else ' class="text"'
    if cell.fill:
        attributes += f' style="background:{cell.fill}"'
    if cell.hover:
        attributes += f' title="{escape(cell.hover)}"'
    if cell.tone:
        body = f'<span class="badge {cell.tone}">{body}</span>'
    if cell.bold:
        body = f"<b>{body}</b>"
    if cell.marks:
        body += f"<sup>{escape(cell.marks)}</sup>"
    if cell.detail:
        body += f"<small>{escape(cell.detail)}</small>"
    return f"<{tag}{attributes}>{body}</{tag}>"
