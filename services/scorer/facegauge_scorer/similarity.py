"""The cosine similarity of listed pairs of embeddings."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from facegauge_common.cancellation import stop_if_cancelled
from facegauge_common.errors import InvalidInputError
from facegauge_scorer.sharing import share
from facegauge_scorer.vectors import unit_rows

Rows = NDArray[np.integer[Any]]

# One pair fetched and multiplied alone costs about as much as this many cells of a matrix product.
_CELLS_PER_PAIR = 12
# Under 32 MiB, above which the allocator returns memory to the system and must fault it in again.
_PRODUCT_CELLS = 8_000_000
_LOOKUP_PAIRS = 1 << 16
_GATHERED_VALUES = 1 << 16


def score_pairs(
    embeddings: NDArray[Any], first: Rows, second: Rows, failed: NDArray[np.bool_] | None = None
) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
    """Cosines of rows `first` and `second` of [n, d] embeddings, and which pairs failed. Those score NaN."""
    for rows in (first, second):
        for row in (rows.min(), rows.max()) if len(rows) else ():
            if not 0 <= row < len(embeddings):
                raise InvalidInputError(
                    f"A pair names row {row}, but there are {len(embeddings):,} embeddings. Count from 0."
                )
    unit = unit_rows(embeddings, "embeddings", failed)
    scores = dot_products(unit, first, unit, second)
    if failed is None or not failed.any():
        return scores, np.zeros(len(scores), np.bool_)
    failed_pairs = failed[first] | failed[second]
    scores[failed_pairs] = np.nan
    return scores, failed_pairs


def dot_products(
    left: NDArray[np.float32], first: Rows, right: NDArray[np.float32], second: Rows
) -> NDArray[np.float32]:
    """left[first[i]] . right[second[i]] for each i. A dense list is read from a matrix product."""
    used_left, used_right = _used(first, len(left)), _used(second, len(right))
    if len(first) < _LOOKUP_PAIRS or used_left.sum() * used_right.sum() > _CELLS_PER_PAIR * len(first):
        return _pair_by_pair(left, first, right, second)

    columns = right[used_right].T
    width = columns.shape[1]
    row_starts, column_of = (np.cumsum(used_left) - 1) * width, np.cumsum(used_right) - 1
    left = left[used_left]
    # In a list that is grouped by its first side, most batches of pairs miss most blocks.
    batches = [
        (pairs, row_starts[first[pairs].min()], row_starts[first[pairs].max()])
        for pairs in _slices(len(first), _LOOKUP_PAIRS)
    ]
    scores = np.empty(len(first), np.float32)
    height = min(len(left), max(1, _PRODUCT_CELLS // width))

    def score_blocks(blocks: Sequence[slice]) -> None:
        buffer = np.empty((height, width), np.float32)
        for block in blocks:
            stop_if_cancelled()
            read(np.matmul(left[block], columns, out=buffer[: len(left[block])]).ravel(), block.start * width)

    def read(product: NDArray[np.float32], start: int) -> None:
        stop, starts_in_block = start + len(product), row_starts - start
        for pairs, lowest, highest in batches:
            if highest >= start and lowest < stop:
                cells = starts_in_block.take(first[pairs])
                cells += column_of.take(second[pairs])
                if start <= lowest <= highest < stop:
                    product.take(cells, out=scores[pairs], mode="clip")
                else:
                    inside = np.flatnonzero((cells >= 0) & (cells < len(product)))
                    scores[pairs][inside] = product.take(cells.take(inside))

    share(score_blocks, list(_slices(len(left), height)))
    return scores


def _pair_by_pair(
    left: NDArray[np.float32], first: Rows, right: NDArray[np.float32], second: Rows
) -> NDArray[np.float32]:
    scores = np.empty(len(first), np.float32)
    for pairs in _slices(len(first), max(1, _GATHERED_VALUES // max(1, left.shape[1]))):
        stop_if_cancelled()
        scores[pairs] = np.vecdot(left.take(first[pairs], axis=0), right.take(second[pairs], axis=0))
    return scores


def _used(rows: Rows, count: int) -> NDArray[np.bool_]:
    used = np.zeros(count, np.bool_)
    for pairs in _slices(len(rows), _LOOKUP_PAIRS):
        used[rows[pairs].astype(np.intp)] = True
    return used


def _slices(count: int, step: int) -> Iterator[slice]:
    return (slice(start, start + step) for start in range(0, count, step))
