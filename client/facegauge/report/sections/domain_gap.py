"""FID between datasets, and whether it or separability explains their agreement."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from statistics import fmean, median

from facegauge.report.cells import NAN, Cell, number
from facegauge.report.content import Axis, Block, Figure, Plot, Table, views
from facegauge.report.outputs import Outputs
from facegauge.report.palette import ORANGE, tint
from facegauge.report.rows import Row, read_rows
from facegauge.report.sections.agreement import dataset_cell
from facegauge.report.sections.verdicts import verdict_points
from facegauge.report.wording import RHO, in_sentence

_Pairs = dict[tuple[str, str], Row]


def blocks(outputs: Outputs) -> Iterator[Block]:
    rows = read_rows(
        outputs.folder / "fid.csv", "dataset_a dataset_b", numbers="fid fid_equal equal_size floor_a floor_b"
    )
    pairs = {
        pair: row for row in rows for pair in ((row.dataset_a, row.dataset_b), (row.dataset_b, row.dataset_a))
    }
    sizes = {
        title: column
        for title, column in (("Equal sizes", "fid_equal"), ("All images", "fid"))
        if any(not math.isnan(getattr(row, column)) for row in rows)
    }
    yield from views(partial(_matrix, outputs, pairs), samples=sizes)
    yield from _against_agreement(outputs, pairs, next(iter(sizes.values()), "fid"))


def _matrix(outputs: Outputs, pairs: _Pairs, samples: str) -> Table:
    names = [name for name in outputs.datasets if any(pair[0] == name for pair in pairs)]
    complete = len(pairs) == len(names) * (len(names) - 1)
    columns = names if complete else [name for name in names if name in outputs.real] or names
    distances = {pair: getattr(row, samples) for pair, row in pairs.items()}
    largest = max(value for value in distances.values() if not math.isnan(value))
    digits = 1 if largest >= 10 else 3

    floors: dict[str, float] = {}
    if samples == "fid_equal":
        for row in pairs.values():
            floors |= {row.dataset_a: row.floor_a, row.dataset_b: row.floor_b}
        size = next(iter(pairs.values())).equal_size
        caption = (
            f"On {size:,.0f} images of each set. The floor is the distance between two samples of one set."
        )
    else:
        caption = (
            "On all images. FID grows as samples shrink, so sets of different sizes do not compare fairly."
        )

    def cell(a: str, b: str) -> Cell:
        if a == b and a in floors:
            return number(floors[a], digits=digits)._replace(detail="floor")
        value = distances.get((a, b), NAN)
        return number(value, digits=digits, fill=tint(value / (largest or 1), ORANGE))

    features = f" of {outputs.record.fid_model}" if outputs.record.fid_model else ""
    return Table(
        "fid",
        f"FID on the features{features}",
        f"Lower is more alike. {caption} The counterpart of the benchmark paper's Table 5.",
        ["Dataset", *columns],
        [[dataset_cell(outputs, a), *(cell(a, b) for b in columns)] for a in names],
        heatmap=True,
    )


def _against_agreement(outputs: Outputs, pairs: _Pairs, samples: str) -> Iterator[Figure]:
    distances, errors = {}, {}
    for name in outputs.synthetic:
        if found := [getattr(pairs[name, real], samples) for real in outputs.real if (name, real) in pairs]:
            distances[name] = fmean(found)
        rows = outputs.column("eer", name).values()
        if found := [row.value for row in rows if row.model not in outputs.near_chance]:
            errors[name] = median(found)
    plots = [
        *agreement_plot(outputs, distances, Axis("Mean FID to the real sets"), "Against FID"),
        *agreement_plot(
            outputs, errors, Axis("Median EER of the models", percent=True), "Against separability"
        ),
    ]
    if plots:
        yield Figure(
            "agreement-factors",
            "Agreement against FID and separability",
            f"Each synthetic set's mean rank agreement with the real sets, on {in_sentence(outputs.metric)} "
            f"over {outputs.describe_panel('healthy')}. A lower EER means that its identities are easier to "
            "tell apart.",
            plots,
            height=420,
        )


def agreement_plot(outputs: Outputs, values: Mapping[str, float], x: Axis, title: str) -> Iterator[Plot]:
    known = [row for row in outputs.verdicts if not math.isnan(row.spearman + values.get(row.dataset, NAN))]
    if len(known) > 1:
        series = [
            points(
                x=[values[row.dataset] for row in rows], y=[row.spearman for row in rows], print_labels=True
            )
            for rows, points in verdict_points(known)
        ]
        is_wide = max(values.values()) > 5 * min(values.values()) > 0
        yield Plot(replace(x, log=is_wide), Axis(f"Mean Spearman {RHO}"), series, title)
