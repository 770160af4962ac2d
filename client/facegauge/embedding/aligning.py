"""Aligned faces from the embedder, for writing a copy of a dataset or for training."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from facegauge.datasets.images import ImageSet
from facegauge.embedding.calls import Indices, as_messages, in_calls
from facegauge.embedding.connection import EmbedderConnection, ServedAlignment
from facegauge_common.retry import retried
from facegauge_common.v1 import embedder_pb2 as pb

# A 112 x 112 PNG is under 40 kB, so the answer stays within gRPC's default limit.
_MOST_IMAGES = 64


@dataclass(frozen=True)
class AlignedImage:
    index: int
    # Empty if it failed.
    png: bytes
    failure: pb.ImageFailure | None


def align_images(
    connection: EmbedderConnection,
    images: ImageSet,
    alignment: ServedAlignment,
    landmarks: NDArray[np.float32] | None = None,
) -> Iterator[AlignedImage]:
    """Every image of the set, in no fixed order."""

    def call(batch: Indices) -> list[AlignedImage]:
        aligned = []
        for indices, messages in as_messages(batch, images.read(batch), images.names, landmarks):
            response = retried(connection.service.Align)(
                pb.AlignRequest(images=messages, alignment=alignment.message)
            )
            failures = {failure.index: failure for failure in response.failures}
            for place, face in enumerate(response.faces):
                aligned.append(AlignedImage(int(indices[place]), face.png, failures.get(place)))
        return aligned

    for _, aligned in in_calls(call, np.arange(len(images.names)), _MOST_IMAGES, connection.calls_at_once):
        yield from aligned
