"""The audit of the datasets: their identities, labels, lists and leakage."""

import math
from collections import defaultdict
from collections.abc import Iterator

from facegauge.report.cells import Cell, count, number, percent
from facegauge.report.content import Axis, Block, Figure, Plot, Table
from facegauge.report.outputs import Outputs
from facegauge.report.rows import Row, distinct, read_rows
from facegauge.report.sections import audit_findings
from facegauge.report.sections.agreement import dataset_cell
from facegauge.report.sections.domain_gap import agreement_plot
from facegauge.report.wording import counted, in_sentence, listed

_D_PRIME = "d\N{PRIME}"
_FIGURES = (
    "identities separability separable_share diversity duplicate_identities duplicate_sensitivity "
    "leaked_identities leak_sensitivity label_errors label_models pairs repeated_pairs conflicting_pairs "
    "same_image_pairs image_coverage identity_coverage"
)


def blocks(outputs: Outputs) -> Iterator[Block]:
    rows = read_rows(outputs.folder / "audit.csv", "dataset", text="model", numbers=_FIGURES)
    rows = [row for name in outputs.datasets for row in rows if row.dataset == name]
    if not rows:
        return
    yield from _identities(outputs, rows)
    yield _lists(outputs, rows)
    yield from _against_agreement(outputs, rows)
    yield from audit_findings.blocks(outputs)
    yield from _skipped(outputs)


def _identities(outputs: Outputs, rows: list[Row]) -> Iterator[Table]:
    if not (models := list(filter(None, distinct(rows, "model")))):
        return
    yield Table(
        "audit-identities",
        f"Identities, as {models[0]} sees them",
        f"Separability is the {_D_PRIME} of mated and non-mated scores. A distinct identity is more like "
        "itself than like any other. Diversity is 0 where a person's images are copies, and 1 where they "
        "differ as much as strangers do. \N{LEFT DOUBLE QUOTATION MARK}Finds\N{RIGHT DOUBLE QUOTATION MARK} "
        "is about the share of true cases that this model would catch: where it is low, a 0 says little.",
        ["Dataset", "Identities", "Separability", "Distinct, %", "Diversity", "Near-duplicates", "Leaked"],
        [
            [
                dataset_cell(outputs, row.dataset),
                count(row.identities),
                number(row.separability),
                percent(row.separable_share, digits=1),
                number(row.diversity),
                _found(row.duplicate_identities, row.duplicate_sensitivity),
                _found(row.leaked_identities, row.leak_sensitivity),
            ]
            for row in rows
        ],
    )


def _found(cases: float, sensitivity: float) -> Cell:
    detail = "" if math.isnan(cases + sensitivity) else f"finds {sensitivity:.0%}"
    return _faults(cases)._replace(detail=detail)


def _faults(cases: float) -> Cell:
    return count(cases, tone="doubtful" if cases > 0 else "")


def _lists(outputs: Outputs, rows: list[Row]) -> Table:
    return Table(
        "audit-lists",
        "Pair lists",
        "A suspect pair is one that every healthy model gets wrong: a wrong label or, the fewer and weaker "
        "the models, a hard pair. Conflicts are listed both as mated and as non-mated. Coverage is the share "
        "of the stored set that the benchmark uses.",
        [
            *("Dataset", "Pairs", "Suspect", "Repeated", "Conflicts", "One image twice"),
            *("Identities covered, %", "Images covered, %"),
        ],
        [
            [
                dataset_cell(outputs, row.dataset),
                count(row.pairs),
                count(row.label_errors)._replace(detail=_judges(row.label_models)),
                *map(_faults, (row.repeated_pairs, row.conflicting_pairs, row.same_image_pairs)),
                percent(row.identity_coverage, digits=1),
                percent(row.image_coverage, digits=1),
            ]
            for row in rows
        ],
    )


def _judges(models: float) -> str:
    return "" if math.isnan(models) else f"by {counted(int(models), 'model')}"


def _against_agreement(outputs: Outputs, rows: list[Row]) -> Iterator[Figure]:
    plots: list[Plot] = []
    for column, axis in (("separability", f"Separability, {_D_PRIME}"), ("diversity", "Diversity")):
        values = {row.dataset: getattr(row, column) for row in rows if row.dataset in outputs.synthetic}
        values = {name: value for name, value in values.items() if math.isfinite(value)}
        plots += agreement_plot(outputs, values, Axis(axis), f"Against {column}")
    if plots:
        yield Figure(
            "agreement-audit",
            "Agreement against the audit",
            f"Each synthetic set's mean rank agreement with the real sets, on {in_sentence(outputs.metric)} "
            f"over {outputs.describe_panel('healthy')}.",
            plots,
        )


def _skipped(outputs: Outputs) -> Iterator[Table]:
    by_reason = defaultdict(list)
    for row in read_rows(outputs.folder / "audit_skipped.csv", "dataset check reason"):
        by_reason[row.reason].append(row)
    if by_reason:
        yield Table(
            "audit-skipped",
            "Checks that could not be made",
            "",
            ["Datasets", "Checks", "Reason"],
            [
                [
                    Cell(listed(distinct(rows, "dataset"))),
                    Cell(", ".join(distinct(rows, "check")).replace("_", " ")),
                    Cell(reason),
                ]
                for reason, rows in by_reason.items()
            ],
        )
