"""Each dataset's value as training data against its value as a benchmark."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean

from facegauge.report.content import Axis, Block, Figure, Plot, Series
from facegauge.report.palette import line_style
from facegauge.report.rows import distinct, where
from facegauge.report.wording import RHO
from facegauge.training.comparison import PAIRS
from facegauge.training.judgements import PUBLISHED_SOURCE
from facegauge.training.records import Judgement
from facegauge.training.reference import reference_rows, same_name
from facegauge.training.report.outputs import Outputs


def blocks(outputs: Outputs) -> Iterator[Block]:
    judgements = outputs.record.judgements
    sources = list(dict.fromkeys(each.source for each in judgements))
    own = {row.training_set: row.mean for table in outputs.tables[:1] for row in outputs.averages(table)}
    reference = where(reference_rows(), table=PAIRS)
    papers = {
        name: fmean(row.value for row in where(reference, training_set=name))
        for name in distinct(reference, "training_set")
    }
    plots = []
    for title, averages, judges in (
        ("Trained here", own, sources),
        ("Trained in the paper", papers, [PUBLISHED_SOURCE]),
    ):
        series = [
            points
            for source in judges
            if source in sources and (points := _points(averages, judgements, source, sources.index(source)))
        ]
        if series:
            x = Axis(f"As a benchmark: mean {RHO} with real ones", limits=_around([s.x for s in series], 0.1))
            y = Axis(
                "As training data: average score", percent=True, limits=_around([s.y for s in series], 0.03)
            )
            plots.append(Plot(x, y, series, title))
    if plots:
        yield Figure(
            "two-uses",
            "Training value against benchmark value",
            "A good benchmark ranks models as real ones do, and good training data gives a good model. "
            "Datasets are matched by name, and two studies may have used different versions of one.",
            plots,
        )


def _around(values: Sequence[Sequence[float]], margin: float) -> tuple[float, float]:
    return min(map(min, values)) - margin, max(map(max, values)) + margin


def _points(
    averages: Mapping[str, float], judgements: Sequence[Judgement], source: str, place: int
) -> Series | None:
    found = [
        (name, each.spearman, average)
        for name, average in averages.items()
        for each in judgements
        if each.source == source and same_name(each.dataset, name)
    ]
    if not found:
        return None
    names, x, y = zip(*found, strict=True)
    return Series(
        f"judged in {source}", x, y, line_style(place)["colour"], "points", labels=names, print_labels=True
    )
