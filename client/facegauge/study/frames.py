"""A run's cells as the tables and records of its output folder."""

from collections.abc import Iterator
from dataclasses import asdict, fields

import numpy as np
import pandas as pd

from facegauge.curves import CellCurves
from facegauge.datasets.protocol import PairProtocol, TemplateProtocol
from facegauge.embedding.faces import Faces
from facegauge.record import DatasetRecord, UndefinedMetric
from facegauge.scoring.comparison import ModelDifference, compare_models
from facegauge.study.cells import COMPARED_METRICS, Cell
from facegauge.study.models import StudyModel
from facegauge.study.runner import Runner
from facegauge_common.metric_names import METRICS
from facegauge_scorer.records import OperatingPoint

RESULT_COLUMNS = [
    "model",
    "dataset",
    "kind",
    "metric",
    "value",
    "family",
    "trained_on",
    "convention",
    "low",
    "high",
]
COMPARISON_COLUMNS = ["dataset", "metric", *(field.name for field in fields(ModelDifference))]


def _in_order(runner: Runner) -> Iterator[tuple[StudyModel, Faces, Cell]]:
    """The study's order, whichever cells came from the cache."""
    for model in runner.plan.models:
        for faces in runner.plan.datasets:
            if cell := runner.cells.get((model, faces)):
                yield model, faces, cell


def results_frame(runner: Runner) -> pd.DataFrame:
    rows = []
    for model, faces, cell in _in_order(runner):
        metrics = cell.metrics
        if faces.benchmark.align in ("detect", "landmarks"):
            metrics["fte"] = len(cell.no_face) / len(faces.keys)
        intervals = {name: bounds for part in cell.parts for name, bounds in part.intervals.items()}
        card, kind = model.card, faces.benchmark.spec.kind
        described = (card.family, card.trained_on, runner.plan.study.convention.value)
        rows += [
            (
                card.name,
                faces.name,
                kind,
                name,
                metrics[name],
                *described,
                *intervals.get(name, (np.nan, np.nan)),
            )
            for name in METRICS
            if name in metrics
        ]
    return pd.DataFrame(rows, columns=RESULT_COLUMNS).astype({"value": float, "low": float, "high": float})


def operating_points_frame(runner: Runner) -> pd.DataFrame:
    """The threshold and the error counts behind each error rate."""
    rows = []
    for model, faces, cell in _in_order(runner):
        points = [("eer", cell.verification.equal_error)] if cell.verification else []
        points += (
            [("fmr", point) for point in cell.verification.operating_points] if cell.verification else []
        )
        points += (
            [("fpir", point) for point in cell.identification.operating_points] if cell.identification else []
        )
        rows += [
            {"model": model.card.name, "dataset": faces.name, "fixed_by": by, **vars(point)}
            for by, point in points
        ]
    return pd.DataFrame(
        rows, columns=["model", "dataset", "fixed_by", *(field.name for field in fields(OperatingPoint))]
    )


def comparisons_frame(runner: Runner) -> pd.DataFrame:
    """A paired test for each two models on each dataset."""
    rows = []
    for faces in runner.plan.datasets:
        cells = [(model.card.name, cell) for model, other, cell in _in_order(runner) if other is faces]
        for metric in COMPARED_METRICS:
            results = {name: part for name, cell in cells for part in cell.parts if metric in part.intervals}
            differences = compare_models(runner.scorer, results, metric)
            rows += [{"dataset": faces.name, "metric": metric, **asdict(each)} for each in differences]
    return pd.DataFrame(rows, columns=COMPARISON_COLUMNS)


def curves(runner: Runner) -> list[CellCurves]:
    found = []
    for model, faces, cell in _in_order(runner):
        points: dict[str, object] = {"model": model.card.name, "dataset": faces.name}
        if result := cell.verification:
            histogram = result.histogram
            points |= {"fmr": result.roc.fmr, "fnmr": result.roc.fnmr, "edges": histogram.edges}
            points |= {"mated_counts": histogram.mated, "non_mated_counts": histogram.non_mated}
        if cell.identification:
            points |= {"cmc_ranks": cell.identification.cmc.ranks, "cmc": cell.identification.cmc.rates}
        found.append(CellCurves.model_validate(points))
    return found


def undefined_metrics(runner: Runner) -> list[UndefinedMetric]:
    return [
        UndefinedMetric(model=model.card.name, dataset=faces.name, metric=metric, reason=reason)
        for model, faces, cell in _in_order(runner)
        for part in cell.parts
        for metric, reason in part.undefined.items()
    ]


def dataset_record(runner: Runner, faces: Faces) -> DatasetRecord:
    benchmark = faces.benchmark
    cells = [cell for _, other, cell in _in_order(runner) if other is faces]
    notes = [*benchmark.notes, *(note for cell in cells for part in cell.parts for note in part.notes)]
    return DatasetRecord(
        name=faces.name,
        kind=benchmark.spec.kind,
        format=benchmark.format,
        fingerprint=benchmark.fingerprint,
        align=benchmark.align,
        detector_sha256=faces.alignment.message.detector,
        counts=_counts(faces),
        comparable=benchmark.comparable,
        notes=list(dict.fromkeys(notes)),
        failed_to_enrol=benchmark.images.names[
            sorted({image for cell in cells for image in cell.no_face})
        ].tolist(),
    )


def _counts(faces: Faces) -> dict[str, int]:
    protocol, identities = faces.benchmark.protocol, faces.benchmark.images.identities
    counts = {"images": len(faces.keys), "distinct_images": len(faces.distinct)}
    if identities is not None:
        counts["identities"] = len(np.unique(identities[identities >= 0]))
    if not isinstance(protocol, PairProtocol | TemplateProtocol):
        return counts | {
            "probes": len(protocol.probes),
            "gallery": len(protocol.gallery),
            "distractors": len(protocol.distractors),
        }
    if isinstance(protocol, TemplateProtocol):
        counts["templates"] = protocol.template_count
    mated = int(np.count_nonzero(protocol.mated))
    return counts | {"mated_pairs": mated, "non_mated_pairs": len(protocol.mated) - mated}
