"""Analyses a finished run, and writes its output folder."""

from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import pandas as pd

from facegauge import published
from facegauge.analysis.borrow import borrow_real_results
from facegauge.analysis.findings import Analysis, analyze_results
from facegauge.audit.auditor import audit_study
from facegauge.audit.tables import AuditTables
from facegauge.covariates.rates import group_rates
from facegauge.curves import write_curves
from facegauge.record import RECORD_FILE, FailedCell, Record, write_record
from facegauge.study import frames
from facegauge.study.fid import measure_fid
from facegauge.study.plan import Plan
from facegauge.study.runner import Runner
from facegauge.tables import write_table
from facegauge_common.analyzer_api import Analyzer
from facegauge_common.errors import InvalidInputError, some_of

_RESULTS_FILE = "results.csv"


@dataclass(frozen=True)
class StudyResult(AuditTables):
    """Each DataFrame is the CSV file of the same name, and `record` is study.json."""

    results: pd.DataFrame
    operating_points: pd.DataFrame
    comparisons: pd.DataFrame
    fid: pd.DataFrame
    groups: pd.DataFrame
    analysis: Analysis
    record: Record

    @property
    def agreement(self) -> pd.DataFrame:
        return self.analysis.agreement

    @property
    def verdicts(self) -> pd.DataFrame:
        return self.analysis.verdicts

    @property
    def failed_cells(self) -> list[FailedCell]:
        return self.record.failed_cells


def prepare_folder(out: Path) -> None:
    if (out / _RESULTS_FILE).exists() and not (out / RECORD_FILE).exists():
        raise InvalidInputError(
            f"The run would overwrite {out / _RESULTS_FILE}, which is not from a run. Choose another --out."
        )
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InvalidInputError(
            f"Cannot make the folder {out} ({error.strerror}). Choose another --out."
        ) from None


def save_sampled_pairs(plan: Plan, out: Path) -> None:
    for faces in plan.datasets:
        if faces.benchmark.sampled:
            (out / "pairs").mkdir(exist_ok=True)
            faces.benchmark.save_pairs(out / "pairs" / f"{quote(faces.name, safe=' ')[:200]}.csv")


def conclude(runner: Runner, analyzer: Analyzer) -> StudyResult:
    study, ledger = runner.plan.study, runner.plan.ledger
    results = frames.results_frame(runner)
    if study.published:
        aliases = {model.card.name: model.card.published_name for model in runner.plan.models}
        results, warnings = borrow_real_results(results, aliases, analyzer)
        ledger.warn(warnings)
    datasets = [frames.dataset_record(runner, faces) for faces in runner.plan.datasets]
    ledger.warn(
        f"{dataset.name}: no face was found in {len(names):,} of {dataset.counts['images']:,} images: "
        f"{some_of(names)}."
        for dataset in datasets
        if (names := dataset.failed_to_enrol)
    )
    fid, comparisons = measure_fid(runner, analyzer), frames.comparisons_frame(runner)
    analysis = analyze_results(results, analyzer, study.seed, margin=study.margin)
    ledger.warn(analysis.warnings)
    groups, audit = group_rates(runner), audit_study(runner, analyzer, analysis.model_health)
    record = Record(
        title=study.title,
        note=study.note,
        convention=study.convention,
        seed=study.seed,
        study=study.model_dump(mode="json"),
        analysis={**analysis.settings, "warnings": analysis.warnings},
        models=[model.record() for model in runner.plan.models],
        datasets=datasets,
        fid_model=fid["model"].iloc[0] if len(fid) else None,
        credits=[published.CREDIT] if study.published else [],
        warnings=ledger.warnings,
        failed_cells=ledger.failed_cells,
        undefined_metrics=frames.undefined_metrics(runner),
        images_embedded=runner.embedder.embedded.total(),
        images_cached=runner.progress.images_cached,
    )
    points = frames.operating_points_frame(runner)
    return StudyResult(results, points, comparisons, fid, groups, analysis, record, **vars(audit))


def write_folder(result: StudyResult, runner: Runner, out: Path) -> None:
    from facegauge.report import write_report

    # The record goes first: it marks the folder as a run's, which may be written again.
    write_record(result.record, out)
    for name, frame in vars(result).items():
        if isinstance(frame, pd.DataFrame):
            write_table(frame, out / f"{name}.csv")
    result.analysis.write(out)
    write_curves(frames.curves(runner), out)
    write_report(out)
