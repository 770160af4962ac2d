"""Pieces of English."""

from collections.abc import Sequence

from facegauge_common.errors import some_of
from facegauge_common.metric_names import METRICS

RHO = "\N{GREEK SMALL LETTER RHO}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(names: Sequence[str], most: int = 5) -> str:
    if 1 < len(names) <= most:
        return f"{', '.join(names[:-1])} and {names[-1]}"
    return some_of(names, most)


def verb(subjects: Sequence[object], singular: str, plural: str) -> str:
    return singular if len(subjects) == 1 else plural


def label(metric: str) -> str:
    return METRICS[metric].label if metric in METRICS else metric


def in_sentence(metric: str) -> str:
    """The metric's label, in lower case unless it opens with an abbreviation."""
    text = label(metric)
    return text.lower() if text.istitle() else text
