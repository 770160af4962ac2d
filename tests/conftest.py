import os
from pathlib import Path

import pytest

from facegauge import connect
from tests.processes import serving


@pytest.fixture(scope="session", autouse=True)
def _private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FACEGAUGE_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def test_data():
    """The folder of real faces, models and protocol files, which is not part of the project."""
    if not (folder := os.environ.get("FACEGAUGE_TEST_DATA")):
        pytest.skip("FACEGAUGE_TEST_DATA is not set")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def models_folder(tmp_path_factory):
    """The --models folder of the shared embedder. Tests add files to it under names of their own."""
    return tmp_path_factory.mktemp("models")


@pytest.fixture(scope="session")
def embedder_server(models_folder):
    with serving("embedder", "--models", models_folder) as server:
        yield server


@pytest.fixture(scope="session")
def scorer_server():
    with serving("scorer") as server:
        yield server


@pytest.fixture(scope="session")
def analyzer_server():
    with serving("analyzer") as server:
        yield server


@pytest.fixture(params=["embedded", "grpc"])
def address_of(request):
    """Runs a test twice: with no address, and with that of a real server process."""
    if request.param == "embedded":
        return lambda service: None
    return lambda service: request.getfixturevalue(f"{service}_server").address


@pytest.fixture
def scorer(address_of):
    return connect.scorer(address_of("scorer"))


@pytest.fixture
def analyzer(address_of):
    return connect.analyzer(address_of("analyzer"))


@pytest.fixture
def embedder(address_of, models_folder):
    return connect.embedder(address_of("embedder"), models=models_folder)
