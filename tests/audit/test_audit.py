"""Whole runs on toy people, whose faults are planted."""

import pickle
import shutil

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import facegauge
from facegauge.audit.tables import AuditTables
from facegauge_analyzer.service import AnalyzerService
from facegauge_common.errors import InvalidInputError, NotFoundError
from tests import toys


@pytest.fixture(scope="module")
def material(tmp_path_factory):
    root = tmp_path_factory.mktemp("audit")
    for name, seed, dimension in (("good", 0, 256), ("fair", 1, 24)):
        toys.projection(root / f"{name}.onnx", seed, dimension)
    real = toys.write_people(root / "real", people=40, images_each=4, seed=1, noise=15)
    made = toys.write_people(root / "made", people=40, images_each=4, seed=2, noise=15)
    toys.write_people(root / "clean", people=20, images_each=3, seed=3, noise=15)
    for source, target in ((real / "p003", made / "leaked"), (made / "p007", made / "twin")):
        target.mkdir()
        for image in ("2.png", "3.png"):
            (source / image).rename(target / image)
    return root


def run(material, *datasets, out=None, analyzer=None, **settings):
    entries = {
        "real": {"name": "real", "kind": "real", "path": str(material / "real"), "sample": 400},
        "made": {"name": "made", "kind": "synthetic", "path": str(material / "made"), "sample": 400},
        "clean": {"name": "clean", "kind": "synthetic", "path": str(material / "clean"), "sample": 120},
    }
    study = {
        "models": [str(material / "good.onnx"), str(material / "fair.onnx")],
        "datasets": [entries[each] if isinstance(each, str) else each for each in datasets],
        "resamples": 0,
        "fid": False,
        **settings,
    }
    return facegauge.run_study(study, out, analyzer=analyzer, progress=False)


def skipped(result):
    return {(row.dataset, row.check): row.reason for row in result.audit_skipped.itertuples()}


def test_a_run_finds_the_duplicate_and_the_leak(material, tmp_path, address_of, monkeypatch):
    monkeypatch.setenv("FACEGAUGE_CACHE", str(tmp_path / "cache"))
    result = run(material, "real", "made", "clean", out=tmp_path / "out", analyzer=address_of("analyzer"))

    duplicates = result.audit_duplicates[["dataset", "identity_a", "identity_b"]]
    assert duplicates.to_numpy().tolist() == [["made", "p007", "twin"]]
    leaked = result.audit_nearest.query("leaked")[["dataset", "identity", "reference", "nearest"]]
    assert leaked.to_numpy().tolist() == [["made", "leaked", "real", "p003"]]
    assert result.audit["duplicate_identities"].tolist() == [0, 2, 0]
    assert result.audit["leaked_identities"].tolist() == [pd.NA, 1, 0]
    assert any("made: 1 of 42 identities look like people in real" in each for each in result.record.warnings)
    assert pd.read_csv(tmp_path / "out" / "audit_nearest.csv")["identity"].iloc[0] == "leaked"
    assert "Near-duplicate identities in made" in (tmp_path / "out" / "report.html").read_text()


def test_a_rerun_asks_nothing_and_gives_the_same(material, monkeypatch):
    first = run(material, "real", "made")
    for call in ("MatchIdentities", "AuditPairs"):
        monkeypatch.delattr(AnalyzerService, call)
    again = run(material, "real", "made")
    assert again.record.images_embedded == 0
    for name in AuditTables.__annotations__:
        pd.testing.assert_frame_equal(getattr(again, name), getattr(first, name))


def test_switched_off_it_leaves_only_headers(material, tmp_path):
    run(material, "real", "made", out=tmp_path)
    run(material, "real", "made", out=tmp_path, audit=False)
    for name in [*AuditTables.__annotations__, "groups"]:
        assert len((tmp_path / f"{name}.csv").read_text().splitlines()) == 1


def test_a_reference_that_is_not_benchmarked(material):
    reference = {"name": "training", "path": str(material / "real")}
    result = run(material, "made", audit={"model": "good", "reference": [reference]})
    assert set(result.results["dataset"]) == {"made"}
    assert result.audit_nearest.query("leaked")["nearest"].tolist() == ["p003"]
    assert result.audit_leakage[["reference", "reference_identities"]].to_numpy().tolist() == [
        ["training", 40]
    ]
    assert "no reference set" in skipped(run(material, "made"))["made", "leakage"]


def test_the_default_model_is_the_best_healthy_one(material, tmp_path):
    blind = toys.channel_means(tmp_path / "blind.onnx")
    result = run(material, "real", models=[str(blind), str(material / "good.onnx")])
    assert result.audit["model"].tolist() == ["good"]


def listed_pairs():
    mated = [(f"p{n:03}/0.png", f"p{n:03}/1.png", 1) for n in range(8)]
    return mated + [(f"p{n:03}/0.png", f"p{(n + 1) % 8:03}/1.png", 0) for n in range(8)]


