"""The checks that run before every study, on a few of its images.

The embedder itself checks, when it loads a model, that the batch size does not change an embedding.
"""

from collections.abc import Collection
from contextlib import suppress

import numpy as np
from pydantic import BaseModel

from facegauge.checks.samples import spread_images
from facegauge.embedding.cached import CachedEmbedder
from facegauge.embedding.connection import LoadedModel
from facegauge.embedding.faces import ALIGN_ADVICE, Faces
from facegauge.embedding.job import ORIGINAL, View
from facegauge_common.errors import InvalidInputError
from facegauge_embedder.decode import decode
from facegauge_embedder.failures import UnreadableError
from facegauge_embedder.geometry import FACE_SIZE

_SIZE_SAMPLE, _OUTPUT_SAMPLE = 8, 4
_COLLAPSED_COSINE = 0.999


class _Output(BaseModel):
    is_collapsed: bool


def check_aligned(faces: Faces, input_sizes: Collection[tuple[int, int]]) -> None:
    if faces.benchmark.align != "none":
        return
    sample = spread_images(faces, _SIZE_SAMPLE)
    for index, data in zip(sample, faces.benchmark.read(sample), strict=True):
        # The run itself names every unreadable image.
        with suppress(UnreadableError):
            height, width = decode(data).shape[:2]
            if (height, width) not in {FACE_SIZE, *input_sizes}:
                raise InvalidInputError(
                    f"{faces.benchmark.images.names[index]} in {faces.name} is {width} x {height} pixels, "
                    f"and an aligned face is 112 x 112. {ALIGN_ADVICE}"
                )


def check_output(embedder: CachedEmbedder, model: LoadedModel, faces: Faces, views: list[View]) -> list[str]:
    """Raises if an embedding is not finite, and warns if all of them are alike."""

    def check() -> _Output:
        sample = spread_images(faces, _OUTPUT_SAMPLE)
        rows = embedder.computed(
            lambda found: found.views[views.index(ORIGINAL)](sample), model, faces, views, sample
        )
        rows = rows[~np.isnan(rows[:, 0])].astype(np.float64)
        unit = rows / np.linalg.norm(rows, axis=1, keepdims=True)
        return _Output(
            is_collapsed=len(rows) == _OUTPUT_SAMPLE and (unit @ unit.T).min() >= _COLLAPSED_COSINE
        )

    if not embedder.cache.recalled(_Output, check, model.fingerprint, faces.fingerprint).is_collapsed:
        return []
    return [
        f"{model.card.name} has collapsed: it gives nearly the same embedding for different images of "
        f"{faces.name}. Check its weights, and whether it scales pixels itself."
    ]
