"""Checks the audit's streams against the stated limits, and turns them into what the numerics take."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from facegauge_analyzer.identities import Floats, Identities
from facegauge_analyzer.requests import MAX_DIMENSIONS, MAX_MODELS, MAX_NAME_BYTES, within_limit
from facegauge_common import tensors
from facegauge_common.errors import InvalidInputError
from facegauge_common.v1 import audit_pb2 as pb

MAX_IDENTITIES = 200_000
MAX_HELD_VALUES = 1 << 27
MAX_SUSPECTS = 100_000


def read_identities(requests: Iterator[pb.MatchIdentitiesRequest]) -> tuple[Identities, Identities | None]:
    """The set, and its reference set if it has one."""
    counts: tuple[int, int] | None = None
    sets: list[Identities] = []
    for request in requests:
        counts = counts or (request.identity_count, request.reference_count)
        within_limit(max(counts), MAX_IDENTITIES, "identities in a set")
        rows = tensors.decode_as(request.embeddings, "embeddings", np.float32, ndim=2)
        owners = tensors.decode_as(request.identities, "identities", np.int64)
        if len(owners) != len(rows):
            raise InvalidInputError(
                f"A message has {len(rows):,} embeddings and {len(owners):,} identities. Send one for each."
            )
        if not len(rows):
            continue
        if not sets:
            within_limit(rows.shape[1], MAX_DIMENSIONS, "dimensions")
            within_limit(max(counts) * rows.shape[1], MAX_HELD_VALUES, "identities times dimensions")
            sets = [Identities(count, rows.shape[1]) for count in counts]
        _add(sets[request.reference], rows, owners, "reference" if request.reference else "identity")
    if not sets:
        raise InvalidInputError("There are no embeddings. Send them with the shape [images, dimensions].")
    return sets[0], sets[1] if len(sets[1].images) else None


def _add(identities: Identities, rows: Floats, owners: NDArray[np.int64], which: str) -> None:
    count, dimensions = identities.sums.shape
    if rows.shape[1] != dimensions:
        raise InvalidInputError(
            f"Some embeddings have {rows.shape[1]} dimensions, but earlier ones have {dimensions}. "
            "Use one model for both sets."
        )
    if (outside := (owners < 0) | (owners >= count)).any():
        raise InvalidInputError(
            f"An image has identity {owners[outside][0]}, but `{which}_count` is {count}. Count from 0."
        )
    with np.errstate(over="ignore", invalid="ignore"):
        lengths = np.sqrt(np.vecdot(rows, rows))
    if not (np.isfinite(lengths) & (lengths > 0)).all():
        raise InvalidInputError(
            "An embedding is zero, NaN or infinite. Leave out images that failed to enrol."
        )
    identities.add(rows / lengths[:, None], owners)


def read_pairs(requests: Iterator[pb.AuditPairsRequest]) -> tuple[dict[str, Floats], NDArray[np.bool_]]:
    """Each model's scores, and the labels."""
    labels = [np.empty(0, np.bool_)]
    parts: dict[str, list[Floats]] = {}
    held = 0
    for request in requests:
        mated = tensors.decode_as(request.mated, "mated", np.bool_)
        scores = tensors.decode_as(request.scores, "scores", np.float32)
        held += len(mated) + len(scores)
        within_limit(held, MAX_HELD_VALUES, "scores and labels")
        if len(mated):
            labels.append(mated)
        if len(scores):
            within_limit(len(request.model.encode()), 4 * MAX_NAME_BYTES, "bytes in a model's name")
            parts.setdefault(request.model, []).append(scores)
            within_limit(len(parts), MAX_MODELS, "models")
    if not parts:
        raise InvalidInputError("There are no scores. Send those of at least one model.")
    mated = np.concatenate(labels)
    return {model: _checked(model, np.concatenate(parts.pop(model)), mated) for model in list(parts)}, mated


def _checked(model: str, scores: Floats, mated: NDArray[np.bool_]) -> Floats:
    if len(scores) != len(mated):
        raise InvalidInputError(
            f"'{model}' has {len(scores):,} scores for {len(mated):,} labels. Fill gaps with NaN."
        )
    if np.isinf(scores).any():
        raise InvalidInputError(f"'{model}' has an infinite score. Mark a pair that failed with NaN.")
    if len(np.unique(mated[~np.isnan(scores)])) < 2:
        raise InvalidInputError(f"'{model}' has scores for only one class. Send mated and non-mated pairs.")
    return scores
