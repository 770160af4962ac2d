"""Templates, searches and failures to enrol, from files to results, against plain NumPy."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import normalize

from tests import toys
from tests.datasets import builders
from tests.processes import facegauge


@pytest.fixture(scope="module")
def encoded_people(people):
    return {
        person.name: [path.read_bytes() for path in sorted(person.iterdir())]
        for person in sorted(people["hard"].iterdir())
    }


def views(paths):
    images = [np.asarray(Image.open(path)) for path in paths]
    return toys.projected(images, 12, 12), toys.projected([image[:, ::-1] for image in images], 12, 12)


def metrics_of(result):
    return result.results.set_index("metric")["value"]


@pytest.mark.parametrize(
    ("convention", "pooling"), [("exact", None), ("exact", "N1D0"), ("exact", "N0D1"), ("borsukiewicz", None)]
)
def test_templates_are_pooled_as_named(
    run, networks, encoded_people, address_of, tmp_path, convention, pooling
):
    builders.write_folder(tmp_path / "ijb", builders.ijb_files(encoded_people))
    dataset = {"name": "templates", "kind": "real", "path": str(tmp_path / "ijb"), "pooling": pooling}
    study = {"convention": convention, "models": [networks["d12"]], "datasets": [dataset]}
    found = metrics_of(run(study, embedder=address_of("embedder"), scorer=address_of("scorer")))

    members, faces, pairs = (
        pd.read_csv(tmp_path / f"ijb/IJBC/meta/ijbc_{name}.txt", sep=" ", header=None)
        for name in ("face_tid_mid", "name_5pts_score", "template_pair_label")
    )
    both = views(tmp_path / "ijb/IJBC/loose_crop" / name for name in members[0])
    rows = sum(map(normalize, both)) if convention == "borsukiewicz" else sum(both)
    rows = normalize(rows) if pooling == "N0D1" else rows
    rows = rows if pooling == "N1D0" else rows * faces[[11]].to_numpy()
    templates = pd.DataFrame(rows).groupby([members[1], members[2]]).mean().groupby(level=0).sum()
    scores = (normalize(templates.loc[pairs[0]]) * normalize(templates.loc[pairs[1]])).sum(axis=1)
    assert found["auc"] == pytest.approx(roc_auc_score(pairs[2], scores))
    assert found["rank1"] == pytest.approx(np.mean(scores.reshape(24, 24).argmax(axis=0) == np.arange(24)))
    assert "accuracy" not in found
    assert found["auc"] < 1


def test_probes_are_searched_among_the_gallery_and_distractors(
    run, networks, encoded_people, address_of, tmp_path
):
    distractors = [toys.encoded(toys.blocks([9, index])) for index in range(60)]
    builders.write_folder(tmp_path / "tiny", builders.tinyface_files(encoded_people, distractors))
    remote = {"embedder": address_of("embedder"), "scorer": address_of("scorer")}
    result = run(out=tmp_path / "out", models=[networks["d12"]], real=[tmp_path / "tiny"], **remote)

    root = tmp_path / "tiny/tinyface/Testing_Set"
    probes, gallery = list(root.glob("Probe/*")), list(root.glob("Gallery_*/*"))
    order = np.argsort(-normalize(sum(views(probes))) @ normalize(sum(views(gallery))).T)
    probe_ids, gallery_ids = (
        np.array([path.name.split("_")[0] for path in paths]) for paths in (probes, gallery)
    )
    is_mate = gallery_ids[order] == probe_ids[:, None]
    expected = [is_mate[:, :rank].any(axis=1).mean() for rank in (1, 5, 20)]
    assert list(metrics_of(result)[["rank1", "rank5", "rank20"]]) == pytest.approx(expected)
    assert "CMC" in (tmp_path / "out/report.html").read_text()


@pytest.fixture
def red_blind_detector(tmp_path):
    """RetinaFace's outputs, with the template's landmarks. It is sure only of an image that has some red."""
    count = 2 * (24**2 + 12**2 + 6**2)
    anchor = 2 * (24**2 + 4 * 12 + 6) + 1
    only_anchor, points = np.zeros((1, count, 2), np.float32), np.zeros((1, count, 10), np.float32)
    only_anchor[0, anchor, 1] = 1
    points[0, anchor] = ((builders.ARCFACE_POINTS * 160 / 112 + 32 - [104, 72]) / 12.8).ravel()
    nodes = [
        toys.node("ReduceMax", "x", "top", axes=[2, 3], keepdims=0),
        toys.node("MatMul", "top red", "reddest"),
        toys.node("Add", "reddest black", "above"),
        toys.node("Mul", "above anchor", "face"),
        toys.node("Add", "face background", "classes"),
        toys.node("Identity", "b", "boxes"),
        toys.node("Identity", "p", "points"),
    ]
    weights = {"red": np.float32([[0], [0], [1]]), "black": np.float32(123), "background": np.float32([5, 0])}
    weights |= {"anchor": only_anchor, "b": np.zeros((1, count, 4), np.float32), "p": points}
    path = tmp_path / "retinaface.onnx"
    return toys.save_model(
        path, nodes, shape=(1, 3, 192, 192), outputs=("boxes", "classes", "points"), **weights
    )


def test_a_face_that_is_not_found_is_an_error_in_accuracy_alone(run, networks, red_blind_detector, tmp_path):
    folder = toys.write_people(tmp_path / "people", 20, noise=1)
    (folder / "p007/1.png").write_bytes(toys.encoded(toys.flat((0, 200, 200))))
    options = {
        "models": [networks["d48"]],
        "real": [folder],
        "align": "detect",
        "detector": red_blind_detector,
    }
    result = run(out=tmp_path / "out", **options)

    pairs = pd.read_csv(tmp_path / "out/pairs/people.csv")
    found = metrics_of(result)
    assert result.record.datasets[0].failed_to_enrol == ["p007/1.png"]
    assert (found["fte"], found["eer"]) == (1 / 80, 0)
    assert found["accuracy"] == pytest.approx(1 - (pairs == "p007/1.png").any(axis=1).mean())
    assert "p007/1.png" in (tmp_path / "out/report.html").read_text()
    assert run(**options, seed=0, convention="insightface").record.images_embedded == 0

    copy = ["datasets", "align", folder, "--out", tmp_path / "aligned", "--detector", red_blind_detector]
    shown = facegauge(*copy)
    assert "p007/1.png" in shown.stdout + shown.stderr
