"""Seeded resamples of models or of whole families, and percentile intervals."""

from dataclasses import dataclass

import numpy as np

from facegauge_analyzer.correlation import Counts
from facegauge_analyzer.table import Floats, Indices

_PERCENTILES = np.array([0.025, 0.975])


@dataclass(frozen=True)
class Bounded:
    value: float = np.nan
    low: float = np.nan
    high: float = np.nan


@dataclass(frozen=True)
class Bootstrap:
    resamples: int = 10_000
    seed: int = 0

    def of_models(self, models: int) -> Counts:
        """[resamples, models]: how often each model is drawn."""
        drawn = np.random.default_rng(self.seed).integers(models, size=(self.resamples, models))
        drawn += models * np.arange(self.resamples)[:, None]
        return np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape).astype(np.float32)

    def of_families(self, families: Indices) -> Counts:
        """The same when a family is drawn whole. `families` has a number for each model."""
        distinct, family_of = np.unique(families, return_inverse=True)
        return self.of_models(len(distinct)).take(family_of, axis=1)


def intervals(draws: Counts) -> tuple[Floats, Indices]:
    """The 95% interval of each row of [figures, resamples], which is sorted in place, and its count of NaN.

    Percentiles are interpolated linearly between the draws that are not NaN.
    """
    draws.sort(axis=1)
    undefined = np.count_nonzero(np.isnan(draws), axis=1)
    places = np.maximum(draws.shape[1] - undefined - 1, 0)[:, None] * _PERCENTILES
    below = np.take_along_axis(draws, np.floor(places).astype(np.intp), axis=1).astype(np.float64)
    above = np.take_along_axis(draws, np.ceil(places).astype(np.intp), axis=1)
    return below + (above - below) * (places % 1), undefined
