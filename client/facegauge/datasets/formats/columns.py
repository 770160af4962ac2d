"""Text lists with no header, as datasets ship them and as people save them again."""

import csv
import functools
import io
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from facegauge.datasets import names as bulk
from facegauge.datasets.containers.reading import MOST_DOCUMENT_BYTES, Source, check_size, reading
from facegauge.scoring.labels import mated_labels
from facegauge.tables import decode_text
from facegauge_common.errors import InvalidInputError

T = TypeVar("T")
Row = tuple[int, list[str]]

_DELIMITERS = "\t;,|"
_SAMPLE_CHARACTERS = 1 << 13
_IMAGE = re.compile(bulk.IMAGE_SUFFIX)
_WHOLE_NUMBER = re.compile(r"'?([-+]?[0-9]{1,18})([.,]0{0,2})?")


def text_of(source: Source) -> str:
    return decode_text(source.read(), source.name)


def is_image_name(cell: str) -> bool:
    return _IMAGE.search(cell) is not None


def whole_number(cell: str) -> int:
    if not (match := _WHOLE_NUMBER.fullmatch(cell)):
        raise ValueError(cell)
    return int(match[1])


def is_whole_number(cell: str) -> bool:
    return _WHOLE_NUMBER.fullmatch(cell) is not None


@functools.lru_cache(maxsize=64)
def is_mated(cell: str) -> bool:
    return bool(mated_labels(pd.Series([cell]), lambda _, why: ValueError(why))[0])


def _delimiter(text: str) -> str | None:
    """The mark that most lines have, or None for blanks."""
    lines = [line.strip() for line in text[:_SAMPLE_CHARACTERS].splitlines() if line.strip()]
    return next((mark for mark in _DELIMITERS if 2 * sum(mark in line for line in lines) > len(lines)), None)


def rows(text: str) -> Iterator[Row]:
    """The number and the cells of each line, leaving out blank lines, comments and empty cells."""
    delimiter = _delimiter(text)
    for number, line in enumerate(io.StringIO(text), 1):
        line = line.strip().strip("\x1a")
        mark = delimiter if delimiter and delimiter in line else None
        if '"' in line and len(line) < csv.field_size_limit():
            cells = next(csv.reader([line], delimiter=mark or " ", skipinitialspace=True))
        else:
            cells = line.split(mark)
        cells = [cell.strip() for cell in cells if cell.strip()]
        if cells and not line.startswith(("# ", "#\t")) and line != "#":
            yield number, cells


def parsed(source: Source, lines: Iterable[Row], parse: Callable[[list[str]], T], shape: str) -> Iterator[T]:
    """Every row through `parse`, which raises ValueError. Titles above the first row are skipped."""
    started = False
    for number, cells in lines:
        try:
            yield parse(cells)
            started = True
        except ValueError:
            if started or not _is_title(cells):
                shown = " ".join(cells)[:100]
                raise InvalidInputError(
                    f"{source.name}, line {number:,}: '{shown}' is not `{shape}`. "
                    "Correct it, or remove the line."
                ) from None
    if not started:
        raise InvalidInputError(f"{source.name} has no line of the form `{shape}`. Check the file.")


def _is_title(cells: list[str]) -> bool:
    is_words = not is_whole_number(cells[0]) and 2 * sum(map(is_whole_number, cells)) <= len(cells)
    return (is_words or len(cells) == 1) and not any(map(is_image_name, cells))


def read_columns(
    source: Source, types: Mapping[str, type], optional: Mapping[str, type] | None = None
) -> list[Any]:
    """A NumPy array for each column of numbers or labels (`bool`), and an Arrow array for each of `str`.

    A regular file goes through Arrow's parser, which reads millions of lines a second. Any other is read
    line by line, which also finds the line that is wrong.
    """
    check_size(source.name, source.size, MOST_DOCUMENT_BYTES)
    for columns in ({**types, **optional}, types) if optional else (types,):
        try:
            return _regular_columns(source, columns)
        except pa.ArrowInvalid:
            continue
    lines = rows(text_of(source))
    if optional:
        lines = iter(listed := list(lines))
        types = {**types, **optional} if listed and len(listed[-1][1]) > len(types) else types
    return _irregular_columns(source, lines, types)


def _regular_columns(source: Source, types: Mapping[str, type]) -> list[Any]:
    arrow_types = {
        name: pa.large_string() if kind is str else pa.from_numpy_dtype(kind) for name, kind in types.items()
    }
    delimiter = _delimiter(source.head().decode(errors="replace")) or " "
    with reading(source.name), source.open() as stream:
        table = pyarrow.csv.read_csv(
            stream,
            pyarrow.csv.ReadOptions(column_names=list(types), use_threads=False),
            pyarrow.csv.ParseOptions(delimiter=delimiter),
            pyarrow.csv.ConvertOptions(column_types=arrow_types, null_values=[]),
        )
    return [
        bulk.replaced(bulk.joined(table[name].chunks), r"^\s*(.*?)\s*$", r"\1")
        if kind is str
        else np.array(table[name], kind)
        for name, kind in types.items()
    ]


def _irregular_columns(source: Source, lines: Iterable[Row], types: Mapping[str, type]) -> list[Any]:
    def converter(kind: type) -> Callable[[str], Any]:
        if kind in (str, bool):
            return str if kind is str else is_mated
        if np.issubdtype(kind, np.floating):
            return lambda cell: float(cell.replace(",", "."))
        limits = np.iinfo(kind)
        return lambda cell: _within(whole_number(cell), limits.min, limits.max)

    converters = [converter(kind) for kind in types.values()]

    def parse(cells: list[str]) -> tuple[Any, ...]:
        return tuple(convert(cell) for convert, cell in zip(converters, cells, strict=True))

    row_type = [(name, object if kind is str else kind) for name, kind in types.items()]
    table = np.fromiter(parsed(source, lines, parse, " ".join(types)), row_type)
    return [bulk.strings(table[name]) if kind is str else table[name].copy() for name, kind in types.items()]


def _within(number: int, least: int, most: int) -> int:
    if not least <= number <= most:
        raise ValueError(number)
    return number
