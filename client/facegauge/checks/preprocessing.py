"""Tries a model with the other colour order and the other usual input scales, and ranks them by d-prime."""

import math
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from facegauge.checks.samples import ImagePairs, sample_pairs
from facegauge.embedding.cached import CachedEmbedder
from facegauge.embedding.connection import LoadedModel
from facegauge.embedding.faces import Faces
from facegauge.embedding.job import ORIGINAL
from facegauge.study.cells import score_image_pairs
from facegauge_common.errors import ModelError
from facegauge_common.scorer_api import Scorer
from facegauge_common.v1 import embedder_pb2 as pb
from facegauge_embedder.card import ModelInput, to_message

# Enough to show a wrong scale. Swapped colours cost far less, and need hundreds.
SCREENING_PAIRS = 64

_IMAGENET = (np.array([123.675, 116.28, 103.53]), np.array([58.395, 57.12, 57.375]))
_SCALES = {
    "-1 to 1": (127.5, 127.5),
    "0 to 1": (0, 255),
    "raw 0 to 255": (0, 1),
    "centred": (127.5, 1),
    "ImageNet": _IMAGENET,
}
_FINALISTS = 3
_LEAST_GAIN = 1.03
_RESAMPLES = 1000


class Trial(BaseModel):
    label: str
    input: ModelInput
    pairs: int
    # None where the model's output was unusable.
    d_prime: float | None
    # Better than the card by a margin, and in at least 99% of resamples of the pairs.
    beats_card: bool = False

    @property
    def setting(self) -> str:
        def numbers(values: tuple[float, ...]) -> str:
            return (
                f"{values[0]:g}"
                if len(set(values)) == 1
                else f"[{', '.join(f'{value:g}' for value in values)}]"
            )

        return (
            f"{{color: {self.input.color}, mean: {numbers(self.input.mean)}, std: {numbers(self.input.std)}}}"
        )


class Ranking(BaseModel):
    """The best trial comes first."""

    trials: list[Trial]

    @property
    def own(self) -> Trial:
        return next(trial for trial in self.trials if trial.label == "the card")

    def advice(self, model: str, dataset: str) -> str | None:
        if not (best := next((trial for trial in self.trials if trial.beats_card), None)):
            return None
        return (
            f"{model} is probably fed wrongly. On {best.pairs} pairs of {dataset}, "
            f"d-prime is {best.d_prime:.1f} "
            f"with {best.label}, and {self.own.d_prime or 0:.1f} as its card has it. Set `input: "
            f"{best.setting}`."
        )


def rank_settings(
    embedder: CachedEmbedder, scorer: Scorer, model: LoadedModel, faces: Faces, pairs: int
) -> Ranking:
    """All settings on a few pairs, then the card and the best few on `pairs`."""
    rank = partial(_rank, embedder, scorer, model, faces, pairs)
    return embedder.cache.recalled(Ranking, rank, model.fingerprint, faces.fingerprint, pairs)


def _rank(embedder: CachedEmbedder, scorer: Scorer, model: LoadedModel, faces: Faces, pairs: int) -> Ranking:
    trials = _try(embedder, scorer, model, faces, _settings(model.card.input), min(pairs, SCREENING_PAIRS))
    if pairs > SCREENING_PAIRS:
        others = [trial for trial in trials if trial.input != model.card.input]
        finalists = {"the card": model.card.input} | {
            trial.label: trial.input for trial in others[:_FINALISTS]
        }
        dropped = [trial.model_copy(update={"beats_card": False}) for trial in others[_FINALISTS:]]
        trials = _try(embedder, scorer, model, faces, finalists, pairs) + dropped
    return Ranking(trials=trials)


def _settings(own: ModelInput) -> dict[str, ModelInput]:
    """By label, with the card's own first. The card's scale is tried in the other colour order too."""
    in_rgb = (np.array(own.mean)[own.channel_order], np.array(own.std)[own.channel_order])
    labels = {own: "the card"}
    for (scale, (mean, std)), color in product(
        [*_SCALES.items(), ("the card's scale", in_rgb)], ("rgb", "bgr")
    ):
        order = slice(None, None, 1 if color == "rgb" else -1)
        mean, std = (tuple(np.full(3, values, float)[order].tolist()) for values in (mean, std))
        is_cards_scale = np.allclose((mean, std), [values[order] for values in in_rgb], rtol=0.01)
        if not is_cards_scale or scale == "the card's scale":
            setting = own.model_copy(update={"color": color, "mean": mean, "std": std})
            labels.setdefault(setting, f"{color.upper()} and {scale}")
    return {label: setting for setting, label in labels.items()}


def _try(
    embedder: CachedEmbedder,
    scorer: Scorer,
    model: LoadedModel,
    faces: Faces,
    settings: dict[str, ModelInput],
    count: int,
) -> list[Trial]:
    pairs = sample_pairs(faces.benchmark.protocol, count)
    d_primes = {
        label: _d_primes(_scores(embedder, scorer, _fed(embedder, model, setting), faces, pairs), pairs.mated)
        for label, setting in settings.items()
    }
    own = np.nan_to_num(d_primes["the card"])
    trials = [
        Trial(
            label=label,
            input=settings[label],
            pairs=len(pairs.mated),
            d_prime=found[0] if math.isfinite(found[0]) else None,
            beats_card=bool(found[0] > max(_LEAST_GAIN * own[0], 1) and np.mean(found[1:] > own[1:]) >= 0.99),
        )
        for label, found in d_primes.items()
    ]
    return sorted(trials, key=lambda trial: math.inf if trial.d_prime is None else -trial.d_prime)


def _fed(embedder: CachedEmbedder, model: LoadedModel, setting: ModelInput) -> LoadedModel:
    card = model.card.model_copy(update={"input": setting, "name": f"{model.card.name[:190]} (trial)"})
    served = embedder.connection.describe(pb.ModelRef(card=to_message(card)))
    return replace(model, **vars(replace(served, transient=setting != model.card.input)))


def _scores(
    embedder: CachedEmbedder, scorer: Scorer, model: LoadedModel, faces: Faces, pairs: ImagePairs
) -> NDArray[np.float32]:
    try:
        return embedder.computed(
            lambda found: score_image_pairs(scorer, found, pairs.left, pairs.right).scores,
            model,
            faces,
            [ORIGINAL],
            pairs.images,
        )
    except ModelError:
        return np.full(len(pairs.mated), np.nan, np.float32)


def _d_primes(scores: NDArray[np.float32], mated: NDArray[np.bool_]) -> NDArray[np.float64]:
    """The gap between the mean scores over their RMS spread: of the sample, then of each resample."""
    rng, moments = np.random.default_rng(0), []
    for kind in (mated, ~mated):
        values = scores[kind & ~np.isnan(scores)].astype(np.float64)
        if len(values) < 2:
            return np.full(1 + _RESAMPLES, np.nan)
        drawn = np.vstack([values, rng.choice(values, (_RESAMPLES, len(values)))])
        moments.append((drawn.mean(axis=1), drawn.var(axis=1)))
    (mated_mean, mated_variance), (other_mean, other_variance) = moments
    d_primes: NDArray[np.float64] = (mated_mean - other_mean) / np.sqrt(
        (mated_variance + other_variance) / 2 + 1e-12
    )
    return d_primes
