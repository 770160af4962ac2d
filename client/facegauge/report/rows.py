"""The CSV files of an output folder, as lists of rows with a field for each column."""

from collections.abc import Iterable
from pathlib import Path
from types import SimpleNamespace as Row
from typing import Any

from facegauge.report.cells import NAN
from facegauge.tables import read_table

__all__ = ["Row", "distinct", "read_rows", "where"]


def read_rows(path: Path, required: str, *, text: str = "", numbers: str = "", flags: str = "") -> list[Row]:
    """No rows if there is no file. The arguments name columns, separated by spaces.

    The required ones are text. Where others are empty or absent, text is "", a number NaN and a flag None.
    """
    if not path.exists():
        return []
    table = read_table(path, required.split())
    columns: dict[str, list[Any]] = {name: table.text(name).tolist() for name in required.split()}
    for name in f"{text} {flags}".split():
        columns[name] = table.text(name, allow_missing=True).tolist() if name in table else [""] * len(table)
    for name in flags.split():
        columns[name] = [{"true": True, "false": False}.get(word.lower()) for word in columns[name]]
    for name in numbers.split():
        columns[name] = (
            table.numbers(name, allow_missing=True).tolist() if name in table else [NAN] * len(table)
        )
    return [Row(**dict(zip(columns, values, strict=True))) for values in zip(*columns.values(), strict=True)]


def where(rows: Iterable[Row], **wanted: object) -> list[Row]:
    for name, value in wanted.items():
        rows = [row for row in rows if getattr(row, name) == value]
    return list(rows)


def distinct(rows: Iterable[Row], column: str) -> list[str]:
    return list(dict.fromkeys(getattr(row, column) for row in rows))
