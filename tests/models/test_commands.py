import os
import re

import pytest
import torch
import yaml
from google.protobuf import text_format
from tritonclient.grpc.model_config_pb2 import ModelConfig

from facegauge_embedder.backends.base import relative_error, trial_images
from facegauge_embedder.card import read_card
from facegauge_embedder.catalogue import cards
from facegauge_embedder.library import Library
from facegauge_embedder.loading import load_locally
from tests.models.networks import expected_embeddings, seeded_network
from tests.processes import facegauge
from tests.triton.models import add_model


@pytest.fixture(autouse=True)
def _no_downloads_at_hand(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))


@pytest.fixture
def folder(tmp_path):
    add_model(tmp_path / "models", "mine")
    return tmp_path / "models"


def config_of(model_folder):
    return text_format.Parse((model_folder / "config.pbtxt").read_text(), ModelConfig())


def test_list_shows_what_is_ready(folder):
    (folder / "swinface.ms1mv2.pt").write_bytes(b"weights")
    printed = facegauge("models", "list", "--models", folder).stdout
    states = dict(re.findall(r"^(\S+)  +(ready|by hand|on the hub)\b", printed, re.MULTILINE))
    assert states.keys() == {"mine", *cards()}
    assert [name for name, state in states.items() if state == "ready"] == ["mine", "swinface.ms1mv2"]
    assert (states["sface"], states["facenet.vggface2"]) == ("on the hub", "by hand")


def test_a_listed_card_can_be_saved_as_ones_own(folder):
    printed = facegauge("models", "list", "facenet.vggface2", "--models", folder).stdout
    assert "save it as facenet.vggface2.pt" in printed
    (folder / "copy.yaml").write_text(printed)
    assert read_card(folder / "copy.yaml") == cards()["facenet.vggface2"].located(folder)


def test_download_shows_progress_and_makes_a_model_ready(folder):
    card = {"weights": "hf:timm/resnet18.a1_in1k/model.safetensors", "architecture": "timm:resnet18"}
    (folder / "hub.yaml").write_text(yaml.safe_dump(card))
    try:
        result = facegauge(
            "models", "download", "hub", "--models", folder, env=os.environ | {"TQDM_POSITION": "-1"}
        )
    except AssertionError as error:
        if "Cannot download" not in str(error):
            raise
        pytest.skip("the hub cannot be reached")
    assert "100%" in result.stderr
    assert result.stdout.strip().endswith("model.safetensors")
    assert re.search(r"^hub +ready", facegauge("models", "list", "--models", folder).stdout, re.MULTILINE)


def test_export_goes_on_past_a_broken_model_and_keeps_old_versions(folder, tmp_path):
    out = tmp_path / "repository"
    facegauge("models", "export", "mine", "--models", folder, "--out", out, "--max-batch", 16)
    (first,) = out.iterdir()
    assert (config_of(first).name, config_of(first).max_batch_size) == (first.name, 16)
    add_model(folder, "mine", seed=1)
    add_model(folder, "broken")
    (folder / "broken.onnx").write_bytes(b"cut short")
    result = facegauge("models", "export", "--models", folder, "--out", out, expect=1)
    assert "broken.onnx is not an ONNX model" in result.stderr
    assert [path.name.partition("--")[0] for path in out.iterdir()] == ["mine", "mine"]


def test_half_precision_needs_tensorrt(folder, tmp_path):
    add_model(folder, "half", precision="float16")
    command = ["models", "export", "--models", folder, "--out", tmp_path / "out"]
    assert "Add --tensorrt" in facegauge(*command, "half", expect=2).stderr
    facegauge(*command, "--tensorrt")
    for name, precision in (("half", "FP16"), ("mine", "FP32")):
        config = config_of(next((tmp_path / "out").glob(f"{name}--*")))
        (accelerator,) = config.optimization.execution_accelerators.gpu_execution_accelerator
        assert (accelerator.name, accelerator.parameters["precision_mode"]) == ("tensorrt", precision)
        assert [sample.batch_size for sample in config.model_warmup] == [1, 128]


@pytest.mark.slow
def test_a_checkpoint_becomes_a_models_folder_of_onnx(folder, tmp_path):
    network, name = seeded_network("edgeface_xxs"), "edgeface_xxs.webface260m"
    torch.save(network.state_dict(), folder / "edgeface_xxs.pt")
    result = facegauge(
        "models", "export", name, "--format", "onnx", "--models", folder, "--out", tmp_path / "onnx"
    )
    assert result.stderr == ""
    card, weights = Library(tmp_path / "onnx").by_name(name)
    assert (weights.path.suffix, card.published_name) == (".onnx", "edgeface_xxs")
    faces = trial_images(2, (112, 112))
    assert (
        relative_error(load_locally(card, weights).embed(faces), expected_embeddings(network, faces)) < 1e-4
    )


def test_an_unknown_name_stops_the_export_before_anything_is_written(folder, tmp_path):
    result = facegauge(
        "models", "export", "mine", "myne", "--models", folder, "--out", tmp_path / "o", expect=2
    )
    assert "Did you mean 'mine'" in result.stderr
    assert not (tmp_path / "o").exists()


def test_files_and_a_studys_models_are_exported(folder, tmp_path):
    (tmp_path / "study.yaml").write_text(
        "models: [mine, {name: inline, weights: models/mine.onnx, input: {color: bgr}}, elsewhere.npz]\n"
        "datasets: [{name: LFW, kind: real, path: lfw.bin}]"
    )
    add_model(tmp_path, "card", seed=1)
    add_model(tmp_path, "bare", seed=2)
    arguments = ["card.yaml", "bare.onnx", "--study", "study.yaml", "--models", "models", "--out", "out"]
    printed = facegauge("models", "export", *arguments, cwd=tmp_path).stdout
    assert re.findall(r"out/(\w+)--", printed) == ["card", "bare", "mine", "inline"]
