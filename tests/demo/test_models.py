import numpy as np
import onnx
import pytest
import yaml
from onnx import TensorProto, helper
from onnx.reference import ReferenceEvaluator

from facegauge.demo.features import Features
from facegauge.demo.models import FAMILIES, write_models


@pytest.mark.parametrize("edges", [False, True])
def test_features_in_numpy_equal_their_graph(edges):
    features = Features(4, edges=edges, rows=(32, 50), columns=(22, 44))
    images = np.random.default_rng(0).uniform(-1, 1, (2, 3, 112, 112)).astype(np.float32)
    ports = [[helper.make_tensor_value_info(name, TensorProto.FLOAT, None)] for name in ("x", "y")]
    graph = helper.make_graph(features.nodes("x", "y"), "features", *ports)
    (expected,) = ReferenceEvaluator(helper.make_model(graph)).run(None, {"x": images})
    np.testing.assert_allclose(features.of(images), expected, atol=1e-4)


def test_a_seed_decides_the_weights_and_each_has_a_card(tmp_path):
    cards = write_models(tmp_path / "a", seed=0, identities=10, families=FAMILIES[4:])
    write_models(tmp_path / "b", seed=0, identities=10, families=FAMILIES[4:])
    assert len(cards) == 6
    for card in cards:
        weights = tmp_path / "a" / card["weights"]
        onnx.checker.check_model(weights, full_check=True)
        assert weights.read_bytes() == (tmp_path / "b" / card["weights"]).read_bytes()
        assert yaml.safe_load(weights.with_suffix(".yaml").read_text()) == card
