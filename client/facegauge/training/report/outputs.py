"""What the sections of the report read from a training study's folder."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from facegauge.report.palette import line_style
from facegauge.report.rows import Row, distinct, read_rows, where
from facegauge.report.wording import label
from facegauge.training import records
from facegauge.training.comparison import AVERAGE, PAIRS, TEMPLATES
from facegauge.training.records import SetRecord, SweepRecord

# A benchmark and a metric.
Column = tuple[str, str]

TABLE_TITLES = {PAIRS: "Accuracy on pair benchmarks", TEMPLATES: "Template and search benchmarks"}
PAPER_NUMBERS = {PAIRS: "II", TEMPLATES: "III"}


@dataclass(frozen=True)
class Outputs:
    folder: Path
    record: SweepRecord
    scores: list[Row]
    gaps: list[Row]

    @cached_property
    def tables(self) -> list[str]:
        return [table for table in TABLE_TITLES if where(self.scores, table=table)]

    @cached_property
    def sets(self) -> dict[str, SetRecord]:
        return {data.name: data for data in self.record.sets}

    def columns(self, table: str) -> list[Column]:
        """In the recipe's order, with the average last where there are several."""
        order = [benchmark["name"] for benchmark in self.record.recipe["benchmarks"]]
        found = {(row.benchmark, row.metric) for row in where(self.scores, table=table) if row.benchmark}
        columns = sorted(found, key=lambda column: (order.index(column[0]), column[1]))
        return [*columns, ("", AVERAGE)] if len(columns) > 1 else columns

    def score(self, table: str, name: str, column: Column) -> Row | None:
        found = where(self.scores, table=table, training_set=name, benchmark=column[0], metric=column[1])
        return found[0] if found else None

    def averages(self, table: str) -> list[Row]:
        """The best first."""
        return sorted(where(self.scores, table=table, metric=AVERAGE), key=lambda row: -row.mean)

    def ranked(self, table: str) -> list[str]:
        """Every training set. Those without an average come last."""
        return list(dict.fromkeys([*distinct(self.averages(table), "training_set"), *self.sets]))

    def is_flattered(self, table: str, name: str, column: Column) -> bool:
        """Whether the training set shares images with a benchmark behind this figure."""
        behind = [column[0]] if column[0] else [benchmark for benchmark, _ in self.columns(table)]
        return any(benchmark in self.sets[name].shared_with for benchmark in behind)

    def style(self, name: str) -> dict[str, Any]:
        return line_style(list(self.sets).index(name))


def heading(column: Column) -> str:
    benchmark, metric = column
    if metric == AVERAGE:
        return "Average (%)"
    return f"{benchmark} (%)" if metric == "accuracy" else f"{benchmark}, {label(metric)} (%)"


def read_outputs(out: Path) -> Outputs:
    record = records.load(SweepRecord, out / records.SWEEP_FILE)
    if not record.evaluated:
        return Outputs(out, record, [], [])
    keys = "training_set table metric"
    return Outputs(
        out,
        record,
        read_rows(out / "scores.csv", f"{keys} kind", text="benchmark", numbers="mean std min max seeds"),
        read_rows(out / "gaps.csv", f"{keys} real_set", text="benchmark", numbers="gap low high"),
    )
