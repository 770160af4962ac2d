import pytest

from facegauge_common.addresses import Address
from facegauge_common.health import is_serving
from tests.processes import serving
from tests.serving.watching import eventually, metric
from tests.triton.server import LAUNCHER, Triton


def is_ready(server):
    return is_serving(Address.parse(server.address), "facegauge.v1.EmbedderService")


def test_an_embedder_is_not_ready_without_its_models_folder(tmp_path):
    (models := tmp_path / "models").mkdir()
    with serving("embedder", "--models", models) as server:
        assert is_ready(server)
        models.rmdir()
        eventually(lambda: not metric(server, "facegauge_ready"))
        assert not is_ready(server)


@pytest.mark.skipif(not LAUNCHER.exists(), reason="run scripts/setup_triton.sh for a Triton server")
def test_an_embedder_is_ready_only_while_its_triton_is(tmp_path):
    (tmp_path / "repository").mkdir()
    triton = Triton(tmp_path / "repository")
    with serving("embedder", "--triton", triton.address) as server:
        assert not is_ready(server)
        with triton:
            eventually(lambda: is_ready(server))
        eventually(lambda: not is_ready(server))
        assert is_serving(Address.parse(server.address)), "restarting the embedder would not help"
