import os
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import torch
import yaml

import facegauge
from facegauge.training.benchmarks import Validator
from facegauge.training.checkpoints import load_checkpoint
from facegauge.training.learner import Learner
from facegauge.training.recipe import Method, read_recipe
from facegauge.training.team import Team
from facegauge_common.errors import InvalidInputError
from tests.processes import FACEGAUGE
from tests.serving.watching import eventually, samples
from tests.training.plain_loop import train_plainly
from tests.triton.server import free_port

# Sums are only the same to the bit on a CPU, with the same number of threads.
ALONE = {**os.environ, "OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1", "CUDA_VISIBLE_DEVICES": ""}


@pytest.fixture(autouse=True)
def _one_cpu_thread(monkeypatch):
    threads = torch.get_num_threads()
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


def weights(out, model="few.seed0"):
    return torch.load(out / "runs" / model / "weights.pt", weights_only=True)


def losses(out):
    history = pd.read_csv(out / "runs/few.seed0/history.csv")
    return history.loc[history["metric"] == "loss", "value"].tolist()


def saved(content, folder):
    (folder / "recipe.yaml").write_text(yaml.safe_dump(content))
    return folder / "recipe.yaml"


def assert_trained_like(backbone, found):
    # A bias just before a batch norm has no gradient but rounding noise, so the tolerance is absolute.
    expected = dict(backbone.named_parameters())
    torch.testing.assert_close({key: found[key] for key in expected}, expected, atol=2e-4, rtol=0)


def test_a_run_is_the_recipe_as_a_plain_loop_would_train_it(recipe, drawn, tmp_path):
    facegauge.train(recipe(), tmp_path, progress=False)
    backbone, expected = train_plainly(drawn / "few", read_recipe(recipe()))
    assert losses(tmp_path) == pytest.approx(expected, rel=1e-3)
    assert_trained_like(backbone, weights(tmp_path))


