"""NumPy arrays as Tensor messages, and back."""

import math
from collections.abc import Iterator
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from facegauge_common.errors import InvalidInputError
from facegauge_common.v1 import common_pb2 as pb

Scalar = TypeVar("Scalar", bound=np.generic)

# Leaves room for a few such fields in a message under gRPC's default limit of 4 MiB.
CHUNK_BYTES = 1 << 20

_DTYPES: dict[pb.DataType.ValueType, np.dtype[Any]] = {
    pb.DATA_TYPE_FLOAT16: np.dtype("<f2"),
    pb.DATA_TYPE_FLOAT32: np.dtype("<f4"),
    pb.DATA_TYPE_FLOAT64: np.dtype("<f8"),
    pb.DATA_TYPE_INT32: np.dtype("<i4"),
    pb.DATA_TYPE_INT64: np.dtype("<i8"),
    pb.DATA_TYPE_UINT8: np.dtype("u1"),
}
_DATA_TYPES = {dtype: data_type for data_type, dtype in _DTYPES.items()}


def encode(array: NDArray[Any], *, plain: bool = False) -> pb.Tensor:
    if plain:
        return pb.Tensor(shape=array.shape, values=array.astype(np.float64).ravel().tolist())
    if array.dtype == np.bool_:
        array = array.view(np.uint8)
    return pb.Tensor(shape=array.shape, raw=array.tobytes(), dtype=_DATA_TYPES[array.dtype])


def is_plain(tensor: pb.Tensor) -> bool:
    return len(tensor.values) > 0


def decode(tensor: pb.Tensor, field: str, *, ndim: int = 1) -> NDArray[Any]:
    """The array in the type it was sent in, read-only if raw. An unset field gives an empty array."""
    elements = _elements(tensor, field)
    shape = tuple(tensor.shape) or ((elements.size,) if elements.size else (0,) * ndim)
    if len(shape) != ndim:
        raise InvalidInputError(f"`{field}` needs a shape of {ndim} dimensions, not {list(shape)[:8]}.")
    if not all(0 <= size < 2**31 for size in shape) or math.prod(shape) != elements.size:
        raise InvalidInputError(f"`{field}` has the shape {list(shape)} but {elements.size} elements.")
    return elements.reshape(shape)


def decode_as(tensor: pb.Tensor, field: str, dtype: type[Scalar], *, ndim: int = 1) -> NDArray[Scalar]:
    """The array as `dtype`. Integers and booleans must convert exactly; floats may be rounded."""
    sent = decode(tensor, field, ndim=ndim)
    with np.errstate(invalid="ignore", over="ignore"):
        array = sent.astype(dtype, copy=False)
    if array is not sent and array.dtype.kind != "f" and (changed := array != sent).any():
        expected = "0 or 1" if dtype is np.bool_ else f"whole numbers that fit {array.dtype}"
        raise InvalidInputError(f"`{field}` must hold {expected}, not {sent[changed][0]}.")
    return array


def row_slices(rows: int, row_bytes: int) -> Iterator[slice]:
    """Consecutive row ranges that each fill one chunk of a stream."""
    step = max(1, CHUNK_BYTES // max(1, row_bytes))
    return (slice(start, min(start + step, rows)) for start in range(0, rows, step))


def encode_chunks(array: NDArray[Any], *, plain: bool = False) -> Iterator[pb.Tensor]:
    row_bytes = math.prod(array.shape[1:]) * (8 if plain else array.itemsize)
    return (encode(array[rows], plain=plain) for rows in row_slices(len(array), row_bytes))


def _elements(tensor: pb.Tensor, field: str) -> NDArray[Any]:
    raw = tensor.raw
    if is_plain(tensor):
        if raw:
            raise InvalidInputError(f"`{field}` has both `values` and `raw`. Send one of them.")
        return np.array(tensor.values, dtype=np.float64)
    if tensor.dtype not in _DTYPES:
        if raw:
            raise InvalidInputError(f"`{field}` has raw bytes but no `dtype`.")
        return np.empty(0)
    dtype = _DTYPES[tensor.dtype]
    if len(raw) % dtype.itemsize:
        raise InvalidInputError(f"`{field}` has {len(raw)} bytes, which is no whole number of {dtype}.")
    return np.frombuffer(raw, dtype)
