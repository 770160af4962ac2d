"""Moves a convolutional network into the strips of `layout`, node by node.

Scales and shifts are not computed when they occur. They are carried along, and folded into the next
convolution's weights and padding, so batch norms and biases cost nothing. Any other node gets its inputs
back in the usual layout, and runs unchanged.
"""

from dataclasses import dataclass, replace

import numpy as np
import onnx

from facegauge_embedder.rewriting import convolutions
from facegauge_embedder.rewriting.builder import Builder
from facegauge_embedder.rewriting.convolutions import Convolution, Fetch, Floats
from facegauge_embedder.rewriting.layout import BATCH, Layout
from facegauge_embedder.rewriting.source import SourceGraph, attributes

# Trained networks have dead channels, whose scale is zero or nearly. Shifts are divided by it.
_LEAST_SCALE = np.float32(1e-20)
# Stands for 1 - slope where that is zero. It is below float32's rounding.
_NEARLY_LINEAR = np.float32(1e-8)


@dataclass(frozen=True)
class _Value:
    """Stands for strips * scale + shift, with a scale and a shift for each channel."""

    layout: Layout
    strips: list[str]
    scale: Floats
    shift: Floats

    @classmethod
    def plain(cls, layout: Layout, strips: list[str]) -> "_Value":
        return cls(
            layout, strips, np.ones(layout.channels, np.float32), np.zeros(layout.channels, np.float32)
        )

    def mapped(self, scale: Floats, shift: Floats) -> "_Value":
        product = self.scale * scale
        usable = np.where(np.abs(product) < _LEAST_SCALE, _LEAST_SCALE, product)
        return replace(self, scale=usable, shift=self.shift * scale + shift)

    @property
    def zero(self) -> Floats:
        """What the strips hold where the value is zero."""
        return -self.shift / self.scale


def read_convolution(source: SourceGraph, node: onnx.NodeProto) -> Convolution | None:
    """None for any node but an ordinary convolution with constant weights."""
    if node.op_type != "Conv":
        return None
    settings, shape = attributes(node), source.image_shape(node.input[0])
    weights, *bias = (source.constant(name) for name in node.input[1:] if name)
    is_ordinary = (
        settings.get("group", 1) == 1
        and set(settings.get("dilations", [1])) == {1}
        and settings.get("auto_pad", b"NOTSET") in (b"NOTSET", b"VALID")
    )
    if not (shape and is_ordinary) or weights is None or any(each is None for each in bias):
        return None
    return Convolution(
        weights, shape[1:], tuple(settings.get("strides", (1, 1))), tuple(settings.get("pads", (0,) * 4))
    )


def rewrite(source: SourceGraph, largest_tile: int) -> Builder:
    return _Rewriter(source, largest_tile).run()


