"""A wrongly fed model is noticed, and the right setting is named."""

import weakref

import numpy as np
import pytest

from facegauge_embedder.backends.onnx_network import OnnxNetwork
from tests import toys
from tests.processes import facegauge


@pytest.fixture(scope="module")
def scales_inside(tmp_path_factory):
    """Wants raw pixels. Under the default card it sees an almost black image."""
    nodes = [
        toys.node("AveragePool", "x", "pooled", kernel_shape=[28, 28], strides=[28, 28]),
        toys.node("Sub", "pooled middle", "centred"),
        toys.node("Max", "centred floor", "y"),
    ]
    path = tmp_path_factory.mktemp("checks") / "inside.onnx"
    return toys.save_model(path, nodes, middle=np.float32(127.5), floor=np.float32(-120))


def test_a_study_flags_a_model_that_scales_pixels_itself(run, scales_inside, people):
    result = run(models=[scales_inside], real=[people["easy"]])
    warnings = "\n".join(result.record.warnings)
    assert "inside has collapsed" in warnings
    assert "inside is probably fed wrongly" in warnings
    assert "mean: 0, std: 1}" in warnings
    assert result.record.models[0].card["input"]["std"] == [127.5] * 3
    assert run(models=[scales_inside], real=[people["easy"]]).record.images_embedded == 0


def test_trying_other_settings_keeps_one_more_model_loaded(run, scales_inside, people, monkeypatch):
    alive, counts, load = weakref.WeakSet(), [], OnnxNetwork.__init__

    def counted(network, *arguments):
        counts.append(len(alive))
        alive.add(network)
        load(network, *arguments)

    monkeypatch.setattr(OnnxNetwork, "__init__", counted)
    run(models=[scales_inside], real=[people["easy"]])
    assert len(counts) >= 10
    assert max(counts) == 2


def test_a_correct_card_raises_no_alarm(run, scales_inside, people):
    card = {"weights": str(scales_inside), "input": {"mean": 0, "std": 1}, "published_scores": {"easy": 0.9}}
    assert not [
        warning
        for warning in run(models=[card], real=[people["easy"]]).record.warnings
        if "inside" in warning
    ]


def test_a_score_below_the_authors_is_flagged(run, networks, people):
    card = {"weights": str(networks["d8"]), "published_scores": {"Easy": 0.999}}
    warnings = "\n".join(run(models=[card], real=[people["easy"]]).record.warnings)
    assert "its authors report 0.9990" in warnings


def test_the_command_exits_with_1_on_an_alarm_alone(scales_inside, networks, people):
    alarmed = facegauge("models", "check", scales_inside, "--dataset", people["easy"], expect=1)
    assert "with RGB and raw 0 to 255" in alarmed.stdout or "with BGR and raw 0 to 255" in alarmed.stdout
    assert "No alarm." in facegauge("models", "check", networks["d48"], "--dataset", people["easy"]).stdout
    assert "112 x 112 pixels to 48 values" in facegauge("models", "check", networks["d48"]).stdout
