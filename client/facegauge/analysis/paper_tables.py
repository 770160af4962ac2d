"""The benchmark paper's Tables 3, 4, 6 and 7, for any study."""

import pandas as pd

OPERATING_POINTS = ["eer", "zerofmr", "fmr100", "fmr1000"]


def paper_tables(agreement: pd.DataFrame, summaries: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Each table by the stem of its file."""
    at_points = summaries[summaries["metric"].isin(OPERATING_POINTS) & (summaries["real_sets"] > 0)]
    synthetic = at_points[at_points["kind"] == "synthetic"]
    return {
        "table3_pearson": _by_operating_point(synthetic, "pearson"),
        "table4_spearman": _by_operating_point(synthetic, "spearman"),
        "table6_spearman": at_points[["panel", "metric", "dataset", "kind", "spearman", "spearman_min_low"]],
        "table7_mae": _errors(agreement, summaries),
    }


def _by_operating_point(summaries: pd.DataFrame, figure: str) -> pd.DataFrame:
    table = summaries.pivot(index=["panel", "dataset"], columns="metric", values=figure)
    table = table.reindex(columns=OPERATING_POINTS).rename_axis(columns=None)
    return table.assign(mean=table.mean(axis=1, skipna=False)).reset_index()


def _errors(agreement: pd.DataFrame, summaries: pd.DataFrame) -> pd.DataFrame:
    real = summaries.loc[summaries["kind"] == "real", "dataset"]
    across = agreement[agreement["dataset_a"].isin(real) & ~agreement["dataset_b"].isin(real)]
    table = across.rename(columns={"dataset_b": "dataset", "dataset_a": "real_dataset"})
    table = table[["panel", "metric", "dataset", "real_dataset", "mae"]]
    table = table.assign(mean_mae=table.groupby(["panel", "metric", "dataset"])["mae"].transform("mean"))
    return table.sort_values(["panel", "metric", "dataset"], kind="stable", ignore_index=True)
