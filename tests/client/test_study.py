"""A study from files to outputs."""

import json
import shutil
import zipfile

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from PIL import Image
from scipy.linalg import sqrtm
from sklearn.metrics import roc_auc_score

from tests import toys
from tests.processes import facegauge


def pixels(folder, names):
    return [np.asarray(Image.open(folder / name)) for name in names]


@pytest.mark.parametrize(
    ("convention", "mirrors"), [("exact", True), ("insightface", True), ("borsukiewicz", False)]
)
def test_results_equal_a_computation_by_hand(run, small_study, people, tmp_path, convention, mirrors):
    result = run(small_study, tmp_path / "out", convention=convention)

    pairs = pd.read_csv(tmp_path / "out/pairs/easy.csv")
    sides = []
    for column in [name for name in pairs if pairs[name].astype(str).str.endswith(".png").all()]:
        images = pixels(people["easy"], pairs[column])
        rows = toys.projected(images, 48, 48) + mirrors * toys.projected([i[:, ::-1] for i in images], 48, 48)
        sides.append(rows / np.linalg.norm(rows, axis=1, keepdims=True))
    scores, mated = (sides[0] * sides[1]).sum(axis=1), pairs["label"] == 1
    metrics = result.results.set_index("metric")["value"]
    assert metrics["auc"] == pytest.approx(roc_auc_score(mated, scores))
    assert metrics["zerofmr"] == pytest.approx(np.mean(scores[mated] <= scores[~mated].max()))
    assert set(result.results["convention"]) == {convention}


def test_fid_is_of_the_named_models_raw_unmirrored_features(run, study, people):
    result = run(study | {"fid": {"model": "d8"}})
    a, b = (
        toys.projected(pixels(people[name], people[name].rglob("*.png")), 8, 8) for name in ("easy", "hard")
    )
    cov_a, cov_b = np.cov(a.T), np.cov(b.T)
    expected = np.sum((a.mean(0) - b.mean(0)) ** 2) + np.trace(cov_a + cov_b - 2 * sqrtm(cov_a @ cov_b).real)
    (row,) = result.fid[
        result.fid[["dataset_a", "dataset_b"]].isin(["easy", "hard"]).all(axis=1)
    ].itertuples()
    assert (row.fid, row.model) == (pytest.approx(expected, rel=1e-4), "d8")


def test_three_servers_give_the_embedded_numbers(
    study, saved, tmp_path, embedder_server, scorer_server, analyzer_server
):
    remote = [
        "--embedder",
        embedder_server.address,
        "--scorer",
        scorer_server.address,
        "--analyzer",
        analyzer_server.address,
    ]
    for name, flags in (("embedded", []), ("remote", remote)):
        shown = facegauge(
            "run", saved(study), "--out", tmp_path / name, "--cache", tmp_path / f"{name}-cache", *flags
        )

    assert "d48" in shown.stdout
    tables = sorted(path.name for path in (tmp_path / "embedded").glob("*.csv"))
    assert {"results.csv", "agreement.csv", "verdicts.csv", "fid.csv", "comparisons.csv"} <= set(tables)
    for table in tables:
        assert_frame_equal(
            pd.read_csv(tmp_path / "embedded" / table), pd.read_csv(tmp_path / "remote" / table), obj=table
        )
    results = pd.read_csv(tmp_path / "remote/results.csv")
    assert list(results.columns[:5]) == ["model", "dataset", "kind", "metric", "value"]
    assert len(results.groupby(["model", "dataset"])) == 12
    record = json.loads((tmp_path / "remote/study.json").read_text())
    assert (record["format_version"], record["fid_model"], record["images_embedded"]) == (1, "d8", 4 * 3 * 96)
    assert (tmp_path / "remote/report.html").stat().st_size


def test_flags_need_no_study_file(networks, people, run, small_study, tmp_path):
    facegauge(
        "run",
        "--model",
        networks["d48"],
        "--real",
        "easy",
        "--out",
        tmp_path / "out",
        cwd=people["easy"].parent,
    )
    found = pd.read_csv(tmp_path / "out/results.csv")
    expected = run(small_study).results
    assert_frame_equal(
        found[["model", "dataset", "metric", "value"]], expected[["model", "dataset", "metric", "value"]]
    )


def test_paths_start_at_the_study_file_and_names_stay_as_typed(run, networks, people, saved, tmp_path):
    shutil.copy(networks["d8"], tmp_path / "m.onnx")
    (tmp_path / "card.yaml").write_text("weights: m.onnx\ninput: {color: BGR}\n")
    with zipfile.ZipFile(tmp_path / "set.zip", "w") as archive:
        for path in people["easy"].rglob("*.png"):
            archive.write(path, path.relative_to(people["easy"].parent))
    text = (
        "\ufeffconvention: Exact\nmodels:\n- {name: 007, weights: m.onnx}\n- card.yaml\ndatasets:\n- "
        "{name: no, kind: Real, path: set.zip}\n"
    )
    results = run(saved(text)).results
    assert (list(results["model"].unique()), list(results["dataset"].unique())) == (["007", "card"], ["no"])


def test_hostile_names_stay_text(run, small_study, tmp_path):
    small_study["models"][0]["name"] = "=cmd|<script>alert(1)</script>"
    small_study["datasets"][0]["name"] = "../[red]up"
    run(small_study, tmp_path / "out")
    assert "\n'=cmd" in (tmp_path / "out/results.csv").read_text()
    assert "<script>alert(1)" not in (tmp_path / "out/report.html").read_text()
    assert [path.name for path in (tmp_path / "out/pairs").iterdir()] == ["..%2F%5Bred%5Dup.csv"]


def test_a_remote_embedder_serves_models_by_name(run, small_study, models_folder, embedder_server):
    (models_folder / "served.yaml").write_text("weights: d48.onnx\nfamily: toys\n")
    found = run(small_study | {"models": ["served"]}, embedder=embedder_server.address).results
    assert list(found["value"]) == list(run(small_study).results["value"])
    assert set(found["family"]) == {"toys"}


def test_shards_merge_to_the_whole_study(run, study, tmp_path):
    whole = run(study, cache=tmp_path / "other")
    for index in range(3):
        run(study, shard=f"{index}/3")
    merged = run(study)
    assert merged.record.images_embedded == 0
    assert_frame_equal(merged.results, whole.results)
    assert_frame_equal(merged.agreement, whole.agreement)
