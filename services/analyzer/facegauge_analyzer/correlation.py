"""Pearson's r and Spearman's rho of many pairs of columns, on many resamples of the rows at once.

A resample is a row of counts that says how often each model is in it. Ones give the plain figure, a zero
leaves a model out, and multinomial counts are a bootstrap. Sums over a resample are then matrix products.

In both functions `scores` is [models, datasets] with no NaN, `counts` is [resamples, models], and `pairs`
is [pairs, 2] column numbers. The result is [pairs, resamples], NaN where a column is constant.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from facegauge_analyzer.table import Floats, Indices
from facegauge_common.cancellation import stop_if_cancelled

Counts = NDArray[np.floating[Any]]

# Ranks of this many cells stay in the processor's cache from one step to the next.
_BLOCK_CELLS = 1 << 17
# A variance this small beside the mean square is rounding error in a constant column.
_CONSTANT = 1e-13


def pearson(scores: Floats, counts: Counts, pairs: Indices) -> Floats:
    """The benchmark paper's equation 1."""
    columns = (scores - np.median(scores, axis=0)).T
    shares = counts.T / np.maximum(counts.sum(axis=1, dtype=np.float64), 1)
    means, squares = columns @ shares, columns**2 @ shares
    variances = squares - means**2
    scales = _inverse_root(variances, variances > _CONSTANT * squares)
    result: Floats = (columns[pairs[:, 0]] * columns[pairs[:, 1]]) @ shares
    for row, (a, b) in zip(result, pairs, strict=True):
        row -= means[a] * means[b]
        row *= scales[a] * scales[b]
    return np.clip(result, -1, 1, out=result)


def spearman(scores: Floats, counts: Counts, pairs: Indices) -> Counts:
    """Pearson's r of the ranks in each resample, in the precision of `counts`. Ties share their mean rank.

    Twice a model's centred rank is the number of drawn models below it minus the number above it, so no
    resample needs a sort, and the ranks are whole numbers that float32 holds exactly.
    """
    models, datasets = scores.shape
    signs = np.sign(scores.T[None] - scores[:, :, None]).astype(counts.dtype).reshape(models, -1)
    result = np.empty((len(pairs), len(counts)), counts.dtype)
    cells = pairs[:, 0] * datasets + pairs[:, 1]
    step = max(32, _BLOCK_CELLS // scores.size)
    for start in range(0, len(counts), step):
        stop_if_cancelled()
        block = counts[start : start + step]
        ranks = (block @ signs).reshape(len(block), datasets, models)
        products = ((ranks * block[:, None]) @ ranks.transpose(0, 2, 1)).reshape(len(block), -1).T
        squares = products[:: datasets + 1].copy()
        squares[squares == 0] = np.nan
        lengths = np.sqrt(squares[pairs[:, 0]] * squares[pairs[:, 1]])
        result[:, start : start + step] = products[cells] / lengths
    return np.clip(result, -1, 1, out=result)


def _inverse_root(values: Floats, defined: NDArray[np.bool_]) -> Floats:
    return 1 / np.sqrt(np.where(defined, values, np.nan))
