"""An open benchmark: its images, its protocol, and what a reader of its results should know."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from facegauge.covariates.attributes import Attribute
from facegauge.datasets.formats.pair_list import write_pairs
from facegauge.datasets.images import Digests, ImageSet, content_digest
from facegauge.datasets.protocol import PairProtocol, Protocol
from facegauge.datasets.spec import Align, DatasetSpec
from facegauge_common.errors import InvalidInputError


@dataclass(frozen=True, eq=False)
class Benchmark:
    spec: DatasetSpec
    format: str
    container: str
    # How many images the container holds, used or not.
    stored_images: int
    # Only the images that the protocol uses. The identity of a distractor is -1.
    images: ImageSet
    # One `content_digest` per image, as 'V16'. A set may hold the same image under several names.
    digests: Digests
    # float32 [images, 5, 2], where the dataset has them.
    landmarks: NDArray[np.float32] | None
    protocol: Protocol
    # A hash of the images' bytes and the protocol, whatever the container, names, path or time.
    fingerprint: str
    # The entry's `align`, or else the format's own.
    align: Align
    # The pairs were sampled from the seed, so the list is worth saving.
    sampled: bool
    # False where the results are known not to be comparable with published figures. A warning says why.
    comparable: bool
    warnings: tuple[str, ...]
    notes: tuple[str, ...]
    # How many identities the protocol uses, and how many the container has, where that is known.
    identity_counts: tuple[int, int] | None = None
    # The attributes of the images that error rates are broken down by.
    groupings: tuple[Attribute, ...] = ()
    # The published benchmark that this is a copy of, whole or not, whatever the study calls it.
    official: str | None = None

    def read(self, indices: Iterable[SupportsIndex]) -> list[bytes]:
        """Encoded images. Any thread may call this."""
        positions = [int(index) for index in indices]
        found = self.images.read(positions)
        # Embeddings are cached under the digests, so other bytes must never stand in.
        for position, data in zip(positions, found, strict=True):
            if content_digest(data) != self.digests[position].tobytes():
                raise InvalidInputError(
                    f"The image {self.images.names[position]} changed while it was in use. Run again."
                )
        return found

    def save_pairs(self, path: Path) -> None:
        """Writes a CSV that, given as `pairs:`, reads back to the same pairs and folds."""
        if not isinstance(self.protocol, PairProtocol):
            raise InvalidInputError(
                f"{self.spec.path} has templates or a gallery, so it has no list of image pairs."
            )
        write_pairs(self.protocol, self.images.names, path)

    def close(self) -> None:
        self.images.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
