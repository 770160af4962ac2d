"""The verdict on each synthetic dataset, beside the benchmark paper's own criteria."""

import math
from collections.abc import Iterator
from functools import partial

from facegauge.report.cells import Cell, Tone, count, number
from facegauge.report.content import Axis, Block, Figure, Plot, Series, Symbol, Table, views
from facegauge.report.outputs import Outputs
from facegauge.report.palette import BLUE, GREY, INK, ORANGE, VERMILION
from facegauge.report.rows import Row, distinct, where
from facegauge.report.wording import RHO, in_sentence, label

_TONES: dict[str, Tone] = {"substitute": "good", "inconclusive": "doubtful", "unsuitable": "bad"}
_MARKERS: dict[str, tuple[str, Symbol]] = {
    "substitute": (BLUE, "circle"),
    "inconclusive": (ORANGE, "diamond"),
    "unsuitable": (VERMILION, "x"),
}


def blocks(outputs: Outputs) -> Iterator[Block]:
    if not (outputs.verdicts and outputs.real):
        return
    metrics = {label(name): name for name in (outputs.metric, *outputs.metric_menu.values())}
    yield from views(partial(_verdict_table, outputs), metric=metrics, models=outputs.panel_menu)
    yield from views(partial(_by_metric, outputs), models=outputs.panel_menu)
    yield _criteria(outputs)


def verdict_cell(row: Row) -> Cell:
    return Cell(row.verdict, tone=_TONES.get(row.verdict, ""), hover=row.reason)


def verdict_points(verdicts: list[Row]) -> Iterator[tuple[list[Row], partial[Series]]]:
    """The datasets with each verdict, and a series of points in that verdict's colour and shape."""
    for verdict, (colour, symbol) in _MARKERS.items():
        if rows := where(verdicts, verdict=verdict):
            names = distinct(rows, "dataset")
            yield rows, partial(Series, verdict, colour=colour, style="points", symbol=symbol, labels=names)


def interval_figure(outputs: Outputs) -> Iterator[Figure]:
    tested = [row for row in outputs.verdicts if not math.isnan(row.difference_low)]
    if not tested:
        return
    names, margin = distinct(tested, "dataset"), tested[0].margin
    top, bottom = -0.6, len(names) - 0.4
    series = [
        points(
            x=[row.difference for row in rows],
            y=[names.index(row.dataset) for row in rows],
            x_intervals=[(row.difference_low, row.difference_high) for row in rows],
        )
        for rows, points in verdict_points(tested)
    ]
    series += [
        Series("as good as a real set", [0, 0], [top, bottom], GREY, "guide"),
        Series("margin", [-margin, -margin], [top, bottom], INK, "guide", "dash"),
    ]
    plot = Plot(
        Axis(f"Difference in mean Spearman {RHO}"), Axis("", limits=(bottom, top), categories=names), series
    )
    yield Figure(
        "verdict-intervals",
        "Each synthetic set against the real ones",
        "Its rank agreement with the real sets, minus theirs with each other, with a 95% interval. A "
        "substitute's interval must lie wholly right of the margin. An interval wholly left of it makes "
        "the set unsuitable.",
        [plot],
        columns=1,
        height=70 + 22 * len(names),
    )


def _verdict_table(outputs: Outputs, metric: str, models: str) -> Table | None:
    if not (rows := where(outputs.verdict_details, panel=models, metric=metric)):
        return None
    return Table(
        "verdicts",
        f"Verdicts on {in_sentence(metric)}",
        f"Over {outputs.describe_panel(models)}. {RHO} is the set's mean Spearman correlation with the real "
        "sets, and the difference is from theirs with each other, with its 95% interval.",
        ["Dataset", "Rank", "Verdict", RHO, "Difference", "Reason"],
        [
            [
                Cell(row.dataset),
                count(row.rank),
                verdict_cell(row),
                number(row.spearman),
                number(row.difference, row.difference_low, row.difference_high, digits=3),
                Cell(row.reason),
            ]
            for row in rows
        ],
    )


def _by_metric(outputs: Outputs, models: str) -> Table | None:
    rows = where(outputs.verdict_details, panel=models)
    cells = {(row.dataset, row.metric): verdict_cell(row) for row in rows}
    if len(metrics := distinct(rows, "metric")) < 2:
        return None
    return Table(
        "verdicts-by-metric",
        "Verdicts at each operating point",
        f"The same test on each metric, over {outputs.describe_panel(models)}.",
        ["Dataset", *map(label, metrics)],
        [
            [Cell(name), *(cells.get((name, metric), Cell()) for metric in metrics)]
            for name in outputs.synthetic
        ],
    )


def _criteria(outputs: Outputs) -> Table:
    answers = {True: Cell("yes", tone="good"), False: Cell("no", tone="bad"), None: Cell()}
    columns = {
        f"r and {RHO} above 0.9": "paper_high_correlation",
        "Lower bounds above 0.75": "paper_high_lower_bounds",
        "Within the real sets' range": "paper_within_real_range",
        "Also at EER, FMR100 and FMR1000": "paper_operating_points",
        "All met": "paper_criteria_met",
    }
    return Table(
        "paper-criteria",
        "The benchmark paper's own criteria",
        f"Its section 5.2, over {outputs.describe_panel('healthy')}. A set is within the range if its mean "
        f"{RHO} is at least that of the two real sets that agree least. A dash could not be checked.",
        ["Dataset", *columns],
        [
            [Cell(row.dataset), *(answers[getattr(row, name)] for name in columns.values())]
            for row in outputs.verdicts
        ],
    )
