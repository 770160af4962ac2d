"""Each model's rank on one dataset against its rank on another."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import partial

from facegauge.report.cells import decimal
from facegauge.report.content import Axis, Block, Figure, Plot, Series, views
from facegauge.report.outputs import Outputs, merit
from facegauge.report.palette import BLUE, GREY, VERMILION
from facegauge.report.sections.agreement import pairs_of
from facegauge.report.wording import RHO, in_sentence


def blocks(outputs: Outputs) -> Iterator[Block]:
    datasets = {name: name for name in (*outputs.synthetic, *outputs.real)}
    yield from views(partial(_figure, outputs), dataset=datasets, metric=outputs.metric_menu)


def _figure(outputs: Outputs, dataset: str, metric: str) -> Figure | None:
    pairs = pairs_of(outputs, "healthy", metric)
    plots = [
        _plot(outputs, metric, other, dataset, f"{other}: {RHO} = {decimal(pair.spearman)}")
        for other in outputs.headline_sets(metric)
        if (pair := pairs.get((dataset, other))) and not pair.undefined
    ]
    if not plots:
        return None
    return Figure(
        "ranks",
        f"Ranks by {in_sentence(metric)}: {dataset} against the others",
        f"The points are {outputs.describe_panel('healthy')}, with the best at the top right. A "
        f"point above the diagonal is a model that {dataset} flatters.",
        plots,
        columns=3 if len(plots) in (1, 2, 3, 5, 6) else 4,
        height=320,
    )


def _plot(outputs: Outputs, metric: str, across: str, up: str, title: str) -> Plot:
    columns = [outputs.column(metric, name) for name in (across, up)]
    models = [model for model in columns[0] if model in columns[1] and model not in outputs.near_chance]
    x, y = (_ranks({model: merit(column[model].value, metric) for model in models}) for column in columns)
    at_home = [model for model in models if {(model, across), (model, up)} & outputs.home_cells]
    away = [model for model in models if model not in at_home]

    limits = (len(models) + 0.7, 0.3)
    series = [Series("", limits, limits, GREY, "guide")]
    for names, points in (
        (away, partial(Series, "", colour=BLUE)),
        (at_home, partial(Series, "trained on one of the two sets", colour=VERMILION, symbol="diamond")),
    ):
        if names:
            series.append(
                points(
                    x=[x[name] for name in names], y=[y[name] for name in names], style="points", labels=names
                )
            )
    across_axis, up_axis = (
        Axis(f"Rank on {name}", limits=limits, whole_numbers=True) for name in (across, up)
    )
    return Plot(across_axis, up_axis, series, title)


def _ranks(merits: dict[str, float]) -> dict[str, float]:
    """From 1, with ties sharing their mean rank, as in Spearman's rho."""
    ladder = sorted(-value for value in merits.values())
    return {
        model: (bisect_left(ladder, -value) + bisect_right(ladder, -value) + 1) / 2
        for model, value in merits.items()
    }
