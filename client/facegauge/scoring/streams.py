"""What every streamed call to the scorer needs."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

from facegauge_common.errors import InvalidInputError
from facegauge_common.v1 import scorer_pb2 as pb
from facegauge_scorer.resampling import IntervalOptions

Request = TypeVar("Request")


@contextmanager
def sending(requests: Iterator[Request]) -> Iterator[Iterator[Request]]:
    """The same requests. An error in making them is raised here, where gRPC's own thread would hide it."""
    errors: list[Exception] = []

    def until_error() -> Iterator[Request]:
        try:
            yield from requests
        except Exception as error:
            errors.append(error)

    try:
        yield until_error()
    finally:
        if errors:
            raise errors[0] from None


def interval_options(
    resamples: int | None, seed: int, confidence: float, *, keep_deviations: bool = True
) -> pb.IntervalOptions:
    if not 0 <= seed < 2**64:
        raise InvalidInputError(f"The seed must be a whole number of 64 bits, 0 or more, not {seed}.")
    return pb.IntervalOptions(**vars(IntervalOptions(resamples, seed, confidence, keep_deviations)))
