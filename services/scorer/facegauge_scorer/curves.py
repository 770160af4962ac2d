"""ROC and DET points, and score histograms."""

import numpy as np
from numpy.typing import NDArray

from facegauge_scorer.error_rates import SortedScores, just_above
from facegauge_scorer.pairs import Scores
from facegauge_scorer.records import ErrorCurve, ScoreHistogram

_LOG_POINTS = 120
_LINEAR_POINTS = 50
_BINS = 100


def curve_thresholds(scores: SortedScores) -> Scores:
    """A few hundred rising thresholds, from accepting every pair to rejecting every pair.

    Each is the best for some count of false matches or of false non-matches, so it is a corner of the ROC.
    """
    for_false_matches = just_above(scores.non_mated[-1 - _error_counts(len(scores.non_mated))])
    for_false_non_matches = scores.mated[_error_counts(len(scores.mated))]
    ends = np.array([scores.lowest, just_above(scores.highest)])
    return np.unique(np.concatenate([for_false_matches, for_false_non_matches, ends]))


def error_curve(scores: SortedScores) -> ErrorCurve:
    thresholds = curve_thresholds(scores)
    false_matches, false_non_matches = scores.errors(thresholds)
    moved = (np.diff(false_matches, prepend=-1) != 0) | (np.diff(false_non_matches, prepend=-1) != 0)
    return ErrorCurve(
        tuple(thresholds[moved].tolist()),
        tuple((false_matches[moved] / len(scores.non_mated)).tolist()),
        tuple((false_non_matches[moved] / len(scores.mated)).tolist()),
    )


def histogram(scores: SortedScores) -> ScoreHistogram:
    margin = 0.5 if scores.lowest == scores.highest else 0.0
    edges = np.linspace(float(scores.lowest) - margin, float(scores.highest) + margin, _BINS + 1)
    edges = edges.astype(scores.mated.dtype)
    mated, non_mated = (
        tuple(np.diff(each.searchsorted(edges[:-1]), append=len(each)).tolist())
        for each in (scores.mated, scores.non_mated)
    )
    return ScoreHistogram(tuple(edges.tolist()), mated, non_mated)


def _error_counts(pairs: int) -> NDArray[np.intp]:
    """Counts below `pairs`: evenly spaced on a logarithmic and a linear axis, and at each power of ten."""
    spaced = np.concatenate([np.geomspace(1, pairs, _LOG_POINTS), np.linspace(0, pairs, _LINEAR_POINTS)])
    counts = np.concatenate([np.round(spaced).astype(np.intp), pairs // 10 ** np.arange(1, 8)])
    return np.asarray(np.minimum(counts, pairs - 1))
