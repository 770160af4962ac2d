"""ONNX files as exporters write them."""

import numpy as np
import onnx
import pytest
from numpy.testing import assert_allclose
from onnx import TensorProto, helper

from facegauge_common.errors import ModelError, NotFoundError
from tests import toys
from tests.toys import node

FACES = [toys.blocks(seed) for seed in range(5)]


def edited(edit, **options):
    def build(path):
        model = onnx.load(toys.projection(path, **options))
        edit(model)
        onnx.save(model, path)

    return build


def channels_last(model):
    model.graph.input[0].CopyFrom(
        helper.make_tensor_value_info("nhwc", TensorProto.FLOAT, ["n", 112, 112, 3])
    )
    model.graph.node.insert(0, node("Transpose", "nhwc", "x", perm=[0, 3, 1, 2]))


def weights_as_inputs(model):
    model.ir_version = 3
    model.graph.input.extend(
        helper.make_tensor_value_info(t.name, t.data_type, t.dims) for t in model.graph.initializer
    )


def stale_shapes(model):
    model.graph.output[0].CopyFrom(helper.make_tensor_value_info("y", TensorProto.FLOAT, [1, 32]))
    model.graph.value_info.append(helper.make_tensor_value_info("features", TensorProto.FLOAT, [1, 48]))


def open_size(model):
    model.graph.input[0].CopyFrom(helper.make_tensor_value_info("x", TensorProto.FLOAT, [-1, 3, "h", "w"]))


def training_switch(model):
    model.graph.input.append(helper.make_tensor_value_info("phase_train", TensorProto.BOOL, []))


def scaling_inside(model):
    model.graph.input[0].CopyFrom(
        helper.make_tensor_value_info("bytes", TensorProto.UINT8, ["n", 3, 112, 112])
    )
    model.graph.initializer.append(helper.make_tensor("half", TensorProto.FLOAT, [], [127.5]))
    for step in (node("Div", "c half", "x"), node("Sub", "f half", "c"), node("Cast", "bytes", "f", to=1)):
        model.graph.node.insert(0, step)


def external_data(path):
    model = onnx.load(toys.projection(path))
    onnx.save(model, path, save_as_external_data=True, location=f"{path.name}.data")


def like(**options):
    return lambda path: toys.projection(path, **options)


QUIRKS = {
    "batch fixed at 1": like(batch=1, reshape=(1, 48)),
    "batch fixed at 4": like(batch=4, reshape=(4, 48)),
    "batch declared open but fixed": like(reshape=(1, 48)),
    "batch declared fixed but open": like(batch=1),
    "batch flattened into one row": like(then=[node("Reshape", "e row", "y")], row=[1, -1]),
    "batch squeezed away": like(batch=1, then=[node("Squeeze", "e", "y")]),
    "output of four dimensions": like(then=[node("Unsqueeze", "e axes", "y")], axes=[2, 3]),
    "logits first": like(
        then=[node("MatMul", "e head", "logits"), node("Identity", "e", "y")],
        outputs=("logits", "y"),
        head=np.ones((32, 128), np.float32),
    ),
    "unit vector and length": like(
        then=[node("ReduceL2", "e", "norm", axes=[1]), node("Div", "e norm", "y")], outputs=("y", "norm")
    ),
    "channels last": edited(channels_last),
    "weights listed as inputs": edited(weights_as_inputs),
    "stale shapes": edited(stale_shapes),
    "open height and width": edited(open_size),
    "training switch": edited(training_switch),
    "uint8 input": edited(scaling_inside),
    "external data": external_data,
}


@pytest.mark.parametrize("quirk", QUIRKS)
def test_a_quirk_changes_no_embedding(serve, embed, quirk):
    rows, failures = embed(serve(QUIRKS[quirk]), FACES)
    assert not failures
    assert_allclose(rows, toys.projected(FACES), atol=1e-3)


def test_a_float16_model_gives_float32(serve, embed):
    name = serve(dtype=TensorProto.FLOAT16, w=toys.projection_weights(0).astype(np.float16))
    assert_allclose(embed(name, FACES)[0], toys.projected(FACES), atol=0.05)


def test_a_graph_that_normalises_over_its_batch_runs_one_image_at_a_time(serve, embed):
    rows, _ = embed(serve(then=[node("ReduceL2", "e", "norm"), node("Div", "e norm", "y")]), FACES)
    expected = toys.projected(FACES)
    assert_allclose(rows, expected / np.linalg.norm(expected, axis=1, keepdims=True), atol=1e-4)


def test_mxnets_batch_norm_and_prelu_are_read_per_channel(serve, embed):
    ones, slope = np.ones(3, np.float32), np.array([0.1, 0.2, 0.3], np.float32)

    def build(path):
        nodes = [
            node("BatchNormalization", "x one zero zero one", "b", spatial=0, epsilon=0.0),
            node("PRelu", "b slope", "p"),
            node("ReduceMean", "p", "y", axes=[2, 3], keepdims=0),
        ]
        toys.save_model(path, nodes, opset=8, one=ones, zero=0 * ones, slope=slope)

    assert_allclose(embed(serve(build), [toys.flat(0)])[0], [-slope], atol=1e-4)


def test_outputs_that_look_alike_need_the_card_to_choose(serve, embed):
    two = like(then=[node("Neg", "e", "a"), node("Identity", "e", "b")], outputs=("a", "b"))
    with pytest.raises(ModelError, match=r"Set `output:`.*a \[1, 32\], b \[1, 32\]"):
        embed(serve(two), FACES)
    for choice in ("b", 1):
        assert_allclose(embed(serve(two, {"output": choice}), FACES)[0], toys.projected(FACES), atol=1e-3)


def test_external_data_is_part_of_the_weights(serve, embed, models_folder):
    name = serve(external_data)
    embed(name, FACES)
    data = models_folder / f"{name}.onnx.data"
    data.write_bytes(toys.projection_weights(3).tobytes())
    assert_allclose(embed(name, FACES)[0], toys.projected(FACES, seed=3), atol=1e-3)
    data.unlink()
    with pytest.raises(NotFoundError, match=data.name):
        embed(name, FACES)


@pytest.mark.parametrize(
    ("build", "card", "message"),
    [
        (lambda path: toys.channel_means(path, shape=("n", 1, 28, 28)), {}, r"input shape \[\?, 1, 28, 28\]"),
        (lambda path: path.write_text("version https://git-lfs.github.com/spec/v1"), {}, "not an ONNX model"),
        (lambda path: path.write_bytes(b""), {}, "not an ONNX model"),
        (like(), {"input": {"size": [96, 96]}}, r"takes \[112, 112\]"),
        (like(reshape=(-1, 47)), {}, "ONNX Runtime cannot run"),
        (like(then=[node("RandomNormalLike", "e", "r"), node("Add", "e r", "y")]), {}, "evaluation mode"),
    ],
)
def test_an_unusable_model_is_refused_with_its_cause(serve, embed, build, card, message):
    with pytest.raises(ModelError, match=message):
        embed(serve(build, card), FACES)
