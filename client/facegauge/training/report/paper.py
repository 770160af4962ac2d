"""This study's training sets among the training paper's."""

from collections.abc import Iterator
from statistics import fmean

from facegauge.report.cells import Cell, percent
from facegauge.report.content import Block, Paragraph, Table
from facegauge.report.rows import Row, distinct, where
from facegauge.training.comparison import AVERAGE
from facegauge.training.recipe import Method, changes
from facegauge.training.reference import reference_rows, same_name
from facegauge.training.report.outputs import PAPER_NUMBERS, TABLE_TITLES, Column, Outputs, heading
from facegauge.training.report.scores import SHARED_MARK

_SOURCES = {"paper": "the paper", "makers": "its makers, as the paper quotes them"}


def blocks(outputs: Outputs) -> Iterator[Block]:
    if changed := changes(Method().settings, outputs.record.settings):
        yield Paragraph(
            f"This recipe is not the paper's ({'; '.join(changed)}), so a difference from a reference row is "
            "not the dataset's alone.",
            "note",
        )
    reference = reference_rows()
    for table in TABLE_TITLES:
        yield _table(outputs, table, where(reference, table=table))


def _table(outputs: Outputs, table: str, reference: list[Row]) -> Table:
    """Where the study has some of the paper's columns, only those, so that every average is over the same."""
    columns = list(dict.fromkeys((row.benchmark, row.metric) for row in reference))
    own = {column: found for column in columns if (found := _own_column(outputs, table, column))}
    columns = list(own) or columns
    rows = []
    for name in distinct(reference, "training_set"):
        figures = {(row.benchmark, row.metric): row for row in where(reference, training_set=name)}
        first, cells = figures[columns[0]], [percent(figures[column].value) for column in columns]
        rows.append([Cell(name), Cell(first.kind), Cell(_SOURCES[first.trained_by]), *_with_average(cells)])
    for name, data in outputs.sets.items():
        cells = [
            percent(score.mean, bold=True, marks=SHARED_MARK * outputs.is_flattered(table, name, column))
            for column in own.values()
            if (score := outputs.score(table, name, column))
        ]
        if len(cells) == len(columns):
            rows.append(
                [
                    Cell(name, bold=True),
                    Cell(data.kind),
                    Cell("this study", tone="good"),
                    *_with_average(cells),
                ]
            )
    caption = (
        "With this study's sets in bold, on the benchmarks that both have."
        if own
        else "For reference only: this study has none of these benchmarks in its official form."
    )
    return Table(
        f"paper-{table}",
        f"The paper's Table {PAPER_NUMBERS[table]}",
        f"{caption} The paper trained one model on each set.",
        ["Training set", "Kind", "Measured by", *map(heading, [*columns, ("", AVERAGE)])],
        sorted(rows, key=lambda row: -row[-1].value),
    )


def _own_column(outputs: Outputs, table: str, column: Column) -> Column | None:
    comparable = [dataset.name for dataset in outputs.record.datasets if dataset.comparable]
    for benchmark, metric in outputs.columns(table):
        if benchmark in comparable and same_name(benchmark, column[0]) and metric == column[1]:
            return benchmark, metric
    return None


def _with_average(cells: list[Cell]) -> list[Cell]:
    marks = max(cell.marks for cell in cells)
    return [*cells, percent(fmean(cell.value for cell in cells), bold=cells[0].bold, marks=marks)]
