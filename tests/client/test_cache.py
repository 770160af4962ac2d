"""What is computed again, and what is not."""

import shutil
import subprocess
import time

import numpy as np
import pytest
from pandas.testing import assert_frame_equal

from facegauge.cache.embeddings import EmbeddingStore
from facegauge.cache.folder import Cache
from facegauge_common.v1 import embedder_pb2 as pb
from facegauge_embedder.align import Aligner
from facegauge_embedder.card import ModelCard
from tests import toys
from tests.processes import FACEGAUGE, facegauge

IMAGES = 96


def cached_images(cache):
    return sum(len(np.load(path)["keys"]) for path in cache.glob("v1/embeddings/*/*.npz"))


def test_only_new_work_is_done(run, study, embedder_server, tmp_path):
    three = study | {"models": study["models"][:3]}
    first = run(three)
    assert first.record.images_embedded == 3 * 3 * IMAGES
    again = run(three)
    assert again.record.images_embedded == 0
    assert_frame_equal(again.results, first.results)
    assert_frame_equal(again.comparisons, first.comparisons)
    assert run(three, convention="borsukiewicz", seed=1).record.images_embedded == 0
    assert run(study).record.images_embedded == 3 * IMAGES


def test_content_is_the_key_and_names_are_not(run, small_study, people, networks, tmp_path):
    first = run(small_study)
    folder, weights = shutil.copytree(people["easy"], tmp_path / "moved"), tmp_path / "renamed.onnx"
    shutil.copy(networks["d48"], weights)
    assert run(models=[weights], real=[folder]).record.images_embedded == 0

    (folder / "p000/0.png").write_bytes(toys.encoded(toys.blocks(1)))
    changed = run(models=[weights], real=[folder])
    assert changed.record.images_embedded == 1
    assert changed.record.datasets[0].fingerprint != first.record.datasets[0].fingerprint

    toys.projection(weights, seed=5, dimension=48)
    assert run(models=[weights], real=[folder]).record.images_embedded == IMAGES
    assert (
        run(models=[{"weights": str(weights), "input": {"std": 64}}], real=[folder]).record.images_embedded
        == IMAGES
    )
    assert run(models=[weights], real=[folder], align="resize").record.images_embedded == IMAGES


def test_the_keys_of_stored_embeddings_do_not_change(tmp_path):
    """A change here would cost users every embedding that they have cached."""
    card = ModelCard(name="any", weights="any", sha256="0" * 64)
    store = Cache(tmp_path).embeddings(
        card.fingerprint, Aligner(pb.ALIGN_MODE_NONE).fingerprint, pb.VIEW_ORIGINAL
    )
    store.put(np.array([b"k"], "S16"), np.ones((1, 2), np.float32))
    assert [path.name for path in tmp_path.glob("v1/embeddings/*")] == [
        "8e1466c2fada484e5ca7f0a30c2c7da651e97f8734be775b46ac87a1f7cadc11"
    ]


def test_a_killed_run_resumes_where_it_stopped(run, tmp_path):
    folder = toys.write_people(tmp_path / "people", people=100)
    # Many identical steps, so that the run is slow enough to be caught midway.
    steps = [toys.node("Tanh", "x" if step == 0 else f"t{step - 1}", f"t{step}") for step in range(100)]
    pool = toys.node("AveragePool", "t99", "y", kernel_shape=[28, 28], strides=[28, 28])
    model, cache = toys.save_model(tmp_path / "slow.onnx", [*steps, pool]), tmp_path / "cache"
    command = [
        *FACEGAUGE,
        "run",
        "--model",
        model,
        "--real",
        folder,
        "--out",
        tmp_path / "out",
        "--cache",
        cache,
    ]
    with subprocess.Popen([*command, "--convention", "borsukiewicz"]) as process:
        while process.poll() is None and cached_images(cache) < 40:
            time.sleep(0.005)
        process.kill()
    kept = cached_images(cache)

    resumed = run(models=[model], real=[folder], convention="borsukiewicz")
    assert 0 < resumed.record.images_embedded == 400 - kept <= 360
    unbroken = run(models=[model], real=[folder], convention="borsukiewicz", cache=tmp_path / "other")
    assert_frame_equal(resumed.results, unbroken.results)


@pytest.mark.parametrize("damage", ["truncate", "flip"])
def test_damaged_files_are_computed_again(run, small_study, tmp_path, damage):
    expected = run(small_study).results
    for path in (tmp_path / "cache").rglob("*.npz"):
        content = bytearray(path.read_bytes())
        content[len(content) // 2] ^= 0x40
        path.write_bytes(content[:100] if damage == "truncate" else content)
    again = run(small_study)
    assert again.record.images_embedded >= IMAGES
    assert_frame_equal(again.results, expected)


def test_rows_come_back_by_key_across_files_and_stores(tmp_path):
    rng = np.random.default_rng(0)
    keys = rng.integers(0, 2, (500, 16), dtype=np.uint8).view("S16").ravel()
    keys = rng.permutation(np.unique(keys))
    rows = rng.normal(size=(len(keys), 3)).astype(np.float32)
    for part in np.array_split(np.arange(len(keys) - 50), 7):
        EmbeddingStore(tmp_path).put(keys[part], rows[part])

    store = EmbeddingStore(tmp_path)
    np.testing.assert_array_equal(store.missing(keys), np.arange(len(keys)) >= len(keys) - 50)
    wanted = rng.integers(0, len(keys) - 50, 1000)
    np.testing.assert_array_equal(store.get(keys[wanted], 3), rows[wanted])


def test_the_cache_is_private_and_pruning_removes_only_its_own(run, small_study, tmp_path):
    cache = tmp_path / "cache"
    run(small_study)
    assert not [path for path in (cache, *cache.rglob("*")) if path.stat().st_mode & 0o077]
    mine = cache / "v1/embeddings/notes.txt"
    mine.write_text("mine")

    assert "sets of embeddings: 2," in facegauge("cache", "info", "--cache", cache).stdout
    facegauge("cache", "prune", "--cache", cache)
    assert cached_images(cache) == 2 * IMAGES
    facegauge("cache", "prune", "--cache", cache, "--max-size", 0)
    assert [path for path in cache.rglob("*") if path.is_file()] == [mine]
