import json
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from tests import toys

README = Path(__file__).parents[2] / "services/embedder/README.md"


@pytest.mark.skipif(not shutil.which("grpcurl"), reason="grpcurl is not on PATH")
def test_the_grpcurl_examples_work(serve, embedder_server):
    name = serve()
    text = README.read_text().replace("127.0.0.1:50051", embedder_server.address).replace("edges-6", name)
    listed, embedded = (
        json.loads(subprocess.check_output(["sh", "-c", example]))
        for example in re.findall(r"```sh\n(.*?)```", text, re.DOTALL)
    )
    assert name in [card["name"] for card in listed["models"]]
    (fused,) = embedded["models"][0]["views"]
    np.testing.assert_allclose(fused["values"], 2 * toys.projected([toys.flat(100)])[0], atol=1e-3)
