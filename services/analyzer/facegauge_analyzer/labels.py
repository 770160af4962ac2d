"""How well a pair list's two classes separate, and the pairs whose label every model contradicts."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Scores = NDArray[np.float32]
Labels = NDArray[np.bool_]


@dataclass(frozen=True)
class Separation:
    model: str
    mated_mean: float
    non_mated_mean: float
    separability: float
    threshold: float


def audit_pairs(
    scores: Mapping[str, Scores], mated: Labels
) -> tuple[list[Separation], NDArray[np.intp], NDArray[np.float64]]:
    """Each model's separation, the pairs that all get wrong with the plainest first, and their margins."""
    separations, margins = [], np.full(len(mated), np.inf)
    for model, each in scores.items():
        known = ~np.isnan(each)
        separations.append(_separation(model, each[known].astype(np.float64), mated[known]))
        margins = np.minimum(margins, _margins(each.astype(np.float64), mated, separations[-1].threshold))
    suspects = np.flatnonzero(margins > 0)
    suspects = suspects[np.argsort(-margins[suspects], kind="stable")]
    return separations, suspects, margins[suspects]


def _separation(model: str, scores: NDArray[np.float64], mated: Labels) -> Separation:
    same, different = scores[mated], scores[~mated]
    with np.errstate(divide="ignore", invalid="ignore"):
        d_prime = (same.mean() - different.mean()) / np.sqrt((same.var() + different.var()) / 2)
    threshold = _fewest_errors(same, different)
    return Separation(model, float(same.mean()), float(different.mean()), float(d_prime), threshold)


def _fewest_errors(same: NDArray[np.float64], different: NDArray[np.float64]) -> float:
    """The best midpoint between scores; the middle one of a tie.

    Wrong labels add about the same errors at every threshold between the classes, so they hardly move it.
    They would move the equal-error threshold.
    """
    values = np.unique(np.concatenate([same, different]))
    midpoints = (values[:-1] + values[1:]) / 2 if len(values) > 1 else values
    errors = np.searchsorted(np.sort(same), midpoints) - np.searchsorted(np.sort(different), midpoints)
    best = midpoints[errors == errors.min()]
    return float(best[len(best) // 2])


def _margins(scores: NDArray[np.float64], mated: Labels, threshold: float) -> NDArray[np.float64]:
    """Positive for a pair that is decided wrongly: 1 at the median of the other class."""
    reach = np.abs(np.array([np.nanmedian(scores[mated]), np.nanmedian(scores[~mated])]) - threshold)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(mated, (threshold - scores) / float(reach[1]), (scores - threshold) / float(reach[0]))
