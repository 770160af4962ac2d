"""Small ONNX models and images whose results can be worked out by hand."""

import io

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from PIL import Image


def encoded(pixels, format="PNG", **options):
    file = io.BytesIO()
    (pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)).save(file, format, **options)
    return file.getvalue()


def flat(colour, size=(112, 112)):
    return np.full((*size, 3), colour, np.uint8)


def blocks(seed, size=(112, 112)):
    """Random 4 x 4 blocks of colour, which a pooling model tells apart."""
    cells = np.random.default_rng(seed).integers(0, 256, (4, 4, 3), dtype=np.uint8)
    return np.asarray(Image.fromarray(cells).resize(size[::-1], Image.Resampling.NEAREST))


def node(operator, inputs, output, **attributes):
    return helper.make_node(operator, inputs.split(), output.split(), **attributes)


def save_model(
    path, nodes, *, shape=("n", 3, 112, 112), outputs=("y",), dtype=TensorProto.FLOAT, opset=17, **weights
):
    """A graph from the input `x` to `outputs`."""
    graph = helper.make_graph(
        nodes,
        "toy",
        [helper.make_tensor_value_info("x", dtype, shape)],
        [helper.make_tensor_value_info(name, dtype, None) for name in outputs],
        [numpy_helper.from_array(np.asarray(value), name) for name, value in weights.items()],
    )
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)]), path)
    return path


def channel_means(path, **options):
    return save_model(path, [node("ReduceMean", "x", "y", axes=[2, 3], keepdims=0)], **options)


def projection_weights(seed, dimension=32):
    return np.random.default_rng(seed).normal(size=(48, dimension)).astype(np.float32)


def projection(path, seed=0, dimension=32, batch="n", size=(112, 112), reshape=(-1, 48), then=(), **options):
    """Means over a 4 x 4 grid, times a random matrix. `then` are more nodes, from `e` to the outputs."""
    cell = [size[0] // 4, size[1] // 4]
    nodes = [
        node("AveragePool", "x", "pooled", kernel_shape=cell, strides=cell),
        node("Reshape", "pooled flat", "features"),
        node("MatMul", "features w", "e"),
        *(then or [node("Identity", "e", "y")]),
    ]
    options.setdefault("w", projection_weights(seed, dimension))
    return save_model(path, nodes, shape=(batch, 3, *size), flat=np.array(reshape), **options)


def projected(images, seed=0, dimension=32):
    """What `projection` should give under the default card, in plain NumPy."""
    scaled = (np.array(images, np.float64) - 127.5) / 127.5
    count, height, width, _ = scaled.shape
    pooled = scaled.reshape(count, 4, height // 4, 4, width // 4, 3).mean(axis=(2, 4))
    return pooled.transpose(0, 3, 1, 2).reshape(count, 48) @ projection_weights(seed, dimension)


def write_people(folder, people=20, images_each=4, seed=0, noise=60):
    """A folder for each person. A person is a pattern of blocks, and an image adds noise to it."""
    rng = np.random.default_rng(seed)
    for person in range(people):
        (folder / f"p{person:03}").mkdir(parents=True)
        pattern = blocks([seed, person]).astype(float)
        for image in range(images_each):
            shift = np.kron(rng.normal(0, noise, (4, 4, 3)), np.ones((28, 28, 1)))
            pixels = (pattern + shift).clip(0, 255).astype(np.uint8)
            (folder / f"p{person:03}" / f"{image}.png").write_bytes(encoded(pixels))
    return folder
