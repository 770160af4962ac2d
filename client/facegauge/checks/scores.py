"""Judges a model by its scores: against chance, and against its authors' figures."""

from collections.abc import Mapping

from facegauge.checks.preprocessing import SCREENING_PAIRS, rank_settings
from facegauge.embedding.cached import CachedEmbedder
from facegauge.embedding.connection import LoadedModel
from facegauge.embedding.faces import Faces
from facegauge_common.analyzer_api import name_key
from facegauge_common.errors import NotFoundError
from facegauge_common.metric_names import METRICS
from facegauge_common.scorer_api import Scorer
from facegauge_embedder.card import ModelCard

Metrics = Mapping[str, float]

# Other crops of the same benchmark move a correct model by up to this much.
_TOLERANCE = {"lfw": 0.01}
_OTHER_TOLERANCE = 0.03
_POOR_ERROR, _CHANCE_ERROR = 0.2, 0.35


def _shortfalls(card: ModelCard, faces: Faces, metrics: Metrics) -> list[str]:
    """A card's scores are keyed by a dataset's name, then by a metric's if it is not accuracy."""
    warnings = []
    for key, reported in card.published_scores.items():
        dataset, _, metric = key.rpartition(" ")
        dataset, metric = (dataset, metric) if metric in METRICS else (key, "accuracy")
        is_that_dataset = name_key(dataset) in (
            name_key(faces.name),
            name_key(faces.benchmark.official or ""),
        )
        if is_that_dataset and faces.benchmark.comparable and metric in metrics:
            gap = (reported - metrics[metric]) * (1 if METRICS[metric].higher_is_better else -1)
            if gap > _TOLERANCE.get(name_key(dataset), _OTHER_TOLERANCE):
                warnings.append(
                    f"{card.name} has {metric} {metrics[metric]:.4f} on {faces.name}, but its authors report "
                    f"{reported:.4f}. Check its weights and the alignment, and run `facegauge models check`."
                )
    return warnings


def review(
    embedder: CachedEmbedder,
    scorer: Scorer,
    model: LoadedModel,
    results: Mapping[Faces, Metrics],
    trial_pairs: int | None = None,
) -> list[str]:
    """Warnings about a measured model. Without `trial_pairs`, only a poor one gets a trial."""
    name, best = model.card.name, easiest(results)
    warnings = [
        warning for faces, metrics in results.items() for warning in _shortfalls(model.card, faces, metrics)
    ]
    if trial_pairs or warnings or _error(results[best]) > _POOR_ERROR:
        try:
            ranking = rank_settings(embedder, scorer, model, best, trial_pairs or SCREENING_PAIRS)
        except NotFoundError:
            # Triton has each model only as it was exported.
            untried = "this embedder cannot try other settings. Run `facegauge models check` without it."
            return [*warnings, f"{name} scores poorly, and {untried}"]
        if advice := ranking.advice(name, best.name):
            return [*warnings, advice]
    if (eer := results[best].get("eer", 0)) > _CHANCE_ERROR:
        warnings.append(
            f"{name} scores near chance: its best EER is {eer:.2f}, on {best.name}. No other colour order or "
            "input scale helps, so check its weights, and the dataset's alignment and labels."
        )
    return warnings


def easiest(results: Mapping[Faces, Metrics]) -> Faces:
    return min(results, key=lambda faces: _error(results[faces]))


def _error(metrics: Metrics) -> float:
    """EER, or for a search the share of probes that are not found first, halved to the same range."""
    return metrics.get("eer", (1 - metrics.get("rank1", 0)) / 2)
