"""`facegauge models check`: everything that can be asked of a model before it is trusted."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from facegauge.checks.preprocessing import Ranking, rank_settings
from facegauge.checks.scores import easiest, review
from facegauge.embedding.connection import EmbedderConnection, LoadedModel
from facegauge.study.runner import Runner
from facegauge.study.spec import CARD_SUFFIXES, PrecomputedModel, model_entry
from facegauge_common.documents import read_yaml
from facegauge_common.errors import InvalidInputError


@dataclass(frozen=True)
class ModelCheck:
    model: LoadedModel
    dataset: str
    metrics: dict[str, float]
    ranking: Ranking
    alarms: list[str]

    def __str__(self) -> str:
        scores = ", ".join(
            f"{name} {self.metrics[name]:.4f}"
            for name in ("accuracy", "eer", "rank1")
            if name in self.metrics
        )
        trials = pd.DataFrame(
            [
                (t.label, "unusable" if t.d_prime is None else f"{t.d_prime:.2f}", t.pairs, t.setting)
                for t in self.ranking.trials
            ],
            columns=["fed as", "d-prime", "pairs", "input"],
        )
        lines = [
            _loads(self.model.card.name, self.model.input_size, self.model.dimension, self.model.backend),
            f"On {self.dataset}: {scores}",
            trials.to_string(index=False),
        ]
        return "\n".join([*lines, *([f"Alarm: {alarm}" for alarm in self.alarms] or ["No alarm."])])


def check_models(runner: Runner, pairs: int) -> Iterator[ModelCheck]:
    """Each network of a finished run, on the dataset where it does best."""
    for model in runner.plan.networks:
        if results := runner.metrics_of(model):
            faces = easiest(results)
            ranking = rank_settings(runner.embedder, runner.scorer, model.loaded, faces, pairs)
            alarms = review(runner.embedder, runner.scorer, model.loaded, results, pairs)
            yield ModelCheck(model.loaded, faces.name, dict(results[faces]), ranking, alarms)


def check_loading(connection: EmbedderConnection, source: str) -> str:
    """What can be checked with no faces at hand."""
    if isinstance(entry := model_entry(source), PrecomputedModel):
        raise InvalidInputError(
            f"{source} holds embeddings, so there is no model to check. Name its weights."
        )
    answer = connection.load(connection.find_model(entry))
    return _loads(answer.card.name, answer.card.input.size, answer.dimension, answer.backend)


def is_study_file(path: Path) -> bool:
    return path.suffix.lower() in CARD_SUFFIXES and "models" in read_yaml(path)


def _loads(name: str, size: Sequence[int], dimension: int, backend: str) -> str:
    return (
        f"{name} runs on {backend}, from {size[0]} x {size[1]} pixels to {dimension} values, "
        "the same at any batch size."
    )
