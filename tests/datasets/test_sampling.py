"""Finding identities, and sampling pairs from them."""

import itertools
from collections import Counter

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from facegauge.datasets.remarks import Remarks
from facegauge.datasets.sampling import sample_pairs
from facegauge_common.errors import InvalidInputError
from tests.datasets import builders as build
from tests.datasets.opened import benchmark, pairs_of, people_in, said

PEOPLE = build.plain_people(20, 3)
FILES = build.identity_files(PEOPLE)


@settings(derandomize=True, database=None, deadline=None, max_examples=80)
@given(st.lists(st.integers(1, 7), min_size=1, max_size=40), st.integers(2, 400), st.integers(-5, 5))
@example([2, 2], 3000, 0)
@example([60, 1, 1], 3000, 0)
@example([40] + [1] * 30, 100, 0)
def test_sampled_pairs_are_right_distinct_and_balanced(counts, half, seed):
    who = np.repeat(np.arange(len(counts)), counts)
    possible = Counter(a == b for a, b in itertools.combinations(who.tolist(), 2))
    most, remarks = min(half, possible[True], possible[False]), Remarks()
    if most < 2:
        with pytest.raises(InvalidInputError, match="too few"):
            sample_pairs(np.array(counts), 2 * half, seed, "set", remarks)
        return
    drawn = sample_pairs(np.array(counts), 2 * half, seed, "set", remarks)
    assert ((who[drawn.left] == who[drawn.right]) == drawn.mated).all()
    pairs = {frozenset(pair) for pair in zip(drawn.left, drawn.right, strict=True)}
    assert len(pairs) == len(drawn.mated)
    assert {len(pair) for pair in pairs} == {2}
    assert most / 2 <= drawn.mated.sum() <= most
    sizes = np.bincount(drawn.folds[drawn.mated])
    assert sizes.tolist() == np.bincount(drawn.folds[~drawn.mated]).tolist()
    assert len(sizes) == min(10, most)
    assert 1 <= sizes.min() >= sizes.max() - 1
    seats = set(zip(who[[*drawn.left, *drawn.right]], np.tile(drawn.folds, 2), strict=True))
    assert remarks.warnings or len(seats) == len({identity for identity, _ in seats})


def test_a_large_set_gives_6000_pairs_spread_over_its_identities():
    counts = np.array([5000] + [50] * 999)
    drawn = sample_pairs(counts, 6000, 0, "set", remarks := Remarks())
    who = np.repeat(np.arange(1000), counts)
    assert np.bincount(who[drawn.left[drawn.mated]]).tolist() == [3] * 1000
    assert np.bincount(who[drawn.left[~drawn.mated]]).max() < 15
    assert (len(drawn.mated), remarks.warnings) == (6000, [])


@pytest.mark.parametrize("file", ["pairs.csv", "pairs.txt"])
def test_the_seed_decides_and_the_saved_list_reads_back(file, tmp_path):
    path = build.write_zip(tmp_path / "faces.zip", FILES)
    opened = benchmark(path, sample=40)
    assert (opened.sampled, len(opened.protocol.mated)) == (True, 40)
    assert (
        benchmark(path, sample=40).fingerprint
        == opened.fingerprint
        != benchmark(path, 1, sample=40).fingerprint
    )
    opened.save_pairs(tmp_path / file)
    again = benchmark(path, 1, pairs=tmp_path / file)
    assert (pairs_of(again), again.protocol.folds.tolist()) == (
        pairs_of(opened),
        opened.protocol.folds.tolist(),
    )


def test_odd_names_stay_text_in_a_saved_list(tmp_path):
    people = dict(zip(["=1+1", "-a", 'b, "c"', "NA", "007", " d"], PEOPLE.values(), strict=False))
    opened = benchmark(path := build.write_zip(tmp_path / "faces.zip", build.identity_files(people)))
    opened.save_pairs(tmp_path / "pairs.csv")
    assert "\n=" not in (tmp_path / "pairs.csv").read_text()
    assert benchmark(path, pairs=tmp_path / "pairs.csv").fingerprint == opened.fingerprint
    with pytest.raises(InvalidInputError, match=r"Write a .csv"):
        opened.save_pairs(tmp_path / "pairs.txt")


def test_a_sampled_set_does_not_pass_for_the_benchmark_that_it_is_named_after(tmp_path):
    opened = benchmark(build.write_zip(tmp_path / "faces.zip", FILES), name="LFW")
    assert not opened.comparable
    assert "not LFW's own" in said(opened)


def _renamed(tmp_path, rename):
    files = {rename(name, n): data for name, images in PEOPLE.items() for n, data in enumerate(images)}
    return build.write_zip(tmp_path / "faces.zip", files)


def test_identities_at_any_depth_with_a_stray_preview(tmp_path):
    files = {f"set/{'deep/er/' * (name < 'p10')}{name}": data for name, data in FILES.items()}
    path = build.write_zip(tmp_path / "faces.zip", files | {"set/teaser.png": b"x", "logo.png": b"x"})
    assert list(people_in(path).values()) == list(PEOPLE.values())
    assert "left out: set/teaser.png, logo.png" in said(benchmark(path))


@pytest.mark.parametrize(
    ("name", "message", "pattern"),
    [
        ("flat/{}_{}.png", "no folder for each identity.*<id>_<n>", "<id>_<n>"),
        ("{}_{}_a_b.png", "no folder for each identity", "<id>_*"),
        ("{1}-{0}-f.png", "no folder for each identity", "<n>-<id>-<sex>.png"),
        ("{}/pose{}/1.png", "p00/pose0, p01/pose0", "<id>/<pose>/<n>"),
        ("split{1}/{0}/1.png", "split0/p00, split1/p00", "<id>/<n>"),
    ],
)
def test_a_layout_is_never_guessed_and_a_pattern_settles_it(name, message, pattern, tmp_path):
    path = _renamed(tmp_path, name.format)
    with pytest.raises(InvalidInputError, match=message):
        people_in(path)
    assert people_in(path, pattern=pattern) == PEOPLE


def test_patterns(tmp_path):
    path = _renamed(tmp_path, "g{1}/Mr_{0}_{1}.png".format)
    assert next(iter(people_in(path, pattern="<id>_<n>"))) == "Mr_p00"
    assert next(iter(people_in(path, pattern="<id>/<id>_<n>"))) == "g0/Mr_p00"
    for pattern, message in (("<id>-<n>", "do not fit.*g0/Mr_p00_0.png"), ("(.*)_", "has no <id>")):
        with pytest.raises(InvalidInputError, match=message):
            people_in(path, pattern=pattern)


def test_images_both_in_a_folder_and_below_it_are_ambiguous(tmp_path):
    with pytest.raises(InvalidInputError, match="both in p03 and in folders inside it"):
        people_in(build.write_zip(tmp_path / "faces.zip", FILES | {"p03/extra/1.png": b"x"}))
