"""Encoded images by index: the one reader that serves evaluation and training."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from facegauge.datasets.containers.reading import READ_ERRORS, Reader, Spool, damaged
from facegauge.datasets.protocol import Indices

Names = np.ndarray[Any, np.dtypes.StringDType]
Digests = NDArray[np.void]
DIGEST_BYTES = 16


def content_digest(data: bytes) -> bytes:
    """What identifies an encoded image, whatever its name or container."""
    return hashlib.sha256(data).digest()[:DIGEST_BYTES]


@dataclass(frozen=True, eq=False)
class ImageSet:
    """Images with their names and, where known, identities (indices into `identity_names`).

    It holds arrays and no object per image, so forked workers share it. It can also be sent to spawned ones.
    """

    names: Names
    identities: Indices | None
    identity_names: Names
    reader: Reader
    spool: Spool

    def __len__(self) -> int:
        return len(self.names)

    def read(self, indices: Iterable[SupportsIndex]) -> list[bytes]:
        return [self._read(int(index)) for index in indices]

    def _read(self, index: int) -> bytes:
        try:
            return self.reader(index)
        except READ_ERRORS as error:
            raise damaged(f"The image {self.names[index]}", error) from error

    def close(self) -> None:
        self.spool.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
