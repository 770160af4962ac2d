"""What the embedder needs from whatever runs a model."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from facegauge_embedder.card import ModelCard
from facegauge_embedder.decode import Pixels
from facegauge_embedder.weights import Weights

Embeddings = NDArray[np.float32]


class Network(Protocol):
    """A loaded model. It applies its card's colour order and scaling itself, and is safe across threads."""

    # Recorded with the results, such as "onnxruntime" or "torch (cuda)".
    backend: str
    # Height and width.
    input_size: tuple[int, int]
    # How many faces it likes in one call, and how many calls at once keep it busy.
    batch_size: int
    streams: int

    def embed(self, faces: Pixels) -> Embeddings:
        """Any number of faces, uint8 [n, height, width, 3] in RGB order, as raw float32 [n, dimension]."""
        ...


Loader = Callable[[ModelCard, Weights], Network]


def in_batches(
    embed: Callable[[Pixels], Embeddings], faces: Pixels, size: int, *, pad: bool = False
) -> Embeddings:
    """`pad` fills the last batch with copies, for a graph whose batch size is fixed."""
    count = len(faces)
    if pad and count % size:
        faces = np.concatenate([faces, np.repeat(faces[-1:], -count % size, axis=0)])
    return np.concatenate([embed(faces[start : start + size]) for start in range(0, len(faces), size)])[
        :count
    ]


def is_mostly_convolutional(weight_shapes: Iterable[Sequence[int]]) -> bool:
    """A quick sign that a graph rewrite could help: a transformer keeps its weights in matrices."""
    sizes = [(math.prod(shape), len(shape) == 4) for shape in weight_shapes]
    return 3 * sum(size for size, is_kernel in sizes if is_kernel) > sum(size for size, _ in sizes) > 100_000


def trial_images(count: int, size: tuple[int, int]) -> Pixels:
    """Different smooth images, the same on every call, for trying a model where no face is at hand."""
    waves = np.random.default_rng(0).uniform(-8, 8, (count, 3, 1, 1, 3))
    y, x = np.linspace(0, 1, size[0])[:, None, None], np.linspace(0, 1, size[1])[None, :, None]
    return np.asarray(127.5 + 100 * np.sin(waves[:, 0] * y + waves[:, 1] * x + waves[:, 2]), np.uint8)


def relative_error(found: Embeddings, expected: Embeddings) -> float:
    """The largest distance between two rows, over the expected row's length. NaN rows are skipped."""
    if found.shape != expected.shape:
        return np.inf
    usable = np.isfinite(expected).all(axis=1)
    distance = np.linalg.norm(found[usable].astype(np.float64) - expected[usable], axis=1)
    length = np.linalg.norm(expected[usable].astype(np.float64), axis=1)
    return float(np.nan_to_num(distance / np.maximum(length, 1e-30), nan=np.inf).max(initial=0))
