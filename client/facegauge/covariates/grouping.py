"""Which attributes a dataset's error rates are broken down by."""

from collections.abc import Iterator

import numpy as np

from facegauge.covariates.attributes import UNKNOWN, Attribute, Attributes
from facegauge.datasets.remarks import Remarks
from facegauge.datasets.spec import DatasetSpec
from facegauge_common.errors import InvalidInputError, LimitError

# With the pairs of two different values, that is 820 groups.
_MOST_VALUES = 40
_MOST_NUMBERS_AS_THEY_ARE = 12
_MOST_ATTRIBUTES_UNASKED = 8


def groupings(attributes: Attributes | None, spec: DatasetSpec, remarks: Remarks) -> tuple[Attribute, ...]:
    """The entry's `groups`, or else every attribute that has a few values."""
    if attributes is None:
        return ()
    if spec.groups is None:
        return tuple(_by_default(attributes, remarks))
    chosen = {each.name: _coarse(each) for each in map(attributes.named, spec.groups)}
    for each in chosen.values():
        if (count := _value_count(each)) > _MOST_VALUES:
            raise LimitError(_too_many(each, count))
        if not count:
            raise InvalidInputError(f"{attributes.source} has no {each.name} for any image. Fill it in.")
    return tuple(chosen.values())


def _by_default(attributes: Attributes, remarks: Remarks) -> Iterator[Attribute]:
    usable = []
    for each in map(_coarse, attributes.columns.values()):
        if (count := _value_count(each)) > _MOST_VALUES:
            remarks.warn(_too_many(each, count))
        elif count > 1:
            usable.append(each)
    if len(usable) > _MOST_ATTRIBUTES_UNASKED:
        remarks.warn(
            f"Error rates are given for the first {_MOST_ATTRIBUTES_UNASKED} of {len(usable)} attributes. "
            "Choose others with `groups:`."
        )
    yield from usable[:_MOST_ATTRIBUTES_UNASKED]


def _coarse(attribute: Attribute) -> Attribute:
    """Many different numbers are cut into thirds."""
    numbers = attribute.numbers
    if (
        isinstance(numbers, InvalidInputError)
        or attribute.has_ranges
        or _value_count(attribute) <= _MOST_NUMBERS_AS_THEY_ARE
    ):
        return attribute
    return attribute.cut(np.unique(np.nanquantile(numbers, [1 / 3, 2 / 3], method="higher")).tolist())


def _value_count(attribute: Attribute) -> int:
    return len(np.setdiff1d(attribute.codes, [UNKNOWN]))


def _too_many(attribute: Attribute, count: int) -> str:
    cause = f" If it holds numbers: {attribute.numbers}" if isinstance(attribute.numbers, Exception) else ""
    return (
        f"The attribute {attribute.name} has {count:,} values, and at most {_MOST_VALUES} can be groups. "
        f"Merge some, or choose others with `groups:`.{cause}"
    )
