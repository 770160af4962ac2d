"""Small ONNX models in a models folder, and their export."""

import numpy as np
import onnx
import yaml
from onnx import TensorProto, helper, numpy_helper

from facegauge_embedder.export.triton_repository import write_model
from facegauge_embedder.library import Library


def add_model(folder, name, *, seed=0, batch=None, size=(112, 112), **card):
    """Means over blocks of 8 x 8 pixels, times a random matrix. A given batch is fixed inside the graph."""
    width = 3 * (size[0] // 8) * (size[1] // 8)
    matrix = np.random.default_rng(seed).normal(size=(width, 32)).astype(np.float32)
    graph = helper.make_graph(
        [
            helper.make_node("AveragePool", ["x"], ["means"], kernel_shape=[8, 8], strides=[8, 8]),
            helper.make_node("Reshape", ["means", "shape"], ["flat"]),
            helper.make_node("MatMul", ["flat", "matrix"], ["y"]),
        ],
        name,
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, [batch or "n", 3, *size])],
        [helper.make_tensor_value_info("y", TensorProto.FLOAT, [batch or "n", 32])],
        [
            numpy_helper.from_array(np.array([batch or -1, width]), "shape"),
            numpy_helper.from_array(matrix, "matrix"),
        ],
    )
    folder.mkdir(exist_ok=True)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)]), folder / f"{name}.onnx")
    (folder / f"{name}.yaml").write_text(yaml.safe_dump({"weights": f"{name}.onnx", **card}))
    return Library(folder).by_name(name)


def export(model, repository, *, tensorrt=False, max_batch=128):
    return write_model(*model, repository, tensorrt=tensorrt, max_batch=max_batch)
