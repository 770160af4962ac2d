"""The counterparts of the paper's Tables II and III, the spread over seeds, and the gaps to real sets."""

from collections.abc import Iterator
from functools import partial

from facegauge.report.cells import Cell, count, decimal, percent
from facegauge.report.content import Axis, Block, Figure, Plot, Series, Table, views
from facegauge.report.palette import BLUE, GREEN, VERMILION
from facegauge.report.rows import distinct, where
from facegauge.training.report.outputs import PAPER_NUMBERS, TABLE_TITLES, Column, Outputs, heading

SHARED_MARK = "\N{DAGGER}"
KIND_COLOURS = {"real": VERMILION, "synthetic": BLUE, "mixed": GREEN}


def blocks(outputs: Outputs) -> Iterator[Block]:
    for table in outputs.tables:
        yield _scores(outputs, table)
    if plots := [_spread(outputs, table) for table in outputs.tables if outputs.averages(table)]:
        caption = "Each point is a set's mean, and its line runs from the worst seed to the best."
        yield Figure("seeds", "Spread over seeds", caption, plots, height=110 + 30 * len(outputs.sets))


def gap_blocks(outputs: Outputs) -> Iterator[Block]:
    for table in outputs.tables:
        real = {name: name for name in distinct(where(outputs.gaps, table=table), "real_set")}
        yield from views(partial(_gaps, outputs, table), real_set=real)


def _scores(outputs: Outputs, table: str) -> Table:
    columns, rows = outputs.columns(table), []
    for name in outputs.ranked(table):
        seeds = max((row.seeds for row in where(outputs.scores, table=table, training_set=name)), default=0)
        cells = [_score(outputs, table, name, column) for column in columns]
        rows.append([Cell(name), Cell(outputs.sets[name].kind), count(seeds), *cells])
    caption = (
        f"The counterpart of the training paper's Table {PAPER_NUMBERS[table]}: means over seeds, above "
        "their standard deviation."
    )
    if any(cell.marks for row in rows for cell in row):
        caption += f" {SHARED_MARK} The training set shares images with the benchmark."
    return Table(
        table, TABLE_TITLES[table], caption, ["Training set", "Kind", "Seeds", *map(heading, columns)], rows
    )


def _score(outputs: Outputs, table: str, name: str, column: Column) -> Cell:
    if not (row := outputs.score(table, name, column)):
        return Cell()
    best = max(
        other.mean for other in where(outputs.scores, table=table, benchmark=column[0], metric=column[1])
    )
    cell = percent(
        row.mean, bold=row.mean == best, marks=SHARED_MARK * outputs.is_flattered(table, name, column)
    )
    if row.seeds == 1:
        return cell
    hover = f"{row.seeds:.0f} seeds, from {decimal(100 * row.min)} to {decimal(100 * row.max)}"
    return cell._replace(detail=f"± {decimal(100 * row.std)}", hover=hover)


def _spread(outputs: Outputs, table: str) -> Plot:
    rows = outputs.averages(table)[::-1]
    names = distinct(rows, "training_set")
    series = [
        Series(
            kind,
            [row.mean for row in group],
            [names.index(row.training_set) for row in group],
            colour,
            "points",
            labels=distinct(group, "training_set"),
            x_intervals=[(row.min, row.max) for row in group],
        )
        for kind, colour in KIND_COLOURS.items()
        if (group := where(rows, kind=kind))
    ]
    y = Axis("", categories=names, limits=(-0.5, len(names) - 0.5))
    return Plot(Axis("Average", percent=True), y, series, TABLE_TITLES[table])


def _gaps(outputs: Outputs, table: str, real_set: str) -> Table:
    columns = outputs.columns(table)
    gaps = {
        (row.training_set, (row.benchmark, row.metric)): percent(row.gap, row.low, row.high)
        for row in where(outputs.gaps, table=table, real_set=real_set)
    }
    return Table(
        f"gaps-{table}",
        f"{TABLE_TITLES[table]}: gap to {real_set}",
        f"Each set's mean less that of {real_set}, in percentage points. With two or more seeds of each, "
        "Welch's 95% interval is below. It covers chance in training, and not in the benchmark's pairs.",
        ["Training set", *map(heading, columns)],
        [
            [Cell(name), *(gaps.get((name, column), Cell()) for column in columns)]
            for name in outputs.ranked(table)
            if name != real_set
        ],
    )
