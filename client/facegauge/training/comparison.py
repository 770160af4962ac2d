"""From each model's results to each training set's: its mean and spread, and its gaps to the real sets."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import stats

from facegauge.training.records import SweepRecord

# The paper's Tables II and III.
PAIRS, TEMPLATES = "pairs", "templates"
AVERAGE = "average"

_KEYS = ["table", "benchmark", "metric"]
_SCORE_COLUMNS = ["training_set", "kind", *_KEYS, "mean", "std", "min", "max", "seeds"]
_GAP_COLUMNS = ["training_set", "real_set", *_KEYS, "gap", "low", "high"]


def headline_values(results: pd.DataFrame, sweep: SweepRecord) -> pd.DataFrame:
    """For each model, the figures that the paper's tables show, and each table's average.

    A model that lacks a figure has no average, since the rest may be the easy ones.
    """
    rows = []
    sets = {run.model: run.training_set for run in sweep.runs}
    columns = _columns(results, [benchmark["name"] for benchmark in sweep.recipe["benchmarks"]])
    values = {(m, d, k): v for m, d, k, v in results[["model", "dataset", "metric", "value"]].to_numpy()}
    for model, training_set in sets.items():
        for table, shown in columns.items():
            found = [(*column, values[model, *column]) for column in shown if (model, *column) in values]
            if found and len(found) == len(shown):
                found.append(("", AVERAGE, float(np.mean([value for *_, value in found]))))
            rows += [(training_set, model, table, *each) for each in found]
    return pd.DataFrame(rows, columns=["training_set", "model", *_KEYS, "value"])


def _columns(results: pd.DataFrame, benchmarks: Sequence[str]) -> dict[str, list[tuple[str, str]]]:
    columns: dict[str, list[tuple[str, str]]] = {PAIRS: [], TEMPLATES: []}
    for benchmark in benchmarks:
        has = set(results.loc[results["dataset"] == benchmark, "metric"])
        if "accuracy" in has:
            columns[PAIRS].append((benchmark, "accuracy"))
            continue
        # A small set cannot resolve the paper's FAR of 1e-4.
        strictest = [metric for metric in ("tar@1e-4", "tar@1e-3", "tar@1e-2") if metric in has][:1]
        ranks = [metric for metric in ("rank1", "rank5") if metric in has]
        columns[TEMPLATES] += [(benchmark, metric) for metric in strictest or ranks]
    return columns


def scores_over_seeds(values: pd.DataFrame, sweep: SweepRecord) -> pd.DataFrame:
    """`std` is the sample standard deviation, and is missing for one seed."""
    kinds = {data.name: data.kind for data in sweep.sets}
    rows = [
        (name, kinds[str(name)], *keys, each.mean(), each.std(), each.min(), each.max(), len(each))
        for (name, *keys), each in values.groupby(["training_set", *_KEYS], sort=False)["value"]
    ]
    return pd.DataFrame(rows, columns=_SCORE_COLUMNS)


def gaps_to_real(values: pd.DataFrame, sweep: SweepRecord) -> pd.DataFrame:
    """Each set's mean less each real set's."""
    real = [data.name for data in sweep.sets if data.kind == "real"]
    rows = []
    for keys, column in values.groupby(_KEYS, sort=False):
        seeds = {
            name: each.to_numpy(float) for name, each in column.groupby("training_set", sort=False)["value"]
        }
        rows += [
            (name, other, *keys, *difference(seeds[name], seeds[other]))
            for other in real
            for name in seeds
            if other in seeds and name != other
        ]
    return pd.DataFrame(rows, columns=_GAP_COLUMNS)


def difference(first: NDArray[np.float64], second: NDArray[np.float64]) -> tuple[float, float, float]:
    """Of the means, with Welch's 95% interval. That needs two seeds on each side, and some spread."""
    gap = float(first.mean() - second.mean())
    if min(len(first), len(second)) < 2 or not (np.ptp(first) or np.ptp(second)):
        return gap, math.nan, math.nan
    variances = np.array([each.var(ddof=1) / len(each) for each in (first, second)])
    freedom = variances.sum() ** 2 / (variances**2 / [len(first) - 1, len(second) - 1]).sum()
    reach = float(stats.t.ppf(0.975, freedom) * np.sqrt(variances.sum()))
    return gap, gap - reach, gap + reach
