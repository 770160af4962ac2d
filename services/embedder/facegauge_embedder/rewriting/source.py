"""What a rewrite needs to know about the graph that it reads."""

from collections import defaultdict
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from facegauge_embedder.backends.onnx_file import declared_shape


class SourceGraph:
    def __init__(self, model: onnx.ModelProto) -> None:
        self.model, self.nodes = model, list(model.graph.node)
        self._tensors = {tensor.name: tensor for tensor in model.graph.initializer}
        self._consumers: dict[str, list[onnx.NodeProto]] = defaultdict(list)
        for node in self.nodes:
            if node.op_type == "Constant" and node.attribute[0].name == "value":
                self._tensors[node.output[0]] = node.attribute[0].t
            elif node.op_type == "Identity" and node.input[0] in self._tensors:
                self._tensors[node.output[0]] = self._tensors[node.input[0]]
            for name in node.input:
                self._consumers[name].append(node)
        inferred = onnx.shape_inference.infer_shapes(_without_weights(model)).graph.value_info
        self._shapes = {
            value.name: declared_shape(value)
            for value in inferred
            if value.type.tensor_type.elem_type == onnx.TensorProto.FLOAT
        }

    def constant(self, name: str) -> NDArray[np.float32] | None:
        tensor = self._tensors.get(name)
        return (
            numpy_helper.to_array(tensor) if tensor and tensor.data_type == onnx.TensorProto.FLOAT else None
        )

    def image_shape(self, name: str) -> tuple[int, int, int] | None:
        """Channels, height and width, where the tensor is a float32 batch of images of a known size."""
        match self._shapes.get(name):
            case [_, int(channels), int(height), int(width)]:
                return channels, height, width
        return None

    def per_channel(self, name: str, channels: int) -> NDArray[np.float32] | None:
        """A constant that has one value for each channel of an image, or one for all."""
        value = self.constant(name)
        if value is None or (value.size != 1 and value.shape not in ((channels, 1, 1), (1, channels, 1, 1))):
            return None
        return np.broadcast_to(value.ravel(), channels)

    def only_consumer(self, name: str) -> onnx.NodeProto | None:
        return self._consumers[name][0] if len(self._consumers[name]) == 1 else None


def _without_weights(model: onnx.ModelProto) -> onnx.ModelProto:
    """Shape inference copies the model several times, and needs only the shapes of its kernels."""
    inputs, small = list(model.graph.input), []
    for tensor in model.graph.initializer:
        if len(tensor.dims) > 1:
            inputs.append(helper.make_tensor_value_info(tensor.name, tensor.data_type, tensor.dims))
        else:
            small.append(tensor)
    return with_nodes(model, list(model.graph.node), inputs, small)


def with_nodes(
    model: onnx.ModelProto,
    nodes: list[onnx.NodeProto],
    inputs: list[onnx.ValueInfoProto],
    initializers: list[onnx.TensorProto],
) -> onnx.ModelProto:
    graph = helper.make_graph(nodes, model.graph.name or "model", inputs, model.graph.output, initializers)
    return helper.make_model(
        graph, opset_imports=model.opset_import, ir_version=model.ir_version, functions=model.functions
    )


def attributes(node: onnx.NodeProto) -> dict[str, Any]:
    return {attribute.name: helper.get_attribute_value(attribute) for attribute in node.attribute}
