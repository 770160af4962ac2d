"""`facegauge.analyze` and `facegauge.estimate`."""

import logging
from dataclasses import replace
from pathlib import Path

import pandas as pd

from facegauge import connect
from facegauge import published as paper
from facegauge.analysis import folder
from facegauge.analysis.borrow import unpairable
from facegauge.analysis.estimates import Estimates, estimate_results
from facegauge.analysis.findings import Analysis, analyze_results
from facegauge.analysis.results import Source, combine, read_results, same_spellings
from facegauge_common.analyzer_api import DEFAULT_MARGIN, Analyzer
from facegauge_common.errors import InvalidInputError

logger = logging.getLogger(__name__)

_PUBLISHED_ASSUMPTION = (
    "The calibration assumes that your scores come from the benchmark paper's own pair lists (data/synth in "
    f"{paper.PACKAGE_URL}), under the convention {paper.CONVENTION}. Other pairs from the same datasets "
    "may be easier or harder."
)
_OWN_ASSUMPTION = "The calibration assumes that your scores come from its own pair lists and convention."


def analyze(
    *results: Source,
    published: bool = False,
    out: str | Path | None = None,
    seed: int | None = None,
    margin: float | None = None,
    analyzer: str | None = None,
) -> Analysis:
    """Agreement between datasets, and a verdict on each synthetic one.

    `results` are files or DataFrames with the columns of results.csv, and `published` adds the benchmark
    paper's. With `out`, the tables and the report are written there. `seed` defaults to 0 and `margin` to
    0.05, or to the earlier ones where a folder's own results are analysed again. `analyzer` is an address.
    """
    if not results and not published:
        raise InvalidInputError("There is nothing to analyse. Name a results table, or ask for --published.")
    service, warnings = connect.analyzer(analyzer), list[str]()
    tables = [read_results(source, warnings) for source in results]
    record = folder.record_to_keep(Path(out), results, published) if out is not None else None
    if published:
        table = _with_published(tables, service, warnings)
    else:
        table = combine(same_spellings(tables, warnings), warnings)

    if seed is None:
        seed = record.analysis.get("seed", record.seed) if record else 0
    if margin is None:
        margin = record.analysis.get("margin", DEFAULT_MARGIN) if record else DEFAULT_MARGIN
    analysis = analyze_results(table, service, seed, margin=margin)
    for warning in warnings + analysis.warnings:
        logger.warning("%s", warning)
    analysis = replace(analysis, warnings=warnings + analysis.warnings)
    if out is not None:
        if record:
            folder.write_again(Path(out), record, analysis)
        else:
            folder.write_new(Path(out), table, analysis, results, published)
        # Imported late because plotting is slow to load, and only a folder needs it.
        from facegauge.report import write_report

        write_report(Path(out))
    return analysis


def estimate(
    *results: Source,
    calibration: Source | None = None,
    out: str | Path | None = None,
    analyzer: str | None = None,
) -> Estimates:
    """Each model's expected scores on real benchmarks, from its scores on synthetic ones.

    `calibration` holds other models' results on both kinds, and defaults to the benchmark paper's.
    With `out`, estimates.csv is written there.
    """
    if not results:
        raise InvalidInputError("There is nothing to estimate from. Name a results table.")
    warnings: list[str] = []
    known = _shipped() if calibration is None else read_results(calibration, warnings)
    # Told apart by a prefix, because a model of the user's may have the name of one in the calibration.
    known = known.assign(model="calibration/" + known["model"])
    both = combine(
        same_spellings([known, *(read_results(each, warnings) for each in results)], warnings), warnings
    )
    calibrates = both["model"].isin(known["model"].unique())
    assumes = _PUBLISHED_ASSUMPTION if calibration is None else _OWN_ASSUMPTION
    estimates = estimate_results(both[~calibrates], both[calibrates], connect.analyzer(analyzer), assumes)
    estimates = replace(estimates, warnings=warnings + estimates.warnings)
    for warning in estimates.warnings:
        logger.warning("%s", warning)
    if out is not None:
        estimates.write(Path(out))
    return estimates


def _shipped() -> pd.DataFrame:
    return paper.results().assign(origin="the published results")


def _with_published(tables: list[pd.DataFrame], analyzer: Analyzer, warnings: list[str]) -> pd.DataFrame:
    shipped, *tables = same_spellings([_shipped(), *tables], warnings)
    if not tables:
        return combine([shipped], warnings)
    own = combine(tables, [])
    # A copy of shipped scores is the shipped model itself, broken or not.
    scores = ["model", "dataset", "metric", "value"]
    own = own[~pd.MultiIndex.from_frame(own[scores]).isin(pd.MultiIndex.from_frame(shipped[scores]))]
    shared = {model: model for model in set(own["model"]) & set(shipped["model"])}
    unpaired, cautions = unpairable(own, shipped, shared, analyzer)
    warnings += cautions
    return combine([shipped[~shipped["model"].isin(unpaired)], *tables], warnings)
