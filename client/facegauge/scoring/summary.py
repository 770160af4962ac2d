"""A verification result as JSON, and as text for the terminal."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from facegauge_common.conventions import Convention
from facegauge_scorer.records import GroupVerification, Measurement, OperatingPoint, Verification
from facegauge_scorer.verification import FNMR_TARGETS

JSON_FORMAT_VERSION = 1


def as_json(result: Verification, convention: Convention, groups: GroupVerification | None) -> dict[str, Any]:
    """Each metric is a top-level key, and null where it is undefined."""
    return {
        **{each.name: each.value for each in result.measurements},
        "undefined": result.undefined,
        "intervals": result.intervals,
        "interval_method": result.interval_method and asdict(result.interval_method),
        "pairs": {
            name: getattr(result, name) for name in ("mated", "non_mated", "failed_mated", "failed_non_mated")
        },
        "convention": convention,
        "folds": [asdict(fold) | {"accuracy": fold.accuracy} for fold in result.folds],
        "operating_points": {name: asdict(point) for name, point in _points(result).items()},
        "groups": groups and _groups_as_json(groups),
        "notes": [*result.notes, *(groups.notes if groups else ())],
        "format_version": JSON_FORMAT_VERSION,
    }


def as_text(result: Verification, convention: Convention, groups: GroupVerification | None) -> str:
    lines = [f"{result.mated:,} mated and {result.non_mated:,} non-mated pairs; {convention} convention."]
    if method := result.interval_method:
        lines.append(
            f"{method.confidence * 100:g}% intervals, from resamples of {method.units:,} {method.unit}."
        )
    points = _points(result)
    rows = [
        [each.name, f"{each.value:.6f}", _interval(each), *_point_cells(points.get(each.name))]
        for each in result.measurements
        if each.value is not None
    ]
    header = ["metric", "value", "interval", "threshold", "false matches", "false non-matches", "FMR reached"]
    lines += ["", *_aligned([header, *rows])]
    if result.undefined:
        lines += ["", *_aligned(list(result.undefined.items()))]
    if groups:
        lines += ["", *_groups_as_text(groups)]
    if notes := [*result.notes, *(groups.notes if groups else ())]:
        lines += ["", *notes]
    return "\n".join(lines)


def _points(result: Verification) -> dict[str, OperatingPoint]:
    """The operating point behind each metric that has one."""
    by_target = {point.target: point for point in result.operating_points}
    fars = {name: float(name.removeprefix("tar@")) for name in result.metrics if name.startswith("tar@")}
    at_targets = {
        name: by_target[target] for name, target in (FNMR_TARGETS | fars).items() if name in result.metrics
    }
    return {"eer": result.equal_error} | at_targets


def _point_cells(point: OperatingPoint | None) -> list[str]:
    if point is None:
        return [""] * 4
    return [
        f"{point.threshold:.6g}",
        f"{point.false_matches:,}",
        f"{point.false_non_matches:,}",
        f"{point.fmr:.4g}",
    ]


def _interval(measurement: Measurement) -> str:
    return "" if measurement.low is None else f"{measurement.low:.4f} to {measurement.high:.4f}"


def _groups_as_json(groups: GroupVerification) -> dict[str, Any]:
    rates = {}
    for group in groups.groups:
        rates[group.name] = {key: value for key, value in vars(group).items() if key != "name"}
        for rate in (group.fmr, group.fnmr):
            interval = None if rate.low is None else [rate.low, rate.high]
            rates[group.name] |= {rate.name: rate.value, f"{rate.name}_interval": interval}
    return {"overall": asdict(groups.overall), "rates": rates}


def _groups_as_text(groups: GroupVerification) -> list[str]:
    def cells(rate: Measurement, errors: int, pairs: int) -> list[str]:
        return [
            "" if rate.value is None else f"{rate.value:.6f}",
            _interval(rate),
            f"{errors:,} of {pairs:,}",
        ]

    header = ["group", "FMR", "interval", "false matches", "FNMR", "interval", "false non-matches"]
    rows = [
        [
            "".join(filter(str.isprintable, group.name)),
            *cells(group.fmr, group.false_matches, group.non_mated),
            *cells(group.fnmr, group.false_non_matches, group.mated),
        ]
        for group in groups.groups
    ]
    overall = groups.overall
    title = (
        f"Groups at the threshold {overall.threshold:.6g}, where all pairs have an FMR of {overall.fmr:.4g}:"
    )
    return [title, *_aligned([header, *rows])]


def _aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
