from contextlib import ExitStack

import pytest

from tests.serving.cluster import Replica
from tests.serving.examples import SERVICES
from tests.serving.examples import examples as make_examples
from tests.serving.keys import make_keys
from tests.serving.studies import SmallStudy


@pytest.fixture(scope="session")
def study(tmp_path_factory):
    return SmallStudy(tmp_path_factory.mktemp("study"))


@pytest.fixture(scope="session")
def examples():
    return make_examples()


@pytest.fixture(scope="session")
def replicas(study):
    with ExitStack() as running:
        yield {name: running.enter_context(Replica(name, "--models", study.models)) for name in SERVICES}


@pytest.fixture
def servers(replicas):
    return {name: replica.server for name, replica in replicas.items()}


@pytest.fixture(scope="session")
def addresses(replicas):
    return {name: replica.address for name, replica in replicas.items()}


@pytest.fixture(scope="session")
def keys(tmp_path_factory):
    return make_keys(tmp_path_factory.mktemp("keys"))


@pytest.fixture(scope="session")
def tls(keys):
    return [f"--tls-cert={keys}/server.crt", f"--tls-key={keys}/server.key"]
