"""Real models on real faces, against figures from independent code."""

import os
from pathlib import Path

import pytest

import facegauge
from tests import processes

pytestmark = pytest.mark.slow

INPUTS = {
    "edgeface_xxs": {},
    "edgeface_xs": {},
    "mobilefacenet_ms1m": {"mean": [123.675, 116.28, 103.53], "std": [58.395, 57.12, 57.375]},
    "mobilefacenet_casia_112x96": {"std": 128, "fit": "crop"},
}
# From insightface's ten-fold function and direct counting: accuracy, its spread, EER, FMR100, FMR1000,
# ZeroFMR, and accuracy without the mirror.
LFW = {
    "edgeface_xxs": (0.99567, 0.00291, 0.00567, 0.00467, 0.00733, 0.01533, 0.99533),
    "edgeface_xs": (0.99550, 0.00269, 0.00500, 0.00367, 0.00767, 0.01333, 0.99517),
    "mobilefacenet_ms1m": (0.99400, 0.00281, 0.00633, 0.00533, 0.01167, 0.01833, 0.99383),
    "mobilefacenet_casia_112x96": (0.99100, 0.00389, 0.00933, 0.00933, 0.03033, 0.22600, 0.98933),
}
TWO_PAIRS = 2.01 / 3000


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    """FACEGAUGE_TEST_CACHE keeps the embeddings between runs."""
    return Path(os.environ.get("FACEGAUGE_TEST_CACHE") or tmp_path_factory.mktemp("real"))


@pytest.fixture
def measure(test_data, cache):
    def measure(name, dataset, **input):
        model = {"weights": str(test_data / f"models/{name}.onnx"), "input": INPUTS[name] | input}
        study = {
            "convention": "insightface",
            "models": [model],
            "datasets": [{"name": "set", "kind": "real", **dataset}],
        }
        result = facegauge.run_study(study, cache=cache)
        return result.results.set_index("metric")["value"], result.record

    return measure


@pytest.fixture
def lfw(test_data):
    return {"path": str(test_data / "faces/lfw_112.zip"), "pairs": str(test_data / "protocols/lfw_pairs.txt")}


@pytest.mark.parametrize("name", LFW)
def test_lfw_gives_the_reference_values(measure, lfw, name):
    accuracy, spread, *rates, unmirrored = LFW[name]
    found, record = measure(name, lfw)
    assert list(found[["accuracy", "accuracy_std"]]) == pytest.approx([accuracy, spread], abs=TWO_PAIRS / 2)
    assert list(found[["eer", "fmr100", "fmr1000", "zerofmr"]]) == pytest.approx(rates, abs=TWO_PAIRS)
    assert not [warning for warning in record.warnings if name in warning]
    assert measure(name, lfw | {"mirror": False})[0]["accuracy"] == pytest.approx(
        unmirrored, abs=TWO_PAIRS / 2
    )


@pytest.mark.parametrize("detector", ["yunet_n_dynamic", "face_detection_yunet_2023mar"])
def test_unaligned_photos_are_detected_and_aligned(measure, test_data, detector):
    detect = {"align": "detect", "detector": str(test_data / f"models/{detector}.onnx")}
    orl, _ = measure("edgeface_xs", {"path": str(test_data / "faces/orl.zip"), **detect})
    assert orl["fte"] <= 0.01
    assert orl["eer"] < 0.01
    cfp, _ = measure("edgeface_xs", {"path": str(test_data / "faces/cfp.zip"), **detect})
    assert cfp["fte"] <= 0.01
    assert cfp["accuracy"] >= 0.92


def test_raw_pixels_are_caught_by_a_study(measure, lfw):
    _, record = measure("edgeface_xxs", lfw | {"folds": [1, 2], "mirror": False}, mean=0, std=1)
    assert "Set `input: {color: rgb, mean: 127.5, std: 127.5}`" in "\n".join(record.warnings)


@pytest.mark.parametrize(("name", "color"), [("edgeface_xxs", "bgr"), *((name, "rgb") for name in INPUTS)])
def test_swapped_colours_alone_raise_an_alarm(test_data, lfw, cache, tmp_path, name, color):
    card = tmp_path / "card.yaml"
    card.write_text(
        str({"weights": str(test_data / f"models/{name}.onnx"), "input": INPUTS[name] | {"color": color}})
    )
    flags = ["--dataset", lfw["path"], "--pairs", lfw["pairs"], "--cache", cache]
    shown = processes.facegauge("models", "check", card, *flags, expect=int(color == "bgr")).stdout
    assert ("Set `input: {color: rgb, mean: 127.5, std: 127.5}`" if color == "bgr" else "No alarm.") in shown
