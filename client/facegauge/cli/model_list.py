"""What `facegauge models list` prints."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import yaml

from facegauge import connect
from facegauge_common.errors import NotFoundError, did_you_mean
from facegauge_common.folders import models_folder_in_use
from facegauge_common.hub import is_hub_source
from facegauge_common.v1 import embedder_pb2 as pb
from facegauge_embedder import catalogue
from facegauge_embedder.card import ModelCard, from_message
from facegauge_embedder.library import Library


def show_table(folder: Path | None, address: str | None) -> None:
    ready = _ready(folder, address)
    absent = {} if address else {name: card for name, card in catalogue.cards().items() if name not in ready}
    rows = [("model", "weights", "family", "trained on", "LFW", "licence")]
    for name, card in (ready | absent).items():
        state = "ready" if name in ready else "on the hub" if is_hub_source(card.weights) else "by hand"
        lfw = card.published_scores.get("LFW")
        rows.append((name, state, card.family, card.trained_on, f"{lfw:.4f}" if lfw else "", card.licence))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())
    if absent:
        print(
            "\nWeights on the hub download on first use. For the others, `facegauge models list MODEL` says "
            "what to get.\nLFW is the accuracy that the model's authors report."
        )


def show_cards(names: Sequence[str], folder: Path | None, address: str | None) -> None:
    """As YAML, which can be saved as a card of one's own."""
    if address:
        served = _ready(folder, address)
        documents = [_as_yaml(_served(name, served, address)) for name in names]
    else:
        library = Library(models_folder_in_use(folder))
        documents = [
            _as_yaml(card) + ("" if library.locate(card.weights) else _how_to_get(card, library.absent(card)))
            for card in map(library.card, names)
        ]
    print("---\n".join(documents), end="")


def _ready(folder: Path | None, address: str | None) -> dict[str, ModelCard]:
    if not address:
        return {card.name: card for card in Library(models_folder_in_use(folder)).cards()}
    listed = connect.embedder(address).ListModels(pb.ListModelsRequest())
    return {message.name: from_message(message) for message in listed.models}


def _served(name: str, served: Mapping[str, ModelCard], address: str) -> ModelCard:
    if name not in served:
        raise NotFoundError(f"The embedder at {address} has no model '{name}'.{did_you_mean(name, served)}")
    return served[name]


def _as_yaml(card: ModelCard) -> str:
    fields = {key: value for key, value in card.model_dump(mode="json", exclude_none=True).items() if value}
    return yaml.safe_dump(fields, sort_keys=False, allow_unicode=True, default_flow_style=None, width=1000)


def _how_to_get(card: ModelCard, absence: NotFoundError) -> str:
    return "# The weights download on first use.\n" if is_hub_source(card.weights) else f"# {absence}\n"
