"""The example clients, over TLS with a token, against a similarity worked out in plain NumPy."""

import os
import subprocess
import sys

import numpy as np
import pytest

from tests import toys
from tests.deploy.tools import ROOT, tool
from tests.processes import serving
from tests.serving.keys import TOKEN

CLIENTS = ROOT / "examples/clients"


@pytest.fixture(scope="module")
def environment(study, keys, tls):
    flags = [*tls, f"--token-file={keys}/token"]
    with (
        serving("embedder", "--models", study.models, *flags) as embedder,
        serving("scorer", *flags) as scorer,
    ):
        yield {
            "PATH": f"{ROOT / '.tools/bin'}{os.pathsep}{os.environ['PATH']}",
            "FACEGAUGE_EMBEDDER": embedder.address,
            "FACEGAUGE_SCORER": scorer.address,
            "FACEGAUGE_TLS_CA": str(keys / "ca.crt"),
            "FACEGAUGE_TOKEN": TOKEN,
        }


@pytest.fixture(params=["python", "grpcurl", "node"])
def client(request):
    if request.param == "python":
        return [sys.executable, CLIENTS / "compare.py"]
    if request.param == "grpcurl":
        tool("grpcurl")
        tool("jq")
        return [CLIENTS / "compare.sh"]
    if not (CLIENTS / "node/node_modules").exists():
        pytest.skip("`make deploy-tools` installs the Node client's packages")
    return [tool("node"), CLIENTS / "node/compare.js"]


def test_an_example_prints_the_similarity_or_says_what_is_wrong(client, environment, tmp_path):
    faces, files = [toys.blocks(1), toys.blocks(2)], [tmp_path / "a.png", tmp_path / "b.png"]
    for file, face in zip(files, faces, strict=True):
        file.write_bytes(toys.encoded(face))
    a, b = (toys.projected([face, face[:, ::-1]], seed=1, dimension=7).sum(axis=0) for face in faces)

    def compare():
        return subprocess.run([*client, "m1", *files], env=environment, capture_output=True, text=True)

    result = compare()
    assert result.returncode == 0, result.stderr
    assert float(result.stdout) == pytest.approx(a @ b / np.linalg.norm(a) / np.linalg.norm(b), abs=1e-5)
    files[1].write_text("no image")
    result = compare()
    assert result.returncode != 0
    assert "it is not an image" in result.stderr
