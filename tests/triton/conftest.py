import pytest

from tests.triton.server import LAUNCHER, Triton


@pytest.fixture(scope="session")
def _installed():
    if not LAUNCHER.exists():
        pytest.skip("run scripts/setup_triton.sh for a Triton server")


@pytest.fixture
def repository(tmp_path, _installed):
    (tmp_path / "repository").mkdir()
    return tmp_path / "repository"


@pytest.fixture
def triton(repository):
    with Triton(repository) as server:
        yield server
