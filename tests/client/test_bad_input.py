"""Mistakes in a study stop it before any work. Unusable models and datasets fail only their own cells."""

import json
import shutil
import socket

import pytest

from facegauge import FacegaugeError
from tests import toys
from tests.processes import facegauge

GOOD = "models: [{name: m, weights: m.onnx}]\ndatasets: [{name: d, kind: real, path: d}]\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (GOOD + "conventoin: exact", "unknown key 'conventoin'. Did you mean 'convention'?"),
        (
            GOOD.replace("m.onnx", "m.onnx, input: {colour: bgr}"),
            "models, entry 1, input: unknown key 'colour'. Did you mean 'color'?",
        ),
        (GOOD.replace("m.onnx", "m.onnx, input: {mean: 0.5, std: 0.5}"), "For 0.5, write 127.5"),
        (GOOD.replace("m.onnx", "m.onnx, input: {mean: [1, 2]}"), "one number or three"),
        (GOOD.replace("kind: real, ", ""), "datasets, entry 1: the key 'kind' is missing"),
        (GOOD.replace("real", "fake"), "'real' or 'synthetic', not 'fake'"),
        (GOOD + "seed: 1\nseed: 2", "line 4: 'seed' is given twice"),
        (GOOD + "fid: {model: n}", "'n' is none of the models"),
        (GOOD.replace("[{name: m,", "[{name: M, weights: a.onnx}, {name: m,"), "two models are named 'M'"),
        (
            GOOD.replace("{name: m, weights: m.onnx}", "iresnet50.glint360"),
            "Did you mean 'iresnet50.glint360k'?",
        ),
        ("models: [\n", "line 2"),
        ("", "must hold `key: value` lines"),
    ],
)
def test_a_mistake_in_the_file_is_named(run, saved, text, message):
    with pytest.raises(FacegaugeError) as error:
        run(saved(text))
    assert message in str(error.value)


def test_every_missing_file_is_listed_before_any_work(study, saved, tmp_path):
    study["models"].append({"name": "gone", "weights": "gone.onnx"})
    study["datasets"].append({"name": "lost", "kind": "real", "path": "lost.bin"})
    shown = facegauge("run", saved(study), "--out", tmp_path / "out", "--cache", tmp_path / "cache", expect=2)
    assert "gone.onnx does not exist" in shown.stderr
    assert "lost.bin does not exist" in shown.stderr
    assert not (tmp_path / "cache").exists()


def test_failed_cells_show_everywhere_and_stop_no_others(small_study, people, saved, tmp_path):
    damaged = shutil.copytree(people["medium"], tmp_path / "damaged")
    for name in ("p003/1.png", "p020/2.png"):
        (damaged / name).write_bytes((damaged / name).read_bytes()[:200])
    (tmp_path / "one-class.txt").write_text("".join(f"1 p{n:03}/0.png p{n:03}/1.png\n" for n in range(20)))
    toys.channel_means(tmp_path / "grey.onnx", shape=("n", 1, 28, 28))
    toys.projection(tmp_path / "nan.onnx", then=[toys.node("Sqrt", "e", "y")])
    small_study["models"] += ["grey.onnx", "nan.onnx"]
    small_study["datasets"] += [
        {"name": "damaged", "kind": "real", "path": "damaged"},
        {"name": "one class", "kind": "real", "path": str(people["hard"]), "pairs": "one-class.txt"},
    ]
    shown = facegauge("run", saved(small_study), "--out", tmp_path / "out", expect=1)

    record = json.loads((tmp_path / "out/study.json").read_text())
    errors = {(cell["model"], cell["dataset"]): cell["error"] for cell in record["failed_cells"]}
    assert len(errors) == 8
    assert "p003/1.png" in errors["d48", "damaged"]
    assert "p020/2.png" in errors["d48", "damaged"]
    assert "0 non-mated" in errors["d48", "one class"]
    assert "input shape" in errors["grey", "easy"]
    assert errors["nan", "easy"].startswith("nan failed on p0")
    assert "d48,easy,real,accuracy," in (tmp_path / "out/results.csv").read_text()
    for output in (shown.stdout, shown.stderr, (tmp_path / "out/report.html").read_text()):
        assert "input shape" in output


def test_a_nan_row_names_its_image_and_is_never_cached(run, people, tmp_path):
    folder = shutil.copytree(people["easy"], tmp_path / "people")
    (folder / "p011/2.png").write_bytes(toys.encoded(toys.flat(0)))
    nodes = [
        toys.node("ReduceMax", "x", "top", axes=[1, 2, 3], keepdims=1),
        toys.node("AveragePool", "x", "pooled", kernel_shape=[28, 28], strides=[28, 28]),
        toys.node("Sqrt", "top", "root"),
        toys.node("Mul", "pooled root", "y"),
    ]
    model = toys.save_model(tmp_path / "fragile.onnx", nodes)
    for _ in range(2):
        (cell,) = run(models=[model], real=[folder]).failed_cells
        assert "fragile failed on p011/2.png in people" in cell.error


