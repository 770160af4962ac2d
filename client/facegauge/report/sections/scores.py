"""Every model on every dataset, and which differences between models are real."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

from facegauge.report.cells import Cell, count, percent
from facegauge.report.content import Block, Table, views
from facegauge.report.outputs import Outputs, merit
from facegauge.report.palette import tint
from facegauge.report.rows import Row, where
from facegauge.report.wording import in_sentence, label, listed
from facegauge_common.metric_names import METRICS

_NEAR_CHANCE, _HOME = "\N{DAGGER}", "\N{DOUBLE DAGGER}"


@dataclass
class Rivals:
    """The models that paired tests put ahead of one model, cannot tell from it, and put behind it."""

    ahead: list[str] = field(default_factory=list)
    level: list[str] = field(default_factory=list)
    behind: list[str] = field(default_factory=list)


def rivals(outputs: Outputs, metric: str, dataset: str) -> dict[str, Rivals]:
    found: dict[str, Rivals] = defaultdict(Rivals)
    for row in where(outputs.comparisons, metric=metric, dataset=dataset):
        better, worse = (
            (row.first, row.second) if merit(row.difference, metric) > 0 else (row.second, row.first)
        )
        (found[better].behind if row.significant else found[better].level).append(worse)
        (found[worse].ahead if row.significant else found[worse].level).append(better)
    return dict(found)


def blocks(outputs: Outputs) -> Iterator[Block]:
    yield from views(partial(_overview, outputs), metric=outputs.metric_menu)
    yield from views(partial(_leaderboard, outputs), dataset={name: name for name in outputs.datasets})


def _overview(outputs: Outputs, metric: str) -> Table:
    failed = {(cell.model, cell.dataset): cell.error for cell in outputs.record.failed_cells}
    incomplete = {dataset for _, dataset in failed}
    datasets = [name for name in outputs.datasets if outputs.column(metric, name) or name in incomplete]
    columns = {name: _ranked_cells(outputs, metric, name) for name in datasets}
    headline = outputs.headline_sets(metric)
    with_mean = len(headline) > 1

    def row(model: str) -> list[Cell]:
        cells = [_model_cell(outputs, model), *[percent(outputs.mean(model, metric))] * with_mean]
        for name in datasets:
            error = failed.get((model, name))
            cells.append(
                columns[name].get(model, Cell("failed", tone="bad", hover=error) if error else Cell())
            )
        return cells

    direction = "Higher" if METRICS[metric].higher_is_better else "Lower"
    best = "the best score, and those that paired tests cannot tell from it"
    caption = (
        f"{direction} is better, and darker is a better rank within the dataset. Bold marks "
        f"{best if where(outputs.comparisons, metric=metric) else 'the best score'}."
    )
    if (real := [name for name in datasets if name in outputs.real]) and real != datasets:
        caption += f" The real sets come first, up to {real[-1]}."
    mean = "Mean, real sets" if headline[0] in outputs.real else "Mean"
    rows = [row(model) for model in outputs.ordered(outputs.models, metric)]
    return Table(
        "scores",
        f"{label(metric)} (%)",
        caption + _key(rows),
        ["Model", *[mean] * with_mean, *datasets],
        rows,
    )


def _ranked_cells(outputs: Outputs, metric: str, dataset: str) -> dict[str, Cell]:
    column = outputs.column(metric, dataset)
    if not column:
        return {}
    merits = {model: merit(row.value, metric) for model, row in column.items()}
    ladder, tests = sorted(merits.values()), rivals(outputs, metric, dataset)
    best = [model for model in merits if merits[model] == ladder[-1]]
    best += tests.get(best[0], Rivals()).level
    return {
        model: _score(outputs, row)._replace(
            bold=model in best and len(column) > 1,
            fill=tint(0.7 * bisect_left(ladder, merits[model]) / len(ladder)),
        )
        for model, row in column.items()
    }


def _leaderboard(outputs: Outputs, dataset: str) -> Table | None:
    columns = {name: column for name in METRICS if (column := outputs.column(name, dataset))}
    spread = columns.pop("accuracy_std", {})
    if not columns:
        return None
    tested = [name for name in columns if where(outputs.comparisons, dataset=dataset, metric=name)]
    metric = (tested or list(columns))[0]
    tests = rivals(outputs, metric, dataset)
    merits = {model: merit(row.value, metric) for model, row in columns[metric].items()}

    def row(model: str) -> list[Cell]:
        cells = [_model_cell(outputs, model)]
        cells += [_score(outputs, each[model]) if model in each else Cell() for each in columns.values()]
        if spread:
            cells.append(percent(spread[model].value) if model in spread else Cell())
        if test := tests.get(model):
            level = sorted(test.level, key=lambda other: -merits.get(other, -math.inf))
            cells += [count(len(test.behind)), Cell(listed(level, 3) or "none", hover=", ".join(level))]
        elif tests:
            cells += [Cell(), Cell()]
        return cells

    rows = [row(model) for model in sorted(merits, key=lambda model: -merits[model])]
    headings = [f"{label(name)} (%)" for name in columns] + ["Spread over folds (%)"] * bool(spread)
    caption = f"Sorted by {in_sentence(metric)}."
    if tests:
        headings += ["Models clearly beaten", "Cannot be told from"]
        caption += " The last two columns are paired tests of it, at 5% after Holm's correction."
    return Table(
        "leaderboard", f"Every metric on {dataset}", caption + _key(rows), ["Model", *headings], rows
    )


def _score(outputs: Outputs, row: Row) -> Cell:
    at_home = (row.model, row.dataset) in outputs.home_cells
    return percent(row.value, row.low, row.high, marks=_HOME * at_home)


def _model_cell(outputs: Outputs, model: str) -> Cell:
    return Cell(model, marks=_NEAR_CHANCE * (model in outputs.near_chance))


def _key(rows: list[list[Cell]]) -> str:
    """Explains what these rows use."""
    cells = [cell for row in rows for cell in row]
    marks = {cell.marks for cell in cells}
    return (
        " Small figures are 95% intervals." * any(cell.detail for cell in cells)
        + f" {_NEAR_CHANCE} Near chance." * (_NEAR_CHANCE in marks)
        + f" {_HOME} Tested on its own training set." * (_HOME in marks)
    )
