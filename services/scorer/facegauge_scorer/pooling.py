"""Pools the embeddings of images into templates, as IJB-B and IJB-C do."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csc_array

from facegauge_common.errors import InvalidInputError
from facegauge_scorer import limits
from facegauge_scorer.vectors import as_float32, usable_lengths

_LARGEST_TABLE = 1 << 24
_LOOKUP_IDS = 1 << 16


@dataclass(frozen=True)
class Templates:
    """Rising ids, a unit vector for each, and which failed to enrol. Those have zeros."""

    ids: NDArray[Any]
    embeddings: NDArray[np.float32]
    failed: NDArray[np.bool_]

    def rows_of(self, ids: ArrayLike) -> NDArray[np.int32]:
        wanted = np.asarray(ids)
        if _are_indices(self.ids) and self.ids[-1] < _LARGEST_TABLE and _are_indices(wanted):
            # Larger ids are clipped to the spare last entry.
            table = np.full(int(self.ids[-1]) + 2, -1, np.int32)
            table[self.ids] = np.arange(len(self.ids))
            rows = np.empty(wanted.shape, np.int32)
            # NumPy widens indices to 64 bits first, which is quick only in the processor's cache.
            for start in range(0, len(wanted), _LOOKUP_IDS):
                block = slice(start, start + _LOOKUP_IDS)
                table.take(wanted[block], out=rows[block], mode="clip")
        else:
            rows = self.ids.searchsorted(wanted).astype(np.int32)
            rows[self.ids.take(rows, mode="clip") != wanted] = -1
        if rows.min(initial=0) < 0:
            raise InvalidInputError(
                f"Template {wanted[rows.argmin()]} has no images. Check that the lists belong to one dataset."
            )
        return rows


def pool_templates(
    blocks: Iterable[NDArray[Any]],
    templates: NDArray[np.int64],
    media: NDArray[np.int64] | None = None,
    faceness: NDArray[np.float64] | None = None,
    failed: NDArray[np.bool_] | None = None,
    *,
    normalize: bool = False,
) -> Templates:
    """Sum the mean of each medium's faceness-weighted images, and scale the sum to unit length.

    `blocks` gives the [images, d] embeddings in order, a few rows at a time. The other arrays are [images].
    """
    if failed is None:
        failed = np.zeros(len(templates), np.bool_)
    ids, template_of = np.unique(templates, return_inverse=True)
    weights = _weights(template_of, media, faceness, failed)

    sums, start = np.zeros((len(ids), 0), np.float32), 0
    for block in blocks:
        if start == 0:
            limits.HELD_VALUES.check(len(ids) * block.shape[1])
            sums = np.zeros((len(ids), block.shape[1]), np.float32)
        images = slice(start, start + len(block))
        if images.stop > len(templates):
            raise _count_error(f"more than {len(templates):,}", len(templates))
        rows = as_float32(block)
        lengths = usable_lengths(rows, "embeddings", failed[images], start)
        scaled = weights[images] / lengths if normalize else weights[images]
        _add(sums, rows, template_of[images], scaled)
        start = images.stop
    if start != len(templates) or start == 0:
        raise _count_error(f"{start:,}", len(templates))

    empty = np.bincount(template_of, weights) == 0
    sums /= usable_lengths(sums, "pooled templates", empty)[:, None]
    return Templates(ids, sums, empty)


def _weights(
    template_of: NDArray[np.intp],
    media: NDArray[np.int64] | None,
    faceness: NDArray[np.float64] | None,
    failed: NDArray[np.bool_],
) -> NDArray[np.float32]:
    """Each image's faceness over the number of enrolled images in its template's medium."""
    weights = np.where(failed, 0.0, 1.0 if faceness is None else faceness)
    if (bad := ~((weights >= 0) & (weights < 1e9))).any():
        raise InvalidInputError(
            f"Image {bad.argmax()} has a faceness of {weights[bad][0]}. Give a confidence of 0 or more."
        )
    if media is not None:
        medium_of = np.unique(media, return_inverse=True)[1]
        group_of = np.unique(template_of * len(media) + medium_of, return_inverse=True)[1]
        weights /= np.maximum(np.bincount(group_of, ~failed), 1)[group_of]
    return weights.astype(np.float32)


def _add(
    sums: NDArray[np.float32],
    rows: NDArray[np.float32],
    template_of: NDArray[np.intp],
    weights: NDArray[np.float32],
) -> None:
    # Failed rows may hold NaN, so they get no entry instead of a zero.
    used = weights > 0
    touched, position = np.unique(template_of[used], return_inverse=True)
    column_starts = np.concatenate([[0], np.cumsum(used)])
    pooling = csc_array((weights[used], position, column_starts), shape=(len(touched), len(rows)))
    sums[touched] += pooling @ rows


def _count_error(embeddings: str, images: int) -> InvalidInputError:
    return InvalidInputError(
        f"There are {embeddings} embeddings for {images:,} template ids. Give one of each for every image."
    )


def _are_indices(ids: NDArray[Any]) -> bool:
    """Whether these ids can index an array, which is many times faster than searching for each."""
    return bool(np.can_cast(ids.dtype, np.intp) and len(ids) and ids.min() >= 0)
