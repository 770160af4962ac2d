"""Colours that colour-blind readers can tell apart: Okabe and Ito's set, and scales built on it."""

import math
from functools import cache
from typing import Any

BLUE, VERMILION, GREEN, ORANGE, SKY, PURPLE = "#0072b2", "#d55e00", "#009e73", "#e69f00", "#56b4e9", "#cc79a7"
INK, GREY = "#1c2430", "#8a93a0"

_LINE_COLOURS = (BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY, INK)
_DASHES = ("solid", "dash", "dot", "dashdot")
# Dark text stays legible on a tint up to this strength.
_STRONGEST_TINT = 0.62
_TINT_STEPS = 32


def line_style(index: int) -> dict[str, Any]:
    """The colour and dash of a series. The first 28 all differ."""
    lap, colour = divmod(index, len(_LINE_COLOURS))
    return {"colour": _LINE_COLOURS[colour], "dash": _DASHES[lap % len(_DASHES)]}


def tint(strength: float, colour: str = BLUE) -> str:
    """From white at 0 towards the colour at 1. No fill for NaN."""
    return "" if math.isnan(strength) else _tint(round(min(max(strength, 0), 1) * _TINT_STEPS), colour)


def correlation_fill(value: float) -> str:
    """Blue above zero and vermilion below. The cube spreads out the high values, which matter most."""
    return tint(value**3) if value >= 0 else tint(0.15 - value, VERMILION)


@cache
def _tint(step: int, colour: str) -> str:
    share = _STRONGEST_TINT * step / _TINT_STEPS
    return "#" + bytes(round(255 + share * (part - 255)) for part in bytes.fromhex(colour[1:])).hex()
