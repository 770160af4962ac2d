"""Every model on every dataset, and which differences between models are real."""

from bisect import bisect_left
from collections.abc import Iterator
from functools import partial

from facegauge.report.cells import Cell, percent
from facegauge.report.content import Block, Table, views
from facegauge.report.outputs import Outputs, merit
from facegauge.report.palette import tint
from facegauge.report.rows import Row
from facegauge.report.sections.differences import difference_table, level_with
from facegauge.report.sections.problems import undefined_metrics
from facegauge.report.wording import in_sentence, label
from facegauge_common.metric_names import METRICS

_NEAR_CHANCE, _HOME = "\N{DAGGER}", "\N{DOUBLE DAGGER}"


def blocks(outputs: Outputs) -> Iterator[Block]:
    yield from views(partial(_overview, outputs), metric=outputs.metric_menu)
    datasets = {name: name for name in outputs.datasets}
    yield from views(partial(_leaderboard, outputs), dataset=datasets)
    yield from views(partial(difference_table, outputs), dataset=datasets)
    yield from undefined_metrics(outputs)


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
        f"{best if any(key[0] == metric for key in outputs.tests) else 'the best score'}."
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
    ladder = sorted(merits.values())
    best = [model for model in merits if merits[model] == ladder[-1]]
    best += level_with(outputs, best[0], metric, dataset)
    return {
        model: _score(outputs, row)._replace(
            bold=model in best and len(column) > 1,
            fill=tint(0.7 * bisect_left(ladder, merits[model]) / len(ladder)),
        )
        for model, row in column.items()
    }


def _leaderboard(outputs: Outputs, dataset: str) -> Table | None:
    if not (columns := {name: column for name in METRICS if (column := outputs.column(name, dataset))}):
        return None
    metric = next(iter(columns))
    rows = [
        [
            _model_cell(outputs, model),
            *(_score(outputs, column[model]) if model in column else Cell() for column in columns.values()),
        ]
        for model in outputs.ranking(metric, dataset)
    ]
    return Table(
        "leaderboard",
        f"Every metric on {dataset}",
        f"Sorted by {in_sentence(metric)}.{_key(rows)}",
        ["Model", *(f"{label(name)} (%)" for name in columns)],
        rows,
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
        + f" Near chance: {_NEAR_CHANCE}." * (_NEAR_CHANCE in marks)
        + f" Tested on its own training set: {_HOME}." * (_HOME in marks)
    )
