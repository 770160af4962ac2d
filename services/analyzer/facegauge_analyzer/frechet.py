"""The Frechet distance of two normal distributions: the benchmark paper's equation 4."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from facegauge_analyzer.table import Floats


class Moments:
    """The mean and covariance of rows that arrive in chunks."""

    def __init__(self, dimensions: int) -> None:
        self.count = 0
        self.mean = np.zeros(dimensions)
        self._scatter = np.zeros((dimensions, dimensions))

    def add(self, rows: NDArray[Any]) -> Self:
        # Chan's update centres each chunk on its own mean, so a large mean costs no precision.
        mean = rows.mean(axis=0, dtype=np.float64)
        shift, total = mean - self.mean, self.count + len(rows)
        centred = np.vstack([rows - mean, shift * np.sqrt(self.count * len(rows) / total)])
        self._scatter += centred.T @ centred
        self.mean += shift * len(rows) / total
        self.count = total
        return self

    def normal(self) -> "Normal":
        return Normal.of(self.mean, self._scatter / (self.count - 1))


@dataclass(frozen=True)
class Normal:
    mean: Floats
    trace: float
    # [rank, dimensions], with covariance = factor.T @ factor.
    factor: Floats

    @classmethod
    def of(cls, mean: Floats, covariance: Floats) -> Self:
        # Imported here because the rest of the analyzer starts faster without SciPy.
        from scipy.linalg.lapack import dpstrf

        # A Cholesky factor with pivoting stops at the rank, so a singular covariance needs no special case.
        upper, pivots, rank, _ = dpstrf(covariance)
        return cls(mean, float(np.trace(covariance)), np.triu(upper[:rank])[:, np.argsort(pivots)])


def frechet_distance(a: Normal, b: Normal) -> float:
    """The trace of the root of the covariances' product is the sum of singular values of their factors' product."""
    narrow, wide = sorted((a.factor, b.factor), key=len)
    product = narrow @ wide.T
    root_trace = np.sqrt(np.linalg.eigvalsh(product @ product.T).clip(min=0)).sum()
    return max(0.0, float(np.sum((a.mean - b.mean) ** 2) + a.trace + b.trace - 2 * root_trace))
