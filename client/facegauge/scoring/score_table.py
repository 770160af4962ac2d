"""Reads a table of scored pairs."""

import functools
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from facegauge.scoring.labels import marks, mated_labels
from facegauge.tables import Table, read_table
from facegauge_common.errors import InvalidInputError

_HEADINGS = {
    "label": ("labels", "mated", "same", "issame", "is_same"),
    # Distances are read so that they get the message that says what to do with them.
    "score": ("scores", "similarity", "cosine", "cosine_sim", "cosine_similarity", "distance"),
    "fold": ("folds",),
    "identity_a": ("identity1", "identity_1"),
    "identity_b": ("identity2", "identity_2"),
}


@dataclass(frozen=True)
class ScoreTable:
    mated: NDArray[np.bool_]
    scores: NDArray[np.float64]
    failed: NDArray[np.bool_]
    folds: NDArray[Any] | None
    identities: tuple[NDArray[np.str_], NDArray[np.str_]] | None
    groups: NDArray[np.str_] | None

    def sorted(self) -> "ScoreTable":
        """The same pairs in an order that does not depend on the file's, and so with the same resamples."""
        keys = (self.groups, *(self.identities or ()), self.folds, self.failed, self.scores, self.mated)
        return self.only(np.lexsort([key for key in keys if key is not None]))

    def only(self, rows: NDArray[np.intp]) -> "ScoreTable":
        return ScoreTable(
            self.mated[rows],
            self.scores[rows],
            self.failed[rows],
            None if self.folds is None else self.folds[rows],
            self.identities and (self.identities[0][rows], self.identities[1][rows]),
            None if self.groups is None else self.groups[rows],
        )


def read_scores(path: Path) -> ScoreTable:
    table = _read(path)
    mated = mated_labels(table.cells["label"], functools.partial(table.error, "label"))
    failed = np.zeros(len(table), np.bool_)
    if "failed" in table:
        failed = marks(table.cells["failed"], functools.partial(table.error, "failed"))
    scores = table.numbers("score", allow_missing=True)
    if (missing := np.isnan(scores) & ~failed).any():
        raise table.error(
            "score", missing, "is not a number. If the pair failed to enrol, put 1 in a column `failed`."
        )
    groups = table.text("group", allow_missing=True).to_numpy(str) if _filled(table, "group") else None
    return ScoreTable(mated, scores, failed, _folds(table), _identities(table), groups)


def _read(path: Path) -> Table:
    """A second heading for a column counts only where the first is absent, so both may stand in one table."""
    try:
        table = read_table(path, ["label", "score"], _aliases("fold", "identity_a", "identity_b"))
    except InvalidInputError:
        table = read_table(path, ["label", "score"], _aliases(*_HEADINGS))
    if not len(table):
        raise InvalidInputError(f"{path} has a header but no pairs. Add a row for each pair.")
    return table


def _aliases(*columns: str) -> dict[str, str]:
    return {heading: column for column in columns for heading in _HEADINGS[column]}


def _filled(table: Table, column: str) -> bool:
    return column in table and bool((table.cells[column] != "").any())


def _folds(table: Table) -> NDArray[Any] | None:
    if not _filled(table, "fold"):
        return None
    names = table.text("fold")
    if not names.str.fullmatch(r"[-+]?[\d.,]+").any():
        return names.str.lower().to_numpy(str)
    numbers = table.numbers("fold")
    if (broken := (numbers != np.round(numbers)) | (np.abs(numbers) > 1e15)).any():
        raise table.error("fold", broken, "is not a whole number. Correct it.")
    return numbers.astype(np.int64)


def _identities(table: Table) -> tuple[NDArray[np.str_], NDArray[np.str_]] | None:
    given = [_filled(table, column) for column in ("identity_a", "identity_b")]
    if not any(given):
        return None
    if not all(given):
        raise InvalidInputError(
            f"{table.source} has identities for one side only. Give identity_a and identity_b."
        )
    return table.text("identity_a").to_numpy(str), table.text("identity_b").to_numpy(str)
