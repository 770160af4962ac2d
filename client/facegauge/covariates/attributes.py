"""A table of attributes, joined to a dataset's images."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from numpy.typing import NDArray

from facegauge.datasets import names as bulk
from facegauge.datasets.containers.collection import Collection
from facegauge.datasets.containers.locating import local_path
from facegauge.datasets.matching import find_images
from facegauge.datasets.names import Positions, Strings
from facegauge.datasets.remarks import Remarks
from facegauge.datasets.spec import DatasetSpec
from facegauge.tables import MissingColumnError, Table, heading, parse_table, read_text
from facegauge_common.errors import InvalidInputError, did_you_mean, some_of

UNKNOWN = -1

_IMAGE_KEYS = ("image", "path", "file", "filename", "file_name", "image_path")
_IDENTITY_KEYS = ("identity", "subject", "subject_id", "person", "id")
# "NA" and "none" can be real categories.
_NO_VALUE = ("", "n/a", "#n/a", "nan", "null", "-")


@dataclass(frozen=True, eq=False)
class Attribute:
    """One column, with an element for each image."""

    name: str
    # Positions in `values`, or UNKNOWN.
    codes: NDArray[np.int64]
    values: tuple[str, ...]
    # NaN where unknown. For a column that does not hold numbers, the error that says why.
    numbers: NDArray[np.float64] | InvalidInputError
    has_ranges: bool = False

    def require_numbers(self) -> NDArray[np.float64]:
        if isinstance(self.numbers, InvalidInputError):
            raise self.numbers
        return self.numbers

    def code_of(self, value: str) -> int:
        wanted = _folded(value)
        if not (self.has_ranges or isinstance(self.numbers, InvalidInputError)):
            with suppress(ValueError):
                wanted = _number(float(value))
        folded = [_folded(each) for each in self.values]
        if wanted not in folded:
            raise InvalidInputError(
                f"The attribute {self.name} has no value '{value}'. Its values are {some_of(self.values, 8)}."
                f"{did_you_mean(value, self.values)}"
            )
        return folded.index(wanted)

    def cut(self, edges: Sequence[float]) -> Self:
        """With ranges for values. Each edge is the first number of a range."""
        numbers, texts = self.require_numbers(), [_number(edge) for edge in edges]
        inner = (f"from {low} to under {high}" for low, high in pairwise(texts))
        return replace(
            self,
            codes=np.where(np.isnan(numbers), UNKNOWN, np.searchsorted(edges, numbers, side="right")),
            values=(f"under {texts[0]}", *inner, f"from {texts[-1]}"),
            has_ranges=True,
        )

    def take(self, rows: Positions) -> Self:
        """A row of -1 gives an unknown value."""
        numbers = self.numbers
        if not isinstance(numbers, InvalidInputError):
            numbers = np.append(numbers, np.nan)[rows]
        return replace(self, codes=np.append(self.codes, UNKNOWN)[rows], numbers=numbers)


@dataclass(frozen=True, eq=False)
class Attributes:
    source: str
    columns: dict[str, Attribute]

    def named(self, name: str) -> Attribute:
        if heading(name) not in self.columns:
            raise InvalidInputError(
                f"{self.source} has no attribute '{name}'. It has {some_of(list(self.columns), 8)}."
                f"{did_you_mean(name, self.columns)}"
            )
        return self.columns[heading(name)]

    def take(self, rows: Positions) -> Self:
        return replace(self, columns={name: each.take(rows) for name, each in self.columns.items()})


def read_attributes(
    spec: DatasetSpec, images: Collection, used: Positions, labels: Strings | None, remarks: Remarks
) -> Attributes | None:
    """The attributes of the `used` images, whose identities are `labels`."""
    if spec.attributes is None:
        return None
    table, key = _read(local_path(spec.attributes))
    keys = (*_IMAGE_KEYS, *_IDENTITY_KEYS)
    found = Attributes(
        table.source, {name: _column(table, name) for name in table.cells.columns if name not in keys}
    )
    if not (found.columns and len(table)):
        raise InvalidInputError(f"{table.source} has no attributes. Add a column beside {key}, and its rows.")
    for name, edges in spec.ranges.items():
        found.columns[heading(name)] = found.named(name).cut(edges)

    listed = bulk.as_strings(table.text(key).to_numpy(object))
    if key in _IMAGE_KEYS:
        own, targets, wanted = images.names.take(used), _image_positions(images, listed), used
    elif labels is None:
        raise InvalidInputError(
            f"{table.source} has a row for each {key}, but {images.location} has no identities. "
            "Give a row for each image."
        )
    else:
        numbers, distinct = bulk.numbered(labels)
        own, targets, wanted = labels, _by_name(listed, distinct, _identity_key), numbers.astype(np.int64)
    rows = _rows_of(wanted, targets, found, table, key)
    if (rows < 0).all():
        raise InvalidInputError(
            f"No {key} of {table.source} is in {images.location}: the table has names like {listed[0]}, "
            f"and the dataset like {own[0]}. Use the dataset's names."
        )
    if (rows < 0).any():
        remarks.warn(
            f"{(rows < 0).sum():,} of {len(rows):,} images have no row in {Path(table.source).name}, so they "
            "are in no group and meet no constraint. "
            f"It lacks {bulk.listing(pc.unique(own.filter(rows < 0)))}."
        )
    return found.take(rows)


def _read(path: Path) -> tuple[Table, str]:
    """The table, and the column that says whose row it is."""
    text = read_text(path)
    for key in (*_IMAGE_KEYS, *_IDENTITY_KEYS):
        with suppress(MissingColumnError):
            return parse_table(text, str(path), [key]), key
    raise InvalidInputError(f"{path} has no column named image or identity. Its header must name one.")


def _column(table: Table, name: str) -> Attribute:
    try:
        numbers = table.numbers(name, allow_missing=True)
    except InvalidInputError as not_numbers:
        codes, spellings = pd.factorize(table.text(name, allow_missing=True), sort=True)
        # Of "Male" and "male", the first in order names the group.
        by_key = {_folded(each): each for each in reversed(spellings) if _folded(each) not in _NO_VALUE}
        position = {key: code for code, key in enumerate(sorted(by_key))}
        merged = np.array([position.get(_folded(each), UNKNOWN) for each in spellings])
        return Attribute(name, merged[codes], tuple(by_key[key] for key in position), not_numbers)
    ranks, distinct = pd.factorize(numbers, sort=True)
    return Attribute(name, ranks.astype(np.int64), tuple(map(_number, distinct)), numbers)


def _folded(value: str) -> str:
    return " ".join(value.casefold().split())


def _number(value: float) -> str:
    return f"{value:z.12g}"


def _image_positions(images: Collection, listed: Strings) -> Positions:
    if bulk.matches(listed, r"[/\\]").any():
        return find_images(images, listed)
    return _by_name(listed, images.names, _image_key)


def _image_key(names: Strings) -> Strings:
    return pc.utf8_lower(bulk.stems(bulk.base_names(names)))


def _identity_key(names: Strings) -> Strings:
    """Spreadsheets drop the zeros in front of a number."""
    return bulk.replaced(pc.utf8_lower(bulk.base_names(names)), r"^0+(\d+)$", r"\1")


def _by_name(listed: Strings, names: Strings, loosened: Callable[[Strings], Strings]) -> Positions:
    """Each listed name's position in `names`: exactly, or else loosely. -1 if it is not there."""
    exact, wanted, present = bulk.positions_in(listed, names), loosened(listed), loosened(names)
    if (doubt := (exact < 0) & (bulk.positions_in(wanted, bulk.repeated(present)) >= 0)).any():
        both = names.filter(pc.equal(present, wanted.filter(doubt)[0]))
        raise InvalidInputError(
            f"In the attributes, {listed.filter(doubt)[0]} could be any of {bulk.listing(both, 3)}. "
            "Name it by its whole path."
        )
    return np.where(exact >= 0, exact, bulk.positions_in(wanted, present))


def _rows_of(wanted: Positions, targets: Positions, found: Attributes, table: Table, key: str) -> Positions:
    """The row whose target each wanted one is, or -1. Rows with one target must agree."""
    row_of = np.full(max(wanted.max(), targets.max()) + 1, -1)
    matched = np.flatnonzero(targets >= 0)[::-1]
    row_of[targets[matched]] = matched
    for each in found.columns.values():
        if (differs := (targets >= 0) & (each.codes != each.codes[row_of[targets]])).any():
            raise table.error(key, differs, f"has an earlier row with another {each.name}. Keep one.")
    return row_of[wanted]
