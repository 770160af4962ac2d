"""Whole studies through a real embedder server and a real Triton."""

import json
import os
import subprocess
import time

import numpy as np
import pandas as pd
import pytest
import torch

from facegauge.demo.faces import write_faces
from facegauge_embedder.library import Library
from tests.models.networks import seeded_network
from tests.processes import FACEGAUGE, facegauge, serving
from tests.triton.models import add_model, export

IMAGES = 60


@pytest.fixture(scope="module")
def faces(tmp_path_factory):
    folder = tmp_path_factory.mktemp("faces")
    write_faces(folder, seed=0, identities=IMAGES // 3, images_each=3)
    return folder


@pytest.fixture
def models(tmp_path, repository):
    export(add_model(tmp_path / "models", "a", input={"color": "bgr"}), repository)
    return tmp_path / "models"


@pytest.fixture
def embedder(models, triton, tmp_path):
    """A server in which importing torch fails."""
    (tmp_path / "blocked").mkdir()
    (tmp_path / "blocked/torch.py").write_text("raise ModuleNotFoundError('no torch here', name='torch')")
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "blocked")}
    with serving("embedder", "--models", models, "--triton", triton.address, env=environment) as server:
        yield server


@pytest.fixture
def study(faces, tmp_path):
    """The arguments of a run into `tmp_path / out`."""

    def arguments(names, out, cache):
        entry = {"name": "drawn", "kind": "synthetic", "path": str(faces), "sample": 120}
        (tmp_path / "study.yaml").write_text(
            json.dumps({"models": names, "datasets": [entry], "resamples": 0})
        )
        return ["run", tmp_path / "study.yaml", "--out", tmp_path / out, "--cache", tmp_path / cache]

    return arguments


def results(folder):
    return pd.read_csv(folder / "results.csv").set_index(["model", "dataset", "metric"]).value


def assert_same_results(first, second):
    pd.testing.assert_series_equal(results(first), results(second), rtol=0, atol=1e-9)


def test_a_study_gives_the_embedded_numbers_though_triton_is_killed_midway(
    study, models, triton, embedder, tmp_path
):
    torch.save(seeded_network("edgeface_xxs").state_dict(), models / "b.pt")
    (models / "b.yaml").write_text("{weights: b.pt, architecture: edgeface_xxs}")
    name = export(Library(models).by_name("b"), triton.repository).name
    facegauge(*study(["b", "a"], "embedded", "own cache"), "--models", models)

    def faces_run():
        statistics = triton.client.get_inference_statistics().model_stats
        return sum(model.inference_count for model in statistics if model.name == name)

    command = [*FACEGAUGE, *study(["b", "a"], "remote", "cache"), "--embedder", embedder.address]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as run:
        while (count := faces_run()) < 16:
            assert run.poll() is None
            time.sleep(0.01)
        triton.kill()
        assert count < 2 * IMAGES
        triton.start()
    assert run.returncode == 0
    assert faces_run() >= 16
    assert_same_results(tmp_path / "embedded", tmp_path / "remote")
    record = json.loads((tmp_path / "remote/study.json").read_text())
    assert [model["backend"] for model in record["models"]] == ["triton", "triton"]


def test_new_weights_under_an_old_name_are_used_or_refused(study, models, triton, embedder, tmp_path):
    remote = ["--embedder", embedder.address]
    facegauge(*study(["a"], "old", "cache"), *remote)
    new = add_model(models, "a", seed=1, input={"color": "bgr"})
    refusal = subprocess.run(
        [*FACEGAUGE, *study(["a"], "refused", "cache"), *remote], capture_output=True, text=True
    )
    assert refusal.returncode != 0
    assert "facegauge models export" in refusal.stderr
    export(new, triton.repository)
    facegauge(*study(["a"], "new", "cache"), *remote)
    facegauge(*study(["a"], "embedded", "own cache"), "--models", models)
    assert_same_results(tmp_path / "embedded", tmp_path / "new")
    assert not np.allclose(results(tmp_path / "old"), results(tmp_path / "new"), equal_nan=True)
