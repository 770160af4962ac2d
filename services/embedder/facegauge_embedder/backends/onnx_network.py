"""The ONNX Runtime backend."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray

from facegauge_common.cores import usable_cores
from facegauge_common.errors import ModelError
from facegauge_embedder.backends import onnx_file, onnx_graph
from facegauge_embedder.backends.base import (
    Embeddings,
    in_batches,
    is_mostly_convolutional,
    relative_error,
    trial_images,
)
from facegauge_embedder.backends.onnx_session import Session, explained, is_on_gpu, open_session
from facegauge_embedder.card import ModelCard
from facegauge_embedder.decode import Pixels
from facegauge_embedder.weights import Weights

# Larger batches fall out of a core's cache. A small transformer has many quick steps, which want more.
_CPU_BATCH, _SMALL_TRANSFORMER_BATCH, _GPU_BATCH = 4, 8, 64
_SMALL_BYTES = 16 << 20
# Well above rounding, even in float16, and well below the effect of one image on another.
_BATCH_TOLERANCE = 5e-3


@dataclass(frozen=True)
class PreparedModel:
    """A model with the interface of `onnx_graph`, and a session that has run it."""

    model: onnx.ModelProto
    session: Session
    input_size: tuple[int, int]
    # The only batch size at which the graph is right, if it has one.
    fixed_batch: int | None


class OnnxNetwork:
    def __init__(self, card: ModelCard, weights: Weights) -> None:
        if card.precision != "float32":
            raise ModelError(
                f"{card.name} is an ONNX file, which runs in its own precision. Remove `precision:`."
            )
        prepared = prepare(card, weights.path)
        self._name, self._session, self._fixed_batch = card.name, prepared.session, prepared.fixed_batch
        on_gpu = is_on_gpu(self._session)
        self.backend = "onnxruntime (cuda)" if on_gpu else "onnxruntime"
        self.input_size = prepared.input_size
        convolves = is_mostly_convolutional(tensor.dims for tensor in prepared.model.graph.initializer)
        cpu_batch = _CPU_BATCH if convolves or weights.size > _SMALL_BYTES else _SMALL_TRANSFORMER_BATCH
        self.batch_size = self._fixed_batch or (_GPU_BATCH if on_gpu else cpu_batch)
        self.streams = usable_cores()
        self.suits_rewriting = convolves and not (on_gpu or self._fixed_batch)
        self._card, self._path = card, weights.path
        self._unused_graph = prepared.model if self.suits_rewriting else None

    def graph(self) -> onnx.ModelProto:
        """For a rewrite. The copy from loading is handed over, so that it is freed afterwards."""
        model, self._unused_graph = self._unused_graph, None
        return model or prepare(self._card, self._path).model

    def embed(self, faces: Pixels) -> Embeddings:
        with explained(self._name):
            return in_batches(
                lambda batch: run(self._session, batch), faces, self.batch_size, pad=bool(self._fixed_batch)
            )


def run(session: Session, faces: Pixels) -> Embeddings:
    embeddings: Embeddings = session.run(None, {onnx_graph.PIXELS: faces})[0]
    return embeddings


def prepare(card: ModelCard, path: Path) -> PreparedModel:
    model = onnx_file.read(path)
    image = onnx_graph.find_image_input(model.graph, card)
    onnx_graph.take_pixels(model.graph, image, card)
    with explained(card.name):
        onnx_graph.give_embeddings(model.graph, _trial_outputs(model, image), card)
        session = open_session(model)
        return PreparedModel(model, session, image.size, _find_fixed_batch(session, image, card))


def _trial_outputs(model: onnx.ModelProto, image: onnx_graph.ImageInput) -> dict[str, NDArray[Any]]:
    session = open_session(model, allow_gpu=False, optimise=False)
    values = session.run(None, {onnx_graph.PIXELS: trial_images(image.batch or 1, image.size)})
    return {output.name: np.asarray(value) for output, value in zip(model.graph.output, values, strict=True)}


def _find_fixed_batch(session: Session, image: onnx_graph.ImageInput, card: ModelCard) -> int | None:
    """Exporters fix batches that need not be, and leave open those that are, so this tries it."""
    declared = image.batch or 1
    faces = trial_images(declared + 2, image.size)
    expected = in_batches(lambda batch: run(session, batch), faces, declared, pad=True)
    reordered = in_batches(lambda batch: run(session, batch), faces[::-1].copy(), declared, pad=True)
    if len(expected) != len(faces) or relative_error(reordered[::-1], expected) > _BATCH_TOLERANCE:
        raise ModelError(
            f"{card.name} gives different embeddings for the same image. Export it in evaluation mode, "
            "without dropout or batch statistics."
        )
    try:
        works = all(
            relative_error(run(session, faces[:n]), expected[:n]) <= _BATCH_TOLERANCE for n in (1, len(faces))
        )
    except Exception:  # However the runtime refuses another batch size, the declared one has worked.
        works = False
    return None if works else declared
