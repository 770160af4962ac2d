"""Gives any ONNX face model one interface: uint8 RGB pixels [n, height, width, 3] in, float32 [n, d] out."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from facegauge_common.errors import ModelError
from facegauge_embedder.backends.onnx_file import declared_shape
from facegauge_embedder.card import MAX_INPUT_SIDE, ModelCard
from facegauge_embedder.geometry import FACE_SIZE

PIXELS = "facegauge_pixels"
EMBEDDINGS = "facegauge_embeddings"

_FLOATS = (TensorProto.FLOAT, TensorProto.FLOAT16, TensorProto.DOUBLE)
_USUAL_DIMENSIONS = (64, 128, 192, 256, 384, 512, 768, 1024, 2048)


@dataclass(frozen=True)
class ImageInput:
    name: str
    element_type: int
    channels_last: bool
    size: tuple[int, int]
    batch: int | None


def find_image_input(graph: onnx.GraphProto, card: ModelCard) -> ImageInput:
    if len(graph.input) != 1:
        names = ", ".join(declared.name for declared in graph.input) or "none"
        raise ModelError(f"{card.name} must have one input, the image, but has: {names}. Export it with one.")
    (declared,) = graph.input
    shape = declared_shape(declared) or [None] * 4
    channels_last = len(shape) == 4 and shape[1] != 3 and shape[3] == 3
    element_type = declared.type.tensor_type.elem_type
    if len(shape) != 4 or not (channels_last or shape[1] in (3, None)):
        found = ", ".join(str(size or "?") for size in shape)
        raise ModelError(
            f"{card.name} has the input shape [{found}]. It must take colour images, as [batch, 3, height, "
            "width] or [batch, height, width, 3]. Check that the file is a face recognition model."
        )
    if element_type not in (*_FLOATS, TensorProto.UINT8):
        raise ModelError(
            f"{card.name} takes {TensorProto.DataType.Name(element_type)}. Export it for floats."
        )
    sides = shape[1:3] if channels_last else shape[2:]
    wanted = card.input.size or FACE_SIZE
    size = (sides[0] or wanted[0], sides[1] or wanted[1])
    if card.input.size not in (None, size):
        raise ModelError(
            f"{card.name} takes {list(size)}, but its card has `size: {list(wanted)}`. Remove that."
        )
    if max(size) > MAX_INPUT_SIDE:
        raise ModelError(f"{card.name} takes {list(size)}, past the limit of {MAX_INPUT_SIDE} pixels a side.")
    return ImageInput(declared.name, element_type, channels_last, size, shape[0])


def take_pixels(graph: onnx.GraphProto, image: ImageInput, card: ModelCard) -> None:
    """Put the card's preprocessing in front of the graph, and leave the batch size open."""
    chain = _Chain(graph, PIXELS)
    if not image.channels_last:
        chain.add("Transpose", perm=[0, 3, 1, 2])
    if card.input.color != "rgb":
        chain.add("Gather", np.array(card.input.channel_order), axis=3 if image.channels_last else 1)
    if image.element_type in _FLOATS:
        per_channel = (3,) if image.channels_last else (3, 1, 1)
        chain.add("Cast", to=TensorProto.FLOAT)
        chain.add("Sub", np.array(card.input.mean, np.float32).reshape(per_channel))
        chain.add("Div", np.array(card.input.std, np.float32).reshape(per_channel))
    chain.add("Cast", to=image.element_type)
    nodes = [*chain.ending_in(image.name), *graph.node]
    graph.ClearField("node")
    graph.node.extend(nodes)
    graph.input[0].CopyFrom(
        helper.make_tensor_value_info(PIXELS, TensorProto.UINT8, ["batch", *image.size, 3])
    )
    for output in graph.output:
        output.type.tensor_type.ClearField("shape")


def choose_output(outputs: dict[str, NDArray[Any]], card: ModelCard) -> str:
    """Which output is the embedding, judged by what each gave for one batch."""
    names = list(outputs)
    if card.output in names:
        return card.output
    if card.output.isdecimal() and int(card.output) < len(names):
        return names[int(card.output)]
    candidates = [name for name, value in outputs.items() if value.dtype.kind == "f" and _width(value) > 1]
    for is_likely in (
        lambda name: _width(outputs[name]) in outputs[name].shape,
        lambda name: not re.search("logit|class|prob|score", name, re.IGNORECASE),
        lambda name: re.search("embed|feat|recog", name, re.IGNORECASE),
        lambda name: _width(outputs[name]) in _USUAL_DIMENSIONS,
    ):
        candidates = [name for name in candidates if is_likely(name)] or candidates
    if len(candidates) == 1 and not card.output:
        return candidates[0]
    listed = ", ".join(f"{name} {list(value.shape)}" for name, value in outputs.items())[:400]
    raise ModelError(
        f"Which output of {card.name} is the embedding? Set `output:` in its card to one of: {listed}."
    )


def find_length_output(outputs: dict[str, NDArray[Any]], embedding: str) -> str | None:
    """AdaFace gives a unit vector and then its length, whose product is the raw embedding."""
    names = list(outputs)
    if len(names) != 2 or names[0] != embedding:
        return None
    vectors, lengths = (outputs[name] for name in names)
    is_unit = np.allclose(np.linalg.norm(vectors.reshape(-1, _width(vectors)), axis=1), 1, atol=1e-2)
    is_other = re.search("qual|score|conf|prob", names[1], re.IGNORECASE)
    return names[1] if is_unit and _width(lengths) == 1 and (lengths > 0).all() and not is_other else None


def give_embeddings(graph: onnx.GraphProto, outputs: dict[str, NDArray[Any]], card: ModelCard) -> None:
    embedding = choose_output(outputs, card)
    dimension = _width(outputs[embedding])
    chain = _Chain(graph, embedding)
    chain.add("Cast", to=TensorProto.FLOAT)
    chain.add("Reshape", np.array([-1, dimension]))
    if not card.output and (length := find_length_output(outputs, embedding)):
        lengths = _Chain(graph, length)
        lengths.add("Cast", to=TensorProto.FLOAT)
        lengths.add("Reshape", np.array([-1, 1]))
        graph.node.extend(lengths.nodes)
        chain.add("Mul", lengths.last)
    graph.node.extend(chain.ending_in(EMBEDDINGS))
    graph.ClearField("output")
    graph.output.append(helper.make_tensor_value_info(EMBEDDINGS, TensorProto.FLOAT, ["batch", dimension]))


def _width(output: NDArray[Any]) -> int:
    """Values for each image. Some exporters squeeze a batch of one away."""
    return output.size if output.ndim < 2 else output.size // max(1, len(output))


class _Chain:
    """Nodes that each take the one before."""

    def __init__(self, graph: onnx.GraphProto, start: str) -> None:
        self._graph, self._start = graph, start
        self.last = start
        self.nodes: list[onnx.NodeProto] = []

    def add(self, operator: str, operand: NDArray[Any] | str | None = None, **attributes: Any) -> None:
        name = f"facegauge/{self._start}/{len(self.nodes)}"
        if isinstance(operand, np.ndarray):
            self._graph.initializer.append(numpy_helper.from_array(operand, f"{name}/operand"))
            operand = f"{name}/operand"
        self.nodes.append(
            helper.make_node(operator, [self.last, *filter(None, [operand])], [name], **attributes)
        )
        self.last = name

    def ending_in(self, name: str) -> list[onnx.NodeProto]:
        self.nodes[-1].output[0] = name
        return self.nodes
