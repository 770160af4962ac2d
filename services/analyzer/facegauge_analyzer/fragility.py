"""How much an agreement rests on one model, on one family, or on models tested on their training set."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from facegauge_analyzer.agreement import MIN_MODELS
from facegauge_analyzer.comparison import Comparison, Standing, comparisons, complete_block
from facegauge_analyzer.table import Floats, Indices, Mask, Table
from facegauge_common.cancellation import stop_if_cancelled


@dataclass(frozen=True)
class LeftOut:
    dataset: str
    unit: str
    name: str
    standing: Standing
    change: float


@dataclass(frozen=True)
class Home:
    model: str
    dataset: str
    models: int
    home_rank: int
    real_rank: int | None


def leave_out(table: Table, candidates: Indices) -> Iterator[LeftOut]:
    for candidate in candidates:
        stop_if_cancelled()
        (comparison,) = comparisons(table, [candidate])
        ways = {way: kept for way, kept in _ways(comparison).items() if MIN_MODELS <= kept.sum() < len(kept)}
        if ways and len(comparison.real):
            counts = np.array([np.ones(len(comparison.models)), *ways.values()])
            ((whole, *standings),) = comparison.standings(counts)
            for (unit, name), standing in zip(ways, standings, strict=True):
                yield LeftOut(
                    table.datasets[candidate], unit, name, standing, standing.spearman - whole.spearman
                )


def _ways(comparison: Comparison) -> dict[tuple[str, str], Mask]:
    """Which of the comparison's models each way of leaving out keeps."""
    table, rows = comparison.table, comparison.models
    families = [table.families[row] for row in rows]
    ways = {("model", table.models[row]): rows != row for row in rows}
    for family in sorted(set(families) - {""}):
        ways["family", family] = np.array([other != family for other in families])
    ways["home", ""] = ~table.home[np.ix_(rows, np.append(comparison.real, comparison.candidates))].any(
        axis=1
    )
    return ways


def home_advantage(table: Table, datasets: Indices) -> Iterator[Home]:
    """Each model's place on its own training set, beside its place on the real sets."""
    if not table.metric.higher_is_better:
        table = replace(table, scores=-table.scores)
    known = table.known
    for column in datasets:
        stop_if_cancelled()
        for row in np.flatnonzero(table.home[:, column] & known[:, column]):
            rivals, real = complete_block(table, known[:, column], table.real & known[row] & ~table.home[row])
            own = int(np.searchsorted(rivals, row))
            on_real = table.scores[np.ix_(rivals, real)]
            yield Home(
                table.models[row],
                table.datasets[column],
                len(rivals),
                _place(table.scores[rivals, column], own),
                _place(on_real.mean(axis=1), own) if len(real) else None,
            )


def _place(scores: Floats, row: int) -> int:
    return 1 + int((scores > scores[row]).sum())
