"""Training sets, and the bad input that must be caught before training starts."""

import shutil
import subprocess
import sys
from contextlib import ExitStack

import numpy as np
import pytest
from PIL import Image

import facegauge
from facegauge.cache.folder import Cache
from facegauge.embedding.connection import EmbedderConnection
from facegauge.training.recipe import Method, read_recipe
from facegauge.training.sets import open_training_set
from facegauge.training.survey import Surveyor
from facegauge_embedder.decode import decode
from tests.deploy.tools import ROOT


def entry(path, **more):
    return {"name": path.stem, "kind": "synthetic", "path": str(path), **more}


@pytest.fixture
def copy(drawn, tmp_path):
    return shutil.copytree(drawn / "few", tmp_path / "copy")


@pytest.fixture
def opened(recipe, tmp_path):
    """Opens a recipe's last set, and says what work that took."""
    with ExitStack() as resources:

        def open_last(**changes):
            work = set()
            cache = Cache(tmp_path / "cache")
            surveyor = Surveyor(cache, EmbedderConnection(), 0, lambda doing, *_: work.add(doing.split()[0]))
            return open_training_set(
                read_recipe(recipe(**changes)).datasets[-1], 2, surveyor, resources
            ), work

        yield open_last


@pytest.fixture
def refusal(recipe, tmp_path):
    def message(**changes):
        with pytest.raises(facegauge.FacegaugeError) as error:
            facegauge.train(recipe(**changes), tmp_path / "out", progress=False)
        assert not (tmp_path / "out/runs").exists()
        return str(error.value)

    return message


def test_the_defaults_are_the_papers_recipe():
    assert Method().settings == {
        "backbone": "iresnet100",
        "embedding_size": 512,
        "loss": "arcface",
        "scale": 64,
        "sample_rate": 1,
        "epochs": 20,
        "batch_size": 128,
        "learning_rate": 0.02,
        "momentum": 0.9,
        "weight_decay": 5e-4,
        "augment": ["erase", "flip", "randaugment"],
        "precision": "auto",
    }
    sweep = read_recipe(ROOT / "examples/training.yaml")
    assert (sweep.settings, len(sweep.datasets), len(sweep.benchmarks)) == (Method().settings, 12, 8)


def test_an_archive_is_the_same_set_as_its_folder(opened, copy):
    folder, _ = opened(datasets=[entry(copy)])
    for form in ("zip", "gztar"):
        packed, _ = opened(datasets=[entry(copy, name="a") | {"path": shutil.make_archive(copy, form, copy)}])
        assert packed.record.fingerprint == folder.record.fingerprint
        assert [packed.read(index) for index in range(32)] == [folder.read(index) for index in range(32)]


def test_a_mix_keeps_its_capped_parts_people_apart(opened, drawn):
    parts = [
        entry(drawn / "few"),
        {"name": "both", "mix": ["few", entry(drawn / "others", max_identities=2)]},
    ]
    parts[1]["mix"][1]["kind"] = "real"
    data, _ = opened(datasets=parts, max_identities=5, max_images_per_identity=2)
    assert (data.record.kind, np.bincount(data.labels).tolist()) == ("mixed", [2] * 7)
    owners = {path.read_bytes(): path.parent for path in drawn.glob("*/*/*.jpg")}
    people = [owners[data.read(index)] for index in range(14)]
    assert len(set(people)) == len(set(zip(people, data.labels, strict=True))) == 7


def test_people_with_too_few_images_are_left_out_before_the_caps(opened, copy):
    for path in sorted(copy.glob("*/*_0001.jpg"))[:4]:
        path.unlink()
    data, _ = opened(datasets=[entry(copy)], min_images_per_identity=4, max_identities=3)
    assert np.bincount(data.labels).tolist() == [4, 4, 4]


def test_a_set_is_aligned_once_and_never_squeezed_unasked(opened, refusal, copy):
    paths = sorted(copy.glob("*/*.jpg"))
    originals = [decode(path.read_bytes()) for path in paths]
    for path, face in zip(paths, originals, strict=True):
        Image.fromarray(face).resize((224, 224)).save(path, quality=95)
    assert "is 224 x 224 pixels" in refusal(datasets=[entry(copy)])
    assert "Aligning" in opened(datasets=[entry(copy, align="resize")])[1]
    data, work = opened(datasets=[entry(copy, align="resize")])
    assert work == {"Reading"}
    for index, face in enumerate(originals):
        assert np.abs(decode(data.read(index)) - face.astype(int)).mean() < 3


def test_photos_are_aligned_by_their_landmarks(opened, test_data):
    detector = str(test_data / "models/yunet_n_dynamic.onnx")
    data, _ = opened(datasets=[entry(test_data / "faces/orl.zip", detector=detector)], max_identities=3)
    assert (data.record.parts[0].align, np.bincount(data.labels).tolist()) == ("detect", [10] * 3)
    assert {decode(data.read(index)).shape for index in range(30)} == {(112, 112, 3)}


