"""Callers' arrays in the shapes and types that the scorer takes."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facegauge_common.errors import InvalidInputError
from facegauge_common.tensors import encode_chunks
from facegauge_common.v1.common_pb2 import Tensor
from facegauge_scorer.vectors import as_float32

# [n, d] embeddings, or a function that gives them in consecutive blocks. A retry calls it again.
Embeddings = NDArray[Any] | Callable[[], Iterable[NDArray[Any]]]


def vector(values: ArrayLike, name: str) -> NDArray[Any]:
    array = np.asarray(values)
    if array.ndim != 1:
        raise InvalidInputError(f"The {name} must be a flat list, not of shape {array.shape}.")
    return array


def numbers(values: ArrayLike, name: str) -> NDArray[Any]:
    """A vector in a type that a tensor can carry. The scorer checks the values."""
    array = vector(values, name)
    if array.dtype in (np.bool_, np.uint8, np.int32, np.int64, np.float32, np.float64):
        return array
    try:
        return array.astype(np.int64 if array.dtype.kind in "iu" else np.float64)
    except (TypeError, ValueError) as error:
        raise InvalidInputError(f"The {name} must be numbers: {error}.") from None


def codes(name: str, *columns: ArrayLike) -> list[NDArray[Any]]:
    """A whole number for each name, the same in every column. Whole numbers stay as they are."""
    arrays = [vector(column, name) for column in columns]
    if all(array.dtype.kind in "iu" for array in arrays):
        return [numbers(array, name) for array in arrays]
    if all(array.dtype.kind in "iuf" for array in arrays):
        arrays = [array.astype(np.float64) for array in arrays]
    together = np.unique(np.concatenate([array.astype(str) for array in arrays]), return_inverse=True)[1]
    return np.split(together, np.cumsum([len(array) for array in arrays[:-1]], dtype=np.intp))


def chunks(values: ArrayLike | None, name: str) -> Iterator[Tensor]:
    return iter(()) if values is None else encode_chunks(numbers(values, name))


def embedding_chunks(embeddings: Embeddings, name: str) -> Iterator[Tensor]:
    for given in embeddings() if callable(embeddings) else [embeddings]:
        block = np.asarray(given)
        if block.ndim != 2 or block.dtype.kind not in "iuf":
            raise InvalidInputError(
                f"The {name} must be rows of numbers, not {block.dtype} of shape {block.shape}."
            )
        yield from encode_chunks(block if block.dtype == np.float16 else as_float32(block))
