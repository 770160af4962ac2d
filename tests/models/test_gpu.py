"""The torch backend on CUDA, against the same networks on the CPU."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from facegauge_embedder.backends.base import relative_error, trial_images
from tests.models.networks import expected_embeddings, load, seeded_network
from tests.models.toys import ChannelMeans, save_program

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")

NAMES = [
    "iresnet50_se",
    "adaface_ir50",
    "mobilefacenet",
    "facenet",
    "transface_s",
    "swinface",
    "edgeface_xxs",
]


def on_both(name, folder, count, **fields):
    """The GPU's network, some faces, and what the CPU makes of them."""
    reference = seeded_network(name)
    torch.save(reference.state_dict(), folder / "weights.pt")
    network = load(folder / "weights.pt", architecture=name, **fields)
    assert network.backend == "torch (cuda)"
    faces = trial_images(count, network.input_size)
    return network, faces, expected_embeddings(reference, faces)


@pytest.mark.parametrize("name", NAMES)
def test_float32_is_not_lowered_to_tf32(name, tmp_path):
    network, faces, expected = on_both(name, tmp_path, 4)
    assert relative_error(network.embed(faces), expected) < 1e-4


@pytest.mark.parametrize("name", NAMES)
def test_float16_is_near(name, tmp_path):
    network, faces, expected = on_both(name, tmp_path, 4, precision="float16")
    assert 1e-5 < relative_error(network.embed(faces), expected) < 2e-2


def test_overlapping_calls_get_their_own_rows(tmp_path):
    network, faces, expected = on_both("mobilefacenet", tmp_path, 240)
    with ThreadPoolExecutor(2 * network.streams) as pool:
        found = np.concatenate(list(pool.map(network.embed, np.split(faces, 30))))
    assert relative_error(found, expected) < 1e-4


def test_a_batch_that_does_not_fit_is_made_smaller(tmp_path):
    network, faces, expected = on_both("iresnet18", tmp_path, 256)
    torch.cuda.empty_cache()
    # The first layer's output for 256 faces is 822 MB.
    room = torch.cuda.memory_reserved() + 600e6
    torch.cuda.set_per_process_memory_fraction(room / torch.cuda.get_device_properties(0).total_memory)
    try:
        found = network.embed(faces)
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert network.batch_size < 256
    assert relative_error(found, expected) < 1e-4


@pytest.mark.parametrize("kind", ["torchscript", "torch.export"])
def test_programs_saved_on_a_cpu_run_there(kind, tmp_path):
    network = load(save_program(ChannelMeans(), tmp_path / "toy.pt2", kind), architecture=kind)
    faces = trial_images(3, (112, 112))
    assert relative_error(network.embed(faces), expected_embeddings(ChannelMeans(), faces)) < 1e-4
