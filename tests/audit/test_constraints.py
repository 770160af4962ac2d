"""Sampling under constraints. Opening a dataset decodes no image, so the images are stand-ins."""

import itertools
import zipfile
from collections import Counter

import numpy as np
import pandas as pd
import pytest

from facegauge.datasets.opening import open_benchmark
from facegauge.datasets.spec import DatasetSpec
from facegauge_common.documents import validate
from facegauge_common.errors import FacegaugeError


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    rows = [
        (f"{who:03}/{who}_{n}.png", f"{who:03}", "ABC"[(who > 119) + (who > 169)], rng.integers(20, 70), pose)
        for who in range(200)
        for n, pose in enumerate(["frontal"] * (40 if who == 0 else 4) + ["profile"] * 2)
    ]
    return pd.DataFrame(rows, columns=["image", "identity", "group", "age", "pose"])


@pytest.fixture(scope="module")
def faces(table, tmp_path_factory):
    path = tmp_path_factory.mktemp("constraints") / "faces.zip"
    with zipfile.ZipFile(path, "w") as archive:
        for name in table["image"]:
            archive.writestr(f"faces/{name}", b"\x89PNG" + name.encode())
    table.to_csv(path.with_suffix(".csv"), index=False)
    return path


def opened(faces, seed=0, **entry):
    entry = {
        "name": "x",
        "kind": "real",
        "path": str(faces),
        "attributes": str(faces.with_suffix(".csv")),
    } | entry
    return open_benchmark(validate(DatasetSpec, entry, "The entry"), seed)


def sampled(faces, table, seed=0, sample=600, **entry):
    """A row for each pair, with its sides' attributes looked up afresh by name."""
    with opened(faces, seed, sample=sample, **entry) as benchmark:
        pairs, names = benchmark.protocol, benchmark.images.names
    left, right = (
        table.set_index("image").loc[names[side].tolist()].reset_index() for side in (pairs.left, pairs.right)
    )
    frame = left.join(right.add_suffix("_2")).assign(mated=pairs.mated, fold=pairs.folds)
    assert (frame["mated"] == (frame["identity"] == frame["identity_2"])).all()
    assert (frame["image"] != frame["image_2"]).all()
    assert len({frozenset(pair) for pair in zip(frame["image"], frame["image_2"], strict=True)}) == sample
    assert np.ptp(frame.groupby(["fold", "mated"]).size()) <= 1
    return frame, benchmark


def test_rules_hold_and_folds_share_nobody(faces, table):
    constraints = {
        "all": {"Pose": {"between": ["Frontal", "profile"]}},
        "mated": {"age": {"min_gap": 15}},
        "non_mated": {"group": "same", "age": {"max_gap": 5}},
    }
    pairs, benchmark = sampled(faces, table, constraints=constraints)
    gaps = (pairs["age"] - pairs["age_2"]).abs()
    assert (pairs["pose"] != pairs["pose_2"]).all()
    assert (gaps[pairs["mated"]].min(), gaps[~pairs["mated"]].max()) == (15, 5)
    assert (pairs["group"] == pairs["group_2"]).all()
    assert pairs.melt("fold", ["identity", "identity_2"]).groupby("value")["fold"].nunique().max() == 1
    assert not benchmark.warnings


def test_a_much_photographed_person_does_not_take_over(faces, table):
    pairs, _ = sampled(faces, table, constraints={"non_mated": {"group": "different"}})
    assert pairs.query("mated")["identity"].value_counts().max() <= 3
    assert pairs.query("not mated")[["identity", "identity_2"]].stack().value_counts().max() <= 12
    assert (pairs["group"] != pairs["group_2"])[~pairs["mated"]].all()


