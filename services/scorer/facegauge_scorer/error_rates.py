"""Exact error rates. A pair is accepted when its score is at least the threshold."""

import bisect
import dataclasses
import math
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import polygamma

from facegauge_scorer.pairs import Pairs, Scores
from facegauge_scorer.records import OperatingPoint

_TAIL_SCORES = 20


class SortedScores:
    """The scores of each class, rising, without the pairs that failed to enrol."""

    def __init__(self, pairs: Pairs) -> None:
        self.mated = pairs.scores[pairs.mated & ~pairs.failed]
        self.non_mated = pairs.scores[~(pairs.mated | pairs.failed)]
        self.mated.sort()
        self.non_mated.sort()
        self.lowest = min(self.mated[0], self.non_mated[0])
        self.highest = max(self.mated[-1], self.non_mated[-1])

    def errors(self, thresholds: Scores | np.floating[Any]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """False matches and false non-matches. Thresholds of a wider type would copy every score."""
        false_matches = len(self.non_mated) - self.non_mated.searchsorted(thresholds)
        return np.asarray(false_matches), np.asarray(self.mated.searchsorted(thresholds))

    def at_threshold(self, threshold: np.floating[Any]) -> OperatingPoint:
        false_matches, false_non_matches = map(int, self.errors(threshold))
        fmr, fnmr = false_matches / len(self.non_mated), false_non_matches / len(self.mated)
        return OperatingPoint(float(threshold), false_matches, false_non_matches, fmr, fnmr)

    def at_fmr(self, target: float) -> OperatingPoint:
        """Allow k = floor(target x non-mated) false matches: accept only above the (k+1)-th highest."""
        # The decimal that was typed, because 0.29 x 100 is below 29 in floating point.
        allowed = int(Fraction(str(target)) * len(self.non_mated))
        point = self.at_threshold(just_above(self.non_mated[-1 - allowed]))
        return dataclasses.replace(point, target=target, resolved=allowed > 0 or target == 0)

    def tail_spread(self, point: OperatingPoint) -> float:
        """The spread of FNMR that resamples miss when a threshold rests on the few highest non-mated scores.

        No resample has a higher score than the highest seen, so the tail is taken to be exponential. The
        share that resamples miss is taken to be 1 / (k + 1) of the variance, at k false matches.
        """
        tail = self.non_mated[-_TAIL_SCORES - 1 :].astype(np.float64)
        rank = point.false_matches + 1
        reach = 2 * (tail - tail[0]).mean() * math.sqrt(polygamma(1, rank))
        low, high = self.mated.searchsorted(np.array([-reach, reach]) + point.threshold)
        return float(high - low) / (4 * len(self.mated) * math.sqrt(rank))

    def equal_error(self) -> tuple[float, OperatingPoint]:
        """The rate at which the line through all operating points has FMR = FNMR, and the point after it."""

        def crossed(threshold: np.floating[Any]) -> bool:
            false_matches, false_non_matches = map(int, self.errors(threshold))
            return false_matches * len(self.mated) <= false_non_matches * len(self.non_mated)

        below: list[np.floating[Any]] = []
        above = [just_above(self.highest)]
        for scores in (self.mated, self.non_mated):
            first = bisect.bisect_left(scores, True, key=crossed)
            below.extend(scores[:first][-1:])
            above.extend(scores[first:][:1])
        before, after = self.at_threshold(max(below)), self.at_threshold(min(above))
        gap_before, gap_after = before.fmr - before.fnmr, after.fnmr - after.fmr
        share = gap_before / (gap_before + gap_after)
        return before.fmr + share * (after.fmr - before.fmr), after

    def auc(self) -> float:
        """The chance that a mated pair outscores a non-mated one. A tie counts half."""
        below = self.non_mated.searchsorted(self.mated, "left").sum()
        not_above = self.non_mated.searchsorted(self.mated, "right").sum()
        return int(below + not_above) / (2 * len(self.mated) * len(self.non_mated))


def just_above(scores: Any) -> Any:
    """The lowest threshold that rejects each score, in the scores' own type."""
    return np.nextafter(scores, np.inf)


def rate_label(rate: float) -> str:
    """A target as metric names spell it, such as 1e-4 or 2.5e-2."""
    return np.format_float_scientific(rate, trim="-", exp_digits=1)


def unresolved_reason(target: float, count: int, what: str) -> str:
    needed = -(-1 // Fraction(str(target)))
    return (
        f"cannot be resolved: {rate_label(target)} needs at least {needed:,} {what}, and there are {count:,}"
    )