def test_a_killed_run_resumes_to_the_weights_of_an_unbroken_one(recipe, tmp_path, capsys):
    content = recipe(epochs=12, batch_size=4, sample_rate=0.7, checkpoint_minutes=0)
    path, checkpoint = saved(content, tmp_path), tmp_path / "broken/runs/few.seed0/checkpoint.pt"
    command = [*FACEGAUGE, "train", path, "--out", tmp_path / "broken", "--metrics", "127.0.0.1:0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=ALONE) as process:
        try:
            address = re.match(r"metrics on (\S+)", process.stderr.readline())[1]

            def gauges_after_ten_steps():
                gauges = {sample.name: sample.value for sample in samples(address)}
                return gauges.get("facegauge_training_step", 0) > 10 and gauges

            gauges = eventually(gauges_after_ten_steps, seconds=600)
            with pytest.raises(InvalidInputError, match="Another training is using"):
                facegauge.train(path, tmp_path / "broken")
        finally:
            process.kill()
    assert gauges["facegauge_training_steps"] == 96
    assert gauges["facegauge_training_loss"] > 0
    assert 10 <= (step := load_checkpoint(checkpoint)["step"]) < 96

    facegauge.train(content | {"checkpoint_minutes": 10}, tmp_path / "broken", workers=1)
    assert f"resuming after step {step} of 96" in capsys.readouterr().err
    facegauge.train(content | {"checkpoint_minutes": 10}, tmp_path / "whole", workers=0)
    torch.testing.assert_close(weights(tmp_path / "broken"), weights(tmp_path / "whole"), atol=0, rtol=0)
    assert losses(tmp_path / "broken") == losses(tmp_path / "whole")


def test_two_processes_under_torchrun_train_one_model(recipe, drawn, tmp_path):
    # At this scale no gradient is clipped, which would hide a wrong share of it.
    content, out = recipe(scale=0.5, learning_rate=0.2), tmp_path / "out"
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    torchrun += ["--master-addr=127.0.0.1", "--local-addr=127.0.0.1", f"--master-port={free_port()}"]
    script = [Path(__file__).with_name("in_team.py"), "train", saved(content, tmp_path), "--out", out]
    loopback = {"GLOO_SOCKET_IFNAME": "lo" if sys.platform == "linux" else "lo0"}
    result = subprocess.run([*torchrun, *script], capture_output=True, text=True, env=ALONE | loopback)
    assert result.returncode == 0, result.stderr
    assert result.stdout.count("Finished runs: 1 of 1") == 1

    first, second = (torch.load(f"{out}-{rank}.pt", weights_only=True) for rank in (0, 1))
    backbone, expected = train_plainly(drawn / "few", read_recipe(content), shares=2)
    assert torch.equal(first["head"]["centres"], second["head"]["centres"])
    for key, _ in backbone.named_parameters():
        assert torch.equal(first["backbone"][key], second["backbone"][key]), key
    assert losses(out) == pytest.approx(expected, rel=1e-3)
    assert_trained_like(backbone, weights(out))


def test_a_loss_that_is_not_finite_stops_its_own_run_and_keeps_its_checkpoint(recipe, tmp_path, monkeypatch):
    step = Learner.step

    def poisoned(learner, images, labels, number, rate):
        is_poisoned = learner._seed == 0 and number == 5
        return step(learner, images * (torch.nan if is_poisoned else 1), labels, number, rate)

    monkeypatch.setattr(Learner, "step", poisoned)
    result = facegauge.train(recipe(epochs=2, seeds=[0, 1]), tmp_path, progress=False)
    assert [run.status for run in result.record.runs] == ["failed", "finished"]
    assert "stopped at step 6" in result.summary()
    assert "checkpoint of step 4 is kept" in (tmp_path / "report.html").read_text()
    kept = load_checkpoint(tmp_path / "runs/few.seed0/checkpoint.pt")["learner"]["backbone"]
    assert all(tensor.isfinite().all() for tensor in kept.values())
    assert sorted(path.name for path in (tmp_path / "models").iterdir()) == [
        "few.seed1.onnx",
        "few.seed1.yaml",
    ]


class RunsCode:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_a_checkpoint_outlives_a_validation_that_fails_and_is_checked_when_read(
    recipe, drawn, tmp_path, monkeypatch
):
    def fails_once_trained(validator, backbone, device):
        if backbone.features.num_batches_tracked:
            raise MemoryError
        return 0.5

    monkeypatch.setattr(Validator, "accuracy", fails_once_trained)
    content = recipe(benchmarks=[{"name": "probes", "kind": "real", "path": str(drawn / "probes")}])
    with pytest.raises(MemoryError):
        facegauge.train(content, tmp_path, progress=False)
    path = tmp_path / "runs/few.seed0/checkpoint.pt"
    assert load_checkpoint(path)["step"] == 4

    damaged = bytearray(path.read_bytes())
    damaged[len(damaged) // 2] ^= 1
    path.write_bytes(damaged)
    with pytest.raises(InvalidInputError, match=r"checkpoint\.pt is damaged"):
        facegauge.train(content, tmp_path, progress=False)
    torch.save({"format_version": 1, "run": RunsCode(tmp_path / "ran")}, path)
    with pytest.raises(InvalidInputError, match="holds more than tensors"):
        load_checkpoint(path)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("precision", ["float16", "bfloat16"])
def test_mixed_precision_follows_float32(precision):
    images = torch.rand(4, 3, 112, 112, generator=torch.Generator().manual_seed(0))

    def first_loss(precision):
        learner = Learner(
            Method(backbone="small", precision=precision), 4, 0, Team(torch.device("cpu")), False
        )
        loss = float(learner.step(images, torch.arange(4), 0, 0.02))
        assert learner.is_finite()
        return loss

    exact, rounded = first_loss("float32"), first_loss(precision)
    assert rounded != exact
    assert rounded == pytest.approx(exact, rel=0.02)


@pytest.mark.slow
def test_a_compiled_run_follows_the_plain_loop(recipe, drawn, tmp_path):
    facegauge.train(recipe(compile=True), tmp_path, progress=False)
    backbone, expected = train_plainly(drawn / "few", read_recipe(recipe()))
    assert losses(tmp_path) == pytest.approx(expected, rel=1e-3)
    assert_trained_like(backbone, weights(tmp_path))
