"""The answer in plain words, and what went wrong."""

import math
from collections.abc import Iterator
from itertools import pairwise

from facegauge.report.cells import decimal, span
from facegauge.report.content import Block, Paragraph, Point, Points
from facegauge.report.rows import Row, where
from facegauge.report.wording import counted, listed
from facegauge.training.comparison import AVERAGE, PAIRS
from facegauge.training.report.outputs import Outputs


def blocks(outputs: Outputs) -> Iterator[Block]:
    record = outputs.record
    ranked = [(table, rows) for table in outputs.tables if (rows := outputs.averages(table))]
    if not ranked:
        finished = sum(run.status == "finished" for run in record.runs)
        why = (
            "There are no scores to compare."
            if record.recipe["benchmarks"]
            else "The recipe has no benchmarks."
        )
        yield Paragraph(f"{finished} of {counted(len(record.runs), 'run')} finished. {why}", "lead")
        return
    table, rows = ranked[0]
    best, benchmarks = rows[0], list(dict.fromkeys(name for name, _ in outputs.columns(table) if name))
    outcome = "trains the best model, with" if len(rows) > 1 else "trains a model with"
    figure = "an average accuracy" if table == PAIRS else "an average"
    yield Paragraph(
        f"{best.training_set} {outcome} {figure} of {decimal(100 * best.mean)}% on {listed(benchmarks)}.",
        "lead",
    )
    yield Points("", [*_gaps(outputs, table, rows), *_cautions(outputs, table, rows)])


def _gaps(outputs: Outputs, table: str, rows: list[Row]) -> Iterator[Point]:
    real, synthetic = where(rows, kind="real"), where(rows, kind="synthetic")
    if not (real and synthetic):
        return
    name = synthetic[0].training_set
    for gap in where(outputs.gaps, table=table, metric=AVERAGE, training_set=name):
        interval = ""
        if not math.isnan(gap.low):
            interval = f" The gap's 95% interval over seeds is {span(100 * gap.low, 100 * gap.high)}."
        if gap.low <= 0 <= gap.high:
            interval += " So it could be chance, which more seeds would show."
        yield Point(
            f"Against {gap.real_set}.",
            f"{name}{', the best synthetic set,' if len(synthetic) > 1 else ''} is "
            f"{decimal(100 * abs(gap.gap))} points {'behind' if gap.gap < 0 else 'ahead'}.{interval}",
        )


def _cautions(outputs: Outputs, table: str, rows: list[Row]) -> Iterator[Point]:
    if single := [row.training_set for row in rows if row.seeds == 1]:
        yield Point(
            "One seed.",
            f"The spread between runs is unknown for {listed(single)}. Add more `seeds:` to see it.",
            "doubtful",
        )
    if close := [f"{a.training_set} over {b.training_set}" for a, b in pairwise(rows) if a.min <= b.max]:
        yield Point("Too close to call.", f"The seeds' scores overlap for {listed(close)}.", "doubtful")
    names = [row.training_set for row in rows]
    if flattered := [name for name in names if outputs.is_flattered(table, name, ("", AVERAGE))]:
        yield Point("Shared images.", f"Some benchmark images were trained on in {listed(flattered)}.", "bad")
    if unranked := [name for name in outputs.sets if name not in names]:
        yield Point("Not ranked.", f"No model of {listed(unranked)} has every score.", "bad")
    if failed := [run.model for run in outputs.record.runs if run.status == "failed"]:
        yield Point("Failed runs.", f"The means leave out {listed(failed)}.", "bad")
    sizes = [outputs.sets[name].images for name in names]
    if max(sizes) > 1.5 * min(sizes):
        yield Point(
            "Unequal sizes.",
            f"The sets have {min(sizes):,} to {max(sizes):,} images, and a larger one also gets more steps. "
            "`max_identities:` and `max_images_per_identity:` make them alike.",
        )


def problems(outputs: Outputs) -> Iterator[Block]:
    record = outputs.record
    errors = [*(run.error for run in record.runs), *(cell.error for cell in record.failed_cells)]
    points = [Point("", error, "bad") for error in dict.fromkeys(errors) if error]
    points += [Point("", warning, "doubtful") for warning in record.warnings]
    if points:
        yield Points("", points)