def test_unreadable_images_are_named_and_left_out_unless_they_are_many(
    recipe, refusal, copy, tmp_path, caplog
):
    paths = sorted(copy.glob("*/*.jpg"))
    paths[5].write_bytes(paths[5].read_bytes()[:900])
    result = facegauge.train(recipe(datasets=[entry(copy)]), tmp_path / "one", progress=False)
    assert "1 of 32 images cannot be used: id0001/id0001_0002.jpg (it is damaged" in caplog.text
    assert (result.record.sets[0].images, result.record.runs[0].steps) == (31, 3)
    assert "id0001_0002.jpg" in (tmp_path / "one/report.html").read_text()
    for path in paths[:4]:
        path.write_bytes(b"")
    assert "5 of 32 images cannot be used" in refusal(datasets=[entry(copy)])


def test_sets_that_are_too_small_stop_the_sweep_before_any_run(refusal, drawn, tmp_path):
    good, empty = entry(drawn / "few"), tmp_path / "empty"
    empty.mkdir()
    assert "no images" in refusal(datasets=[good, entry(empty)])
    assert "does not exist" in refusal(datasets=[good, entry(tmp_path / "absent")])
    one = shutil.copytree(drawn / "few/id0000", tmp_path / "one/id0000").parent
    assert "identity" in refusal(datasets=[good, entry(one)])
    assert "nobody with 5 images" in refusal(min_images_per_identity=5)
    assert "one identity" in refusal(datasets=[good, entry(one, pattern="<id>_<n>")])
    small = refusal(datasets=[good, entry(drawn / "others")], batch_size=32)
    assert "others has 18 usable images, fewer than one batch of 32" in small


def test_a_benchmark_or_a_mix_that_shares_images_is_refused(refusal, drawn, copy):
    shutil.copytree(drawn / "probes/id0003", copy / "somebody")
    found = refusal(datasets=[entry(copy)], benchmarks=[entry(drawn / "probes")])
    assert "copy shares 2 images with the benchmark probes" in found
    assert "share 32 images" in refusal(
        datasets=[{"name": "twice", "mix": [entry(copy), entry(drawn / "few")]}]
    )


def test_copies_that_were_encoded_again_are_found_and_marked(recipe, drawn, copy, tmp_path, caplog):
    for path in sorted((drawn / "probes").glob("*/*.jpg"))[:10]:
        Image.open(path).save(copy / "id0000" / f"again_{path.name}", quality=90)
    content = recipe(datasets=[entry(copy)], benchmarks=[entry(drawn / "probes")], validate_on=[])
    result = facegauge.train(content, tmp_path / "out", progress=False)
    assert 0 < result.record.sets[0].shared_with["probes"] <= 10
    assert "look like copies of some in the benchmark probes" in caplog.text
    assert "<sup>\N{DAGGER}</sup>" in (tmp_path / "out/report.html").read_text()


def test_an_old_folder_takes_more_runs_but_no_other_recipe_or_data(recipe, copy, tmp_path):
    def train(**changes):
        return facegauge.train(recipe(datasets=[entry(copy)], **changes), tmp_path / "out", progress=False)

    train()
    weights = tmp_path / "out/runs/copy.seed0/weights.pt"
    written = weights.stat().st_mtime_ns
    assert [run.status for run in train(seeds=[0, 1]).record.runs] == ["finished"] * 2
    with pytest.raises(facegauge.FacegaugeError, match="another recipe: now epochs is 2, not 1"):
        train(epochs=2)
    next(copy.glob("*/*.jpg")).unlink()
    with pytest.raises(facegauge.FacegaugeError, match="trained on other data"):
        train()
    assert weights.stat().st_mtime_ns == written


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"epoch": 3}, "Did you mean 'epochs'"),
        ({"loss": "arcfase"}, "Did you mean 'arcface'"),
        ({"loss": {"m4": 1}}, "unknown key 'm4'"),
        ({"learning_rate": "nan"}, "finite"),
        ({"seeds": [1, 1]}, "given twice"),
        ({"validate_on": "LFW"}, "none of the benchmarks"),
        ({"judged_in": "nowhere"}, "has no verdicts.csv"),
        ({"datasets": [{"name": "m", "mix": ["a", "b"]}]}, "'a' in a mix is none of the datasets"),
        ({"datasets": [{"name": "a", "kind": "real", "path": "a", "mirror": True}]}, "is for benchmarks"),
    ],
)
def test_a_mistake_in_the_recipe_is_named(refusal, changes, message):
    assert message in refusal(**changes)


def test_a_folder_of_other_results_is_left_alone(refusal, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/scores.csv").write_text("mine")
    assert "would write over" in refusal()


def test_without_torch_the_message_says_what_to_install(refusal, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    assert refusal().startswith("Training needs torch. ")


@pytest.mark.slow
def test_recipes_and_reports_need_no_torch():
    modules = "facegauge.training.api, facegauge.training.report.page"
    subprocess.run(
        [sys.executable, "-c", f"import sys, {modules}; assert 'torch' not in sys.modules"], check=True
    )
