"""Seeded networks, and the backends' networks for a file."""

import json
from pathlib import Path

import torch

from facegauge_embedder import architectures
from facegauge_embedder.card import ModelCard
from facegauge_embedder.library import with_hash
from facegauge_embedder.loading import load_locally
from facegauge_embedder.weights import identify
from tests.models.seeded import seeded_state

# What the makers' own code gave for the weights and input of seeded.py, at the commits named there.
REFERENCES = json.loads(Path(__file__).with_name("references.json").read_text())


def seeded_network(name, **options):
    # SwinFace computes buffers as it is built. The others need no time spent on first values.
    with torch.device("cpu" if name == "swinface" else "meta"):
        network = architectures.build(name, **options)
    state = seeded_state(network, REFERENCES[name]["gain"])
    counters = {key: torch.tensor(0) for key in state if key.endswith("num_batches_tracked")}
    network.load_state_dict(state | counters, assign=True)
    return network.eval()


def card_and_weights(path, **fields):
    weights = identify(path)
    return with_hash(ModelCard(name=path.stem, weights=str(path), **fields), weights), weights


def load(path, **fields):
    return load_locally(*card_and_weights(path, **fields))


def as_tensor(faces):
    """The default card's preprocessing, written out."""
    return (torch.from_numpy(faces).permute(0, 3, 1, 2).float() - 127.5) / 127.5


def expected_embeddings(network, faces):
    with torch.no_grad():
        return network(as_tensor(faces).contiguous()).numpy()
