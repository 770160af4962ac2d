"""Cutting a set of images into calls, and keeping several calls under way."""

import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from facegauge.datasets.images import Names
from facegauge_common.cancellation import cancelling_pool
from facegauge_common.errors import LimitError
from facegauge_common.v1 import embedder_pb2 as pb
from facegauge_embedder.limits import MAX_IMAGE_BYTES

Indices = NDArray[np.signedinteger[Any]]
Answer = TypeVar("Answer")

# Under gRPC's default limit of 4 MiB, with room for the rest of the message.
MESSAGE_BYTES = 3_500_000

# The first fills the widest batch of a rewritten graph.
_FIRST_CALL, _LARGEST_CALL = 32, 256
_CALL_SECONDS = 2.0


def in_calls(
    call: Callable[[Indices], Answer], indices: Indices, most_images: int, at_once: int
) -> Iterator[tuple[Indices, Answer]]:
    """Calls grow until they take a few seconds: long enough to be efficient, and cheap to lose or retry."""

    def timed(batch: Indices) -> tuple[Indices, Answer, float]:
        start = time.monotonic()
        return batch, call(batch), time.monotonic() - start

    size, start = _FIRST_CALL, 0
    running: set[Future[tuple[Indices, Answer, float]]] = set()
    with cancelling_pool(at_once) as pool:
        while running or start < len(indices):
            while len(running) < at_once and start < len(indices):
                batch = indices[start : start + max(1, min(size, most_images))]
                running.add(pool.submit(timed, batch))
                start += len(batch)
            done, running = wait(running, return_when=FIRST_COMPLETED)
            for batch, answer, seconds in (future.result() for future in done):
                if seconds < _CALL_SECONDS and len(batch) == size:
                    size = min(2 * size, _LARGEST_CALL)
                yield batch, answer


def as_messages(
    indices: Indices, files: Sequence[bytes], names: Names, landmarks: NDArray[np.float32] | None
) -> Iterator[tuple[Indices, list[pb.Image]]]:
    """The images in runs that each fit a message. A large photo travels alone."""
    start = size = 0
    images: list[pb.Image] = []
    for place, (index, data) in enumerate(zip(indices, files, strict=True)):
        if len(data) > MAX_IMAGE_BYTES:
            raise LimitError(
                f"{names[index]} is past the limit of {MAX_IMAGE_BYTES >> 20} MiB. Make it smaller."
            )
        if images and size + len(data) > MESSAGE_BYTES:
            yield indices[start:place], images
            start, size, images = place, 0, []
        images.append(
            pb.Image(data=data, landmarks=None if landmarks is None else landmarks[index].ravel().tolist())
        )
        size += len(data)
    yield indices[start:], images
