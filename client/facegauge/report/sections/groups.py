"""Error rates for each group of pairs, at one threshold."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

from facegauge.report.cells import Cell, count, percent
from facegauge.report.content import Axis, Block, Figure, Plot, Series, Table, views
from facegauge.report.outputs import Outputs
from facegauge.report.palette import BLUE, GREY
from facegauge.report.rows import Row, distinct, read_rows

_FIGURES = (
    "mated non_mated failed false_matches false_non_matches fmr fmr_low fmr_high fnmr fnmr_low fnmr_high "
    "threshold overall_fmr overall_fnmr"
)
_MOST_PLOTTED = 21

_Rates = dict[tuple[str, str], list[Row]]


def blocks(outputs: Outputs) -> Iterator[Block]:
    rates: _Rates = defaultdict(list)
    for row in read_rows(outputs.folder / "groups.csv", "model dataset attribute group", numbers=_FIGURES):
        rates[f"{row.dataset} by {row.attribute}", row.model].append(row)
    menus = {"pairs": {name: name for name, _ in rates}, "model": {name: name for name in outputs.models}}
    yield from views(partial(_figure, rates), **menus)
    yield from views(partial(_table, rates), **menus)


def _figure(rates: _Rates, pairs: str, model: str) -> Figure | None:
    if not (rows := rates.get((pairs, model), [])[:_MOST_PLOTTED]):
        return None
    rest = f" The table has all {len(rates[pairs, model])} groups." if rows != rates[pairs, model] else ""
    return Figure(
        "group-error-rates",
        f"Error rates of {model} on {pairs}",
        f"With 95% intervals. The dashed line is the rate over all pairs. {_threshold(rows[0])}{rest}",
        [_plot(rows, "fmr"), _plot(rows, "fnmr")],
        height=130 + 30 * len(rows),
    )


def _plot(rows: Sequence[Row], rate: str) -> Plot:
    names, overall = distinct(rows, "group"), getattr(rows[0], f"overall_{rate}")
    top, bottom = -0.6, len(names) - 0.4
    known = [row for row in rows if not math.isnan(getattr(row, rate))]
    intervals = [(getattr(row, f"{rate}_low"), getattr(row, f"{rate}_high")) for row in known]
    points = Series(
        "",
        [getattr(row, rate) for row in known],
        [names.index(row.group) for row in known],
        BLUE,
        "points",
        labels=distinct(known, "group"),
        x_intervals=intervals if all(math.isfinite(low) for low, _ in intervals) else (),
    )
    guide = Series("", [overall, overall], [top, bottom], GREY, "guide", "dash")
    return Plot(
        Axis(rate.upper(), percent=True), Axis("", limits=(bottom, top), categories=names), [guide, points]
    )


def _table(rates: _Rates, pairs: str, model: str) -> Table | None:
    if not (rows := rates.get((pairs, model))):
        return None
    failures = ["Failed to enrol"] if any(row.failed for row in rows) else []
    return Table(
        "group-errors",
        f"Errors of {model} on {pairs}",
        f"A group named a / b holds the pairs with a on one side and b on the other. {_threshold(rows[0])}",
        [
            *("Group", "Non-mated pairs", "False matches", "FMR, %"),
            *("Mated pairs", "False non-matches", "FNMR, %", *failures),
        ],
        [
            [
                Cell(row.group),
                count(row.non_mated),
                count(row.false_matches),
                percent(row.fmr, row.fmr_low, row.fmr_high),
                count(row.mated),
                count(row.false_non_matches),
                percent(row.fnmr, row.fnmr_low, row.fnmr_high),
                *(count(row.failed) for _ in failures),
            ]
            for row in rows
        ],
    )


def _threshold(row: Row) -> str:
    return (
        f"All groups share the threshold {row.threshold:.3f}, at which the whole set has an FMR of "
        f"{row.overall_fmr:.2%} and an FNMR of {row.overall_fnmr:.2%}."
    )
