"""PRelu from operators that the runtime keeps in its blocked layout.

Its own PRelu is not vectorised, and makes it reorder the tensor before and after. In a MobileFaceNet that
is a third of the time.
"""

import numpy as np
import onnx

from facegauge_embedder.rewriting.builder import Builder
from facegauge_embedder.rewriting.convolutions import Floats
from facegauge_embedder.rewriting.source import SourceGraph


def read_slope(source: SourceGraph, node: onnx.NodeProto) -> Floats | None:
    """None for any node but a PRelu on images with a slope for each channel."""
    shape = source.image_shape(node.input[0]) if node.op_type == "PRelu" else None
    return source.per_channel(node.input[1], shape[0]) if shape else None


def rewrite(source: SourceGraph) -> Builder:
    """(1 - slope) * relu(x) + slope * x, with each product as a 1 x 1 depthwise convolution."""
    graph = Builder()
    for node in source.nodes:
        if (slope := read_slope(source, node)) is None:
            graph.nodes.append(node)
            continue
        scaled = [
            graph.add("Conv", tensor, np.reshape(factor, (-1, 1, 1, 1)), group=len(slope))
            for tensor, factor in ((graph.add("Relu", node.input[0]), 1 - slope), (node.input[0], slope))
        ]
        graph.add("Add", *scaled, output=node.output[0])
    return graph
