"""Reading an ONNX file, and mending what exporters leave behind."""

from pathlib import Path

import onnx
from google.protobuf.message import DecodeError
from onnx import external_data_helper

from facegauge_common.errors import ModelError

# Below 4, every weight must also be an input. Newer versions add only number types that face models
# do not use, and a runtime refuses a version that it does not know.
_IR_VERSIONS = (4, 10)


def read(path: Path) -> onnx.ModelProto:
    """The model with its external data, mended, and with no input that is really a weight."""
    model = _parse(path)
    for tensor in _external_tensors(model):
        # onnx's own loader refuses links, and a hub's cache holds nothing else.
        where = external_data_helper.ExternalDataInfo(tensor)
        with (path.parent / where.location).open("rb") as file:
            file.seek(where.offset or 0)
            tensor.raw_data = file.read(where.length or -1)
        tensor.ClearField("external_data")
        tensor.ClearField("data_location")
    model.ir_version = min(max(model.ir_version, _IR_VERSIONS[0]), _IR_VERSIONS[1])
    graph = model.graph
    weights = {tensor.name for tensor in graph.initializer}
    for declared in [declared for declared in graph.input if declared.name in weights]:
        graph.input.remove(declared)
    # Stated inner shapes are often stale, and would pin the batch size.
    graph.ClearField("value_info")
    _mend_batch_norms(graph)
    _mend_prelu_slopes(model)
    _switch_training_off(graph)
    return model


def external_locations(path: Path) -> set[str]:
    return {
        external_data_helper.ExternalDataInfo(tensor).location for tensor in _external_tensors(_parse(path))
    }


def declared_shape(value: onnx.ValueInfoProto) -> list[int | None]:
    """None stands for a size that is left open."""
    return [size.dim_value if size.dim_value > 0 else None for size in value.type.tensor_type.shape.dim]


def _parse(path: Path) -> onnx.ModelProto:
    try:
        model = onnx.load(path, format="protobuf", load_external_data=False)
    except DecodeError:
        model = onnx.ModelProto()
    if not model.graph.output:
        raise ModelError(f"{path.name} is not an ONNX model, or is cut short. Download or export it again.")
    return model


def _external_tensors(model: onnx.ModelProto) -> list[onnx.TensorProto]:
    constants = [attribute.t for node in model.graph.node for attribute in node.attribute]
    return [t for t in (*model.graph.initializer, *constants) if external_data_helper.uses_external_data(t)]


def _mend_batch_norms(graph: onnx.GraphProto) -> None:
    """MXNet's exporter wrote spatial=0 on ordinary per-channel batch norms."""
    vectors = {tensor.name for tensor in graph.initializer if len(tensor.dims) == 1}
    for node in graph.node:
        if node.op_type == "BatchNormalization" and node.input[1] in vectors:
            for attribute in node.attribute:
                if attribute.name == "spatial":
                    attribute.i = 1


def _mend_prelu_slopes(model: onnx.ModelProto) -> None:
    """MXNet's exporter wrote per-channel slopes as [C], which ONNX would spread along the width."""
    graph = model.graph
    vectors = {
        tensor.name: tensor for tensor in graph.initializer if len(tensor.dims) == 1 and tensor.dims[0] > 1
    }
    channels_first = {node.output[0] for node in graph.node if node.op_type in ("Conv", "BatchNormalization")}
    suspects = [
        node
        for node in graph.node
        if node.op_type == "PRelu" and node.input[1] in vectors and node.input[0] in channels_first
    ]
    if suspects:
        shapes = {
            value.name: declared_shape(value)
            for value in onnx.shape_inference.infer_shapes(model).graph.value_info
        }
        for node in suspects:
            slope, shape = vectors[node.input[1]], shapes.get(node.input[0], [])
            if len(shape) == 4 and list(slope.dims) == [shape[1]]:
                slope.dims.extend([1, 1])


def _switch_training_off(graph: onnx.GraphProto) -> None:
    """TensorFlow graphs often keep their training switch as a second input."""
    for declared in list(graph.input):
        if declared.type.tensor_type.elem_type == onnx.TensorProto.BOOL and "train" in declared.name.lower():
            shape = [1] * len(declared_shape(declared))
            graph.initializer.append(
                onnx.helper.make_tensor(declared.name, onnx.TensorProto.BOOL, shape, [False])
            )
            graph.input.remove(declared)