@pytest.mark.parametrize(
    ("quota", "counts"), [("equal", {"A": 100, "B": 100, "C": 100}), ({"a": 2, "C": 1}, {"A": 200, "C": 100})]
)
def test_quotas(faces, table, quota, counts):
    pairs, _ = sampled(faces, table, constraints={"quotas": {"group": quota}})
    assert (pairs["group"] == pairs["group_2"]).all()
    for _, part in pairs.groupby(["mated", "fold"]):
        assert Counter(part["group"]) == {group: count // 10 for group, count in counts.items()}


def test_quotas_on_ranges(faces, table):
    pairs, _ = sampled(faces, table, ranges={"age": 45}, constraints={"quotas": {"age": "equal"}})
    assert Counter(zip(pairs["age"] >= 45, pairs["age_2"] >= 45, strict=True)) == {
        (False, False): 300,
        (True, True): 300,
    }


def test_every_possible_pair_can_be_had_and_no_more(faces, table):
    possible = sum(
        abs(a - b) >= 45
        for _, ages in table.groupby("identity")["age"]
        for a, b in itertools.combinations(ages, 2)
    )
    constraints = {"mated": {"age": {"min_gap": 45}}}
    _, benchmark = sampled(faces, table, sample=2 * possible, constraints=constraints)
    assert "too few identities to keep them apart" in benchmark.warnings[0]
    with pytest.raises(
        FacegaugeError, match=f"at least 45 apart.* there are {possible}.* to {2 * possible} or"
    ):
        opened(faces, constraints=constraints)


def test_the_seed_decides_and_the_saved_list_reads_back(faces, table, tmp_path):
    entry = {"sample": 200, "constraints": {"non_mated": {"group": "same"}}}
    table.sample(frac=1, random_state=0).to_csv(tmp_path / "shuffled.csv", index=False)
    with (
        opened(faces, **entry) as first,
        opened(faces, attributes=str(tmp_path / "shuffled.csv"), **entry) as again,
        opened(faces, seed=1, **entry) as other,
    ):
        assert first.fingerprint == again.fingerprint != other.fingerprint
        first.save_pairs(tmp_path / "pairs.csv")
    with opened(faces, pairs=str(tmp_path / "pairs.csv")) as saved:
        assert saved.fingerprint == first.fingerprint


def groups_of(faces, path, text, **entry):
    path.write_text(text)
    with opened(faces, attributes=str(path), **entry) as benchmark:
        names = benchmark.images.names.tolist()
        found = benchmark.groupings[0]
    return {name: found.values[code] for name, code in zip(names, found.codes, strict=True) if code >= 0}


@pytest.mark.parametrize(
    "text",
    [
        "image,site\n007/7_0.png,North\n008/8_0.png,NA\n",
        "Path;Site\nfaces\\007\\7_0.jpg;North\nfaces\\008\\8_0.jpg;NA\n",
        "filename,site\n7_0.png,North\n8_0,NA\n9_0.png,n/a\n7_0.png,north\nelsewhere.png,North\n",
    ],
)
def test_images_as_users_name_them(faces, tmp_path, text):
    assert groups_of(faces, tmp_path / "a.csv", text) == {"007/7_0.png": "North", "008/8_0.png": "NA"}


def test_a_row_for_each_identity_whose_zeros_were_dropped(faces, tmp_path):
    found = groups_of(faces, tmp_path / "a.csv", "identity,born\n7,1950\n008,1990\n", ranges={"born": 1990})
    assert {name[:3]: value for name, value in found.items()} == {"007": "under 1990", "008": "from 1990"}


@pytest.mark.parametrize(
    ("text", "entry", "words"),
    [
        ("who,age\n1,2\n", {}, "no column named image or identity"),
        ("image\n007/7_0.png\n", {}, "has no attributes"),
        ("image,age\n", {}, "has no attributes"),
        ("identity,age\nAda,2\n", {}, "names like Ada, and the dataset like 000"),
        ("identity,age\n007,2\n7,3\n", {}, "line 3: identity '7' has an earlier row with another age"),
        (
            "identity,age\n007,2\n008,old\n",
            {"ranges": {"age": 3}},
            "line 3: age 'old' is not a finite number",
        ),
        (None, {"groups": ["poze"]}, "Did you mean 'pose'"),
        (None, {"ranges": {"age": [50, 30]}}, "rising order"),
        (None, {"constraints": {"all": {"pose": "sam"}}}, "Did you mean 'same'"),
        (None, {"constraints": {"all": {"pose": ["frontal", "profil"]}}}, "Did you mean 'profile'"),
        (None, {"constraints": {"all": {"pose": {"min_gap": 1}}}}, "'frontal' is not a finite number"),
        (
            None,
            {"constraints": {"mated": {"group": "different"}}},
            "group different are needed, and there are 0",
        ),
        (None, {"constraints": {"quotas": {"group": "equal"}}}, "mated pairs with group B are needed"),
        (None, {"constraints": {"quotas": {"group": "even"}}}, "is no quota"),
        (None, {"attributes": None, "groups": "pose"}, "needs a table of attributes"),
    ],
)
def test_mistakes_are_named(faces, tmp_path, text, entry, words):
    if text:
        (tmp_path / "a.csv").write_text(text)
        entry = {"attributes": str(tmp_path / "a.csv"), **entry}
    with pytest.raises(FacegaugeError, match=words):
        opened(faces, **entry)


def test_constraints_do_not_apply_to_a_list(faces, tmp_path):
    with opened(faces, sample=40) as benchmark:
        benchmark.save_pairs(tmp_path / "pairs.csv")
    with pytest.raises(FacegaugeError, match="`constraints:` does not apply"):
        opened(faces, pairs=str(tmp_path / "pairs.csv"), constraints={"all": {"pose": "same"}})
