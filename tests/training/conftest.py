from importlib.util import find_spec

import pytest

from facegauge.demo.faces import write_faces

collect_ignore_glob = [] if find_spec("torch") else ["test_*.py"]


@pytest.fixture(scope="session")
def drawn(tmp_path_factory):
    """Sets of drawn faces that share no person. Tests copy one before they change it."""
    folder = tmp_path_factory.mktemp("drawn")
    write_faces(folder / "few", seed=11, identities=8, images_each=4)
    write_faces(folder / "others", seed=12, identities=6, images_each=3)
    write_faces(folder / "probes", seed=13, identities=20, images_each=2)
    return folder


@pytest.fixture(scope="session")
def recipe(drawn):
    """Makes a recipe of four steps an epoch."""

    def make(**changes):
        datasets = [{"name": "few", "kind": "synthetic", "path": str(drawn / "few")}]
        tiny = {"backbone": "small", "embedding_size": 16, "batch_size": 8, "epochs": 1}
        return {**tiny, "datasets": datasets, **changes}

    return make
