"""Faults planted in LFW. With `-s`, this prints the figures in docs/audit.md.

FACEGAUGE_TEST_CACHE may name a cache that already holds LFW's embeddings.
"""

import os
import zipfile
from collections import defaultdict
from itertools import pairwise
from pathlib import PurePosixPath

import numpy as np
import pandas as pd
import pytest

import facegauge
from facegauge.datasets.opening import open_benchmark
from facegauge.datasets.spec import DatasetSpec

pytestmark = pytest.mark.slow

INPUTS = {
    "edgeface_xxs": {},
    "edgeface_xs": {},
    "mobilefacenet_ms1m": {"mean": [123.675, 116.28, 103.53], "std": [58.395, 57.12, 57.375]},
    "mobilefacenet_casia_112x96": {"std": 128, "fit": "crop"},
}
PLANTED = 200


@pytest.fixture(scope="module")
def lfw(test_data):
    pairs = test_data / "protocols" / "lfw_pairs.txt"
    return {
        "name": "LFW",
        "kind": "real",
        "path": str(test_data / "faces" / "lfw_112.zip"),
        "pairs": str(pairs),
    }


@pytest.fixture(scope="module")
def people(lfw):
    """Each person's encoded images."""
    found = defaultdict(list)
    with open_benchmark(DatasetSpec(**lfw)) as benchmark:
        files = benchmark.read(range(len(benchmark.images)))
        for name, data in zip(benchmark.images.names, files, strict=True):
            found[PurePosixPath(name).parent.name].append(data)
    return dict(found)


def run(test_data, models, *datasets):
    cards = [
        {"name": name, "weights": str(test_data / "models" / f"{name}.onnx"), "input": INPUTS[name]}
        for name in models
    ]
    study = {"models": cards, "datasets": list(datasets), "resamples": 0, "fid": False}
    return facegauge.run_study(study, cache=os.environ.get("FACEGAUGE_TEST_CACHE"), progress=False)


def written(path, people, kind="real"):
    with zipfile.ZipFile(path, "w") as archive:
        for name, images in people.items():
            for number, data in enumerate(images):
                archive.writestr(f"{name}/{number}.jpg", data)
    return {"name": path.stem, "kind": kind, "path": str(path), "pairs": str(every_image(path, people))}


def every_image(path, people):
    """A list that uses them all: each image with the next one."""
    images = [(name, f"{name}/{number}.jpg") for name, own in people.items() for number in range(len(own))]
    rows = [(left, right, int(a == b)) for (a, left), (b, right) in pairwise(images)]
    pd.DataFrame(rows, columns=["left", "right", "label"]).to_csv(path.with_suffix(".csv"), index=False)
    return path.with_suffix(".csv")


def split_off(people):
    """Gives half the images of some people to a new name. No image is in both halves."""
    several = [name for name, images in people.items() if len(images) > 1]
    chosen = np.random.default_rng(0).choice(several, PLANTED, replace=False).tolist()
    kept = people | {name: people[name][::2] for name in chosen}
    return kept, {f"~{name}": people[name][1::2] for name in chosen}


def scored(what, models, found, planted):
    """Precision counts LFW's own faults as false alarms."""
    precision, recall = len(found & planted) / len(found), len(found & planted) / len(planted)
    print(f"\n{what}, {' '.join(models)}: {len(found)} found, precision {precision:.3f}, recall {recall:.3f}")
    print("Not planted:", sorted(found - planted))
    return precision, recall


@pytest.mark.parametrize("models", [["edgeface_xxs"], list(INPUTS)], ids=["one", "four"])
def test_label_errors(test_data, lfw, tmp_path, models):
    with open_benchmark(DatasetSpec(**lfw)) as benchmark:
        benchmark.save_pairs(tmp_path / "pairs.csv")
    pairs = pd.read_csv(tmp_path / "pairs.csv")
    flipped = np.random.default_rng(0).choice(len(pairs), PLANTED, replace=False)
    pairs.loc[flipped, "label"] ^= 1
    pairs.to_csv(tmp_path / "pairs.csv", index=False)
    result = run(test_data, models, lfw | {"pairs": str(tmp_path / "pairs.csv")})

    found = set((result.audit_label_errors["pair"] - 1).tolist())
    precision, recall = scored("Label errors", models, found, set(flipped.tolist()))
    assert precision > 0.85
    assert recall > 0.95


@pytest.mark.parametrize("model", INPUTS)
def test_duplicate_identities(test_data, people, tmp_path, model):
    kept, doubles = split_off(people)
    result = run(test_data, [model], written(tmp_path / "doubled.zip", kept | doubles))

    found = set(
        zip(result.audit_duplicates["identity_a"], result.audit_duplicates["identity_b"], strict=True)
    )
    precision, recall = scored("Duplicates", [model], found, {(name[1:], name) for name in doubles})
    check(precision, recall, result.audit.iloc[0], "duplicate_threshold", "duplicate_sensitivity")


@pytest.mark.parametrize("model", INPUTS)
def test_leaked_identities(test_data, people, tmp_path, model):
    names = np.random.default_rng(1).permutation(list(people)).tolist()
    real, made = ({name: people[name] for name in half} for half in (names[::2], names[1::2]))
    real, leaks = split_off(real)
    result = run(
        test_data,
        [model],
        written(tmp_path / "real.zip", real),
        written(tmp_path / "made.zip", made | leaks, kind="synthetic"),
    )

    leaked = result.audit_nearest.query("leaked")
    found = set(zip(leaked["identity"], leaked["nearest"], strict=True))
    precision, recall = scored("Leaks", [model], found, {(name, name[1:]) for name in leaks})
    check(precision, recall, result.audit_leakage.iloc[0], "threshold", "sensitivity")


def check(precision, recall, row, threshold, sensitivity):
    """A weak model finds less, and its stated sensitivity must say so."""
    print(f"Threshold {row[threshold]:.3f}, stated sensitivity {row[sensitivity]:.3f}")
    assert precision > 0.85
    assert recall > 0.4
    assert recall == pytest.approx(row[sensitivity], abs=0.1)
