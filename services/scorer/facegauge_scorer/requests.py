"""Turns the parts of requests into what the numerics take."""

import itertools
from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np
from google.protobuf.message import Message
from numpy.typing import NDArray

from facegauge_common.conventions import Convention
from facegauge_common.errors import InvalidInputError, did_you_mean
from facegauge_common.v1 import scorer_pb2 as pb
from facegauge_scorer import limits
from facegauge_scorer.columns import Column, EmbeddingDecoder, Matrix
from facegauge_scorer.pairs import Pairs
from facegauge_scorer.resampling import IntervalOptions
from facegauge_scorer.search import Faces
from facegauge_scorer.verification import VerifyOptions

Request = TypeVar("Request", bound=Message)


def with_options(requests: Iterator[Request], field: str) -> tuple[Request, Iterator[Request]]:
    """The first message, which alone may set `field`, and all the messages."""
    first = next(requests, None)
    if first is None:
        raise InvalidInputError("The call has no message. Send at least one.")

    def checked(request: Request) -> Request:
        if field in _set_fields(request):
            raise InvalidInputError(f"`{field}` belongs in the first message only.")
        return request

    return first, itertools.chain([first], map(checked, requests))


def trailing_blocks(
    requests: Iterator[Request], field: str, decoder: EmbeddingDecoder, gather: Callable[[Request], None]
) -> Iterator[NDArray[np.float32]]:
    """Gather messages up to the first that has `field`, now. Then give that field's rows as they arrive."""
    started = []
    for request in requests:
        gather(request)
        if request.HasField(field):
            started.append(request)
            break

    def blocks() -> Iterator[NDArray[np.float32]]:
        rows = 0
        for position, request in enumerate(itertools.chain(started, requests)):
            if position and (late := _set_fields(request) - {field}):
                raise InvalidInputError(f"`{min(late)}` came after the first `{field}`. Send it before them.")
            if len(block := decoder.decode(getattr(request, field), field)):
                rows += len(block)
                limits.ROWS.check(rows)
                yield block

    return blocks()


class PairColumns:
    def __init__(self) -> None:
        self._scores: Column[np.float64] = Column("scores")
        self._mated, self._failed = Column("mated", np.bool_), Column("failed", np.bool_)
        self._first, self._second = (
            Column("first_identities", np.int64),
            Column("second_identities", np.int64),
        )

    def add(self, pairs: pb.ScoredPairs) -> None:
        for column in (self._scores, self._mated, self._failed, self._first, self._second):
            column.add(getattr(pairs, column.name))

    def take(self) -> Pairs:
        rows, identities = self._scores.rows, None
        failed = self._failed.optional(rows, "score")
        if self._first.rows or self._second.rows:
            identities = self._first.take(rows, "score"), self._second.take(rows, "score")
        mated = self._mated.take(rows, "score")
        return Pairs(
            self._scores.take(), mated, np.zeros(rows, np.bool_) if failed is None else failed, identities
        )


class FaceColumns:
    def __init__(self, name: str, decoder: EmbeddingDecoder) -> None:
        self._embeddings = Matrix(f"{name}.embeddings", decoder)
        self._identities = Column(f"{name}.identities", np.int64)
        self._failed = Column(f"{name}.failed", np.bool_)

    def add(self, faces: pb.LabelledFaces) -> None:
        self._embeddings.add(faces.embeddings)
        self._identities.add(faces.identities)
        self._failed.add(faces.failed)

    def take(self) -> Faces:
        embeddings = self._embeddings.take()
        rows = len(embeddings)
        return Faces(
            embeddings, self._identities.take(rows, "embedding"), self._failed.optional(rows, "embedding")
        )


def interval_options(options: pb.IntervalOptions) -> IntervalOptions:
    return IntervalOptions(**{field.name: value for field, value in options.ListFields()})


def verify_options(options: pb.VerifyOptions) -> VerifyOptions:
    name, names = options.convention or Convention.EXACT, [each.value for each in Convention]
    if name not in names:
        raise InvalidInputError(
            f"'{name[:40]}' is not a convention.{did_you_mean(name[:40], names)} "
            f"Choose from {', '.join(names)}."
        )
    return VerifyOptions(
        convention=Convention(name),
        fars=list(options.fars),
        test_fold=options.test_fold if options.HasField("test_fold") else None,
        skip_accuracy=options.skip_accuracy,
        intervals=interval_options(options.intervals),
    )


def _set_fields(request: Message) -> set[str]:
    return {field.name for field, _ in request.ListFields()}
