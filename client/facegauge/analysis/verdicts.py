"""verdicts.csv: one row for each synthetic dataset, with everything that qualifies its verdict."""

import pandas as pd

from facegauge.analysis.paper_tables import OPERATING_POINTS
from facegauge_common.metric_names import METRICS

JUDGED_METRICS = ["accuracy", *OPERATING_POINTS]

_COLUMNS = [
    *("verdict", "rank", "reason", "metric", "models", "families", "spearman", "real_spearman"),
    *(
        "difference",
        "difference_low",
        "difference_high",
        "margin",
        "models_needed",
        "pearson",
        "real_pearson",
    ),
]
_CRITERIA = ["high_correlation", "high_lower_bounds", "within_real_range"]
_PAPER_POINTS = ["eer", "fmr100", "fmr1000"]


def lead_metric(results: pd.DataFrame) -> str:
    """Accuracy, unless only another metric is there on two real sets and a synthetic one, as with IJB."""
    sets = results.groupby(["metric", "kind"])["dataset"].nunique()

    def evidence(metric: str) -> tuple[bool, int]:
        return (metric, "synthetic") in sets, min(sets.get((metric, "real"), 0), 2)

    return max((name for name, metric in METRICS.items() if metric.ranks_models), key=evidence)


def verdict_table(
    details: pd.DataFrame, summaries: pd.DataFrame, leave_out: pd.DataFrame, lead: str
) -> pd.DataFrame:
    table = _by_dataset(details, "healthy", lead)[_COLUMNS]
    for metric in JUDGED_METRICS:
        table[f"verdict_{metric}"] = _by_dataset(details, "healthy", metric)["verdict"].reindex(table.index)
    beside = ["verdict", "models", "pearson", "spearman", "difference", "difference_low", "difference_high"]
    for panel in ("all", "no_home"):
        table = table.join(_by_dataset(details, panel, lead)[beside].add_suffix(f"_{panel}"))

    healthy = leave_out[leave_out["panel"] == "healthy"]
    for unit in ("model", "family"):
        differences = healthy[healthy["unit"] == unit].groupby("dataset")["difference"].agg(["min", "max"])
        table = table.join(differences.add_prefix(f"without_{unit}_"))

    criteria = _by_dataset(summaries, "healthy", lead)[_CRITERIA].reindex(table.index)
    criteria["operating_points"] = pd.Series(True, table.index, dtype="boolean")
    for metric in _PAPER_POINTS:
        criteria["operating_points"] &= _by_dataset(summaries, "healthy", metric)[
            "within_real_range"
        ].reindex(table.index)
    # A criterion that could not be checked leaves the whole open, unless another one fails.
    criteria["criteria_met"] = criteria.all(axis=1, skipna=False).astype("boolean")
    return table.join(criteria.add_prefix("paper_")).reset_index()


def _by_dataset(frame: pd.DataFrame, panel: str, metric: str) -> pd.DataFrame:
    return frame[(frame["panel"] == panel) & (frame["metric"] == metric)].set_index("dataset")
