import subprocess
import sys

import pandas as pd
import pytest
import torch
import yaml

import facegauge
from tests.triton.server import free_port

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


def losses(out):
    return pd.read_csv(out / "runs/few.seed0/history.csv")["value"]


@pytest.mark.parametrize("precision", ["auto", "bfloat16", "float32"])
def test_a_compiled_iresnet_learns(recipe, tmp_path, precision):
    content = recipe(backbone="iresnet18", epochs=30, augment=[], batch_size=4, sample_rate=0.7)
    (run,) = facegauge.train(content | {"precision": precision}, tmp_path).record.runs
    assert (run.status, run.device) == ("finished", torch.cuda.get_device_name())
    assert losses(tmp_path).tail(8).mean() < losses(tmp_path).head(8).mean() / 2


@pytest.mark.skipif(torch.cuda.device_count() < 2, reason="needs two GPUs")
def test_two_gpus_train_one_model(recipe, tmp_path):
    (tmp_path / "recipe.yaml").write_text(yaml.safe_dump(recipe(epochs=60, augment=[])))
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    torchrun += ["--master-addr=127.0.0.1", "--local-addr=127.0.0.1", f"--master-port={free_port()}"]
    subprocess.run(
        [*torchrun, "-m", "facegauge", "train", "recipe.yaml", "--out=."], cwd=tmp_path, check=True
    )
    assert losses(tmp_path).tail(8).mean() < losses(tmp_path).head(8).mean() / 2
