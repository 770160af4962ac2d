import io
import json
import subprocess
import sys
import zipfile

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from facegauge.cli.main import app
from facegauge_common.errors import InvalidInputError
from tests.datasets import builders as build
from tests.datasets.opened import benchmark, pairs_of, people_in

PEOPLE = build.plain_people(4, 4, size=(50, 60))


def run(*arguments):
    return CliRunner().invoke(app, ["datasets", *map(str, arguments)], catch_exceptions=False).stdout


def _color(data):
    return Image.open(io.BytesIO(data)).getpixel((25, 25))


def test_the_entry_and_the_command_import_nothing_heavy():
    code = "import sys, facegauge.datasets.spec, facegauge.cli.commands.datasets; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"numpy", "pandas", "pyarrow", "grpc"} & set(modules.split())


def test_inspect_and_pairs(tmp_path):
    path = build.write_zip(tmp_path / "faces.zip", build.identity_files(PEOPLE))
    found = json.loads(run("inspect", path, "--json", "--sample", 40, "--seed", 3))
    expected = {
        "format": "identities",
        "container": "zip",
        "identities": 4,
        "images": 16,
        "pairs": 40,
        "sizes": {"50x60": 16},
    }
    assert {name: found[name] for name in expected} == expected
    run("pairs", path, "--out", tmp_path / "new/pairs.csv", "--sample", 40, "--seed", 3)
    assert found["fingerprint"] in run("inspect", path, "--pairs", tmp_path / "new/pairs.csv")
    with pytest.raises(InvalidInputError, match="one of the inputs"):
        run("pairs", path, "--out", path)
    with pytest.raises(InvalidInputError, match=r"--format 'lwf'.*'lfw'"):
        run("inspect", path, "--format", "lwf")


@pytest.mark.parametrize(
    ("name", "pairs", "why"),
    [("small_lfw.bin", 10, "0 non-mated"), ("pairs_CPLFW.txt", 6000, "no images beside")],
)
def test_inspect_counts_a_list_that_cannot_be_used(name, pairs, why, test_data):
    result = CliRunner().invoke(app, ["datasets", "inspect", str(test_data / "protocols" / name), "--json"])
    assert json.loads(result.stdout)["pairs"] == pairs
    assert why in str(result.exception)


@pytest.mark.parametrize("container", ["tar.gz", "recordio-classic", "webdataset", "bin"])
def test_an_aligned_copy_opens_with_the_same_pairs(container, tmp_path):
    if container == "bin":
        path = build.write_bin(tmp_path / "a.bin", PEOPLE, build.some_pairs(PEOPLE, 20))
    else:
        path = build.CONTAINERS[container](tmp_path, PEOPLE)
    run("align", path, "--out", tmp_path / "copy", "--align", "resize")
    original, copy = (pairs_of(benchmark(each)) for each in (path, tmp_path / "copy"))
    assert [(_color(a), _color(b), mated) for a, b, mated in copy] == [
        (_color(a), _color(b), mated) for a, b, mated in original
    ]
    assert Image.open(io.BytesIO(copy[0][0])).size == (112, 112)
    with pytest.raises(InvalidInputError, match="not an empty folder"):
        run("align", path, "--out", tmp_path / "copy", "--align", "resize")


def test_an_aligned_copy_of_ijb_is_not_warped_again(tmp_path):
    landmarks = {data: build.ARCFACE_POINTS * 0.4 for images in PEOPLE.values() for data in images}
    path = build.write_zip(tmp_path / "ijb.zip", build.ijb_files(PEOPLE, landmarks=landmarks))
    run("align", path, "--out", tmp_path / "copy")
    original, copy = benchmark(path), benchmark(tmp_path / "copy/IJBC")
    assert (original.align, copy.align) == ("landmarks", "none")
    assert np.array_equal(copy.protocol.templates, original.protocol.templates)
    assert list(map(_color, copy.read(range(16)))) == list(map(_color, original.read(range(16))))


def test_a_name_in_a_record_file_cannot_lead_out_of_the_copy(tmp_path):
    path = build.write_parquet(tmp_path / "set", {"../escaped": PEOPLE["p00"], "b": PEOPLE["p01"]})
    with pytest.raises(InvalidInputError, match="points outside"):
        run("align", path, "--out", tmp_path / "copy", "--align", "resize")
    assert [entry.name for entry in tmp_path.iterdir()] == ["set"]


def test_faces_that_are_not_found_are_listed_by_name(test_data, tmp_path):
    with zipfile.ZipFile(test_data / "faces/orl.zip") as archive:
        files = {f"s{who}/{n}.pgm": archive.read(f"orl/s{who}/{n}.pgm") for who in (1, 2) for n in (1, 2)}
    path = build.write_zip(
        tmp_path / "a.zip", files | {"s1/wall.png": build.png(5), "s2/cut.jpg": b"\xff\xd8\xff"}
    )
    printed = run(
        "align", path, "--out", tmp_path / "copy", "--detector", test_data / "models/yunet_n_dynamic.onnx"
    )
    assert [line.split(":")[0] for line in printed.splitlines()[:2]] == [
        "Left out s1/wall.png",
        "Left out s2/cut.jpg",
    ]
    assert {name: len(images) for name, images in people_in(tmp_path / "copy").items()} == {"s1": 2, "s2": 2}
