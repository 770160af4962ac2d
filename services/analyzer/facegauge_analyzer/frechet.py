"""The Frechet distance of two normal distributions: the benchmark paper's equation 4."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from facegauge_analyzer.table import Floats, Indices


@dataclass
class Normal:
    mean: Floats
    covariance: Floats
    samples: int

    @cached_property
    def cholesky(self) -> tuple[Floats, Indices, int]:
        """L, an order of the dimensions in which the covariance is L @ L.T, and the rank."""
        # SciPy is imported late because the rest of the analyzer starts faster without it.
        from scipy.linalg.lapack import dpstrf

        # With pivoting the factoring stops at the rank, so a singular covariance needs no special case.
        lower, pivots, rank, _ = dpstrf(self.covariance.T, lower=1)
        lower[:, rank:] = 0
        return lower, pivots.astype(np.intp) - 1, rank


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

    def normal(self) -> Normal:
        return Normal(self.mean, self._scatter / (self.count - 1), self.count)


def frechet_distance(a: Normal, b: Normal) -> float:
    """With A = L @ L.T, the product A @ B has the eigenvalues of L.T @ B @ L, which is symmetric."""
    # Not NumPy's eigvalsh: each library has its own BLAS threads, which spin and starve the other's.
    from scipy.linalg import eigvalsh
    from scipy.linalg.lapack import dsygst

    # The lower rank goes first, which leaves no eigenvalues that are only rounding error.
    a, b = sorted((a, b), key=lambda normal: normal.samples)
    lower, order, rank = a.cholesky
    reordered = b.covariance.take(order, axis=0).take(order, axis=1)
    symmetric, _ = dsygst(reordered.T, lower, itype=2, lower=1, overwrite_a=1)
    eigenvalues = eigvalsh(symmetric[:rank, :rank], lower=True, check_finite=False, driver="evd")
    root_trace = np.sqrt(eigenvalues.clip(min=0)).sum()
    traces = np.trace(a.covariance) + np.trace(b.covariance)
    return max(0.0, float(np.sum((a.mean - b.mean) ** 2) + traces - 2 * root_trace))
