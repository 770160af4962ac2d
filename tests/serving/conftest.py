import pytest

from tests.processes import serving
from tests.serving.examples import examples as make_examples
from tests.serving.studies import SmallStudy


@pytest.fixture(scope="session")
def study(tmp_path_factory):
    return SmallStudy.write(tmp_path_factory.mktemp("study"))


@pytest.fixture(scope="session")
def examples():
    return make_examples()


@pytest.fixture(scope="session")
def servers(study):
    with (
        serving("embedder", "--models", study.models) as embedder,
        serving("scorer") as scorer,
        serving("analyzer") as analyzer,
    ):
        yield {"embedder": embedder, "scorer": scorer, "analyzer": analyzer}
