import argparse
import os
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import timm
import torch

from facegauge_common.errors import ModelError, NotFoundError
from facegauge_common.hub import download_weights
from facegauge_embedder.backends.base import relative_error, trial_images
from tests.models.networks import REFERENCES, expected_embeddings, load, seeded_network

FACES = trial_images(2, (112, 112))


@pytest.fixture(scope="module")
def network():
    return seeded_network("mobilefacenet")


@pytest.fixture
def state(network):
    return dict(network.state_dict())


@pytest.fixture
def path(tmp_path):
    return tmp_path / "weights.pt"


def prefixed(prefix, state):
    return {prefix + key: value for key, value in state.items()}


class HyperParameters(dict):
    pass


class Touches:
    """Unpickling this calls `function(argument)`."""

    def __init__(self, function, argument):
        self.call = function, (argument,)

    def __reduce__(self):
        return self.call


def lightning(state):
    return {
        "state_dict": prefixed("model.", state)
        | {"head.kernel": torch.ones(512, 9), "head.t": torch.ones(1)},
        "optimizer_states": [{"state": {0: {"momentum_buffer": torch.ones(3)}}}],
        "hyper_parameters": HyperParameters(arch="mbf", root=Path("data"), args=argparse.Namespace(lr=0.1)),
        "callbacks": {HyperParameters: {"best": np.float64(0.99), "curve": np.arange(3)}},
    }


LAYOUTS = {
    "bare": lambda state: state,
    "nested": lambda state: {"epoch": 3, "checkpoint": {"model": state}},
    "data parallel": lambda state: prefixed("module.", state),
    "compiled": lambda state: prefixed("module._orig_mod.", state),
    "resume file": lambda state: {"state_dict_backbone": state, "state_dict_fc": {"weight": torch.ones(2)}},
    "saved twice": lambda state: {"model": state, "best": state},
    "without counters": lambda state: {key: value for key, value in state.items() if "tracked" not in key},
    "lightning": lightning,
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_networks_output(layout, network, state, path):
    torch.save(LAYOUTS[layout](state), path)
    found = load(path, architecture="mobilefacenet").embed(FACES)
    assert relative_error(found, expected_embeddings(network, FACES)) < 1e-5


@pytest.mark.parametrize(
    "save",
    [
        safetensors.torch.save_file,
        lambda state, path: torch.save(state, path, _use_new_zipfile_serialization=False),
    ],
    ids=["safetensors", "before torch 1.6"],
)
def test_containers_are_known_by_their_contents(save, network, state, path):
    save(state, path)
    found = load(path, architecture="mobilefacenet").embed(FACES)
    assert relative_error(found, expected_embeddings(network, FACES)) < 1e-5


@pytest.mark.parametrize(
    ("name", "wrap"),
    [
        (
            "swinface",
            lambda state: {"state_dict_backbone": state, "state_dict_om": {"norm.bias": torch.ones(2)}},
        ),
        ("facenet", lambda state: state),
        ("edgeface_xs_gamma_06", lambda state: state),
    ],
)
def test_published_layouts_load_with_their_unused_tensors(name, wrap, path):
    network = seeded_network(name)
    unused = {key: torch.zeros(shape) for key, shape in REFERENCES[name]["unused"].items()}
    torch.save(wrap(network.state_dict() | unused), path)
    loaded = load(path, architecture=name)
    faces = trial_images(1, loaded.input_size)
    assert relative_error(loaded.embed(faces), expected_embeddings(network, faces)) < 1e-5


def test_the_real_quantised_edgeface_equals_its_onnx_conversion(test_data):
    found = load(test_data / "models/edgeface_xxs_q.pt", architecture="edgeface_xxs").embed(FACES)
    assert relative_error(found, load(test_data / "models/edgeface_xxs.onnx").embed(FACES)) < 1e-4


FAULTS = {
    "Missing: conv_sep.layers.2.weight": lambda state: {
        key: value for key, value in state.items() if key != "conv_sep.layers.2.weight"
    },
    "Unexpected: gate.weight": lambda state: state | {"gate.weight": torch.ones(1)},
    "Beside the network it has neck.weight": lambda state: (
        prefixed("net.", state) | {"neck.weight": torch.ones(1)}
    ),
    r"conv_sep.layers.2.weight is \[7\], not \[512\]": lambda state: (
        state | {"conv_sep.layers.2.weight": torch.ones(7)}
    ),
    "two such networks, 'model' and 'ema'": lambda state: {
        "model": state,
        "ema": {key: value + 1 for key, value in state.items()},
    },
    "none of the keys.*It has encoder.w": lambda state: {"encoder.w": torch.ones(1)},
    "whole pickled model": lambda state: torch.nn.Linear(2, 2),
}


@pytest.mark.parametrize("message", FAULTS)
def test_anything_but_an_exact_fit_is_refused_by_name(message, state, path):
    torch.save(FAULTS[message](state), path)
    with pytest.raises(ModelError, match=message):
        load(path, architecture="mobilefacenet")


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({}, "Set `architecture:`"),
        ({"architecture": "torchscript"}, "weights but no network"),
        ({"architecture": "mobilefacenet", "input": {"size": 160}}, "Remove `size:`"),
        ({"architecture": "mobilefacenet", "output": "1"}, "Remove `output:`"),
    ],
)
def test_a_card_that_does_not_suit_the_file_is_explained(fields, message, state, path):
    torch.save(state, path)
    with pytest.raises(ModelError, match=message):
        load(path, **fields)


