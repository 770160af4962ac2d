"""FID between streamed feature sets: on all rows, at equal sample sizes, and of each set against itself."""

import zlib
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from facegauge_analyzer.frechet import Moments, Normal, frechet_distance
from facegauge_common.cancellation import stop_if_cancelled

_MAX_EQUAL_SIZE = 5_000
_SAMPLE_ROWS = 2 * _MAX_EQUAL_SIZE
_ENOUGH_ROWS_PER_DIMENSION = 10


@dataclass(frozen=True)
class SetSummary:
    dataset: str
    samples: int
    floor: float
    warning: str


@dataclass(frozen=True)
class Distance:
    dataset_a: str
    dataset_b: str
    fid: float
    fid_equal: float


class FeatureSet:
    """Keeps the moments of all rows and a uniform sample of them, however they are cut into chunks."""

    def __init__(self, name: str, dimensions: int, seed: int) -> None:
        self.name = name
        self.moments = Moments(dimensions)
        self._random = np.random.default_rng([seed, zlib.crc32(name.encode())])
        # The sample is the rows with the lowest random keys.
        self._keys = np.full(_SAMPLE_ROWS, np.inf)
        self._sample = np.empty((_SAMPLE_ROWS, dimensions), np.float32)

    @staticmethod
    def bytes_needed(dimensions: int) -> int:
        """For the sample, the running sums, and two covariances with their factors."""
        return 4 * _SAMPLE_ROWS * dimensions + 5 * 8 * dimensions**2

    def add(self, rows: NDArray[Any]) -> None:
        if not len(rows):
            return
        self.moments.add(rows)
        keys = np.concatenate([self._keys, self._random.random(len(rows))])
        kept, dropped = np.split(np.argpartition(keys, _SAMPLE_ROWS), [_SAMPLE_ROWS])
        entering, places = kept[kept >= _SAMPLE_ROWS], dropped[dropped < _SAMPLE_ROWS]
        self._keys[places], self._sample[places] = keys[entering], rows[entering - _SAMPLE_ROWS]

    def two_samples(self, size: int) -> tuple[Normal, Normal]:
        first, second = (
            Moments(self._sample.shape[1]).add(self._sample[rows]).normal()
            for rows in np.argsort(self._keys)[: 2 * size].reshape(2, size)
        )
        return first, second


def compare(sets: list[FeatureSet]) -> tuple[list[SetSummary], list[Distance], int]:
    """Each set, each pair of sets, and the size of the equal samples."""
    whole = {each.name: each.moments.normal() for each in sets if each.moments.count >= 2}
    divisible = [each for each in sets if each.moments.count >= 4]
    size = min((min(each.moments.count // 2, _MAX_EQUAL_SIZE) for each in divisible), default=0)
    equal, floors = {}, {}
    for each in divisible:
        stop_if_cancelled()
        equal[each.name], other = each.two_samples(size)
        floors[each.name] = frechet_distance(equal[each.name], other)
    summaries = [
        SetSummary(each.name, each.moments.count, floors.get(each.name, np.nan), _warning(each))
        for each in sets
    ]
    distances = [
        Distance(a.name, b.name, _distance(whole, a.name, b.name), _distance(equal, a.name, b.name))
        for a, b in combinations(sets, 2)
    ]
    return summaries, distances, size


def _distance(normals: dict[str, Normal], a: str, b: str) -> float:
    stop_if_cancelled()
    return frechet_distance(normals[a], normals[b]) if a in normals and b in normals else np.nan


def _warning(features: FeatureSet) -> str:
    count, dimensions = features.moments.count, len(features.moments.mean)
    if count < 2:
        return f"FID is undefined for {features.name}, which has fewer than 2 samples."
    if count < _ENOUGH_ROWS_PER_DIMENSION * dimensions:
        return (
            f"FID is inflated for {features.name}, which has only {count:,} samples for {dimensions:,} "
            "dimensions: compare fid_equal with the floors instead."
        )
    return ""