def test_a_list_with_wrong_labels_repeats_and_low_coverage(material, tmp_path):
    pairs = [*listed_pairs(), ("p000/0.png", "p005/0.png", 1), ("p001/1.png", "p001/0.png", 1)]
    pairs += [("p002/0.png", "p002/1.png", 0), ("p004/0.png", "p004/0.png", 1)]
    pd.DataFrame(pairs, columns=["left", "right", "label"]).to_csv(tmp_path / "pairs.csv", index=False)
    entry = {
        "name": "x",
        "kind": "real",
        "path": str(material / "real"),
        "pairs": str(tmp_path / "pairs.csv"),
    }
    result = run(material, entry)

    assert sorted(result.audit_label_errors["pair"]) == [17, 19]
    repeats = result.audit_repeats[["pair", "first_pair", "conflicting"]]
    assert repeats.to_numpy().tolist() == [[18, 2, False], [19, 3, True]]
    row = result.audit.iloc[0]
    assert (row.repeated_pairs, row.conflicting_pairs, row.same_image_pairs) == (2, 1, 1)
    assert (row.identity_coverage, row.image_coverage) == (8 / 40, 16 / 158)
    assert "at least 10 identities" in skipped(result)["x", "duplicates"]


def test_a_set_without_identities_gets_what_can_be_computed(material, tmp_path):
    pairs = [(n, (n + apart) % 40) for n in range(40) for apart in (0, 1)]
    files = [
        material / "real" / f"p{who:03}" / f"{side}.png" for pair in pairs for side, who in enumerate(pair)
    ]
    pack = ([file.read_bytes() for file in files], [a == b for a, b in pairs])
    (tmp_path / "pack.bin").write_bytes(pickle.dumps(pack))
    result = run(material, {"name": "pack", "kind": "real", "path": str(tmp_path / "pack.bin")}, "made")

    row = result.audit.iloc[0]
    assert row.separability > 4
    assert 0 < row.diversity < 0.2
    assert (row.label_errors, row.repeated_pairs) == (0, 0)
    assert pd.isna(row[["identities", "duplicate_identities", "identity_coverage"]]).all()
    assert set(skipped(result)) == {("pack", "duplicates"), ("pack", "coverage")}
    assert result.audit_nearest.query("leaked")["identity"].tolist() == ["leaked"]


def test_a_gallery_set_is_audited_by_its_identities(material, tmp_path):
    for image in (material / "made").glob("*/*.png"):
        folder = tmp_path / ("probe" if image.stem in "02" else "gallery") / image.parent.name
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(image, folder)
    result = run(material, {"name": "search", "kind": "real", "path": str(tmp_path)})
    assert result.audit_duplicates["identity_b"].tolist() == ["twin"]
    assert "no list of image pairs" in skipped(result)["search", "label_errors"]


def test_a_refused_check_costs_no_results(material, tmp_path, monkeypatch):
    monkeypatch.setenv("FACEGAUGE_CACHE", str(tmp_path))
    monkeypatch.setattr("facegauge_analyzer.audit_requests.MAX_IDENTITIES", 5)
    result = run(material, "clean")
    assert "at most 5 identities" in skipped(result)["clean", "duplicates"]
    assert any("audit is incomplete" in each for each in result.record.warnings)
    assert not result.failed_cells


@pytest.mark.parametrize(
    ("audit", "words"),
    [
        ({"model": "god"}, "Did you mean 'good'"),
        ({"reference": ["rael"]}, "Did you mean 'real'"),
        ({"referense": ["real"]}, "Did you mean 'reference'"),
        ({"reference": [{"name": "real", "path": "x"}]}, "two datasets are named"),
        ({"reference": [{"name": "x", "path": "x", "pairs": "y"}]}, "does not apply"),
        ({"reference": [{"name": "x", "path": "nowhere"}]}, "does not exist"),
    ],
)
def test_mistakes_in_the_entry(material, audit, words):
    with pytest.raises((InvalidInputError, NotFoundError), match=words):
        run(material, "real", audit=audit)


def test_templates_that_are_mates_count_as_one_person(material, tmp_path):
    members = [(f"p{n:03}/{image}.png", f"t{n}_{image}") for n in range(40) for image in range(2)]
    pairs = [(f"t{n}_0", f"t{(n + apart) % 40}_1", 1 - apart) for n in range(40) for apart in (0, 1)]
    entry = {"name": "pooled", "kind": "real", "path": str(material / "real")}
    for key, rows, columns in (
        ("templates", members, "image template"),
        ("pairs", pairs, "left right label"),
    ):
        entry[key] = str(tmp_path / f"{key}.csv")
        pd.DataFrame(rows, columns=columns.split()).to_csv(entry[key], index=False)
    result = run(material, entry, "made")
    assert result.audit_leakage[["reference_identities", "leaked"]].to_numpy().tolist() == [[40, 1]]
    assert 0 < result.audit["diversity"][0] < 0.2


def test_embeddings_from_a_file_are_audited(material, tmp_path):
    files = sorted((material / "made").glob("*/*.png"))
    rows = toys.projected([np.asarray(Image.open(file)) for file in files], dimension=256)
    np.savez(tmp_path / "m.npz", names=[f"{file.parent.name}/{file.name}" for file in files], embeddings=rows)
    reference = {"name": "training", "path": str(material / "real")}
    result = run(material, "made", models=[str(tmp_path / "m.npz")], audit={"reference": reference})
    assert result.audit_duplicates["identity_b"].tolist() == ["twin"]
    assert skipped(result) == {("made", "leakage"): "m has no embeddings of training."}
