"""A list of pairs by image name, and the CSV form in which users write one and facegauge saves one."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from facegauge.datasets import names as bulk
from facegauge.datasets.containers.reading import Source
from facegauge.datasets.images import Names
from facegauge.datasets.names import Strings
from facegauge.datasets.protocol import PairProtocol
from facegauge.datasets.spec import Format
from facegauge.scoring.labels import mated_labels
from facegauge.tables import Table, parse_table, write_table
from facegauge_common.errors import InvalidInputError
from facegauge_common.files import write_text

_SIDE_WORDS = (
    "image",
    "img",
    "path",
    "file",
    "filename",
    "template",
    "face",
    "name",
    "image_path",
    "img_path",
)
_LABEL_WORDS = ("mated", "same", "issame", "is_same", "match", "is_match", "genuine", "target", "same_person")
PAIR_COLUMNS = ("left", "right", "label")
PAIR_ALIASES = {
    **{f"{word}{mark}": "left" for word in _SIDE_WORDS for mark in ("1", "_1", "_a", "_left")},
    **{f"{word}{mark}": "right" for word in _SIDE_WORDS for mark in ("2", "_2", "_b", "_right")},
    **dict.fromkeys(("reference", "enrol", "enroll", "gallery"), "left"),
    "probe": "right",
    **dict.fromkeys(_LABEL_WORDS, "label"),
    "split": "fold",
}
_FIT, _TEST = "fit", "test"


@dataclass(frozen=True, eq=False)
class PairList:
    source: str
    format: Format
    left: Strings
    right: Strings
    mated: NDArray[np.bool_]
    # The list's own folds, under its own numbers.
    folds: NDArray[np.int64] | None = None
    fit_and_test: bool = False
    # A regular expression whose removal from an image's listed name leaves its identity.
    not_identity: str | None = None


def has_pair_header(lines: list[list[str]]) -> bool:
    for cells in lines:
        headings = (re.sub(r"[\s-]+", "_", cell.lower()) for cell in cells)
        if {PAIR_ALIASES.get(name, name) for name in headings}.issuperset(PAIR_COLUMNS):
            return True
    return False


def pair_table(source: Source, text: str) -> PairList:
    table = parse_table(text, source.name, PAIR_COLUMNS, PAIR_ALIASES)
    left, right = (bulk.strings(table.text(side)) for side in ("left", "right"))
    fit_and_test = "fold" in table and set(table.text("fold").str.lower()) in (
        {_FIT, _TEST},
        {"train", _TEST},
    )
    if fit_and_test:
        folds = 1 + (table.text("fold").str.lower() == _TEST).to_numpy(np.int64)
    elif "fold" in table:
        folds = _fold_numbers(table)
    else:
        folds = None
    return PairList(source.name, "pair-table", left, right, labels(table), folds, fit_and_test)


def labels(table: Table) -> NDArray[np.bool_]:
    return mated_labels(table.text("label"), lambda wrong, why: table.error("label", wrong, why))


def _fold_numbers(table: Table) -> NDArray[np.int64]:
    numbers = table.numbers("fold")
    if (wrong := (numbers != np.round(numbers)) | (np.abs(numbers) > 1e9)).any():
        raise table.error("fold", wrong, "is not a fold's number. Number the folds from 1.")
    return numbers.astype(np.int64)


def write_pairs(protocol: PairProtocol, names: Names, path: Path) -> None:
    """A CSV table, or for a `.txt` file the `label path path` lines that other tools read."""
    frame = pd.DataFrame(
        {
            "left": names[protocol.left].tolist(),
            "right": names[protocol.right].tolist(),
            "label": protocol.mated.astype(int),
            "fold": np.array([_FIT, _TEST])[protocol.folds] if protocol.fit_and_test else protocol.folds + 1,
        }
    )
    if path.suffix.lower() != ".txt":
        write_table(frame, path)
        return
    # Such a list has no folds of its own: readers cut it into ten consecutive blocks.
    frame = frame.sort_values("fold", kind="stable")
    plain = bulk.strings(names.tolist())
    is_plain = (bulk.matches(plain, bulk.IMAGE_SUFFIX) & ~bulk.matches(plain, r'[\s,;|"]')).all()
    blocks = [len(block) for block in np.array_split(protocol.folds, 10)]
    if not is_plain or np.bincount(protocol.folds).tolist() != blocks:
        raise InvalidInputError(
            f"{path}: a .txt list needs ten equal folds, and file names without spaces. Write a .csv file."
        )
    write_text(path, "".join(f"{row.label} {row.left} {row.right}\n" for row in frame.itertuples()))
