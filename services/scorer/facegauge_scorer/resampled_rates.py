"""Rates in every resample at once. Each result is [1 + resamples], starting with that of all rows.

A resample that lacks the pairs for a rate gives NaN.
"""

import numpy as np
from numpy.typing import NDArray

from facegauge_scorer.curves import curve_thresholds
from facegauge_scorer.error_rates import SortedScores
from facegauge_scorer.pairs import Pairs
from facegauge_scorer.resampling import Tally

Floats = NDArray[np.float64]


def ratio(part: Floats, whole: Floats) -> Floats:
    with np.errstate(invalid="ignore"):
        return part / whole


def curve_tally(pairs: Pairs, scores: SortedScores) -> Tally:
    """Counts each class between the curve's thresholds, which is all that a resample's curve needs."""
    thresholds = curve_thresholds(scores)
    bins = len(thresholds) - 1
    bin_of = thresholds[1:-1].searchsorted(pairs.scores, "right").astype(np.int16)
    return Tally(bin_of + np.int16(bins) * pairs.mated, 2 * bins, ~pairs.failed)


class ResampledCurves:
    """The error curve of each resample, from the totals of a `curve_tally`. Thresholds are fitted anew."""

    def __init__(self, totals: Floats) -> None:
        below = np.zeros((2, len(totals) // 2 + 1, totals.shape[1]))
        np.cumsum(totals.reshape(2, -1, totals.shape[1]), axis=1, out=below[:, 1:])
        non_mated_below, self._fnmr = ratio(below, below[:, -1:])
        self._fmr = 1 - non_mated_below

    def eer(self) -> Floats:
        return self._fnmr_where_zero(self._fmr - self._fnmr)

    def fnmr_at(self, fmr: float) -> Floats:
        return self._fnmr_where_zero(self._fmr - fmr)

    def auc(self) -> Floats:
        return np.asarray(np.trapezoid(1 - self._fmr, self._fnmr, axis=0))

    def _fnmr_where_zero(self, falling: Floats) -> Floats:
        after = (falling <= 0).argmax(axis=0)
        columns = np.arange(len(after))
        gap_before, gap_after = falling[after - 1, columns], falling[after, columns]
        fnmr_before, fnmr_after = self._fnmr[after - 1, columns], self._fnmr[after, columns]
        share = ratio(gap_before, gap_before - gap_after)
        return np.asarray(fnmr_before + share * (fnmr_after - fnmr_before))
