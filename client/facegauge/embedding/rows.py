"""One model's embeddings of one benchmark, read on demand so that a large set is never held whole."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from facegauge.embedding.calls import Indices
from facegauge.scoring.embeddings import fuse_views

Rows = NDArray[np.float32]

_BLOCK = 16_384


@dataclass(frozen=True)
class Embeddings:
    # Each gives the raw rows of some images: as they are and, if there is a second, mirrored.
    views: Sequence[Callable[[Indices], Rows]]
    # Which of some images failed to enrol. Their rows are NaN.
    no_face: Callable[[Indices], NDArray[np.bool_]]

    def fused(self, images: Indices, *, normalize_first: bool = False) -> Rows:
        original, *mirrored = (view(images) for view in self.views)
        return fuse_views(original, mirrored[0], normalize_first=normalize_first) if mirrored else original

    def blocks(self, images: Indices, *, normalize_first: bool = False) -> Callable[[], Iterator[Rows]]:
        starts = range(0, len(images), _BLOCK)
        return lambda: (self.fused(images[i : i + _BLOCK], normalize_first=normalize_first) for i in starts)
