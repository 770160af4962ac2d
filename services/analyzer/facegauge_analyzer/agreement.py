"""How well each pair of datasets agrees, and the benchmark paper's bands and criteria."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import combinations
from statistics import fmean

import numpy as np

from facegauge_analyzer.bootstrap import Bootstrap, Bounded, intervals
from facegauge_analyzer.correlation import pearson, spearman
from facegauge_analyzer.table import Indices, Mask, Table, varies

# Any two points lie on a line.
MIN_MODELS = 3

_BANDS = (("strong", 0.85), ("semi-strong", 0.75), ("moderate", 0.5), ("weak", 0.0), ("negative", -1.0))
_HIGH_CORRELATION = 0.9
_HIGH_LOWER_BOUND = 0.75
# Pairs are resampled in tiles of this many datasets a side, which bounds the memory that their draws take.
_TILE = 32


@dataclass
class Pair:
    dataset_a: str
    dataset_b: str
    models: int
    mae: float
    undefined: str
    pearson: Bounded = field(default_factory=Bounded)
    spearman: Bounded = field(default_factory=Bounded)
    undefined_draws: int = 0


@dataclass(frozen=True)
class Summary:
    dataset: str
    real_sets: int = 0
    pearson: float = np.nan
    spearman: float = np.nan
    mae: float = np.nan
    pearson_min_low: float = np.nan
    spearman_min_low: float = np.nan
    high_correlation: bool | None = None
    high_lower_bounds: bool | None = None
    within_real_range: bool | None = None


def band(correlation: float) -> str:
    return next((name for name, lowest in _BANDS if round(correlation, 12) >= lowest), "undefined")


def correlate(table: Table, bootstrap: Bootstrap) -> list[Pair]:
    """Each unordered pair of datasets, over the models that have a score on both."""
    pairs = {(a, b): _describe(table, a, b) for a, b in combinations(range(len(table.datasets)), 2)}
    for models, group in _on_the_same_models(table, [key for key in pairs if not pairs[key].undefined]):
        datasets, columns = np.unique(group, return_inverse=True)
        scores = table.scores[np.ix_(models, datasets)]
        counts, everyone = bootstrap.of_models(len(scores)), np.ones((1, len(scores)))
        r, rho = pearson(scores, everyone, columns), spearman(scores, everyone, columns)
        r_bounds, _ = intervals(pearson(scores, counts, columns))
        rho_bounds, undefined = intervals(spearman(scores, counts, columns))
        for row, (a, b) in enumerate(group):
            pairs[a, b].pearson = Bounded(r[row, 0], *r_bounds[row])
            pairs[a, b].spearman = Bounded(rho[row, 0], *rho_bounds[row])
            pairs[a, b].undefined_draws = int(undefined[row])
    return list(pairs.values())


def summarise(table: Table, pairs: list[Pair]) -> list[Summary]:
    """Each dataset against the real ones, as in the paper's Tables 3, 4, 6 and 7 and its section 5.2."""
    real = {name for name, is_real in zip(table.datasets, table.real, strict=True) if is_real}
    with_real = defaultdict(list)
    for pair in pairs:
        for name, other in ((pair.dataset_a, pair.dataset_b), (pair.dataset_b, pair.dataset_a)):
            if other in real and not pair.undefined:
                with_real[name].append(pair)
    least_real = min((pair.spearman.value for name in real for pair in with_real[name]), default=None)
    return [_summary(name, with_real[name], least_real) for name in table.datasets]


def _summary(dataset: str, pairs: list[Pair], least_real: float | None) -> Summary:
    if not pairs:
        return Summary(dataset)
    r, rho = fmean(pair.pearson.value for pair in pairs), fmean(pair.spearman.value for pair in pairs)
    r_low, rho_low = min(pair.pearson.low for pair in pairs), min(pair.spearman.low for pair in pairs)
    return Summary(
        dataset,
        real_sets=len(pairs),
        pearson=r,
        spearman=rho,
        mae=fmean(pair.mae for pair in pairs),
        pearson_min_low=r_low,
        spearman_min_low=rho_low,
        high_correlation=round(min(r, rho), 12) > _HIGH_CORRELATION,
        high_lower_bounds=bool(min(r_low, rho_low) > _HIGH_LOWER_BOUND),
        within_real_range=None if least_real is None else bool(round(rho - least_real, 12) >= 0),
    )


def _describe(table: Table, a: int, b: int) -> Pair:
    both = table.scores[:, [a, b]]
    both = both[~np.isnan(both).any(axis=1)]
    undefined = ""
    if len(both) < MIN_MODELS:
        undefined = f"a correlation needs {MIN_MODELS} models with a score on both sets, not {len(both)}"
    elif not (varying := varies(both)).all():
        undefined = f"every model has the same score on {table.datasets[b if varying[0] else a]}"
    mae = float(np.abs(both[:, 0] - both[:, 1]).mean()) if len(both) else np.nan
    return Pair(table.datasets[a], table.datasets[b], len(both), mae, undefined)


def _on_the_same_models(table: Table, pairs: list[tuple[int, int]]) -> Iterator[tuple[Mask, Indices]]:
    """Groups of pairs that one set of resamples can serve."""
    known, groups = table.known, defaultdict(list)
    for a, b in pairs:
        groups[(known[:, a] & known[:, b]).tobytes(), a // _TILE, b // _TILE].append((a, b))
    for (models, _, _), group in groups.items():
        yield np.frombuffer(models, np.bool_), np.array(group)
