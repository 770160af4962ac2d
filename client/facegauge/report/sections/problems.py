"""Warnings, failed cells and figures that could not be computed."""

from collections import defaultdict
from collections.abc import Iterator

from facegauge.report.cells import Cell
from facegauge.report.content import Block, Point, Points, Table
from facegauge.report.outputs import Outputs
from facegauge.report.wording import label, listed


def blocks(outputs: Outputs) -> Iterator[Block]:
    record = outputs.record
    if record.warnings:
        yield Points("", [Point("", warning, "doubtful") for warning in record.warnings])

    failures = defaultdict(list)
    for cell in record.failed_cells:
        failures[cell.error].append(cell)
    if failures:
        yield Table(
            "failed-cells",
            "Failed cells",
            "Correct the cause and run the study again. Finished cells are not computed twice.",
            ["Models", "Datasets", "Error"],
            [
                [
                    _names([cell.model for cell in cells]),
                    _names([cell.dataset for cell in cells]),
                    Cell(error),
                ]
                for error, cells in failures.items()
            ],
        )


def undefined_metrics(outputs: Outputs) -> Iterator[Table]:
    undefined = defaultdict(list)
    for each in outputs.record.undefined_metrics:
        undefined[each.metric, each.reason].append(each)
    if undefined:
        yield Table(
            "undefined-metrics",
            "Figures that the data cannot support",
            "These are left out, and take no part in any correlation.",
            ["Metric", "Datasets", "Models", "Reason"],
            [
                [
                    Cell(label(metric)),
                    _names([each.dataset for each in group]),
                    _names([each.model for each in group]),
                    Cell(reason),
                ]
                for (metric, reason), group in undefined.items()
            ],
        )


def _names(names: list[str]) -> Cell:
    names = list(dict.fromkeys(names))
    return Cell(listed(names, 3), hover=", ".join(names))
