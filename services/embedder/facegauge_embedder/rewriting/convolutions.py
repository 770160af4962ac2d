"""Convolutions as matrix products, on tensors laid out as [height, width, channels, BATCH].

With the batch last, every product has the weights on the left, where the runtime reads them without
repacking, and a pixel is one contiguous block, so tiling is a cheap Gather.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from facegauge_embedder.rewriting import winograd
from facegauge_embedder.rewriting.builder import Builder

Floats = NDArray[np.float32]

# The width of the runtime's matrix kernel on AVX2.
BATCH = 16
# Large images are worked in strips of rows, which stay in the processor's cache between the steps.
_STRIP_BYTES = 2 << 20


@dataclass(frozen=True)
class Convolution:
    # [output channels, input channels, height, width]
    weights: Floats
    input_size: tuple[int, int]
    strides: tuple[int, int]
    # Top, left, bottom, right.
    pads: tuple[int, int, int, int]

    @property
    def output_size(self) -> tuple[int, int]:
        height, width = (
            (self.input_size[i] + self.pads[i] + self.pads[i + 2] - self.weights.shape[2 + i])
            // self.strides[i]
            + 1
            for i in (0, 1)
        )
        return height, width

    @property
    def suits_winograd(self) -> bool:
        """With few channels, the transforms cost more than they save."""
        return (
            self.weights.shape[2:] == (3, 3) and self.strides == (1, 1) and min(self.weights.shape[:2]) >= 32
        )

    @property
    def products(self) -> int:
        return self.weights.size * self.output_size[0] * self.output_size[1]

    def tile(self, largest: int) -> int | None:
        """The Winograd tile that needs the fewest products."""
        if not self.suits_winograd:
            return None
        sizes = [size for size in winograd.TILE_SIZES if size <= largest]
        return min(sizes, key=lambda m: math.prod(-(-side // m) * (m + 2) for side in self.output_size))

    def rewritten_bytes(self, largest_tile: int) -> int:
        tile = self.tile(largest_tile)
        return self.weights.nbytes // 9 * (tile + 2) ** 2 if tile else self.weights.nbytes

    def windows(self, image: NDArray[Any], fill: int) -> NDArray[Any]:
        """[height, width, ...] as [output height, output width, ..., kernel height, kernel width]."""
        padding = [self.pads[::2], self.pads[1::2], *[(0, 0)] * (image.ndim - 2)]
        padded = np.pad(image, padding, constant_values=fill)
        return sliding_window_view(padded, self.weights.shape[2:], axis=(0, 1))[
            :: self.strides[0], :: self.strides[1]
        ]

    def of_constant(self, image: Floats) -> Floats:
        """The convolution of one [height, width, channels] image, or of a [1, 1, channels] colour."""
        if not any(self.pads) and image.shape[:2] == (1, 1):
            return np.tensordot(image, self.weights.sum(axis=(2, 3)), axes=(2, 1))
        whole = np.broadcast_to(image, (*self.input_size, image.shape[2]))
        return np.tensordot(self.windows(whole, 0), self.weights, axes=([2, 3, 4], [1, 2, 3]))


def emit(graph: Builder, tensor: str, convolution: Convolution, largest_tile: int) -> str:
    if tile := convolution.tile(largest_tile):
        return _emit_winograd(graph, tensor, convolution, tile)
    return _emit_patches(graph, tensor, convolution)


def _emit_patches(graph: Builder, tensor: str, convolution: Convolution) -> str:
    """Each output pixel is the weights times its patch."""
    outputs, channels = convolution.weights.shape[:2]
    height, width = convolution.input_size
    pixels = graph.reshape(tensor, height * width, channels * BATCH)
    if any(convolution.pads):
        pixels = graph.add("Concat", pixels, np.zeros((1, channels * BATCH)), axis=0)
    places = convolution.windows(np.arange(height * width).reshape(height, width), height * width)
    weights = graph.constant(convolution.weights.transpose(0, 2, 3, 1).reshape(outputs, -1))
    strips = []
    rows = max(1, _STRIP_BYTES // (places[0].size * channels * BATCH * 4))
    for top in range(0, len(places), rows):
        strip = places[top : top + rows]
        patches = graph.reshape(graph.add("Gather", pixels, strip), *strip.shape[:2], -1, BATCH)
        strips.append(graph.add("MatMul", weights, patches))
    return graph.stack(strips)


def _emit_winograd(graph: Builder, tensor: str, convolution: Convolution, tile: int) -> str:
    """Gather the tiles, transform them down and across, multiply by the kernels, and transform back."""
    outputs, channels = convolution.weights.shape[:2]
    span, transforms = tile + 2, winograd.transforms(tile)
    (all_rows, all_down), (columns, across) = (_tiling(convolution, axis, tile) for axis in (0, 1))
    both_ways = np.kron(transforms.kernel, transforms.kernel).astype(np.float32)
    transformed = both_ways @ convolution.weights.reshape(-1, 9).T
    pixels = graph.reshape(tensor, -1, channels * BATCH)
    height, width = convolution.output_size
    kernels = graph.constant(transformed.reshape(span, 1, span, outputs, channels))
    step = max(1, _STRIP_BYTES // (span * columns.size * channels * BATCH * 4))
    strips = []
    for top in range(0, len(all_rows), step):
        rows, down = all_rows[top : top + step], all_down[top : top + step]
        x = graph.add("Gather", pixels, rows[:, :, None] * convolution.input_size[1] + columns.ravel())
        x = graph.add("MatMul", down, graph.reshape(x, len(rows), span, -1))
        x = graph.add("MatMul", across, graph.reshape(x, rows.size, len(columns), span, -1))
        x = graph.add(
            "MatMul", kernels, graph.reshape(x, len(rows), span, len(columns), span, channels, BATCH)
        )
        x = graph.add("MatMul", transforms.output, graph.reshape(x, -1, span, outputs * BATCH))
        x = graph.add("MatMul", transforms.output, graph.reshape(x, len(rows), span, -1))
        strips.append(graph.reshape(x, len(rows) * tile, len(columns) * tile, outputs, BATCH))
    x = graph.stack(strips)
    if height % tile or width % tile:
        x = graph.add("Slice", x, np.array([0, 0]), np.array([height, width]))
    return x


def _tiling(convolution: Convolution, axis: int, tile: int) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """Along one axis: the pixels of each tile, and each tile's input transform, which zeroes its padding."""
    starts = np.arange(0, convolution.output_size[axis], tile) - convolution.pads[axis]
    places = starts[:, None] + np.arange(tile + 2)
    inside = places.clip(0, convolution.input_size[axis] - 1)
    return inside, winograd.transforms(tile).input * (places == inside)[:, None, :]
