"""Fixed image features, each as NumPy (to fit a model on) and as the ONNX nodes that compute the same."""

from dataclasses import dataclass

import numpy as np
from onnx import NodeProto, helper, numpy_helper

from facegauge.demo.canvas import SIZE

# Steps to the right, down, and along both diagonals.
_EDGE_FILTERS = np.array(
    [[[-1, 1], [-1, 1]], [[-1, -1], [1, 1]], [[-1.4, 0], [0, 1.4]], [[0, -1.4], [1.4, 0]]], np.float32
)
_EDGE_CELL = 2


@dataclass(frozen=True)
class Features:
    """The mean colour, or the mean edge strength, of square cells in a window of the picture."""

    cell: int
    edges: bool = False
    rows: tuple[int, int] = (0, SIZE)
    columns: tuple[int, int] = (0, SIZE)

    def of(self, images: np.ndarray) -> np.ndarray:
        """(n, 3, 112, 112) model inputs to (n, features)."""
        window = images[:, :, slice(*self.rows), slice(*self.columns)]
        if not self.edges:
            return _pooled(window, self.cell).reshape(len(images), -1)
        grey = _pooled(window, _EDGE_CELL).sum(axis=1)
        patches = np.lib.stride_tricks.sliding_window_view(grey, (2, 2), axis=(1, 2))
        strength = np.sqrt(np.abs(np.einsum("nyxij,fij->nfyx", patches, _EDGE_FILTERS, optimize=True)))
        return _pooled(strength, self.cell // _EDGE_CELL).reshape(len(images), -1)

    def nodes(self, images: str, features: str) -> list[NodeProto]:
        starts, ends = np.array([self.rows, self.columns], np.int64).T
        nodes = [
            constant("starts", starts),
            constant("ends", ends),
            constant("axes", np.array([2, 3], np.int64)),
            helper.make_node("Slice", [images, "starts", "ends", "axes"], ["window"]),
        ]
        if self.edges:
            nodes += [
                _pool_node("window", "small", _EDGE_CELL),
                constant("filters", np.repeat(_EDGE_FILTERS[:, None], 3, axis=1)),
                helper.make_node("Conv", ["small", "filters"], ["steps"]),
                helper.make_node("Abs", ["steps"], ["sizes"]),
                helper.make_node("Sqrt", ["sizes"], ["strength"]),
                _pool_node("strength", "cells", self.cell // _EDGE_CELL),
            ]
        else:
            nodes.append(_pool_node("window", "cells", self.cell))
        return [*nodes, helper.make_node("Flatten", ["cells"], [features])]


def constant(name: str, value: np.ndarray) -> NodeProto:
    return helper.make_node("Constant", [], [name], value=numpy_helper.from_array(value))


def _pool_node(source: str, target: str, cell: int) -> NodeProto:
    return helper.make_node(
        "AveragePool", [source], [target], kernel_shape=[cell, cell], strides=[cell, cell]
    )


def _pooled(maps: np.ndarray, cell: int) -> np.ndarray:
    """Like AveragePool, drops the rows and columns that do not fill a cell."""
    height, width = (size - size % cell for size in maps.shape[2:])
    rows = np.mean([maps[:, :, start:height:cell] for start in range(cell)], axis=0)
    return np.asarray(np.mean([rows[..., start:width:cell] for start in range(cell)], axis=0))
