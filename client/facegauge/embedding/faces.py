"""A benchmark's images as the embedder and the cache see them."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from facegauge.cache.embeddings import Keys
from facegauge.datasets.benchmark import Benchmark
from facegauge.embedding.calls import Indices
from facegauge.embedding.connection import ServedAlignment
from facegauge_common.fingerprints import fingerprint
from facegauge_common.v1 import embedder_pb2 as pb

ALIGN_ADVICE = (
    "Give the dataset `align: detect` for photos, or `align: resize` for faces that are aligned at another "
    "size (without a study file: --align)."
)


@dataclass(frozen=True, eq=False)
class Faces:
    """A benchmark's images, with the way that they are aligned."""

    benchmark: Benchmark
    alignment: ServedAlignment

    @property
    def name(self) -> str:
        return self.benchmark.spec.name

    @property
    def landmarks(self) -> NDArray[np.float32] | None:
        return self.benchmark.landmarks if self.alignment.message.mode == pb.ALIGN_MODE_LANDMARKS else None

    @cached_property
    def keys(self) -> Keys:
        """What the cache knows each image by: its bytes, and its landmarks where those are used."""
        if self.landmarks is None:
            return self.benchmark.digests.view("S16")
        both = zip(self.benchmark.digests.tolist(), self.landmarks.astype("<f4"), strict=True)
        return np.array(
            [hashlib.sha256(digest + points.tobytes()).digest()[:16] for digest, points in both], "S16"
        )

    @cached_property
    def distinct(self) -> Indices:
        """The first image with each key, in the dataset's order."""
        return np.sort(np.unique(self.keys, return_index=True)[1])

    @cached_property
    def fingerprint(self) -> str:
        """Covers all about the dataset that decides a result. Identities decide the intervals."""
        identities = self.benchmark.images.identities
        arrays = hashlib.sha256(self.keys.tobytes() + (b"" if identities is None else identities.tobytes()))
        return fingerprint(self.benchmark.fingerprint, self.alignment.fingerprint, arrays.hexdigest())