def test_photos_of_another_size_ask_for_alignment(run, networks, tmp_path):
    for index in range(12):
        (tmp_path / f"photos/{index // 3}").mkdir(parents=True, exist_ok=True)
        (tmp_path / f"photos/{index // 3}/{index}.png").write_bytes(
            toys.encoded(toys.blocks(index, (250, 250)))
        )
    with pytest.raises(FacegaugeError, match=r"250 x 250 pixels.*`align: detect`"):
        run(models=[networks["d48"]], real=[tmp_path / "photos"])
    assert not run(models=[networks["d48"]], real=[tmp_path / "photos"], align="resize").failed_cells


@pytest.mark.parametrize("service", ["embedder", "scorer", "analyzer"])
def test_a_service_that_is_down_is_named_before_any_work(run, small_study, tmp_path, service):
    with socket.socket() as unserved:
        unserved.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unserved.getsockname()[1]}"
        with pytest.raises(FacegaugeError, match=f"{service} at {address}.*facegauge serve {service}"):
            run(small_study, **{service: address})
    assert not (tmp_path / "cache").exists()


def test_weights_that_a_remote_embedder_lacks_are_named(run, small_study, embedder_server, tmp_path):
    small_study["models"] = [str(toys.projection(tmp_path / "local.onnx", seed=99))]
    with pytest.raises(FacegaugeError, match=r"local.*--models folder"):
        run(small_study, embedder=embedder_server.address)


def test_someone_elses_results_are_not_overwritten(run, small_study, tmp_path):
    (tmp_path / "results.csv").write_text("mine")
    with pytest.raises(FacegaugeError, match="would overwrite"):
        run(small_study, tmp_path)
    assert (tmp_path / "results.csv").read_text() == "mine"


def test_a_users_table_with_an_outputs_name_is_not_overwritten(run, small_study, tmp_path):
    (tmp_path / "groups.csv").write_text("mine")
    with pytest.raises(FacegaugeError, match=r"would overwrite .*groups\.csv"):
        run(small_study, tmp_path)


def some_pairs(count):
    return "".join(
        f"1 p{n:03}/0.png p{n:03}/1.png\n0 p{n:03}/2.png p{n + 1:03}/3.png\n" for n in range(count)
    )


def test_a_list_is_never_matched_against_a_neighbouring_dataset(run, networks, people, tmp_path):
    shutil.copytree(people["easy"], tmp_path / "sets/CemiFace")
    (tmp_path / "sets/DCFace_ann.txt").write_text(some_pairs(20))
    with pytest.raises(FacegaugeError, match="no folder DCFace beside it"):
        run(models=[networks["d48"]], synthetic=[tmp_path / "sets/DCFace_ann.txt"])


def test_the_current_folder_does_not_change_a_study_files_list(
    run, networks, people, saved, tmp_path, monkeypatch
):
    (shutil.copytree(people["easy"], tmp_path / "set") / "pairs.txt").write_text(some_pairs(20))
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "elsewhere/pairs.txt").write_text(some_pairs(11))
    monkeypatch.chdir(tmp_path / "elsewhere")
    dataset = {"name": "set", "kind": "real", "path": "set", "pairs": "pairs.txt"}
    result = run(saved({"models": [str(networks["d48"])], "datasets": [dataset]}))
    assert result.record.datasets[0].counts["mated_pairs"] == 20


def test_an_aligned_copy_keeps_its_list_and_admits_what_it_lost(run, networks, people, tmp_path):
    source = shutil.copytree(people["easy"], tmp_path / "set")
    (source / "p023/0.png").write_bytes(b"damaged")
    (tmp_path / "mine.txt").write_text(some_pairs(20))
    align = ["datasets", "align", "set", "--align", "resize"]
    facegauge(*align, "--out", "listed", "--pairs", "mine.txt", cwd=tmp_path)
    facegauge(*align, "--out", "whole", cwd=tmp_path)

    result = run(models=[networks["d48"]], real=[tmp_path / "listed", tmp_path / "whole"])
    listed, whole = result.record.datasets
    assert (listed.counts["mated_pairs"], listed.comparable, whole.comparable) == (20, True, False)
    assert "lacks 1 images that could not be aligned: p023/0.png" in "\n".join(result.record.warnings)


def test_models_with_one_file_name_are_told_apart_by_their_folders(run, people, tmp_path):
    for seed, folder in enumerate("ab"):
        (tmp_path / folder).mkdir()
        toys.projection(tmp_path / folder / "model.onnx", seed)
    result = run(models=sorted(tmp_path.glob("*/model.onnx")), real=[people["easy"]])
    assert list(result.results["model"].unique()) == ["a/model", "b/model"]
