"""Everything in an output folder that more than one section of the report uses."""

import math
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import fmean

from facegauge.record import RECORD_FILE, Record, read_record
from facegauge.report.rows import Row, distinct, read_rows, where
from facegauge.report.wording import label
from facegauge_common.errors import NotFoundError
from facegauge_common.metric_names import METRICS


@dataclass(frozen=True)
class Outputs:
    folder: Path
    record: Record
    results: list[Row]
    health: list[Row]
    homes: list[Row]
    agreement: list[Row]
    summaries: list[Row]
    verdicts: list[Row]
    verdict_details: list[Row]
    comparisons: list[Row]

    @cached_property
    def kinds(self) -> dict[str, str]:
        """Real datasets first. One on which every model failed is here too, perhaps with no kind."""
        kinds = {cell.dataset: "" for cell in self.record.failed_cells}
        kinds |= {each.name: each.kind for each in self.record.datasets}
        kinds |= {row.dataset: row.kind for row in self.results}
        return dict(sorted(kinds.items(), key=lambda item: (item[1] != "real", item[0].casefold())))

    @cached_property
    def real(self) -> list[str]:
        return [name for name, kind in self.kinds.items() if kind == "real"]

    @cached_property
    def synthetic(self) -> list[str]:
        """The best candidate first."""
        names = [*distinct(self.verdicts, "dataset"), *self.kinds]
        return [name for name in dict.fromkeys(names) if self.kinds.get(name) == "synthetic"]

    @cached_property
    def datasets(self) -> list[str]:
        return list(dict.fromkeys([*self.real, *self.synthetic, *self.kinds]))

    @cached_property
    def models(self) -> list[str]:
        """The best first."""
        failed = [cell.model for cell in self.record.failed_cells]
        return self.ordered(list(dict.fromkeys([*distinct(self.results, "model"), *failed])), self.metric)

    @cached_property
    def near_chance(self) -> list[str]:
        return distinct(where(self.health, status="near_chance"), "model")

    @cached_property
    def home_cells(self) -> set[tuple[str, str]]:
        return {(row.model, row.dataset) for row in self.homes}

    @cached_property
    def metric(self) -> str:
        """The one that the answer rests on."""
        chosen = self.record.analysis.get("metric")
        return next(
            (name for name in (chosen, *METRICS) if name in METRICS and name in self.scores), "accuracy"
        )

    @cached_property
    def scores(self) -> dict[str, dict[str, dict[str, Row]]]:
        """The rows of results.csv that hold a value, by metric, dataset and model."""
        scores: dict[str, dict[str, dict[str, Row]]] = {}
        for row in self.results:
            if not math.isnan(row.value):
                scores.setdefault(row.metric, {}).setdefault(row.dataset, {})[row.model] = row
        return scores

    @cached_property
    def metric_menu(self) -> dict[str, str]:
        names = [self.metric, *(name for name, metric in METRICS.items() if metric.ranks_models)]
        return {label(name): name for name in names if name in self.scores}

    @cached_property
    def panel_menu(self) -> dict[str, str]:
        return {"Healthy": "healthy", "All": "all"} if self.near_chance else {"All": "all"}

    @cached_property
    def tests(self) -> dict[tuple[str, str], dict[tuple[str, str], Row]]:
        """The paired tests, by metric and dataset, and then by their two models in either order."""
        tests: dict[tuple[str, str], dict[tuple[str, str], Row]] = {}
        for row in self.comparisons:
            pairs = tests.setdefault((row.metric, row.dataset), {})
            pairs[row.first, row.second] = pairs[row.second, row.first] = row
        return tests

    def ranking(self, metric: str, dataset: str) -> list[str]:
        column = self.column(metric, dataset)
        return sorted(column, key=lambda model: -merit(column[model].value, metric))

    def column(self, metric: str, dataset: str) -> dict[str, Row]:
        return self.scores.get(metric, {}).get(dataset, {})

    def headline_sets(self, metric: str) -> list[str]:
        """The real datasets with this metric, or else all that have it."""
        having = [name for name in self.datasets if self.column(metric, name)]
        return [name for name in having if name in self.real] or having

    def mean(self, model: str, metric: str) -> float:
        """Over the headline sets. NaN if the model lacks one, since the rest may be the easy ones."""
        rows = [self.column(metric, name).get(model) for name in self.headline_sets(metric)]
        return fmean(row.value if row else math.nan for row in rows) if rows else math.nan

    def ordered(self, models: list[str], metric: str) -> list[str]:
        merits = {model: merit(self.mean(model, metric), metric) for model in models}
        return sorted(models, key=lambda model: (-merits[model], model.casefold()))

    def describe_panel(self, panel: str) -> str:
        if panel == "all" or not self.near_chance:
            return "all models"
        return "the healthy models"


def merit(value: float, metric: str) -> float:
    """Higher is better, and a missing value is worst."""
    if math.isnan(value):
        return -math.inf
    return value if METRICS[metric].higher_is_better else -value


def read_outputs(out: Path) -> Outputs:
    for name in (RECORD_FILE, "results.csv"):
        if not (out / name).is_file():
            raise NotFoundError(
                f"{out} has no {name}. Name the --out folder of `facegauge run` or `analyze`."
            )
    standing = (
        "rank models families spearman real_spearman pearson difference difference_low difference_high margin"
    )
    return Outputs(
        folder=out,
        record=read_record(out),
        results=read_rows(
            out / "results.csv",
            "model dataset kind metric",
            text="family trained_on source",
            numbers="value low high",
        ),
        health=read_rows(out / "model_health.csv", "model status", text="reason"),
        homes=where(
            read_rows(
                out / "home_advantage.csv", "panel model dataset", numbers="models home_rank real_rank"
            ),
            panel="all",
        ),
        agreement=read_rows(
            out / "agreement.csv",
            "panel metric dataset_a dataset_b",
            text="undefined pearson_band spearman_band",
            numbers="pearson pearson_low pearson_high spearman spearman_low spearman_high mae models",
        ),
        summaries=read_rows(
            out / "agreement_summary.csv",
            "panel metric dataset",
            numbers="real_sets pearson spearman mae spearman_min_low",
        ),
        verdicts=read_rows(
            out / "verdicts.csv",
            "dataset verdict",
            text="reason",
            numbers=f"{standing} models_needed without_model_min without_model_max without_family_min "
            "without_family_max",
            flags="paper_high_correlation paper_high_lower_bounds paper_within_real_range "
            "paper_operating_points paper_criteria_met",
        ),
        verdict_details=read_rows(
            out / "verdict_details.csv",
            "panel metric dataset verdict",
            text="reason",
            numbers=f"{standing} by_model_low by_model_high by_family_low by_family_high",
        ),
        comparisons=read_rows(
            out / "comparisons.csv",
            "dataset metric first second",
            numbers="difference adjusted_p_value",
            flags="significant",
        ),
    )
