"""Analyses a finished run."""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from facegauge import published
from facegauge.analysis.borrow import borrow_real_results
from facegauge.analysis.fid import FID_COLUMNS
from facegauge.analysis.findings import Analysis, analyze_results
from facegauge.audit.auditor import audit_study
from facegauge.audit.tables import AuditTables
from facegauge.covariates.rates import group_rates
from facegauge.record import FailedCell, Record
from facegauge.study import frames
from facegauge.study.fid import measure_fid
from facegauge.study.ledger import FATAL, Ledger
from facegauge.study.runner import Runner
from facegauge_common.analyzer_api import Analyzer
from facegauge_common.errors import FacegaugeError, some_of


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


def conclude(runner: Runner, analyzer: Analyzer) -> StudyResult:
    study, ledger = runner.plan.study, runner.plan.ledger
    results = frames.results_frame(runner)
    if study.published:
        results = _with_published(results, runner, analyzer)
    datasets = [frames.dataset_record(runner, faces) for faces in runner.plan.datasets]
    ledger.warn(
        f"{dataset.name}: no face was found in {len(names):,} of {dataset.counts['images']:,} images: "
        f"{some_of(names)}."
        for dataset in datasets
        if (names := dataset.failed_to_enrol)
    )
    fid = _optional(ledger, "FID", lambda: measure_fid(runner, analyzer), FID_COLUMNS)
    comparisons = _optional(
        ledger, "paired tests", lambda: frames.comparisons_frame(runner), frames.COMPARISON_COLUMNS
    )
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


def _optional(
    ledger: Ledger, what: str, compute: Callable[[], pd.DataFrame], columns: list[str]
) -> pd.DataFrame:
    """A table that the results do not depend on. Its error must not cost the run its outputs."""
    try:
        return compute()
    except FacegaugeError as error:
        # With no failed cell to show for it, a run would look complete although a service was down.
        if isinstance(error, FATAL) and not ledger.failed_cells:
            raise
        ledger.warn([f"The outputs have no {what}. {error}"])
        return pd.DataFrame(columns=columns)


def _with_published(results: pd.DataFrame, runner: Runner, analyzer: Analyzer) -> pd.DataFrame:
    aliases = {model.card.name: model.card.published_name for model in runner.plan.models}
    results, warnings = borrow_real_results(results, aliases, analyzer)
    runner.plan.ledger.warn(warnings)
    # A benchmark that the study measured under another name would count twice.
    datasets = runner.plan.datasets
    twice = {faces.benchmark.official for faces in datasets} - {faces.name for faces in datasets}
    return results[~results["dataset"].isin(twice)]
