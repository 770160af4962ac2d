"""CSV tables: read as people and spreadsheets save them, and written so that names stay text."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from facegauge_common.errors import InvalidInputError, NotFoundError
from facegauge_common.files import write_text

_DELIMITERS = ",;\t| "
_MAX_TITLE_LINES = 30
_MISSING = ["", "na", "n/a", "#n/a", "nan", "null", "none", "-", "\N{EN DASH}", "\N{EM DASH}", "undefined"]
# A spreadsheet runs a cell that starts with one of these as a formula, unless an apostrophe comes first.
_FORMULA = r"'*[=+\-@\t\r]"


class MissingColumnError(InvalidInputError):
    """No line of a table names all the required columns."""


@dataclass(frozen=True)
class Table:
    """Trimmed text cells under lower-case headings. The index is each row's line in the file."""

    source: str
    cells: pd.DataFrame
    delimiter: str

    def __contains__(self, column: str) -> bool:
        return column in self.cells

    def __len__(self) -> int:
        return len(self.cells)

    def error(self, column: str, wrong: "pd.Series[bool] | NDArray[np.bool_]", why: str) -> InvalidInputError:
        """An error about the first cell of a column where `wrong` holds."""
        row = int(np.argmax(wrong))
        value = self.cells[column].iloc[row][:60]
        return InvalidInputError(f"{self.source}, line {self.cells.index[row]}: {column} '{value}' {why}")

    def text(self, column: str, *, allow_missing: bool = False) -> "pd.Series[str]":
        cells = self.cells[column]
        if not allow_missing and (empty := cells == "").any():
            raise self.error(column, empty, "is empty. Fill it in, or remove the row.")
        return cells.str.replace(f"^'({_FORMULA})", r"\1", regex=True)

    def numbers(self, column: str, *, allow_missing: bool = False) -> NDArray[np.float64]:
        """Finite numbers, with NaN for missing cells where those are allowed. "5%" is 0.05."""
        cells = self.cells[column]
        try:
            values = _floats(cells)
        except ValueError:
            values = self._spelled_numbers(column)
        missing = cells.str.lower().isin(_MISSING).to_numpy() if np.isnan(values).any() else False
        if (wrong := ~np.isfinite(values) & ~(missing & np.bool_(allow_missing))).any():
            raise self.error(column, wrong, "is not a finite number. Correct it, or remove the row.")
        if self.delimiter == ";" and (values > 100).any():
            self._check_points_are_decimal(column)
        return values

    def _check_points_are_decimal(self, column: str) -> None:
        """Where semicolons are usual, 1.950 beside 850 can be 1,950."""
        cells = self.cells[column]
        points = cells.str.contains(".", regex=False)
        if points.any() and not points.all() and cells[points].str.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}").all():
            raise self.error(column, points, "may hold a decimal point or a thousands mark. Remove it.")

    def _spelled_numbers(self, column: str) -> NDArray[np.float64]:
        cells = self.cells[column].str.replace("\N{MINUS SIGN}", "-").str.lstrip("'")
        percent = cells.str.endswith("%").to_numpy()
        cells = cells.str.removesuffix("%").str.strip()
        if (commas := cells.str.contains(",", regex=False)).any():
            if cells.str.contains(".", regex=False).any():
                raise self.error(column, commas, "has a comma, but the column has decimal points. Use one.")
            if self.delimiter == "," and cells[commas].str.fullmatch(r"-?[1-9]\d{0,2}(,\d{3})+").all():
                raise self.error(column, commas, "may hold a decimal comma or a thousands mark. Remove it.")
            cells = cells.str.replace(",", ".")
        is_number = cells.str.fullmatch(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
        values = _floats(cells.where(is_number, "nan"))
        return np.where(percent, values / 100, values)


def _floats(cells: "pd.Series[str]") -> NDArray[np.float64]:
    """Arrow's parser is fast and rounds correctly, so a number that was written comes back exactly."""
    return np.asarray(cells.astype("float64[pyarrow]").to_numpy(np.float64, na_value=np.nan), np.float64)


def read_text(path: Path) -> str:
    try:
        return decode_text(path.read_bytes(), str(path))
    except FileNotFoundError:
        raise NotFoundError(f"{path} does not exist. Check the path.") from None
    except IsADirectoryError:
        raise InvalidInputError(f"{path} is a folder. Name a file.") from None


def decode_text(data: bytes, source: str) -> str:
    try:
        return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig").read()
    except UnicodeDecodeError:
        raise InvalidInputError(
            f"{source} is not UTF-8 text. Save it as UTF-8 (in Excel: CSV UTF-8)."
        ) from None


def read_table(path: Path, required: Sequence[str], aliases: Mapping[str, str] | None = None) -> Table:
    """The table under the first line that names the required columns, or their `aliases`."""
    return parse_table(read_text(path), str(path), required, aliases)


def parse_table(
    text: str, source: str, required: Sequence[str], aliases: Mapping[str, str] | None = None
) -> Table:
    titles, delimiter, headings = _find_header(text, source, required, aliases or {})
    if repeated := [name for name in headings if name and headings.count(name) > 1]:
        raise InvalidInputError(f"{source} has two columns named '{repeated[0]}'. Keep one.")
    try:
        cells = pd.read_csv(
            io.StringIO(text.split("\n", titles)[-1]),
            sep=delimiter,
            header=None,
            dtype=str,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        ).iloc[1:]
    except pd.errors.ParserError as error:
        cause = re.sub(
            r"(?<=line )\d+", lambda line: str(int(line[0]) + titles), str(error).split("error: ")[-1]
        )
        raise InvalidInputError(
            f"{source}: {cause.strip()}. Put quotes around a cell that holds '{delimiter}'."
        ) from None
    named = {name: cells[position].str.strip() for position, name in enumerate(headings) if name}
    cells = pd.DataFrame(named).set_axis(cells.index + titles + 1)
    return Table(source, cells[(cells != "").any(axis=1)], delimiter)


def _find_header(
    text: str, source: str, required: Sequence[str], aliases: Mapping[str, str]
) -> tuple[int, str, list[str]]:
    """The number of lines above the header, the delimiter, and the headings."""
    closest: list[str] = []
    for titles, line in enumerate(text[: 1 << 16].split("\n")[:_MAX_TITLE_LINES]):
        for delimiter in _DELIMITERS:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            headings = [aliases.get(name, name) for name in map(heading, cells)]
            found = [name for name in required if name in headings]
            # Words of a title can name the columns too, so spaces must give those columns alone.
            if len(found) == len(required) and (delimiter != " " or len(set(headings) - {""}) == len(found)):
                return titles, delimiter, headings
            if delimiter != " ":
                closest = max(closest, found, key=len)
    absent = ", ".join(name for name in required if name not in closest)
    raise MissingColumnError(
        f"{source} has no column named {absent}. Its header must name: {', '.join(required)}."
    )


def heading(cell: str) -> str:
    return re.sub(r"[\s\-]+", "_", cell.strip().lower())


def write_table(frame: pd.DataFrame, path: Path) -> None:
    """Write atomically. Missing values are empty cells."""
    inert = frame.rename(columns=_inert)
    for column in inert.select_dtypes(exclude=["number", "bool"]):
        inert[column] = inert[column].map(_inert)
    write_text(path, inert.to_csv(index=False, lineterminator="\n"))


def _inert(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and re.match(_FORMULA, cell) else cell
