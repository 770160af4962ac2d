"""Synthetic datasets against the real ones, beside the real ones against each other, on the same models."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np

from facegauge_analyzer.correlation import Counts, pearson, spearman
from facegauge_analyzer.table import Floats, Indices, Mask, Table, varies

# With fewer, the percentile test calls too many poor sets substitutes.
ENOUGH_MODELS = 15


@dataclass(frozen=True)
class Standing:
    models: int
    pearson: float = np.nan
    spearman: float = np.nan
    real_pearson: float = np.nan
    real_spearman: float = np.nan
    difference: float = np.nan


@dataclass(frozen=True)
class Comparison:
    """Rows and columns of a table that leave no score missing."""

    table: Table
    models: Indices
    real: Indices
    candidates: Indices

    def standings(self, counts: Counts) -> list[list[Standing]]:
        """[candidates][resamples]"""
        r, real_r = self._means(pearson, counts)
        rho, real_rho = self._means(spearman, counts)
        return [
            [
                Standing(
                    int(size), r[row, at], rho[row, at], real_r[at], real_rho[at], rho[row, at] - real_rho[at]
                )
                for at, size in enumerate(counts.sum(axis=1))
            ]
            for row in range(len(self.candidates))
        ]

    def differences(self, counts: Counts) -> Floats:
        """[candidates, resamples]: mean rho with the real sets, minus their mean rho with each other."""
        with_real, among_real = self._means(spearman, counts)
        return with_real - among_real

    def _means(
        self, correlation: Callable[[Floats, Counts, Indices], Counts], counts: Counts
    ) -> tuple[Floats, Floats]:
        real, candidates = len(self.real), len(self.candidates)
        if not real:
            return np.full((candidates, len(counts)), np.nan), np.full(len(counts), np.nan)
        scores = self.table.scores[np.ix_(self.models, np.concatenate([self.real, self.candidates]))]
        pairs = [*product(range(real, real + candidates), range(real)), *combinations(range(real), 2)]
        across, among = np.split(correlation(scores, counts, np.array(pairs)), [real * candidates])
        return (
            across.reshape(candidates, real, -1).mean(axis=1, dtype=np.float64),
            among.mean(axis=0, dtype=np.float64) if real > 1 else np.full(len(counts), np.nan),
        )


def comparisons(table: Table, candidates: Iterable[int]) -> Iterator[Comparison]:
    """One for each group of candidates that have scores from the same models."""
    known, groups = table.known, defaultdict(list)
    for candidate in candidates:
        groups[known[:, candidate].tobytes()].append(candidate)
    for group in groups.values():
        models, real = complete_block(table, known[:, group[0]], table.real)
        yield Comparison(table, models, real, np.array(group))


def complete_block(table: Table, models: Mask, datasets: Mask) -> tuple[Indices, Indices]:
    """The most of these models and datasets that leave no score missing and no dataset constant.

    The dataset with the fewest scores is given up again and again. Of the blocks on the way, one with two
    datasets wins, then one with enough models for a verdict, then the one with the most scores.
    """
    known = table.known & models[:, None]
    usable = np.flatnonzero(datasets & varies(table.scores[models]))
    fullest_first = usable[np.argsort(-known[:, usable].sum(axis=0), kind="stable")]
    blocks = []
    for size in range(len(usable), 0, -1):
        columns = np.sort(fullest_first[:size])
        rows = np.flatnonzero(known[:, columns].all(axis=1))
        columns = columns[varies(table.scores[np.ix_(rows, columns)])]
        if len(columns):
            blocks.append((rows, columns))
    return max(
        blocks,
        key=lambda block: (len(block[1]) > 1, len(block[0]) >= ENOUGH_MODELS, len(block[0]) * len(block[1])),
        default=(np.flatnonzero(models), usable),
    )