class _Rewriter:
    def __init__(self, source: SourceGraph, largest_tile: int) -> None:
        self._source, self._largest_tile, self._graph = source, largest_tile, Builder()
        # By the source's names.
        self._values: dict[str, _Value] = {}
        self._restored: set[str] = set()

    def run(self) -> Builder:
        for node in self._source.nodes:
            if node.output[0] in self._values:
                continue
            if convolution := read_convolution(self._source, node):
                self._convolve(node, convolution)
            elif value := self._elementwise(node):
                self._values[node.output[0]] = value
            else:
                for name in node.input:
                    self._restore(name)
                self._graph.nodes.append(node)
        return self._graph

    def _convolve(self, node: onnx.NodeProto, convolution: Convolution) -> None:
        layout, weights = convolution.output_layout(self._largest_tile), convolution.weights
        result = _Value.plain(layout, [])
        if given := self._values.get(node.input[0]):
            fetch = self._fetch(given)
            result = replace(result, shift=weights.sum(axis=(2, 3)) @ given.shift)
            weights = weights * given.scale[:, None, None]
        else:
            fetch = self._fetch_usual(node.input[0], convolution)
        if len(node.input) > 2 and (bias := self._source.constant(node.input[2])) is not None:
            result = replace(result, shift=result.shift + bias)
        following = self._source.only_consumer(node.output[0])
        if following and (normalised := self._batch_norm(following, result)):
            node, result = following, normalised
        folded = replace(convolution, weights=weights * result.scale[:, None, None, None])
        strips = convolutions.emit(self._graph, fetch, folded, layout)
        self._values[node.output[0]] = replace(_Value.plain(layout, strips), shift=result.shift)

    def _fetch(self, value: _Value) -> Fetch:
        rows = self._graph.add("Concat", *value.strips, _spread(value.zero)[None], axis=0)
        return lambda places: self._graph.add("Gather", rows, value.layout.rows_of(places))

    def _fetch_usual(self, tensor: str, convolution: Convolution) -> Fetch:
        channels, (height, width) = convolution.weights.shape[1], convolution.input_size
        pixels = self._graph.reshape(
            self._graph.add("Transpose", tensor, perm=[2, 3, 1, 0]), -1, channels, BATCH
        )
        layout = Layout(channels, (height, width), self._largest_tile)
        rows = (y.clip(0, height - 1) * width + x.clip(0, width - 1) for y, x in layout.strips())
        return self._fetch(
            _Value.plain(layout, [self._graph.add("Gather", pixels, each.ravel()) for each in rows])
        )

    def _elementwise(self, node: onnx.NodeProto) -> _Value | None:
        if not node.input or not (value := self._values.get(node.input[0])):
            return None
        if node.op_type == "Relu":
            value = self._scaled(value)
            return replace(value, strips=self._each("Max", value.strips, value.zero))
        if node.op_type == "PRelu":
            slope = self._source.per_channel(node.input[1], value.layout.channels)
            return None if slope is None else self._prelu(self._scaled(value), slope)
        if (
            node.op_type == "Add"
            and (other := self._values.get(node.input[1]))
            and other.layout == value.layout
        ):
            value, other = self._scaled(value), self._scaled(other)
            return replace(
                value, strips=self._sums(value.strips, other.strips), shift=value.shift + other.shift
            )
        return self._batch_norm(node, value)

    def _batch_norm(self, node: onnx.NodeProto, value: _Value) -> _Value | None:
        if node.op_type != "BatchNormalization" or len(node.output) > 1:
            return None
        statistics = [each for name in node.input[1:] if (each := self._source.constant(name)) is not None]
        if [each.shape for each in statistics] != [value.scale.shape] * 4:
            return None
        gain, bias, mean, variance = statistics
        factor = gain / np.sqrt(variance + np.float32(attributes(node).get("epsilon", 1e-5)))
        return value.mapped(factor, bias - mean * factor)

    def _prelu(self, value: _Value, slope: Floats) -> _Value:
        """(1 - slope) * (max(x, zero) + x * slope / (1 - slope)), as the runtime's own PRelu is slow."""
        rest = np.where(slope == 1, _NEARLY_LINEAR, 1 - slope).astype(np.float32)
        floor, leak = (
            self._each("Max", value.strips, value.zero),
            self._each("Mul", value.strips, slope / rest),
        )
        return replace(value, strips=self._sums(floor, leak), scale=rest)

    def _scaled(self, value: _Value) -> _Value:
        """The same value, with a scale of 1."""
        if (value.scale == 1).all():
            return value
        return replace(
            value, strips=self._each("Mul", value.strips, value.scale), scale=np.ones_like(value.scale)
        )

    def _each(self, operator: str, strips: list[str], per_channel: Floats) -> list[str]:
        operand = self._graph.constant(_spread(per_channel))
        return [self._graph.add(operator, strip, operand) for strip in strips]

    def _sums(self, first: list[str], second: list[str]) -> list[str]:
        return [self._graph.add("Add", *pair) for pair in zip(first, second, strict=True)]

    def _restore(self, name: str) -> None:
        if (value := self._values.get(name)) and name not in self._restored:
            self._restored.add(name)
            strips = self._each("Add", self._scaled(value).strips, value.shift)
            image = self._fetch(_Value.plain(value.layout, strips))(np.indices(value.layout.size))
            self._graph.add("Transpose", image, perm=[3, 2, 0, 1], output=name)


def _spread(per_channel: Floats) -> Floats:
    """[channels, BATCH]: the runtime broadcasts far faster over whole pixels than within them."""
    return np.repeat(per_channel[:, None], BATCH, axis=1)
