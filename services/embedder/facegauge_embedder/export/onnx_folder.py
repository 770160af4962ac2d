"""Writes a torch model as an ONNX file and a card, which together run without torch."""

from pathlib import Path

import yaml

from facegauge_common.errors import InvalidInputError, ModelError
from facegauge_common.files import write_text
from facegauge_embedder.backends.triton_names import safe_name
from facegauge_embedder.card import ModelCard
from facegauge_embedder.weights import Weights, is_onnx


def convert(card: ModelCard, weights: Weights, target: Path) -> ModelCard:
    """Returns the card of the ONNX file at `target`."""
    try:
        from facegauge_embedder.export import from_torch
    except ModuleNotFoundError as error:
        raise ModelError(
            f'{card.name} needs {error.name}. In a clone of facegauge, run `pip install ".[torch]"`.'
        ) from None
    from_torch.convert(card, weights.path, target)
    about_torch = {"architecture", "output", "precision", "sha256", "source"}
    return ModelCard.model_validate(card.model_dump(exclude=about_torch) | {"weights": target.name})


def write_model(card: ModelCard, weights: Weights, folder: Path) -> Path:
    if is_onnx(weights.path):
        raise InvalidInputError(f"{card.name} is an ONNX file already. Leave it out.")
    name = safe_name(card.name)
    graph_path, card_path = folder / f"{name}.onnx", folder / f"{name}.yaml"
    if taken := [path for path in (graph_path, card_path) if path.exists()]:
        raise InvalidInputError(f"{taken[0]} exists. Remove it, or choose another --out.")
    converted = convert(card, weights, graph_path)
    fields = converted.model_dump(mode="json", exclude_defaults=True, exclude={"name"})
    write_text(card_path, yaml.safe_dump(fields, sort_keys=False, allow_unicode=True))
    return card_path
