"""Finds identities that are one person, within a set or between two.

The similarity of two identities is the mean cosine over all pairs of their images, which is the dot product
of their mean unit vectors. Unlike the cosine of those means, it does not grow with the number of images, so
one threshold serves every identity.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import ndtri, stdtrit

from facegauge_common.cancellation import stop_if_cancelled

Floats = NDArray[np.float32]

FEWEST_IDENTITIES = 10
# The chance that any two strangers in a whole search pass the threshold.
FALSE_ALARM = 0.05

_TILE = 2_048
_SAMPLE_SCORES, _FEWEST_SAMPLE_ROWS = 4_000_000, 128
_NEARLY_ONE = 1 - 1e-6


class Identities:
    """Each identity's sum of unit vectors, so that memory does not grow with the number of images."""

    def __init__(self, count: int, dimensions: int) -> None:
        self.sums = np.zeros((count, dimensions), np.float32)
        self.images = np.zeros(count, np.int64)

    def add(self, unit_rows: Floats, identities: NDArray[np.int64]) -> None:
        present, which, counts = np.unique(identities, return_inverse=True, return_counts=True)
        members = csr_array((np.ones(len(which), np.float32), (which, np.arange(len(which)))))
        self.sums[present] += members @ unit_rows
        self.images[present] += counts

    def means(self) -> tuple[NDArray[np.intp], Floats]:
        """The identities that have images, and their [identities, dimensions] means."""
        present = np.flatnonzero(self.images)
        means = self.sums[present]
        means /= self.images[present, None]
        return present, means

    def own_similarity(self) -> Floats:
        """The squared length of a sum of n unit vectors is n plus their n (n - 1) cosines."""
        pairs = np.where(self.images > 1, self.images * (self.images - 1), np.nan)
        own: Floats = ((np.vecdot(self.sums, self.sums) - self.images) / pairs).astype(np.float32)
        return own


@dataclass(frozen=True)
class Matches:
    """The fields of MatchIdentitiesResponse, which describes them."""

    nearest: NDArray[np.int32]
    similarity: Floats
    own_similarity: Floats
    threshold: float
    sensitivity: float
    separable_share: float
    diversity: float


def match(identities: Identities, reference: Identities | None = None) -> Matches:
    present, means = identities.means()
    candidates, others = reference.means() if reference else (present, means)
    own = identities.own_similarity()
    nearest, similarity = np.full(len(own), -1, np.int32), np.full(len(own), np.nan, np.float32)
    if not len(present) or len(candidates) < (1 if reference else 2):
        return Matches(nearest, similarity, own, np.nan, np.nan, np.nan, np.nan)

    rows, similarity[present] = nearest_rows(means, others)
    nearest[present] = candidates[rows]
    strangers = _sample_scores(means, others)
    comparisons = len(means) * len(others) if reference else len(means) * (len(means) - 1) // 2
    stranger_distance = 1 - float(strangers.mean(dtype=np.float64))
    threshold = chance_threshold(strangers, comparisons, (len(means), len(others)))
    several = ~np.isnan(own)
    if not several.any():
        return Matches(nearest, similarity, own, threshold, np.nan, np.nan, np.nan)
    return Matches(
        nearest,
        similarity,
        own,
        threshold,
        sensitivity=np.nan if np.isnan(threshold) else float(np.mean(own[several] > threshold)),
        separable_share=float(np.mean(own[several] > similarity[several])),
        diversity=float(1 - own[several].mean()) / stranger_distance
        if stranger_distance > 1 - _NEARLY_ONE
        else np.nan,
    )


def nearest_rows(rows: Floats, others: Floats, tile: int = _TILE) -> tuple[NDArray[np.intp], Floats]:
    """For each row, the row of `others` with the largest dot product, and that product.

    If both are one array, no row matches itself, and each tile serves its rows and its columns.
    """
    nearest, best = np.zeros(len(rows), np.intp), np.full(len(rows), -np.inf, np.float32)

    def improve(start: int, other_start: int, scores: Floats) -> None:
        highest = scores.max(axis=1)
        better = np.flatnonzero(highest > best[start : start + tile])
        best[start + better] = highest[better]
        nearest[start + better] = other_start + scores[better].argmax(axis=1)

    is_square = rows is others
    for start in range(0, len(rows), tile):
        for other_start in range(start if is_square else 0, len(others), tile):
            stop_if_cancelled()
            scores = rows[start : start + tile] @ others[other_start : other_start + tile].T
            if is_square and start == other_start:
                np.fill_diagonal(scores, -np.inf)
            elif is_square:
                improve(other_start, start, scores.T)
            improve(start, other_start, scores)
    return nearest, best


def chance_threshold(scores: Floats, comparisons: int, sizes: tuple[int, int]) -> float:
    """The similarity that the highest of so many comparisons of strangers passes with the chance FALSE_ALARM.

    After Fisher's transform, a normal tail is laid through two upper quantiles of `scores`. Two scores for
    each identity lie above the higher one, so true matches cannot take it over, even if everyone has one.
    Student's t in place of the normal allows for a tail that was fitted to few identities.
    """
    if min(sizes) < FEWEST_IDENTITIES:
        return np.nan
    far = min(2 * max(sizes) / comparisons, 0.2)
    tails = np.array([min(10 * far, 0.5), far])
    low, high = np.arctanh(np.quantile(scores, 1 - tails).clip(-_NEARLY_ONE, _NEARLY_ONE))
    z_low, z_high = -ndtri(tails)
    z = -stdtrit(min(sizes) - 1, FALSE_ALARM / comparisons)
    return float(np.tanh(high + (high - low) * (z - z_high) / (z_high - z_low)))


def _sample_scores(means: Floats, others: Floats) -> Floats:
    """Evenly spread rows against all of `others`, without any identity's score against itself."""
    count = min(len(means), max(_FEWEST_SAMPLE_ROWS, _SAMPLE_SCORES // len(others)))
    rows = np.arange(count) * len(means) // count
    scores = (means[rows] @ others.T).ravel()
    return np.delete(scores, np.arange(count) * len(others) + rows) if means is others else scores
