"""The cards that ship with facegauge."""

import functools
from collections.abc import Mapping
from importlib.resources import files

import yaml

from facegauge_embedder.card import ModelCard


@functools.cache
def cards() -> Mapping[str, ModelCard]:
    listed = yaml.safe_load((files(__name__) / "cards.yaml").read_bytes())
    return {name: ModelCard(name=name, **fields) for name, fields in listed.items()}
