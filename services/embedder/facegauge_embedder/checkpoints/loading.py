"""Chooses how to load a torch file, from its card."""

from dataclasses import dataclass
from pathlib import Path

import torch
from torch import nn

from facegauge_common.errors import ModelError, some_of
from facegauge_embedder import architectures
from facegauge_embedder.architectures import TIMM_PREFIX, TORCH_EXPORT, TORCHSCRIPT
from facegauge_embedder.card import ModelCard
from facegauge_embedder.checkpoints import graphs
from facegauge_embedder.checkpoints.matching import load_strictly, needed_keys, network_state
from facegauge_embedder.checkpoints.reading import State, read_states
from facegauge_embedder.geometry import FACE_SIZE

_IMAGENET_CLASSES = (1000, 11_821, 21_841, 21_843)
# What trainers call the classifier that they save beside a network.
_TRAINING_HEADS = {"head", "classifier", "logits", "loss", "margin", "metric_fc", "arcface", "partial_fc"}


@dataclass(frozen=True)
class LoadedNetwork:
    # In evaluation mode. Scaled float32 [faces, 3, height, width] in, raw [faces, dimension] out.
    module: nn.Module
    input_size: tuple[int, int]
    fixed_batch: int | None = None


def load_network(card: ModelCard, path: Path, device: torch.device) -> LoadedNetwork:
    kind = graphs.graph_kind(path)
    if kind and card.architecture != kind:
        raise ModelError(
            f"{path.name} is a {kind} file. It holds a program, which can do harm when it is loaded. "
            f"If you trust it, put `architecture: {kind}` in the card of {card.name}."
        )
    if kind:
        return _load_graph(card, path, device)
    states = read_states(path)
    if not states:
        raise ModelError(
            f"{path.name} holds no tensors by name. If it is a whole pickled model, which only its own code "
            "can open, save the model's state_dict() instead."
        )
    if card.architecture in ("", TORCHSCRIPT, TORCH_EXPORT):
        raise ModelError(
            f"{path.name} holds weights but no network. Set `architecture:` in the card of {card.name} to "
            f"one of {', '.join(architectures.ARCHITECTURES)}, or {TIMM_PREFIX}NAME."
        )
    load = _load_timm if card.architecture.startswith(TIMM_PREFIX) else _load_named
    module, size = load(card, states, f"{path.name} does not fit {card.architecture}")
    return LoadedNetwork(module.eval().to(device), size)


def _load_named(card: ModelCard, states: dict[str, State], subject: str) -> tuple[nn.Module, tuple[int, int]]:
    architecture = architectures.find(card.architecture)
    if card.output:
        raise ModelError(
            f"{card.architecture} has one output. Remove `output:` from the card of {card.name}."
        )
    size = _agreed_size(card, architecture.size)
    module = architectures.build(card.architecture)
    state, beside = network_state(states, needed_keys(module), subject)
    load_strictly(module, state, architecture.unused, subject)
    if others := [key for key in beside if _TRAINING_HEADS.isdisjoint(key.split("."))]:
        raise ModelError(
            f"{subject}. Beside the network it has {some_of(others, 3)}, which may be part of the embedding. "
            "If not, save the network by itself."
        )
    return module, size


def _load_timm(card: ModelCard, states: dict[str, State], subject: str) -> tuple[nn.Module, tuple[int, int]]:
    from facegauge_embedder.architectures import timm_model

    name = card.architecture.removeprefix(TIMM_PREFIX)
    module = timm_model.create(name, size=card.input.size)
    size = card.input.size or timm_model.fixed_size(name) or FACE_SIZE
    state, beside = network_state(states, needed_keys(module), subject)
    classifier = timm_model.classifier_keys(name)
    classes = next((len(value) for key, value in state.items() if key.startswith(classifier)), 0)
    # Face models often keep their embedding layer where timm has its classifier.
    output = card.output or ("features" if classes in (0, *_IMAGENET_CLASSES) else "")
    if output not in ("features", "head"):
        raise ModelError(
            f"The last layer of {card.name} has {classes} outputs. Put `output: head` in its card if "
            "they are the embedding, or `output: features` if they are classes."
        )
    if output == "head":
        module, classifier = timm_model.create(name, max(classes, 1), card.input.size), ()
    load_strictly(module, state, classifier, subject)
    if beside and not card.output:
        raise ModelError(
            f"{subject}. Beside the network it has {some_of(beside, 3)}, which may be part of the embedding. "
            "If not, put `output: features` in its card."
        )
    return module, size


def _load_graph(card: ModelCard, path: Path, device: torch.device) -> LoadedNetwork:
    if card.precision != "float32":
        raise ModelError(f"{path.name} runs in its own precision. Remove `precision:` from {card.name}.")
    module, (batch, _, height, width) = graphs.load_graph(card.architecture, path, device)
    size = _agreed_size(card, (height, width)) if height and width else card.input.size or FACE_SIZE
    trial = torch.ones(batch or 2, 3, *size, device=device)
    return LoadedNetwork(graphs.EmbeddingOutput(module, trial, card), size, batch)


def _agreed_size(card: ModelCard, size: tuple[int, int]) -> tuple[int, int]:
    if card.input.size not in (None, size):
        raise ModelError(f"{card.name} takes {list(size)} pixels. Remove `size:` from its card.")
    return size
