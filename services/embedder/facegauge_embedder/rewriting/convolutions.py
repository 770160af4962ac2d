"""Convolutions as matrix products, from the rows of one `layout` to the strips of another."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from facegauge_embedder.rewriting import winograd
from facegauge_embedder.rewriting.builder import Builder
from facegauge_embedder.rewriting.layout import BATCH, Layout, Places

Floats = NDArray[np.float32]
# The tensor of the input's pixels at each y and x, with the padding where they are outside it.
Fetch = Callable[[Places], str]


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

    def output_layout(self, largest_tile: int) -> Layout:
        return Layout(len(self.weights), self.output_size, largest_tile)

    def rewritten_bytes(self, largest_tile: int) -> int:
        span = self.output_layout(largest_tile).tile + 2
        return self.weights.nbytes // 9 * span**2 if self.suits_winograd else self.weights.nbytes


def emit(graph: Builder, fetch: Fetch, convolution: Convolution, layout: Layout) -> list[str]:
    return (_emit_winograd if convolution.suits_winograd else _emit_patches)(
        graph, fetch, convolution, layout
    )


def _emit_patches(graph: Builder, fetch: Fetch, convolution: Convolution, layout: Layout) -> list[str]:
    """Each output pixel is the weights times its patch."""
    weights = graph.constant(convolution.weights.transpose(0, 2, 3, 1).reshape(layout.channels, -1))
    strides, pads = (np.reshape(pair, (2, 1, 1)) for pair in (convolution.strides, convolution.pads[:2]))
    taps = np.indices(convolution.weights.shape[2:]).reshape(2, 1, -1)
    strips = []
    for strip in layout.strips():
        patches = fetch(strip.reshape(2, -1, 1) * strides - pads + taps)
        strips.append(graph.add("MatMul", weights, graph.reshape(patches, strip[0].size, -1, BATCH)))
    return strips


def _emit_winograd(graph: Builder, fetch: Fetch, convolution: Convolution, layout: Layout) -> list[str]:
    """Gather the tiles, transform them down and across, multiply by the kernels, and transform back."""
    outputs, channels = convolution.weights.shape[:2]
    span, transforms = layout.tile + 2, winograd.transforms(layout.tile)
    both_ways = np.kron(transforms.kernel, transforms.kernel).astype(np.float32)
    transformed = both_ways @ convolution.weights.reshape(-1, 9).T
    kernels = graph.constant(transformed.reshape(span**2, 1, outputs, channels))
    strips = []
    for strip in layout.strips(span):
        x = fetch(strip - np.reshape(convolution.pads[:2], (2, 1, 1, 1)))
        x = graph.add("MatMul", transforms.input, graph.reshape(x, span, -1))
        x = graph.add("MatMul", transforms.input, graph.reshape(x, span, span, -1))
        x = graph.add("MatMul", kernels, graph.reshape(x, span**2, -1, channels, BATCH))
        x = graph.add("MatMul", transforms.output, graph.reshape(x, span, span, -1))
        x = graph.add("MatMul", transforms.output, graph.reshape(x, span, -1))
        strips.append(graph.reshape(x, -1, outputs, BATCH))
    return strips
