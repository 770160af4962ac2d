"""How well each two datasets agree: the benchmark paper's Figures 1, 2 and 4 and Tables 3, 4, 6 and 7."""

import math
from collections.abc import Iterator
from functools import partial
from statistics import fmean

from facegauge.report.cells import NAN, Cell, decimal, number, percent
from facegauge.report.content import Axis, Block, Figure, Paragraph, Plot, Series, SideBySide, Table, views
from facegauge.report.outputs import Outputs
from facegauge.report.palette import BLUE, ORANGE, VERMILION, correlation_fill, tint
from facegauge.report.rows import Row, where
from facegauge.report.wording import RHO, in_sentence, label

_STATISTICS = {f"Spearman's {RHO}": "spearman", "Pearson's r": "pearson"}
_TITLES = {name: title for title, name in _STATISTICS.items()}
_OPERATING_POINTS = ("eer", "zerofmr", "fmr100", "fmr1000")
_LARGEST_SHADED_ERROR = 0.3


def blocks(outputs: Outputs) -> Iterator[Block]:
    if not outputs.agreement:
        return
    if all(math.isnan(row.spearman) for row in outputs.agreement):
        yield Paragraph(f"No correlation between datasets is defined: {outputs.agreement[0].undefined}.")
        return
    metric, models = outputs.metric_menu, outputs.panel_menu
    against = {"Real sets": outputs.real, "All sets": outputs.datasets}
    if not (outputs.real and outputs.synthetic):
        del against["Real sets"]
    spearman, pearson = (
        views(partial(_heatmap, outputs, statistic), metric=metric, models=models, against=against)
        for statistic in _STATISTICS.values()
    )
    yield SideBySide([*spearman, *pearson])
    means = views(partial(_means, outputs), statistic=_STATISTICS, models=models)
    yield SideBySide([*means, *views(partial(_errors, outputs), metric=metric, models=models)])
    yield from views(partial(_two_best, outputs), models=models)


def pairs_of(outputs: Outputs, panel: str, metric: str) -> dict[tuple[str, str], Row]:
    """Each pair of datasets, in both orders."""
    rows = where(outputs.agreement, panel=panel, metric=metric)
    return {
        pair: row for row in rows for pair in ((row.dataset_a, row.dataset_b), (row.dataset_b, row.dataset_a))
    }


def dataset_cell(outputs: Outputs, name: str) -> Cell:
    return Cell(name, bold=name in outputs.real)


def _heatmap(outputs: Outputs, statistic: str, metric: str, models: str, against: list[str]) -> Table | None:
    pairs = pairs_of(outputs, models, metric)
    names = [name for name in outputs.datasets if outputs.column(metric, name)]
    columns = [name for name in names if name in against]
    if not pairs or not columns:
        return None

    def cell(a: str, b: str) -> Cell:
        if not (row := pairs.get((a, b))):
            return Cell()
        if row.undefined:
            return Cell("undefined", hover=row.undefined)
        value, low, high, band = (getattr(row, statistic + part) for part in ("", "_low", "_high", "_band"))
        return number(
            value, low, high, fill=correlation_fill(value), hover=f"{band}, {row.models:.0f} models"
        )

    what, figure = (
        ("rank models alike", 2) if statistic == "spearman" else ("give scores that lie on a line", 1)
    )
    return Table(
        statistic,
        f"{_TITLES[statistic]} of {in_sentence(metric)}",
        f"Whether two datasets {what}, over {outputs.describe_panel(models)}, with 95% intervals. Real sets "
        f"are in bold. The counterpart of the benchmark paper's Figure {figure}.",
        ["Dataset", *columns],
        [[dataset_cell(outputs, a), *(cell(a, b) for b in columns)] for a in names],
        heatmap=True,
    )


