"""Expected scores on real benchmarks, from scores on synthetic ones."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from facegauge.analysis import calls
from facegauge.tables import write_table
from facegauge_common.analyzer_api import Analyzer
from facegauge_common.errors import InvalidInputError, some_of

_COLUMNS = [
    *("model", "dataset", "metric", "estimate", "low", "high", "held_out_mae", "predictor", "score"),
    *("seen_low", "seen_high", "outside_range", "calibration_models", "assumes"),
]


@dataclass(frozen=True)
class Estimates:
    # The rows of estimates.csv.
    table: pd.DataFrame
    # The pair lists and convention that the calibration holds for.
    assumes: str
    warnings: list[str]

    def write(self, out: Path) -> None:
        out.mkdir(parents=True, exist_ok=True)
        write_table(self.table, out / "estimates.csv")

    def summary(self) -> str:
        metric = self.table["metric"].iloc[0]
        rows = self.table[self.table["metric"] == metric]
        shown = rows[["model", "dataset", "estimate", "low", "high", "held_out_mae", "predictor"]]
        return (
            f"Expected {metric} on real benchmarks, with 90% prediction intervals:\n\n"
            f"{shown.to_string(index=False, float_format='{:.4f}'.format)}\n\n{self.assumes}"
        )


def estimate_results(
    results: pd.DataFrame, calibration: pd.DataFrame, analyzer: Analyzer, assumes: str
) -> Estimates:
    health = calls.screen(analyzer, calibration)
    calibration = calibration[
        calibration["model"].isin(health.loc[health["status"] != "near_chance", "model"])
    ]
    known = calibration[calibration["kind"] == "synthetic"]
    usable = results[results["dataset"].isin(known["dataset"].unique()) & (results["kind"] == "synthetic")]
    on_real = set(calibration.loc[calibration["kind"] == "real", "metric"])
    calibrated = [metric for metric in calls.ranking_metrics(known) if metric in on_real]

    parts = []
    for metric in calls.ranking_metrics(usable):
        if metric in calibrated:
            tables = calls.result_table(calibration, metric), calls.result_table(usable, metric)
            predictions, bases = calls.estimate(analyzer, *tables)
            parts.append(predictions.merge(bases, on="model").assign(metric=metric))
    if not sum(map(len, parts)):
        sets = some_of(sorted(set(known["dataset"])), 12) or "there is none"
        raise InvalidInputError(
            f"Nothing can be estimated. A model needs a score ({', '.join(calibrated) or 'any metric'}) on a "
            f"calibrated synthetic set that it was not trained on: {sets}."
        )
    table = pd.concat(parts).sort_values("model", kind="stable", ignore_index=True)
    table["outside_range"] = ~table["score"].between(table["seen_low"], table["seen_high"])

    warnings = []
    if skipped := sorted(set(results["model"]) - set(table["model"])):
        warnings.append(
            f"No estimate for {some_of(skipped)}: each needs a score on a calibrated synthetic set that "
            "it was not trained on."
        )
    for row in table[table["outside_range"]].drop_duplicates("model").to_dict("records"):
        warnings.append(
            f"The {row['metric']} of {row['model']} on {row['predictor']}, {row['score']:.4f}, is outside "
            f"the range seen in calibration ({row['seen_low']:.4f} to {row['seen_high']:.4f}). Estimates "
            "marked outside_range are extrapolations, and their intervals may not hold."
        )
    return Estimates(table.assign(assumes=assumes)[_COLUMNS], assumes, warnings)
