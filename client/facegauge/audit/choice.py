"""Which models the audit trusts, and which one it looks through."""

from statistics import fmean

import pandas as pd

from facegauge.study.cells import Cell
from facegauge.study.models import Network, StudyModel
from facegauge.study.runner import Runner


def healthy_models(runner: Runner, health: pd.DataFrame) -> list[StudyModel]:
    broken = set(health.loc[health["status"] == "near_chance", "model"])
    return [
        model for model in runner.plan.models if model.card.name not in broken and runner.metrics_of(model)
    ]


def audit_model(runner: Runner, healthy: list[StudyModel]) -> StudyModel | None:
    """The study's choice, or else the best of the healthy models that cover the most datasets.

    Real sets decide where there are any, since a model flatters the synthetic set that it was trained on.
    """
    settings, datasets = runner.plan.study.audit, runner.plan.datasets
    if settings.model:
        return next((model for model in runner.plan.models if model.card.name == settings.model), None)
    deciding = [faces for faces in datasets if faces.benchmark.spec.kind == "real"] or datasets

    def standing(model: StudyModel) -> tuple[bool, int, float]:
        merits = [_merit(runner.cells[model, faces]) for faces in deciding if (model, faces) in runner.cells]
        can_embed = isinstance(model, Network) or not settings.own_references
        return can_embed, len(runner.metrics_of(model)), fmean(merits or [0])

    return max(healthy, key=standing, default=None)


def _merit(cell: Cell) -> float:
    metrics = cell.metrics
    return metrics.get("accuracy", 1 - metrics["eer"] if "eer" in metrics else metrics.get("rank1", 0))
