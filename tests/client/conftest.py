import pytest
import yaml

from tests import toys


@pytest.fixture(scope="session")
def people(tmp_path_factory):
    """Three sets of 24 people with 4 images each, from easy to hard."""
    root = tmp_path_factory.mktemp("people")
    noises = {"easy": 45, "medium": 60, "hard": 75}
    return {
        name: toys.write_people(root / name, 24, seed=noise, noise=noise) for name, noise in noises.items()
    }


@pytest.fixture(scope="session")
def networks(models_folder):
    """Four models of rising quality, in the folder that the shared embedder serves."""
    return {
        f"d{size}": toys.projection(models_folder / f"d{size}.onnx", size, size) for size in (8, 12, 24, 48)
    }


@pytest.fixture
def study(people, networks):
    kinds = {"easy": "real", "medium": "real", "hard": "synthetic"}
    return {
        "models": [{"name": name, "weights": str(path)} for name, path in networks.items()],
        "datasets": [{"name": name, "kind": kinds[name], "path": str(path)} for name, path in people.items()],
    }


@pytest.fixture
def small_study(study):
    return {"models": study["models"][-1:], "datasets": study["datasets"][:1]}


@pytest.fixture
def saved(tmp_path):
    def saved(content):
        path = tmp_path / "study.yaml"
        path.write_text(content if isinstance(content, str) else yaml.safe_dump(content))
        return path

    return saved


@pytest.fixture
def run(tmp_path):
    """Runs a study in this process, on a cache of this test's own."""
    import facegauge

    return lambda *arguments, **options: facegauge.run_study(
        *arguments, **{"cache": tmp_path / "cache", **options}
    )
