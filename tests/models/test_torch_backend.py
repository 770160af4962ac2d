from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from facegauge_common.errors import LimitError, ModelError
from facegauge_embedder.architectures.edgeface import EdgeFace
from facegauge_embedder.backends.base import relative_error, trial_images
from tests.models.networks import expected_embeddings, load, seeded_network
from tests.models.toys import ChannelMeans, Named, UnitAndLength, save_program

RED = np.broadcast_to(np.array([255, 0, 0], np.uint8), (1, 112, 112, 3))
FACES = trial_images(5, (112, 112))
KINDS = ["torchscript", "torch.export"]


@pytest.fixture(scope="module")
def edgeface(tmp_path_factory):
    network, path = seeded_network("edgeface_xxs"), tmp_path_factory.mktemp("edgeface") / "edgeface.pt"
    torch.save(network.state_dict(), path)
    return path, expected_embeddings(network, FACES)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("fed", "expected"),
    [
        ({}, [1, -1, -1]),
        ({"color": "bgr"}, [-1, -1, 1]),
        ({"color": "bgr", "mean": [10, 20, 55], "std": [1, 2, 100]}, [-10, -10, 2]),
    ],
)
def test_a_red_image_is_fed_as_the_card_says(kind, fed, expected, tmp_path):
    path = save_program(ChannelMeans(), tmp_path / "toy.pt2", kind)
    assert load(path, architecture=kind, input=fed).embed(RED)[0] == pytest.approx(expected)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("architecture", ["", "iresnet50"])
def test_a_program_loads_only_when_the_card_asks_for_it(kind, architecture, tmp_path):
    path = save_program(ChannelMeans(), tmp_path / "toy.pt2", kind).rename(tmp_path / "toy.pt")
    with pytest.raises(ModelError, match=f"If you trust it, put `architecture: {kind}`"):
        load(path, architecture=architecture)
    assert load(path, architecture=kind).embed(RED).shape == (1, 3)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("toy", [UnitAndLength, Named])
def test_the_raw_embedding_is_found_among_several_outputs(kind, toy, tmp_path):
    found = load(save_program(toy(), tmp_path / "toy.pt2", kind), architecture=kind).embed(FACES)
    assert relative_error(found, expected_embeddings(ChannelMeans(), FACES)) < 1e-5


@pytest.mark.parametrize("batch", [1, 4])
def test_an_exported_program_brings_its_size_and_fixed_batch(batch, tmp_path):
    path = save_program(
        ChannelMeans(), tmp_path / "toy.pt2", "torch.export", size=(112, 96), fixed_batch=batch
    )
    network, faces = load(path, architecture="torch.export"), trial_images(5, (112, 96))
    assert network.input_size == (112, 96)
    assert relative_error(network.embed(faces), expected_embeddings(ChannelMeans(), faces)) < 1e-5


def test_a_program_that_fails_is_explained(tmp_path):
    flat = torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Linear(3 * 8 * 8, 4))
    path = save_program(flat, tmp_path / "toy.pt", "torchscript", size=(8, 8))
    with pytest.raises(ModelError, match=r"torch cannot run toy \(.*shapes.*input size"):
        load(path, architecture="torchscript")
    assert load(path, architecture="torchscript", input={"size": 8}).input_size == (8, 8)


def test_calls_from_several_threads_agree(edgeface):
    path, expected = edgeface
    network = load(path, architecture="edgeface_xxs")
    with ThreadPoolExecutor(3) as pool:
        found = np.concatenate(list(pool.map(network.embed, FACES[:, None])))
    assert relative_error(found, expected) < 1e-4


def test_half_precision_is_used_only_when_asked_for(edgeface):
    path, expected = edgeface
    found = load(path, architecture="edgeface_xxs", precision="float16").embed(FACES[:1])
    assert found.dtype == np.float32
    assert 1e-5 < relative_error(found, expected[:1]) < 2e-2


def test_the_batch_shrinks_until_it_fits_in_memory(edgeface):
    path, expected = edgeface
    network, room = load(path, architecture="edgeface_xxs"), 2

    def refuse_large_batches(module, inputs):
        if isinstance(module, EdgeFace) and len(inputs[0]) > room:
            raise torch.OutOfMemoryError

    with torch.nn.modules.module.register_module_forward_pre_hook(refuse_large_batches):
        assert relative_error(network.embed(FACES), expected) < 1e-4
        assert network.batch_size == 2
        room = 0
        with pytest.raises(LimitError, match="does not fit"):
            network.embed(FACES)
