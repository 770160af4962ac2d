import hashlib
import subprocess
import sys

import pytest
import torch

from facegauge_common.errors import InvalidInputError
from facegauge_embedder.architectures import ARCHITECTURES, build, iresnet
from tests.models.networks import REFERENCES, seeded_network
from tests.models.seeded import seeded_input

TOLERANCE = 1e-4
# Other depths of networks that the default suite runs.
SLOW = {"iresnet34", "iresnet100", "adaface_ir18", "adaface_ir34", "adaface_ir101", "transface_b"}


def difference_from_makers(name, network):
    with torch.no_grad():
        found = network(seeded_input(ARCHITECTURES[name].size))
    assert found.shape == (2, 512)
    return (found[:, ::32] - torch.tensor(REFERENCES[name]["every_32nd_value"])).abs().max()


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_keys_and_shapes_are_the_makers(name):
    with torch.device("meta"):
        state = build(name).state_dict()
    listed = "\n".join(sorted(f"{key} {list(value.shape)}" for key, value in state.items()))
    assert hashlib.sha256(listed.encode()).hexdigest() == REFERENCES[name]["keys_sha256"]
    assert all(key.startswith(ARCHITECTURES[name].unused) for key in REFERENCES[name]["unused"])


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[pytest.mark.slow] * (name in SLOW))
        for name in ARCHITECTURES
        if name not in ("iresnet50_se", "transface_l")
    ],
)
def test_output_is_the_makers(name):
    assert difference_from_makers(name, seeded_network(name)) < TOLERANCE


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_the_references_depend_on_the_input(name):
    first, second = torch.tensor(REFERENCES[name]["every_32nd_value"])
    assert (first - second).abs().max() > 500 * TOLERANCE


def test_hsface_is_the_makers_only_with_its_gate_on_the_shortcut(monkeypatch):
    network = seeded_network("iresnet50_se")
    assert difference_from_makers("iresnet50_se", network) < TOLERANCE
    monkeypatch.setattr(
        iresnet.Block, "forward", lambda self, x: self.attn(self.residual(x)) + self.downsample(x)
    )
    assert difference_from_makers("iresnet50_se", network) > 100 * TOLERANCE


def test_transface_l_is_the_makers_only_with_8_heads():
    network = seeded_network("transface_l")
    assert difference_from_makers("transface_l", network) < TOLERANCE
    for block in network.blocks:
        block.attn.heads = 12
    assert difference_from_makers("transface_l", network) > 100 * TOLERANCE


@pytest.mark.parametrize("name", [pytest.param("iresnet18", marks=pytest.mark.slow), "mobilefacenet"])
def test_the_last_layer_stays_float32_in_mixed_precision(name):
    network = build(name, embedding_size=64, dropout=0.1).eval()
    with torch.no_grad(), torch.autocast("cpu", torch.bfloat16):
        embeddings = network(seeded_input((112, 112), count=1))
    assert (embeddings.dtype, embeddings.shape) == (torch.float32, (1, 64))


def test_iresnet_starts_training_as_insightface_does():
    network = build("iresnet18")
    assert [key for key, value in network.named_parameters() if not value.requires_grad] == [
        "features.weight"
    ]
    assert network.layer3[0].conv1.weight.std().item() == pytest.approx(0.1, rel=0.02)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("iresnet_50", "Did you mean 'iresnet50'"),
        ("timm:resnet_18", "Did you mean 'resnet18'"),
        ("timm:local-dir:/tmp", "timm has no model"),
    ],
)
def test_an_unknown_name_is_explained(name, message):
    with pytest.raises(InvalidInputError, match=message):
        build(name)


def test_the_names_and_the_catalogue_need_no_torch():
    code = (
        "import sys; from facegauge_embedder import architectures, catalogue; "
        "architectures.find('swinface'); catalogue.cards(); sys.exit('torch' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
