"""What a model is called in Triton.

Triton keeps serving old weights when new ones arrive under the same name and version. So the name ends in
the card's fingerprint, and models are found by that ending alone.
"""

import re

from facegauge_embedder.card import ModelCard

_MARK, _DIGITS = "--", 16


def safe_name(name: str) -> str:
    """For a file's name, and for a string in Triton's configuration."""
    return re.sub(r"[^A-Za-z0-9_.-]+", "_", name).strip("._-")[:100] or "model"


def ending(card: ModelCard) -> str:
    return _MARK + card.fingerprint[:_DIGITS]


def triton_name(card: ModelCard) -> str:
    return safe_name(card.name) + ending(card)


def is_ours(name: str) -> bool:
    return re.fullmatch(rf".+{_MARK}[0-9a-f]{{{_DIGITS}}}", name) is not None
