"""Finds models that score near chance, as a wrongly loaded model does.

A low score counts against a model only on a dataset that another model solves, so a dataset that is hard
for all condemns nobody. Every metric is first put on one scale, the accuracy that it corresponds to.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from math import sqrt
from statistics import NormalDist, median

import numpy as np

from facegauge_analyzer.table import Table

_CHANCE = 0.5
_NEAR_CHANCE = 0.7
_SOLVED = 0.75
# Some synthetic sets reward what is not identity, so one model alone must solve them more clearly.
_CLEARLY_SOLVED = 0.9

_NORMAL = NormalDist()


def _from_strict_rate(rate: float) -> float:
    """Chance is about 0 at a strict threshold, where a weak model may find only a fifth of the mates."""
    return (1 + sqrt(rate)) / 2


# The most direct evidence comes first.
_AS_ACCURACY: dict[str, Callable[[float], float]] = {
    "accuracy": lambda accuracy: accuracy,
    "eer": lambda eer: 1 - eer,
    # As for two normal distributions of equal spread.
    "auc": lambda auc: _NORMAL.cdf(_NORMAL.inv_cdf(min(max(auc, 1e-9), 1 - 1e-9)) / sqrt(2)),
    "fmr100": lambda fnmr: 1 - fnmr / 2,
    "tar@1e-2": lambda tar: (1 + tar) / 2,
    "fmr1000": lambda fnmr: _from_strict_rate(1 - fnmr),
    **dict.fromkeys(("tar@1e-3", "tar@1e-4", "tar@1e-5", "rank1"), _from_strict_rate),
}


@dataclass(frozen=True)
class Health:
    model: str
    status: str
    reason: str = ""


@dataclass(frozen=True)
class _Evidence:
    dataset: str
    real: bool
    label: str
    score: float
    best_score: float
    accuracy: float
    best_accuracy: float
    solved: bool

    @property
    def failed(self) -> bool:
        return self.accuracy < min(_NEAR_CHANCE, (_CHANCE + self.best_accuracy) / 2)


def screen(tables: list[Table]) -> list[Health]:
    evidence: dict[str, dict[str, _Evidence]] = defaultdict(dict)
    for metric in _AS_ACCURACY:
        for table in tables:
            if table.metric.name == metric:
                _gather(table, evidence)
    models = sorted({model for table in tables for model in table.models})
    return [_health(model, list(evidence[model].values())) for model in models]


def _gather(table: Table, evidence: dict[str, dict[str, _Evidence]]) -> None:
    as_accuracy = _AS_ACCURACY[table.metric.name]
    for column, dataset in enumerate(table.datasets):
        scores, real = table.scores[:, column], table.real[column]
        accuracies = {row: as_accuracy(scores[row]) for row in np.flatnonzero(~np.isnan(scores))}
        # A model that solves its own training set says nothing about how hard that set is.
        visitors = {row: accuracy for row, accuracy in accuracies.items() if not table.home[row, column]}
        if not accuracies:
            continue
        best = max(visitors or accuracies, key=accuracies.__getitem__)
        solved = bool(visitors) and (
            accuracies[best] >= (_SOLVED if real else _CLEARLY_SOLVED) or median(visitors.values()) >= _SOLVED
        )
        for row, accuracy in accuracies.items():
            found = _Evidence(
                dataset,
                real,
                table.metric.label,
                scores[row],
                scores[best],
                accuracy,
                accuracies[best],
                solved,
            )
            evidence[table.models[row]].setdefault(dataset, found)


def _health(model: str, evidence: list[_Evidence]) -> Health:
    if not evidence:
        return Health(model, "unchecked", "None of its metrics has a known level of chance.")
    if any(each.real and each.accuracy >= _NEAR_CHANCE for each in evidence):
        return Health(model, "healthy")
    solved = [each for each in evidence if each.solved]
    failed = [each for each in solved if each.failed]
    if 2 * len(failed) > len(solved):
        example = max(failed, key=lambda each: (each.real, each.best_accuracy))
        return Health(
            model,
            "near_chance",
            f"It is near chance on {len(failed)} of the {len(solved)} datasets that other models solve "
            f"({example.label} on {example.dataset}: {example.score:.3f}, against {example.best_score:.3f}).",
        )
    best = max(evidence, key=lambda each: each.accuracy)
    if best.accuracy >= _NEAR_CHANCE:
        return Health(model, "healthy")
    return Health(
        model,
        "unchecked",
        f"It is near chance on every dataset (at best, {best.label} on {best.dataset}: {best.score:.3f}), "
        "but the other models do not show whether it is broken or the datasets are too hard.",
    )
