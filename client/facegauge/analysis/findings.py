"""Everything that the analyzer finds in a table of results."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from facegauge.analysis import calls
from facegauge.analysis.cautions import cautions
from facegauge.analysis.paper_tables import paper_tables
from facegauge.analysis.summary import summarise
from facegauge.analysis.verdicts import lead_metric, verdict_table
from facegauge.tables import write_table
from facegauge_common.analyzer_api import DEFAULT_MARGIN, Analyzer, name_key, training_keys
from facegauge_common.v1 import analyzer_pb2 as pb

_AGREEMENT_FIRST = [
    *("panel", "metric", "dataset_a", "dataset_b", "pearson", "pearson_low", "pearson_high"),
    *("spearman", "spearman_low", "spearman_high", "mae"),
]


@dataclass(frozen=True)
class Analysis:
    """Each DataFrame is the CSV file of the same name. docs/statistics.md describes their columns."""

    verdicts: pd.DataFrame
    verdict_details: pd.DataFrame
    agreement: pd.DataFrame
    agreement_summary: pd.DataFrame
    model_health: pd.DataFrame
    leave_out: pd.DataFrame
    home_advantage: pd.DataFrame
    # The benchmark paper's tables, by the stem of their files.
    paper_tables: dict[str, pd.DataFrame]
    # The seed, resamples, margin and the metric of the verdicts, for study.json.
    settings: dict[str, Any]
    warnings: list[str]

    def write(self, out: Path) -> None:
        """Write every file, even an empty one, so that none is left from an earlier analysis."""
        out.mkdir(parents=True, exist_ok=True)
        for name, frame in (vars(self) | self.paper_tables).items():
            if isinstance(frame, pd.DataFrame):
                write_table(frame, out / f"{name}.csv")

    def summary(self) -> str:
        return summarise(self.verdicts, self.model_health)


def analyze_results(
    results: pd.DataFrame, analyzer: Analyzer, seed: int = 0, *, margin: float = DEFAULT_MARGIN
) -> Analysis:
    """`results` has the columns of results.csv, with each score once. Nothing is logged or written."""
    results = results.dropna(subset="value")
    health = calls.screen(analyzer, results)
    broken = set(health.loc[health["status"] == "near_chance", "model"])
    kinds = dict(zip(results["dataset"], results["kind"], strict=True))
    lead = lead_metric(results)

    parts: dict[str, list[pd.DataFrame]] = {}
    for metric in dict.fromkeys([*calls.ranking_metrics(results), lead]):
        table = calls.result_table(results, metric)
        # Every synthetic set gets a verdict, if only to say that it lacks the metric.
        candidates = [name for name, kind in kinds.items() if kind == "synthetic" and metric == lead]
        judged = calls.result_table(results, metric, candidates) if candidates else table
        found: dict[str, pd.DataFrame] = {}
        for panel, left_out in (("all", set()), ("healthy", broken)):
            if left_out or not found:
                found["pairs"], found["summaries"] = calls.correlate(
                    analyzer, _without(table, left_out), seed
                )
                found["details"] = calls.judge(analyzer, _without(judged, left_out), seed, margin)
                if metric == lead:
                    found["leave_out"], found["homes"] = calls.stress(analyzer, _without(table, left_out))
            for name, frame in found.items():
                parts.setdefault(name, []).append(_labelled(frame, panel, metric))
        if metric == lead:
            away = calls.judge(analyzer, _without_home_cells(_without(judged, broken)), seed, margin)
            parts["details"].append(_labelled(away, "no_home", metric))

    pairs, summaries, details, leave_out, homes = (
        pd.concat(parts[name]).sort_values("panel", kind="stable", ignore_index=True)
        for name in ("pairs", "summaries", "details", "leave_out", "homes")
    )
    summaries.insert(3, "kind", summaries["dataset"].map(kinds))
    agreement = pairs[list(dict.fromkeys([*_AGREEMENT_FIRST, *pairs.columns]))]
    verdicts = verdict_table(details, summaries, leave_out, lead)
    return Analysis(
        verdicts=verdicts,
        verdict_details=details.drop(columns=["by_model", "by_family"]),
        agreement=agreement,
        agreement_summary=summaries,
        model_health=health,
        leave_out=leave_out,
        home_advantage=homes,
        paper_tables=paper_tables(agreement, summaries),
        settings={"seed": seed, "resamples": calls.RESAMPLES, "margin": margin, "metric": lead},
        warnings=cautions(results, health, agreement, verdicts, homes),
    )


def _labelled(frame: pd.DataFrame, panel: str, metric: str) -> pd.DataFrame:
    return frame.assign(panel=panel, metric=metric)[["panel", "metric", *frame.columns]]


def _without(table: pb.ResultTable, models: set[str]) -> pb.ResultTable:
    rows = [row for row, model in enumerate(table.models) if model.name not in models]
    return pb.ResultTable(
        metric=table.metric,
        models=[table.models[row] for row in rows],
        datasets=[
            pb.ResultTable.Dataset(name=each.name, real=each.real, scores=[each.scores[row] for row in rows])
            for each in table.datasets
        ],
    )


def _without_home_cells(table: pb.ResultTable) -> pb.ResultTable:
    away = pb.ResultTable()
    away.CopyFrom(table)
    for row, model in enumerate(away.models):
        trained_on = training_keys(model.trained_on)
        for dataset in away.datasets:
            if name_key(dataset.name) in trained_on:
                dataset.scores[row] = float("nan")
    return away
