"""A rewritten graph gives what ONNX Runtime gives for the original, or is not used."""

import shutil

import numpy as np
import pytest
from numpy.testing import assert_allclose

from facegauge_embedder.backends.base import relative_error
from facegauge_embedder.backends.onnx_network import prepare, run
from facegauge_embedder.card import ModelCard
from facegauge_embedder.library import with_hash
from facegauge_embedder.loading import load_locally
from facegauge_embedder.rewriting import batch_last, layout, network, prelu, winograd
from facegauge_embedder.rewriting.source import SourceGraph
from facegauge_embedder.rewriting.verdicts import Verdict
from facegauge_embedder.weights import identify
from tests import toys


class Net:
    """Builds a seeded network one layer at a time."""

    def __init__(self, seed):
        self.rng, self.nodes, self.weights = np.random.default_rng(seed), [], {}

    def add(self, operator, *operands, **attributes):
        names = []
        for operand in operands:
            names.append(operand if isinstance(operand, str) else f"w{len(self.weights)}")
            if not isinstance(operand, str):
                self.weights[names[-1]] = operand.astype(np.float32)
        self.nodes.append(toys.node(operator, " ".join(names), f"t{len(self.nodes)}", **attributes))
        return self.nodes[-1].output[0]

    def conv(self, x, inputs, outputs, kernel=(3, 3), pads=(1, 1, 1, 1), group=1, **attributes):
        weights = self.rng.normal(size=(outputs, inputs // group, *kernel)) / np.sqrt(
            inputs / group * np.prod(kernel)
        )
        bias = [self.rng.normal(size=outputs)] * self.rng.integers(2)
        return self.add("Conv", x, weights, *bias, pads=pads, group=group, **attributes)

    def norm(self, x, channels):
        gain, bias, mean = self.rng.normal(size=(3, channels))
        # As in trained networks, some channels are dead.
        gain[:3] = 0, 1e-30, -1e-15
        return self.add("BatchNormalization", x, gain, bias, mean, self.rng.uniform(0.5, 2, channels))

    def prelu(self, x, channels, slopes=(-0.5, 0, 0.25, 1.5)):
        return self.add("PRelu", x, self.rng.choice(slopes, (channels, 1, 1)))

    def block(self, x, width):
        inner = self.prelu(self.norm(self.conv(self.norm(x, width), width, width), width), width)
        return self.add("Add", self.norm(self.conv(inner, width, width), width), x)

    def save(self, path, x, size):
        nodes = [*self.nodes, toys.node("Flatten", x, "y")]
        return toys.save_model(path, nodes, shape=("n", 3, *size), **self.weights)


def faces(count, size):
    return np.random.default_rng(0).integers(0, 256, (count, *size, 3), dtype=np.uint8)


def odd_network(path, seed):
    """Every kind of layer that the rewrite handles, and some that it must leave, in a seeded order."""
    net, width = Net(seed), 32
    size = tuple(net.rng.integers(17, 30, 2).tolist())
    layers = [
        lambda x: net.block(x, width),
        lambda x: net.conv(x, width, width, strides=(2, 2)),
        lambda x: net.conv(x, width, width, pads=(0, 1, 2, 0)),
        lambda x: net.conv(x, width, width, kernel=(1, 1), pads=(0, 0, 0, 0)),
        lambda x: net.conv(x, width, width, kernel=(1, 5), pads=(0, 2, 0, 2)),
        lambda x: net.conv(x, width, width, group=width),
        lambda x: net.conv(x, width, width, dilations=(2, 2), pads=(2, 2, 2, 2)),
        lambda x: net.prelu(x, width, slopes=(1, 0.5)),
        lambda x: net.add("Relu", net.norm(x, width)),
        lambda x: net.add("Add", x, net.add("Mul", x, net.add("Sigmoid", net.add("GlobalAveragePool", x)))),
        lambda x: net.add(
            "Add", x, net.conv(net.add("GlobalAveragePool", x), width, width, (1, 1), (0, 0, 0, 0))
        ),
    ]
    x = net.prelu(net.conv("x", 3, width), width)
    for index in net.rng.permutation(len(layers)):
        x = layers[index](x)
    return net.save(path, x, size), size


@pytest.mark.parametrize("tile", winograd.TILE_SIZES)
def test_the_transforms_compute_a_three_tap_filter(tile):
    rng, matrices = np.random.default_rng(tile), winograd.transforms(tile)
    data, taps = rng.normal(size=tile + 2), rng.normal(size=3)
    assert_allclose(
        matrices.output @ ((matrices.kernel @ taps) * (matrices.input @ data)), np.correlate(data, taps)
    )


@pytest.mark.parametrize("seed", range(16))
def test_each_rewrite_computes_the_original_graph(tmp_path, seed, monkeypatch):
    if seed % 2:
        monkeypatch.setattr(layout, "_STRIP_BYTES", 1)
    path, size = odd_network(tmp_path / "net.onnx", seed)
    prepared = prepare(ModelCard(name="net", weights=""), path)
    source, batch = SourceGraph(prepared.model), faces(layout.BATCH, size)
    expected = run(prepared.session, batch)
    for graph in (batch_last.rewrite(source, 7), batch_last.rewrite(source, 4), prelu.rewrite(source)):
        assert relative_error(graph.open(prepared.model)(batch), expected) < 5e-5


@pytest.fixture
def resnet(tmp_path, monkeypatch):
    """A loaded network, what its original graph gives, and its verdicts, which are all "faster" so far."""
    monkeypatch.setenv("FACEGAUGE_CACHE", str(tmp_path / "cache"))
    net = Net(0)
    path = net.save(tmp_path / "resnet.onnx", net.block(net.conv("x", 3, 128), 128), (14, 14))
    card = with_hash(ModelCard(name="resnet", weights=""), identify(path))
    verdicts = [Verdict(card.fingerprint, name) for name in ("winograd 7x7", "winograd 4x4", "blocked prelu")]
    for verdict in verdicts:
        verdict.keep(True)
    return load_locally(card, identify(path)), run(prepare(card, path).session, FACES), verdicts


FACES = faces(41, (14, 14))


def test_a_full_batch_moves_to_the_rewrite_and_a_small_one_does_not(resnet):
    loaded, expected, _ = resnet
    assert relative_error(loaded.embed(FACES[:3]), expected[:3]) < 1e-6
    assert loaded.backend == "onnxruntime"
    assert 0 < relative_error(loaded.embed(FACES), expected) < 5e-5
    assert loaded.backend == "onnxruntime (winograd 7x7)"


def test_a_wrong_rewrite_is_never_used(resnet, monkeypatch):
    loaded, expected, _ = resnet
    true = winograd.transforms
    monkeypatch.setattr(
        winograd,
        "transforms",
        lambda m: winograd.Transforms(true(m).input * 1.001, true(m).kernel, true(m).output),
    )
    assert relative_error(loaded.embed(FACES), expected) < 1e-5
    assert "winograd" not in loaded.backend


def test_a_rewrite_that_was_slower_is_not_tried_again(resnet):
    loaded, _, verdicts = resnet
    verdicts[0].keep(False)
    loaded.embed(FACES)
    assert loaded.backend == "onnxruntime (winograd 4x4)"


@pytest.mark.parametrize(("rewritten_seconds", "is_kept"), [([99, 1], True), ([99, 99, 99], False)])
def test_one_slow_run_does_not_condemn_a_rewrite(resnet, monkeypatch, tmp_path, rewritten_seconds, is_kept):
    loaded, _, verdicts = resnet
    monkeypatch.setattr(network, "Verdict", lambda *_: verdicts[0])
    shutil.rmtree(tmp_path / "cache")
    seconds = iter([1, *rewritten_seconds])
    monkeypatch.setattr(network, "_timed", lambda embed, faces: (embed(faces), next(seconds)))
    loaded.embed(FACES)
    assert verdicts[0].recall() is is_kept


def test_a_rewrite_that_does_not_fit_in_memory_is_not_used(resnet, monkeypatch):
    loaded, expected, _ = resnet
    monkeypatch.setattr(network, "usable_memory", lambda: 1 << 20)
    assert relative_error(loaded.embed(FACES), expected) < 1e-6
    assert loaded.backend == "onnxruntime"
