"""Cross-validated accuracy: each fold is tested at the threshold that is best on the others."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from facegauge_common.conventions import Convention
from facegauge_common.errors import InvalidInputError
from facegauge_scorer import limits
from facegauge_scorer.pairs import Pairs
from facegauge_scorer.records import FoldResult

Floats = NDArray[np.float64]

# Built as those tools build them, so that a score on a grid line falls on the same side.
_INSIGHTFACE_DISTANCES = np.arange(0, 4, 0.01)
_BORSUKIEWICZ_COSINES = np.arange(-1.0, 1.0, 0.005)
_LARGEST_COSINE = 1.01


@dataclass(frozen=True)
class CrossValidation:
    folds: tuple[FoldResult, ...]
    # For each pair of a tested fold: whether it was decided rightly, and its weight in the mean over folds.
    correct: NDArray[np.bool_]
    weights: Floats


def cross_validate(
    pairs: Pairs, folds: NDArray[np.int64], convention: Convention, test_fold: int | None = None
) -> CrossValidation | None:
    """Test every fold, or `test_fold` alone. None if the rest of some fold lacks a class to fit on.

    A pair that failed to enrol is an error in its fold, and has no say in any threshold.
    """
    numbers = np.unique(folds)
    limits.FOLDS.check(len(numbers))
    scores = _comparable_scores(pairs, convention)
    order = np.argsort(scores)
    order = order[~pairs.failed[order]]
    rising_scores, rising_mated, rising_folds = scores[order], pairs.mated[order], folds[order]

    tested = numbers.tolist() if test_fold is None else [test_fold]
    results, correct, weights = [], np.zeros(len(scores), np.bool_), np.zeros(len(scores))
    for fold in tested:
        training = rising_folds != fold
        mated = rising_mated[training]
        if mated.all() or not mated.any():
            return None
        threshold = _best_threshold(rising_scores[training], mated, convention)
        rows = np.flatnonzero(folds == fold)
        right = ((scores[rows] >= threshold) == pairs.mated[rows]) & ~pairs.failed[rows]
        correct[rows], weights[rows] = right, 1 / (len(rows) * len(tested))
        if convention is Convention.INSIGHTFACE:
            threshold = 1 + threshold / 2
        results.append(FoldResult(fold, len(rows), len(rows) - int(right.sum()), threshold))
    return CrossValidation(tuple(results), correct[weights > 0], weights[weights > 0])


def _comparable_scores(pairs: Pairs, convention: Convention) -> Floats:
    """What thresholds are compared with: the scores, or minus insightface's squared distance."""
    scores = np.where(pairs.failed, 0, pairs.scores).astype(np.float64)
    if convention is not Convention.EXACT and np.abs(scores).max() > _LARGEST_COSINE:
        raise InvalidInputError(
            f"The {convention} convention needs cosines from -1 to 1, but these scores run from "
            f"{scores.min():g} to {scores.max():g}. Use the exact convention, which takes similarities on "
            "any scale. Negate distances first."
        )
    return -np.maximum(2 - 2 * scores, 0) if convention is Convention.INSIGHTFACE else scores


def _best_threshold(rising: Floats, mated: NDArray[np.bool_], convention: Convention) -> float:
    # How many more decisions are right when the lowest i scores are rejected than when none is.
    gain = np.concatenate([[0], np.cumsum(1 - 2 * mated.astype(np.int64))])
    if convention is Convention.EXACT:
        return _best_midpoint(rising, gain)
    # A tie goes to the first on the grid: insightface's strictest, and the benchmark paper's loosest.
    grid = _BORSUKIEWICZ_COSINES
    if convention is Convention.INSIGHTFACE:
        grid = np.nextafter(-_INSIGHTFACE_DISTANCES, np.inf)
    return float(grid[gain[rising.searchsorted(grid)].argmax()])


def _best_midpoint(rising: Floats, gain: NDArray[np.int64]) -> float:
    """The middle one of the best midpoints (the higher of two), unless deciding all alike is better."""
    cuts = np.flatnonzero(rising[1:] > rising[:-1]) + 1
    gains = gain[cuts]
    if not len(cuts) or gains.max() < max(gain[0], gain[-1]):
        return float(rising[0] if gain[0] >= gain[-1] else np.nextafter(rising[-1], np.inf))
    best = cuts[gains == gains.max()]
    below, above = rising[best[len(best) // 2] - 1], rising[best[len(best) // 2]]
    # Neighbouring floats have no midpoint.
    return float(max((below + above) / 2, np.nextafter(below, np.inf)))
