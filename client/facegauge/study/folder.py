"""A run's output folder."""

from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from urllib.parse import quote

import pandas as pd

from facegauge.analysis.findings import Analysis
from facegauge.curves import CURVES_FILE, write_curves
from facegauge.embedding.faces import Faces
from facegauge.record import RECORD_FILE, read_record, write_record
from facegauge.report.study import REPORT_FILE, write_report
from facegauge.study import frames
from facegauge.study.conclusion import StudyResult
from facegauge.study.plan import Plan
from facegauge.study.runner import Runner
from facegauge.tables import write_table
from facegauge_common.errors import FacegaugeError, InvalidInputError


def prepare_folder(plan: Plan, out: Path) -> None:
    """Only a folder that facegauge has written may be written over."""
    tables = [f"{field.name}.csv" for field in (*fields(StudyResult), *fields(Analysis))]
    paths = [out / name for name in (*tables, RECORD_FILE, CURVES_FILE, REPORT_FILE)]
    paths += [_pairs_file(faces, out) for faces in plan.datasets if faces.benchmark.sampled]
    if (taken := next(filter(Path.exists, paths), None)) and not _is_ours(out):
        raise InvalidInputError(
            f"The run would overwrite {taken}, which is not from a run. Choose another --out."
        )
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InvalidInputError(
            f"Cannot make the folder {out} ({error.strerror}). Choose another --out."
        ) from None


def write_folder(result: StudyResult, runner: Runner, out: Path) -> None:
    # The record goes first: it marks the folder as a run's, which may be written again.
    write_record(result.record, out)
    for name, frame in vars(result).items():
        if isinstance(frame, pd.DataFrame):
            write_table(frame, out / f"{name}.csv")
    for faces in runner.plan.datasets:
        if faces.benchmark.sampled:
            (path := _pairs_file(faces, out)).parent.mkdir(exist_ok=True)
            faces.benchmark.save_pairs(path)
    result.analysis.write(out)
    write_curves(frames.curves(runner), out)
    write_report(out)


def _pairs_file(faces: Faces, out: Path) -> Path:
    return out / "pairs" / f"{quote(faces.name, safe=' ')[:200]}.csv"


def _is_ours(out: Path) -> bool:
    with suppress(FacegaugeError):
        return "format_version" in read_record(out).model_fields_set
    return False
