"""Every architecture exports to ONNX, and torch, ONNX Runtime and Triton then compute the same."""

import numpy as np
import pytest
import torch

from facegauge_embedder.architectures import ARCHITECTURES
from facegauge_embedder.backends.base import relative_error, trial_images
from facegauge_embedder.backends.triton_backend import triton_loader
from facegauge_embedder.card import read_card
from facegauge_embedder.export import onnx_folder
from facegauge_embedder.library import with_hash
from facegauge_embedder.loading import load_locally
from facegauge_embedder.weights import identify
from tests.models.networks import card_and_weights, seeded_network
from tests.models.toys import ChannelMeans, save_program
from tests.triton.models import export

QUICK = {"mobilefacenet"}


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.slow] * (name not in QUICK)) for name in ARCHITECTURES]
)
def test_three_backends_agree(name, tmp_path, triton):
    torch.save(seeded_network(name).state_dict(), tmp_path / "model.pt")
    checkpoint = card_and_weights(
        tmp_path / "model.pt", architecture=name, input={"color": "bgr", "std": 128}
    )
    card = read_card(onnx_folder.write_model(*checkpoint, tmp_path))
    weights = identify(tmp_path / "model.onnx")
    converted = with_hash(card, weights), weights
    export(converted, triton.repository)

    reference = load_locally(*checkpoint)
    faces = trial_images(2, reference.input_size)
    expected = reference.embed(faces)
    for network in (load_locally(*converted), triton_loader(triton.address, 1)(*converted)):
        found = network.embed(faces)
        cosines = (found * expected).sum(1) / np.linalg.norm(found, axis=1) / np.linalg.norm(expected, axis=1)
        assert cosines.min() > 0.9999
        assert relative_error(found, expected) < 1e-4
    for large in tmp_path.rglob("model.*"):
        large.unlink()


@pytest.mark.parametrize(
    ("kind", "fixed_batch", "color", "expected"),
    [
        ("torchscript", None, "rgb", [1, -1, -1]),
        ("torch.export", None, "bgr", [-1, -1, 1]),
        ("torch.export", 4, "rgb", [1, -1, -1]),
    ],
)
def test_a_red_image_reaches_an_exported_program_as_its_card_says(
    kind, fixed_batch, color, expected, tmp_path, triton
):
    path = save_program(ChannelMeans(), tmp_path / "toy.pt2", kind, fixed_batch=fixed_batch)
    model = card_and_weights(path, architecture=kind, input={"color": color})
    export(model, triton.repository)
    red = np.tile(np.array([255, 0, 0], np.uint8), (5, 112, 112, 1))
    assert triton_loader(triton.address, 1)(*model).embed(red) == pytest.approx(np.tile(expected, (5, 1)))
