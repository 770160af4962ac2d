"""Embeddings as float32 rows: their lengths, their directions, and the fusion of two views."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from facegauge_common.errors import InvalidInputError

# The squares of shorter vectors underflow in float32.
_SHORTEST = 1e-15


def as_float32(rows: NDArray[Any]) -> NDArray[np.float32]:
    """Values too large for float32 become infinite, and are refused as such."""
    with np.errstate(over="ignore"):
        return rows.astype(np.float32, copy=False)


def usable_lengths(
    rows: NDArray[np.float32], name: str, failed: NDArray[np.bool_] | None = None, start: int = 0
) -> NDArray[np.float32]:
    """The length of each of [n, d] rows, and 1 for failed ones. `start` numbers the first row in messages."""
    lengths = _lengths(rows)
    if failed is not None:
        lengths[failed] = 1
    usable = np.isfinite(lengths) & (lengths > _SHORTEST)
    if not usable.all():
        row = int(usable.argmin())
        fault = "is all zeros" if np.isfinite(lengths[row]) else "holds NaN, infinite or huge values"
        raise InvalidInputError(
            f"Row {start + row} of the {name} {fault}. Check the model, or mark the row as failed to enrol."
        )
    return lengths


def unit_rows(
    rows: NDArray[Any], name: str, failed: NDArray[np.bool_] | None = None, start: int = 0
) -> NDArray[np.float32]:
    """[n, d] rows at unit length, and zeros for failed ones."""
    rows = as_float32(rows)
    unit = rows / usable_lengths(rows, name, failed, start)[:, None]
    if failed is not None:
        unit[failed] = 0
    return unit


def fuse_views(
    plain: NDArray[Any], mirrored: NDArray[Any], *, normalize_first: bool = False
) -> NDArray[np.float32]:
    """The sum of the [n, d] embeddings of images and of their mirror images.

    insightface adds the raw vectors. The benchmark paper's IJB code scales each to unit length first.
    """
    views = [as_float32(plain), as_float32(mirrored)]
    if normalize_first:
        views = [as_float32(view / np.maximum(_lengths(view), _SHORTEST)[:, None]) for view in views]
    return views[0] + views[1]


def _lengths(rows: NDArray[np.float32]) -> NDArray[np.float32]:
    with np.errstate(over="ignore", invalid="ignore"):
        lengths: NDArray[np.float32] = np.sqrt(np.vecdot(rows, rows))
    return lengths
