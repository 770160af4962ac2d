import shutil

import pytest

import facegauge
from facegauge.demo.faces import Variation, write_faces
from facegauge.demo.models import FAMILIES, write_models
from tests.report import pages


@pytest.fixture(scope="session")
def published(tmp_path_factory):
    out = tmp_path_factory.mktemp("published")
    facegauge.analyze(published=True, out=out)
    return out


@pytest.fixture(scope="session")
def published_blocks(published):
    return pages.blocks(published)


@pytest.fixture(scope="session")
def small_study(tmp_path_factory):
    """Six models with odd names, the last near chance, on pair sets, a gallery and a damaged set."""
    folder = tmp_path_factory.mktemp("material")
    families = [each for each in FAMILIES if each.name in ("edges", "eyes", "corner")]
    cards = write_models(folder, seed=0, identities=40, families=families)
    models = [
        {**card, "name": name, "weights": str(folder / card["weights"])}
        for card, name in zip(cards, pages.ODD_MODELS, strict=True)
    ]
    kinds = {pages.ODD_REAL: "real", "Model": "real", pages.ODD_SYNTHETIC: "synthetic", "plain": "synthetic"}
    datasets = []
    for seed, (name, kind) in enumerate(kinds.items(), start=1):
        write_faces(
            folder / str(seed), seed=seed, identities=24, images_each=4, variation=Variation(pose=0.6)
        )
        datasets.append({"name": name, "kind": kind, "path": str(folder / str(seed))})

    for path in write_faces(folder / "search" / "probe", seed=5, identities=24, images_each=2)[::2]:
        (gallery := folder / "search" / "gallery" / path.parent.name).mkdir(parents=True)
        shutil.move(path, gallery)
    write_faces(folder / "damaged", seed=6, identities=4, images_each=3)[0].write_bytes(b"not a picture")
    datasets += [{"name": name, "kind": "real", "path": str(folder / name)} for name in ("search", "damaged")]
    return {"title": "<u>A title</u>", "note": "<s>A note</s>", "models": models, "datasets": datasets}


@pytest.fixture(scope="session")
def run(small_study, tmp_path_factory):
    out = tmp_path_factory.mktemp("run")
    facegauge.run_study(small_study, out, progress=False)
    return out


@pytest.fixture(scope="session")
def run_blocks(run):
    return pages.blocks(run)
