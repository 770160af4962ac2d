"""Moves a convolutional network into the layout of `convolutions`, node by node.

Scales and shifts are not computed when they occur. They are carried along, and folded into the next
convolution's weights, so batch norms and biases cost nothing. Any other node gets its inputs back in the
usual layout, and runs unchanged.
"""

from dataclasses import dataclass, replace

import numpy as np
import onnx

from facegauge_embedder.rewriting import convolutions
from facegauge_embedder.rewriting.builder import Builder
from facegauge_embedder.rewriting.convolutions import BATCH, Convolution, Floats
from facegauge_embedder.rewriting.source import SourceGraph, attributes


@dataclass(frozen=True)
class _Value:
    """Stands for tensor * scale + shift."""

    tensor: str
    scale: Floats  # [channels]
    shift: Floats  # [height or 1, width or 1, channels]

    @classmethod
    def plain(cls, tensor: str, channels: int) -> "_Value":
        return cls(tensor, np.ones(channels, np.float32), np.zeros((1, 1, channels), np.float32))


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
        # By the source's names. A tensor can be at hand in both layouts.
        self._values: dict[str, _Value] = {}
        self._batch_last_only: set[str] = set()

    def run(self) -> Builder:
        for node in self._source.nodes:
            if node.output[0] in self._values:
                continue
            if convolution := read_convolution(self._source, node):
                self._convolve(node, convolution)
            elif value := self._elementwise(node):
                self._keep(node, value)
            else:
                for name in node.input:
                    self._restore(name)
                self._graph.nodes.append(node)
        return self._graph

    def _keep(self, node: onnx.NodeProto, value: _Value) -> None:
        self._values[node.output[0]] = value
        self._batch_last_only.add(node.output[0])

    def _convolve(self, node: onnx.NodeProto, convolution: Convolution) -> None:
        outputs, channels = convolution.weights.shape[:2]
        if node.input[0] not in self._values:
            moved = self._graph.add("Transpose", node.input[0], perm=[2, 3, 1, 0])
            self._values[node.input[0]] = _Value.plain(moved, channels)
        given = self._values[node.input[0]]
        result = _Value.plain("", outputs)
        if given.shift.any():
            result = replace(result, shift=convolution.of_constant(given.shift))
        if len(node.input) > 2 and (bias := self._source.constant(node.input[2])) is not None:
            result = replace(result, shift=result.shift + bias)
        following = self._source.only_consumer(node.output[0])
        if following and (normalised := self._batch_norm(following, result)):
            node, result = following, normalised
        weights = convolution.weights * (result.scale[:, None] * given.scale)[:, :, None, None]
        tensor = convolutions.emit(
            self._graph, given.tensor, replace(convolution, weights=weights), self._largest_tile
        )
        self._keep(node, replace(_Value.plain(tensor, outputs), shift=result.shift))

    def _elementwise(self, node: onnx.NodeProto) -> _Value | None:
        if not node.input or not (value := self._values.get(node.input[0])):
            return None
        channels = len(value.scale)
        if node.op_type == "Relu":
            return _Value.plain(self._graph.add("Relu", self._computed(value)), channels)
        if (
            node.op_type == "PRelu"
            and (slope := self._source.per_channel(node.input[1], channels)) is not None
        ):
            return self._prelu(value, slope)
        shapes = {self._source.image_shape(name) for name in node.input}
        if node.op_type == "Add" and len(shapes) == 1 and (other := self._values.get(node.input[1])):
            total = self._graph.add("Add", self._scaled(value), self._scaled(other))
            return replace(_Value.plain(total, channels), shift=value.shift + other.shift)
        return self._batch_norm(node, value)

    def _batch_norm(self, node: onnx.NodeProto, value: _Value) -> _Value | None:
        if node.op_type != "BatchNormalization" or len(node.output) > 1:
            return None
        statistics = [each for name in node.input[1:] if (each := self._source.constant(name)) is not None]
        if [each.shape for each in statistics] != [value.scale.shape] * 4:
            return None
        gain, bias, mean, variance = statistics
        factor = gain / np.sqrt(variance + np.float32(attributes(node).get("epsilon", 1e-5)))
        return _Value(value.tensor, value.scale * factor, (value.shift - mean) * factor + bias)

    def _prelu(self, value: _Value, slope: Floats) -> _Value:
        """(1 - slope) * (relu(x) + x * slope / (1 - slope)), because the runtime's own PRelu is slow."""
        x, plain = self._computed(value), _Value.plain("", len(slope))
        if (slope == 1).any():
            return replace(plain, tensor=self._graph.add("PRelu", x, _spread(slope)))
        leak = self._graph.add("Mul", x, _spread(slope / (1 - slope)))
        return replace(
            plain, tensor=self._graph.add("Add", self._graph.add("Relu", x), leak), scale=1 - slope
        )

    def _scaled(self, value: _Value) -> str:
        return (
            value.tensor
            if (value.scale == 1).all()
            else self._graph.add("Mul", value.tensor, _spread(value.scale))
        )

    def _computed(self, value: _Value) -> str:
        if not value.shift.any():
            return self._scaled(value)
        shift = _spread(value.shift[0, 0]) if value.shift.shape[:2] == (1, 1) else value.shift[..., None]
        return self._graph.add("Add", self._scaled(value), shift)

    def _restore(self, name: str) -> None:
        if name in self._batch_last_only:
            self._batch_last_only.remove(name)
            self._graph.add("Transpose", self._computed(self._values[name]), perm=[3, 2, 0, 1], output=name)


def _spread(per_channel: Floats) -> Floats:
    """[channels, BATCH]: the runtime broadcasts far faster over whole pixels than within them."""
    return np.repeat(per_channel[:, None], BATCH, axis=1)
