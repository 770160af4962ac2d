"""Gathers the tensors that a stream has split by rows, and refuses them as soon as they pass a limit."""

from typing import Any, Generic

import numpy as np
from numpy.typing import NDArray

from facegauge_common import tensors
from facegauge_common.errors import InvalidInputError
from facegauge_common.tensors import Scalar
from facegauge_common.v1.common_pb2 import Tensor
from facegauge_scorer import limits
from facegauge_scorer.vectors import as_float32


class Column(Generic[Scalar]):
    """A vector. With no `dtype` it holds scores, which stay float32 if they were sent so."""

    def __init__(self, name: str, dtype: type[Scalar] | None = None) -> None:
        self.name, self.rows = name, 0
        self._dtype = dtype
        self._chunks: list[NDArray[Any]] = []

    def add(self, tensor: Tensor) -> None:
        if self._dtype is not None:
            chunk: NDArray[Any] = tensors.decode_as(tensor, self.name, self._dtype)
        else:
            chunk = tensors.decode(tensor, self.name)
            chunk = chunk if chunk.dtype == np.float32 else chunk.astype(np.float64, copy=False)
        if len(chunk):
            self.rows += len(chunk)
            limits.ROWS.check(self.rows)
            self._chunks.append(chunk)

    def take(self, rows: int | None = None, each: str = "") -> NDArray[Scalar]:
        """The whole vector, which must have one element for `each` of `rows` things."""
        if rows is not None and self.rows != rows:
            raise InvalidInputError(
                f"`{self.name}` needs one element for each {each}: {rows:,}, not {self.rows:,}."
            )
        chunks, self._chunks = self._chunks, []
        return np.concatenate(chunks) if chunks else np.empty(0, self._dtype)

    def optional(self, rows: int, each: str) -> NDArray[Scalar] | None:
        return self.take(rows, each) if self.rows else None


class EmbeddingDecoder:
    """Decodes blocks of embeddings, which must all have the same number of dimensions."""

    def __init__(self) -> None:
        self._dimensions: int | None = None
        # Whether any came in the plain form, in which case the answer takes it too.
        self.plain = False

    def decode(self, tensor: Tensor, name: str) -> NDArray[np.float32]:
        block = tensors.decode(tensor, name, ndim=2)
        if len(block):
            dimensions = block.shape[1]
            limits.DIMENSIONS.check(dimensions)
            if not dimensions:
                raise InvalidInputError(
                    f"`{name}` has rows with no elements. Give it the shape [rows, dimensions]."
                )
            if self._dimensions not in (None, dimensions):
                raise InvalidInputError(
                    f"`{name}` has {dimensions} dimensions, but earlier embeddings have {self._dimensions}. "
                    "Embed everything with one model."
                )
            self._dimensions, self.plain = dimensions, self.plain or tensors.is_plain(tensor)
        return as_float32(block)


class Matrix:
    """Embeddings that are needed all at once."""

    def __init__(self, name: str, decoder: EmbeddingDecoder) -> None:
        self._name, self._decoder = name, decoder
        self._blocks: list[NDArray[np.float32]] = []
        self._values = 0

    def add(self, tensor: Tensor) -> None:
        if len(block := self._decoder.decode(tensor, self._name)):
            self._values += block.size
            limits.HELD_VALUES.check(self._values)
            self._blocks.append(block)

    def take(self) -> NDArray[np.float32]:
        if not self._blocks:
            raise InvalidInputError(f"`{self._name}` is empty. Send at least one row.")
        blocks, self._blocks = self._blocks, []
        return np.concatenate(blocks)
