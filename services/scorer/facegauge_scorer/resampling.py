"""Resamples of identities or of pairs, by the double-or-nothing bootstrap.

Each resample keeps each unit with probability one half. That has the variance of drawing with
replacement, and costs one random bit. The resamples follow from the seed, the labels and the identities,
never from the scores, so models that are measured on one list share them.
"""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array

from facegauge_common.cancellation import stop_if_cancelled
from facegauge_common.errors import InvalidInputError
from facegauge_scorer import limits
from facegauge_scorer.pairs import Identities
from facegauge_scorer.records import IntervalMethod

DEFAULT_RESAMPLES = 1_000
MOST_ROWS_BY_DEFAULT = 100_000
_FEWEST_RESAMPLES = 100
_BLOCK_WEIGHTS = 1 << 21
# A pair that needs both its identities to be kept has three times the variance of one drawn alone. For an
# identity in this many pairs or fewer, that is a larger error than to ignore what those pairs share.
_FEW_PAIRS = 5


def check_confidence(level: float) -> None:
    if not 0.5 <= level <= 0.999:
        raise InvalidInputError(f"The confidence level must be from 0.5 to 0.999, not {level}.")


@dataclass(frozen=True)
class IntervalOptions:
    resamples: int | None = None
    seed: int = 0
    confidence: float = 0.95
    keep_deviations: bool = False

    def __post_init__(self) -> None:
        check_confidence(self.confidence)
        if self.resamples and self.resamples < _FEWEST_RESAMPLES:
            raise InvalidInputError(
                f"Give at least {_FEWEST_RESAMPLES} resamples, or 0 for no intervals, not {self.resamples}."
            )
        limits.RESAMPLES.check(self.resamples or 0)

    def resamples_for(self, rows: int) -> int:
        if self.resamples is None:
            return DEFAULT_RESAMPLES if rows <= MOST_ROWS_BY_DEFAULT else 0
        return self.resamples


@dataclass(frozen=True)
class Tally:
    """Row i adds amounts[i] to cell cells[i], of `size` cells."""

    cells: NDArray[Any]
    size: int
    amounts: NDArray[Any]


class Resampler:
    def __init__(
        self, mated: NDArray[np.bool_], identities: Identities | None, options: IntervalOptions
    ) -> None:
        self.options = options
        self._rows, self._resamples = len(mated), options.resamples_for(len(mated))
        limits.RESAMPLED_ROWS.check(self._rows * self._resamples)
        fingerprint = hashlib.sha256(f"{options.seed} {self._resamples}".encode() + mated.tobytes())
        unit, units, self._deciders = "pairs", self._rows, None
        if identities is not None:
            unit, (units, self._deciders) = "identities", _deciding_identities(identities)
            limits.RESAMPLED_IDENTITIES.check(units * self._resamples)
            fingerprint.update(self._deciders.tobytes())
        self.method = IntervalMethod(
            unit, units, self._resamples, options.confidence, fingerprint.hexdigest()[:16]
        )

    def totals(self, *tallies: Tally) -> list[NDArray[np.float64]]:
        """For each tally, [cells, 1 + resamples]: its totals over all rows, and then in each resample.

        Only ratios within a column have a meaning.
        """
        totals = [np.zeros((tally.size, 1 + self._resamples)) for tally in tallies]
        for rows, kept, scale in self._blocks():
            stop_if_cancelled()
            weights = np.unpackbits(kept, axis=1, count=self._resamples).astype(np.float32)
            for tally, total in zip(tallies, totals, strict=True):
                amounts = (tally.amounts[rows] * scale).astype(np.float32)
                columns = np.arange(len(kept) + 1)
                adder = csc_array((amounts, tally.cells[rows], columns), shape=(tally.size, len(kept)))
                total[:, 1:] += adder @ weights
        for tally, total in zip(tallies, totals, strict=True):
            total[:, 0] = np.bincount(tally.cells, tally.amounts, tally.size)
        return totals

    def _blocks(self) -> Iterator[tuple[slice, NDArray[np.uint8], NDArray[Any] | int]]:
        """Rows, one bit for each of them in each resample, and the weight of a row that is kept."""
        random = np.random.default_rng(self.options.seed)

        def coin_tosses(units: int) -> NDArray[np.uint8]:
            return random.integers(0, 256, (units, (self._resamples + 7) // 8), np.uint8)

        kept = coin_tosses(0 if self._deciders is None else self.method.units)
        step = _BLOCK_WEIGHTS // self._resamples
        for start in range(0, self._rows, step):
            rows = slice(start, min(start + step, self._rows))
            if self._deciders is None:
                yield rows, coin_tosses(rows.stop - start), 1
            else:
                first, second = self._deciders[:, rows]
                # A pair that needs two identities is kept half as often, so it counts double.
                yield rows, kept[first] & kept[second], 1 + (first != second)


def resampler_for(
    mated: NDArray[np.bool_], identities: Identities | None, options: IntervalOptions
) -> Resampler | None:
    return Resampler(mated, identities, options) if options.resamples_for(len(mated)) else None


def _deciding_identities(identities: Identities) -> tuple[int, NDArray[np.int32]]:
    """The number of identities, and [2, pairs]: those that must both be kept for each pair to be kept."""
    distinct = np.union1d(*(np.unique(side) for side in identities))
    first, second = (distinct.searchsorted(side).astype(np.int32) for side in identities)
    pairs_of = np.bincount(first, minlength=len(distinct))
    pairs_of += np.bincount(second[first != second], minlength=len(distinct))
    first_is_busier = pairs_of[first] >= pairs_of[second]
    busier, other = np.where(first_is_busier, first, second), np.where(first_is_busier, second, first)
    return len(distinct), np.stack([busier, np.where(pairs_of[other] > _FEW_PAIRS, other, busier)])
