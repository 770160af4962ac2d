import json

import pandas as pd
import pytest

from tests.processes import facegauge


def test_the_demo_overwrites_nothing_of_the_users(tmp_path):
    (tmp_path / "study.yaml").write_text("mine")
    assert "study.yaml exists" in facegauge("demo", "--out", tmp_path, expect=2).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["study.yaml"]
    assert (tmp_path / "study.yaml").read_text() == "mine"


@pytest.mark.slow
def test_the_demo_shows_every_verdict_and_runs_again_from_the_cache(tmp_path):
    out = tmp_path / "demo"
    printed = facegauge("demo", "--out", out, "--cache", tmp_path / "cache").stdout
    assert str(out / "published" / "report.html") in printed
    assert str(out / "drawn" / "report.html") in printed
    assert "This is a demonstration" in (out / "drawn" / "report.html").read_text(encoding="utf-8")

    verdicts = pd.read_csv(out / "drawn" / "verdicts.csv", index_col="dataset").verdict
    assert verdicts.to_dict() == {
        "Faithful": "substitute",
        "Lookalikes": "inconclusive",
        "Own-scene": "unsuitable",
    }
    accuracy = (
        pd.read_csv(out / "drawn" / "results.csv")
        .query("dataset == 'Everyday' and metric == 'accuracy'")
        .value
    )
    assert accuracy.min() < 0.6 < 0.8 < accuracy.median() < 0.95 < accuracy.max()

    results = (out / "drawn" / "results.csv").read_bytes()
    # Drawn again from nothing, so the cache is hit only if the seed gives the same faces and weights.
    again = tmp_path / "again"
    facegauge("demo", "--out", again, "--cache", tmp_path / "cache")
    assert json.loads((again / "drawn" / "study.json").read_text())["images_embedded"] == 0
    assert (again / "drawn" / "results.csv").read_bytes() == results