def _means(outputs: Outputs, statistic: str, models: str) -> Table | None:
    found = {
        (row.dataset, row.metric): row for row in where(outputs.summaries, panel=models) if row.real_sets
    }
    metrics = [name for name in outputs.metric_menu.values() if any(key[1] == name for key in found)]
    if not metrics:
        return None

    def row(dataset: str) -> list[Cell]:
        cells = {}
        for metric in metrics:
            if each := found.get((dataset, metric)):
                value = getattr(each, statistic)
                lowest = f"min low {decimal(each.spearman_min_low)}" if statistic == "spearman" else ""
                cells[metric] = Cell(decimal(value), value, detail=lowest, fill=correlation_fill(value))
        mean = fmean(cells[name].value if name in cells else NAN for name in _OPERATING_POINTS)
        return [dataset_cell(outputs, dataset), *(cells.get(name, Cell()) for name in metrics), number(mean)]

    counterpart = "Table 3."
    if statistic == "spearman":
        counterpart = 'Tables 4 and 6. "Min low" is the lowest lower bound of the intervals behind the mean.'
    return Table(
        "mean-agreement",
        f"{_TITLES[statistic]} with the real sets, for each metric",
        f"The mean over the real sets other than itself, over {outputs.describe_panel(models)}. The last "
        "column averages EER, ZeroFMR, FMR100 and FMR1000. The counterpart of the benchmark paper's "
        f"{counterpart}",
        ["Dataset", *map(label, metrics), "Mean of four"],
        [row(name) for name in outputs.datasets if any((name, metric) in found for metric in metrics)],
        heatmap=True,
    )


def _two_best(outputs: Outputs, models: str) -> Figure | None:
    candidates, plots = outputs.synthetic[:2], []
    for metric in outputs.metric_menu.values():
        pairs, series = pairs_of(outputs, models, metric), []
        real = [name for name in outputs.real if outputs.column(metric, name)]
        for position, candidate in enumerate(candidates):
            rows = {name: row for name in real if (row := pairs.get((candidate, name))) and not row.undefined}
            if rows:
                series.append(_correlations(candidate, rows, real, position))
        if series:
            y = Axis("", limits=(len(real) - 0.5, -0.5), categories=real)
            plots.append(Plot(Axis(f"Spearman's {RHO}"), y, series, label(metric)))
    if not plots:
        return None
    return Figure(
        "best-candidates",
        "The leading candidates against each real set",
        f"Over {outputs.describe_panel(models)}, with 95% intervals. The counterpart of the benchmark "
        "paper's Figure 4.",
        plots,
        columns=3,
        height=80 + 28 * len(outputs.real),
    )


def _correlations(candidate: str, rows: dict[str, Row], real: list[str], position: int) -> Series:
    return Series(
        candidate,
        [row.spearman for row in rows.values()],
        [real.index(name) + (0.15 if position else -0.15) for name in rows],
        VERMILION if position else BLUE,
        "points",
        symbol="square" if position else "circle",
        labels=[f"{candidate} and {name}" for name in rows],
        x_intervals=[(row.spearman_low, row.spearman_high) for row in rows.values()],
    )


def _errors(outputs: Outputs, metric: str, models: str) -> Table | None:
    pairs = pairs_of(outputs, models, metric)
    real, synthetic = (
        [name for name in names if outputs.column(metric, name)]
        for names in (outputs.real, outputs.synthetic)
    )
    if not (pairs and real and synthetic):
        return None

    def row(dataset: str) -> list[Cell]:
        errors = [pairs[dataset, name].mae if (dataset, name) in pairs else NAN for name in real]
        cells = [
            percent(error, digits=1, fill=tint(error / _LARGEST_SHADED_ERROR, ORANGE)) for error in errors
        ]
        return [Cell(dataset), *cells, percent(fmean(errors), digits=1)]

    return Table(
        "mean-absolute-error",
        f"Mean absolute error of {in_sentence(metric)} (percentage points)",
        f"How far a synthetic set's scores are from a real set's, over {outputs.describe_panel(models)}. The "
        "counterpart of the benchmark paper's Table 7.",
        ["Dataset", *real, "Mean"],
        [row(name) for name in synthetic],
        heatmap=True,
    )
