"""Encoded images by index: the one reader that serves evaluation and training."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Protocol, Self, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from facegauge.datasets.protocol import Indices

Names = np.ndarray[Any, np.dtypes.StringDType]
Digests = NDArray[np.void]
DIGEST_BYTES = 16


def content_digest(data: bytes) -> bytes:
    """What identifies an encoded image, whatever its name or container."""
    return hashlib.sha256(data).digest()[:DIGEST_BYTES]


class Reader(Protocol):
    """Random access to encoded images, from any thread or worker process."""

    def read(self, index: int) -> bytes: ...

    def close(self) -> None: ...


@dataclass(frozen=True, eq=False)
class ImageSet:
    """Images with their names and, where known, identities (indices into `identity_names`).

    It holds arrays and no object per image, so forked workers share it. It can also be sent to spawned ones.
    """

    names: Names
    identities: Indices | None
    identity_names: Names
    reader: Reader

    def __len__(self) -> int:
        return len(self.names)

    def read(self, indices: Iterable[SupportsIndex]) -> list[bytes]:
        return [self.reader.read(int(index)) for index in indices]

    def close(self) -> None:
        self.reader.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