def test_what_a_file_names_is_never_called(state, path, tmp_path):
    marker = tmp_path / "marker"
    torch.save({"model": state, "extra": Touches(Path.touch, marker)}, path, pickle_protocol=2)
    with pytest.raises(ModelError, match="without running code"):
        load(path, architecture="mobilefacenet")
    torch.save({"model": state, "extra": Touches(os.mkdir, str(marker))}, path)
    with pytest.raises(ModelError, match="without running code"):
        load(path, architecture="mobilefacenet")
    torch.save({"model": state, "extra": Touches(exec, f"open({str(marker)!r}, 'w')")}, path)
    assert load(path, architecture="mobilefacenet").embed(FACES).shape == (2, 512)
    assert not marker.exists()
    assert not [entry for entry in torch.serialization.get_safe_globals() if "Inert" in str(entry)]


@pytest.mark.parametrize(
    "spoil",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: b"<!DOCTYPE html><title>Sign in</title>",
    ],
    ids=["empty", "cut short", "a web page"],
)
def test_a_bad_download_is_named(spoil, state, path):
    torch.save(state, path)
    path.write_bytes(spoil(path.read_bytes()))
    with pytest.raises(ModelError, match=r"weights\.pt is (damaged|not a checkpoint)"):
        load(path, architecture="mobilefacenet")


def test_a_timm_head_that_may_be_the_embedding_must_be_chosen(path):
    network = timm.create_model("test_resnet", num_classes=128).eval()
    torch.save(network.state_dict(), path)
    with pytest.raises(ModelError, match=r"128 outputs.*`output: head`"):
        load(path, architecture="timm:test_resnet")
    head = load(path, architecture="timm:test_resnet", output="head").embed(FACES)
    assert relative_error(head, expected_embeddings(network, FACES)) < 1e-5
    network.reset_classifier(0)
    features = load(path, architecture="timm:test_resnet", output="features").embed(FACES)
    assert relative_error(features, expected_embeddings(network, FACES)) < 1e-5


def test_a_layer_beside_a_timm_model_is_left_out_only_when_the_card_says_so(path):
    network = timm.create_model("test_resnet", num_classes=0).eval()
    torch.save(prefixed("backbone.", network.state_dict()) | {"fc.weight": torch.ones(512, 96)}, path)
    with pytest.raises(ModelError, match=r"Beside the network it has fc\.weight"):
        load(path, architecture="timm:test_resnet")
    features = load(path, architecture="timm:test_resnet", output="features").embed(FACES)
    assert relative_error(features, expected_embeddings(network, FACES)) < 1e-5


@pytest.mark.parametrize(("options", "size"), [({}, None), ({"img_size": 112}, 112)])
def test_a_timm_transformer_has_its_own_size_or_the_cards(options, size, path):
    network = timm.create_model("test_vit", num_classes=0, **options).eval()
    torch.save(network.state_dict(), path)
    loaded = load(path, architecture="timm:test_vit", input={"size": size})
    assert loaded.input_size == network.patch_embed.img_size
    faces = trial_images(2, loaded.input_size)
    assert relative_error(loaded.embed(faces), expected_embeddings(network, faces)) < 1e-5


def test_hub_weights_give_what_timm_gives():
    try:
        path = download_weights("hf:timm/resnet18.a1_in1k/model.safetensors")
    except NotFoundError as error:
        pytest.skip(str(error))
    network = timm.create_model("resnet18", checkpoint_path=path).eval()
    network.reset_classifier(0)
    found = load(path, architecture="timm:resnet18").embed(FACES)
    assert relative_error(found, expected_embeddings(network, FACES)) < 1e-5
