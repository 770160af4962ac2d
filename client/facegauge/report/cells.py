"""The cells of a table, and how numbers are written."""

import math
from typing import Any, Literal, NamedTuple

Tone = Literal["", "good", "doubtful", "bad"]
MISSING = "\N{EN DASH}"
NAN = math.nan


class Cell(NamedTuple):
    text: str = MISSING
    # What the cell sorts by and what CSV gets, with rates as fractions. NaN for text.
    value: float = NAN
    low: float = NAN
    high: float = NAN
    # A second, smaller line.
    detail: str = ""
    # Symbols that the caption explains.
    marks: str = ""
    hover: str = ""
    fill: str = ""
    tone: Tone = ""
    bold: bool = False


def decimal(value: float, digits: int = 2) -> str:
    return f"{value:z,.{digits}f}".replace("-", "\N{MINUS SIGN}") if math.isfinite(value) else MISSING


def span(low: float, high: float, digits: int = 2) -> str:
    return f"{decimal(low, digits)} to {decimal(high, digits)}" if math.isfinite(low + high) else ""


def number(value: float, low: float = NAN, high: float = NAN, *, digits: int = 2, **style: Any) -> Cell:
    """A number above its interval, if it has one."""
    return Cell(decimal(value, digits), value, low, high, span(low, high, digits), **style)


def percent(value: float, low: float = NAN, high: float = NAN, *, digits: int = 2, **style: Any) -> Cell:
    """A fraction in percent. The sign is left to the heading."""
    return Cell(decimal(100 * value, digits), value, low, high, span(100 * low, 100 * high, digits), **style)


def count(value: float, **style: Any) -> Cell:
    return number(value, digits=0, **style)
