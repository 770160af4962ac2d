import numpy as np
import pandas as pd
import pytest
from PIL import Image

import facegauge
from tests import toys


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    root = tmp_path_factory.mktemp("groups")
    toys.write_people(root / "faces", people=40, images_each=4, noise=70)
    sites = pd.DataFrame(
        {"identity": [f"p{n:03}" for n in range(39)], "site": ["=east", "west", "west"] * 13}
    )
    sites.to_csv(root / "sites.csv", index=False)
    entry = {"name": "x", "kind": "real", "path": str(root / "faces"), "attributes": str(root / "sites.csv")}
    return {
        "models": [str(toys.projection(root / "toy.onnx"))],
        "datasets": [entry | {"sample": 400, "mirror": False}],
        "resamples": 200,
        "group_fmr": 0.05,
        "audit": False,
    }


def test_rates_equal_a_count_by_hand(study, tmp_path, address_of, monkeypatch):
    monkeypatch.setenv("FACEGAUGE_CACHE", str(tmp_path / "cache"))
    result = facegauge.run_study(study, tmp_path, scorer=address_of("scorer"), progress=False)

    entry, pairs = study["datasets"][0], pd.read_csv(tmp_path / "pairs" / "x.csv")
    site = pd.read_csv(entry["attributes"]).set_index("identity")["site"]
    left, right = (
        toys.projected([np.asarray(Image.open(f"{entry['path']}/{name}")) for name in pairs[side]])
        for side in ("left", "right")
    )
    scores = (left * right).sum(axis=1) / np.linalg.norm(left, axis=1) / np.linalg.norm(right, axis=1)
    mated = pairs["label"] == 1
    accepted = scores > np.sort(scores[~mated])[-11]
    first, second = (pairs[side].str[:4].map(site) for side in ("left", "right"))
    members = {
        "=east": (first == "=east") & (second == "=east"),
        "west": (first == "west") & (second == "west"),
        "=east / west": (first != second) & first.notna() & second.notna(),
    }

    groups = result.groups.set_index("group")
    assert groups.index.tolist() == list(members)
    for name, member in members.items():
        row = groups.loc[name]
        assert (row.mated, row.non_mated) == ((member & mated).sum(), (member & ~mated).sum())
        assert row.false_matches == (member & ~mated & accepted).sum()
        assert row.false_non_matches == (member & mated & ~accepted).sum()
        assert row.fmr_low <= row.fmr == row.false_matches / row.non_mated < row.fmr_high
    assert groups["false_non_matches"].sum() > 0
    assert groups["threshold"].nunique() == 1
    assert (groups["overall_fmr"] == 0.05).all()
    assert np.isnan(groups.loc["=east / west", "fnmr"])
    assert any("have no row in sites.csv" in each and "p039" in each for each in result.record.warnings)
    assert ",'=east," in (tmp_path / "groups.csv").read_text()
    assert "Errors of toy on x by site" in (tmp_path / "report.html").read_text()


def test_a_changed_table_is_not_answered_from_the_cache(study, tmp_path):
    before = facegauge.run_study(study, progress=False).groups
    pd.testing.assert_frame_equal(facegauge.run_study(study, progress=False).groups, before)
    sites = pd.read_csv(study["datasets"][0]["attributes"]).assign(site=["=east", "=east", "west"] * 13)
    sites.to_csv(tmp_path / "sites.csv", index=False)
    changed = study | {"datasets": [study["datasets"][0] | {"attributes": str(tmp_path / "sites.csv")}]}
    after = facegauge.run_study(changed, progress=False)
    assert after.record.images_embedded == 0
    assert after.groups["mated"][0] > 1.5 * before["mated"][0]
