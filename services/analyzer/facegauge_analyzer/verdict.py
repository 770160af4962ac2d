"""A paired non-inferiority test of each synthetic dataset against the real ones."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from facegauge_analyzer.agreement import MIN_MODELS
from facegauge_analyzer.bootstrap import Bootstrap, Bounded, intervals
from facegauge_analyzer.comparison import ENOUGH_MODELS, Comparison, Standing, comparisons
from facegauge_analyzer.table import Table, varies

# Where real sets agree less than this, almost any candidate is no worse than they are.
_MIN_REAL_AGREEMENT = 0.8
# Fewer models have too few distinct resamples for an interval.
_MIN_MODELS_TO_TEST = 5
_MOST_MODELS_NEEDED = 1_000_000


@dataclass
class Verdict:
    dataset: str
    standing: Standing
    real_sets: list[str]
    families: int
    margin: float
    verdict: str = "inconclusive"
    reason: str = ""
    rank: int | None = None
    difference: Bounded = field(default_factory=Bounded)
    by_model: Bounded = field(default_factory=Bounded)
    by_family: Bounded = field(default_factory=Bounded)
    undefined_draws: int = 0
    models_needed: int | None = None


def judge(table: Table, bootstrap: Bootstrap, margin: float) -> list[Verdict]:
    """A verdict for each synthetic dataset, best first."""
    verdicts = [
        verdict
        for comparison in comparisons(table, np.flatnonzero(~table.real))
        for verdict in _judge_together(comparison, bootstrap, margin)
    ]
    merits = {each.dataset: _merit(each.standing) for each in verdicts}
    for each in verdicts:
        if not math.isnan(merits[each.dataset]):
            each.rank = 1 + sum(merit > merits[each.dataset] for merit in merits.values())
    return sorted(verdicts, key=lambda each: (each.rank or math.inf, each.dataset))


def _merit(standing: Standing) -> float:
    """A lone real set is taken to agree perfectly with itself, which flatters no candidate."""
    return round(standing.spearman - 1 if math.isnan(standing.difference) else standing.difference, 12)


def _judge_together(comparison: Comparison, bootstrap: Bootstrap, margin: float) -> Iterator[Verdict]:
    table, models, candidates = comparison.table, len(comparison.models), len(comparison.candidates)
    family_numbers = table.family_numbers[comparison.models]
    families = len(set(family_numbers))
    standings = [Standing(models)] * candidates
    by_model = by_family = np.full((candidates, 2), np.nan)
    undefined = np.zeros(candidates, np.intp)
    if models >= MIN_MODELS:
        standings = [only for (only,) in comparison.standings(np.ones((1, models)))]
    if models >= _MIN_MODELS_TO_TEST and len(comparison.real) > 1:
        by_model, undefined = intervals(comparison.differences(bootstrap.of_models(models)))
        if 1 < families < models:
            by_family, _ = intervals(comparison.differences(bootstrap.of_families(family_numbers)))
    lows, highs = np.fmin(by_model, by_family)[:, 0], np.fmax(by_model, by_family)[:, 1]
    varying = varies(table.scores[np.ix_(comparison.models, comparison.candidates)])
    for row, standing in enumerate(standings):
        verdict = Verdict(
            table.datasets[comparison.candidates[row]],
            standing,
            [table.datasets[column] for column in comparison.real],
            families,
            margin,
            difference=Bounded(standing.difference, lows[row], highs[row]),
            by_model=Bounded(standing.difference, *by_model[row]),
            by_family=Bounded(standing.difference, *by_family[row]),
            undefined_draws=int(undefined[row]),
        )
        verdict.verdict, verdict.reason, verdict.models_needed = _decide(verdict, bool(varying[row]))
        yield verdict


def _decide(test: Verdict, varying: bool) -> tuple[str, str, int | None]:
    """The verdict, its reason, and how many models would settle it."""
    standing, interval, margin = test.standing, test.difference, test.margin
    if standing.models < _MIN_MODELS_TO_TEST:
        reason = (
            f"The test needs {_MIN_MODELS_TO_TEST} models with scores on this set and the real ones, and "
            f"{ENOUGH_MODELS} to find a substitute, but has {standing.models}."
        )
        return "inconclusive", reason, ENOUGH_MODELS
    if len(test.real_sets) < 2:
        reason = f"The test needs 2 real sets that tell the models apart, but has {len(test.real_sets)}."
        return "inconclusive", reason, None
    if not varying:
        return (
            "unsuitable",
            f"It gives all {standing.models} models the same score, so it cannot rank them.",
            None,
        )

    figures = (
        f"Its mean Spearman with the real sets is {standing.spearman:.2f} and theirs with each other is "
        f"{standing.real_spearman:.2f}; the 95% interval of the difference, {interval.low:+.3f} to "
        f"{interval.high:+.3f},"
    )
    if interval.high < -margin:
        return "unsuitable", f"{figures} lies wholly below the margin of -{margin:g}.", None
    passes = interval.low > -margin
    figures += f" {'clears' if passes else 'spans'} the margin of -{margin:g}"
    obstacles = []
    if standing.models < ENOUGH_MODELS:
        obstacles.append(f"a substitute needs {ENOUGH_MODELS} healthy models, not {standing.models}")
    if real_sets_disagree := round(standing.real_spearman, 12) < _MIN_REAL_AGREEMENT:
        obstacles.append(
            f"the real sets agree below {_MIN_REAL_AGREEMENT}, too little to vouch for a substitute"
        )
    if obstacles:
        figures += f", {'but' if passes else 'and'} {', and '.join(obstacles)}"
    elif passes:
        return "substitute", f"{figures}.", None
    if real_sets_disagree:
        return "inconclusive", f"{figures}.", None
    needed = _models_needed(standing.models, interval, margin)
    if needed is None:
        return (
            "inconclusive",
            f"{figures}; the difference is too near the margin for more models to settle it.",
            None,
        )
    return "inconclusive", f"{figures}; about {needed:,} models would settle it.", needed


def _models_needed(models: int, interval: Bounded, margin: float) -> int | None:
    """When the interval leaves the margin, if the difference holds and its width falls as 1 / sqrt(n)."""
    distance = interval.value + margin
    reach = interval.value - interval.low if distance > 0 else interval.high - interval.value
    if not models * reach**2 < _MOST_MODELS_NEEDED * distance**2:
        return None
    needed = max(models * (reach / distance) ** 2, models + 1, ENOUGH_MODELS)
    step = 5 if needed < 100 else int(10 ** (math.floor(math.log10(needed)) - 1))
    return step * math.ceil(needed / step)
