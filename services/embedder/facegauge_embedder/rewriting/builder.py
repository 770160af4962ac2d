"""Collects the nodes and constants of a new graph, and runs it."""

from collections.abc import Callable
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from facegauge_embedder.backends.base import Embeddings
from facegauge_embedder.backends.onnx_graph import PIXELS
from facegauge_embedder.backends.onnx_session import open_session
from facegauge_embedder.decode import Pixels
from facegauge_embedder.rewriting.source import with_nodes

Operand = str | NDArray[Any]

_INLINE_BYTES = 1 << 16


class Builder:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self._constants: dict[str, NDArray[Any]] = {}

    def add(self, operator: str, *operands: Operand, output: str = "", **attributes: Any) -> str:
        inputs = [operand if isinstance(operand, str) else self.constant(operand) for operand in operands]
        output = output or f"facegauge/rewritten/{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def constant(self, array: NDArray[Any]) -> str:
        name = f"facegauge/constant/{len(self._constants)}"
        self._constants[name] = np.ascontiguousarray(
            array, np.float32 if array.dtype.kind == "f" else np.int64
        )
        return name

    def reshape(self, tensor: str, *shape: int) -> str:
        return self.add("Reshape", tensor, np.array(shape))

    def open(self, source: onnx.ModelProto) -> Callable[[Pixels], Embeddings]:
        """These nodes, with the source's input, output, and the weights that are still in use.

        Large constants are fed as inputs. The runtime then reads them in place, where it would copy an
        initializer twice, and they can outgrow protobuf's 2 GB.
        """
        used = {name for node in self.nodes for name in node.input}
        inputs = list(source.graph.input)
        initializers = [tensor for tensor in source.graph.initializer if tensor.name in used]
        fed = {}
        for name, array in self._constants.items():
            if array.nbytes > _INLINE_BYTES:
                fed[name] = array
                inputs.append(
                    helper.make_tensor_value_info(
                        name, helper.np_dtype_to_tensor_dtype(array.dtype), array.shape
                    )
                )
            else:
                initializers.append(numpy_helper.from_array(array, name))
        session = open_session(with_nodes(source, self.nodes, inputs, initializers), allow_gpu=False)
        return lambda faces: session.run(None, {PIXELS: faces, **fed})[0]
