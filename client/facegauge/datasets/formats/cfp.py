"""CFP's frontal-profile and frontal-frontal protocols."""

import re

import numpy as np

from facegauge.datasets import names as bulk
from facegauge.datasets.containers.tree import Tree
from facegauge.datasets.formats.columns import read_columns
from facegauge.datasets.formats.pair_list import PairList
from facegauge.datasets.names import Strings
from facegauge.datasets.spec import Format
from facegauge_common.errors import InvalidInputError

FRONTAL_LIST = r"Pair_list_F\.txt"
FILES = r"Pair_list_[FP]\.txt|Split/F[FP]/\d+/(same|diff)\.txt"


def read_cfp(tree: Tree, format: Format) -> PairList:
    split = format.removeprefix("cfp-").upper()
    lists = {side: _image_list(tree, side) for side in set(split)}
    left: list[Strings] = []
    right: list[Strings] = []
    mated, folds = [], []
    found = tree.find(rf"Split/{split}/\d+/(same|diff)\.txt")
    for fold in sorted({int(tree.name(index).split("/")[-2]) for index in found}) or [1]:
        for kind in ("same", "diff"):
            source = tree.require(
                rf"Split/{split}/0*{fold}/{kind}\.txt", f"Split/{split}/{fold:02d}/{kind}.txt"
            )
            columns = read_columns(source, {"first": np.int64, "second": np.int64})
            for side, numbers, names in zip(split, columns, (left, right), strict=True):
                listed_numbers, paths = lists[side]
                rows = bulk.positions_in(bulk.as_strings(numbers), listed_numbers)
                if (rows < 0).any():
                    raise InvalidInputError(
                        f"{source.name} names the image {numbers[rows < 0][0]}, which Pair_list_{side}.txt "
                        "lacks. Download CFP again."
                    )
                names.append(paths.take(rows))
            mated.append(np.full(len(columns[0]), kind == "same"))
            folds.append(np.full(len(columns[0]), fold))
    return PairList(
        f"{tree.location} (Split/{split})",
        format,
        bulk.joined(left),
        bulk.joined(right),
        np.concatenate(mated),
        np.concatenate(folds),
        not_identity=r"/[^/]*/[^/]*$|^.*Images/",
    )


def split_named(name: str) -> Format:
    """A download holds both protocols, so the entry's name settles it."""
    return "cfp-ff" if re.search(r"(?i)(cfp|[^a-z]|^)ff($|[^a-z])", name) else "cfp-fp"


def _image_list(tree: Tree, side: str) -> tuple[Strings, Strings]:
    source = tree.require(rf"Pair_list_{side}\.txt", f"Pair_list_{side}.txt")
    numbers, paths = read_columns(source, {"number": np.int64, "path": str})
    return bulk.as_strings(numbers), bulk.replaced(paths, r"^\.\.[/\\]")
