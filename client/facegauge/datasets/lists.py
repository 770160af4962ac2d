"""Finds the list that an entry names or a download holds, and where its paths start."""

import re
from pathlib import Path

from facegauge.datasets import names as bulk
from facegauge.datasets.containers.locating import local_path
from facegauge.datasets.containers.reading import Source
from facegauge.datasets.containers.tree import Tree
from facegauge.datasets.formats.matlab import read_agedb
from facegauge.datasets.formats.pair_list import PairList
from facegauge.datasets.formats.text_lists import read_text_list
from facegauge.datasets.remarks import Remarks
from facegauge.datasets.spec import Format
from facegauge_common import hub
from facegauge_common.errors import InvalidInputError, NotFoundError, did_you_mean

LISTS = r"pairs[^/]*\.(txt|csv|tsv)|[^/]*_(ann|pairs)\.(txt|csv|tsv)|[^/]*protocol_\d+_years\.mat"
# Where a download has several lists, the one that is its benchmark.
_MAIN_LISTS = (r"pairs\.txt", r"pairsDevTest\.txt", r"[^/]*protocol_30_years\.mat")
_SIDE_LISTS = r"(?i)(^|/)(pairs(Dev(Test|Train))?\.txt|[^/]*protocol_\d+_years\.mat)$"
_TEXT_FORMATS = ("lfw", "calfw", "cplfw", "pair-list", "pair-table")


def list_inside(tree: Tree, remarks: Remarks) -> Source:
    found = tree.find(LISTS)
    if not found:
        raise NotFoundError(f"{tree.location} has no pair list. Name one with `pairs:`.")
    if all(re.search(_SIDE_LISTS, tree.name(index)) for index in found):
        found = next(filter(None, map(tree.find, _MAIN_LISTS)), found)
    if len(found) > 1:
        raise tree.ambiguous(found, "pairs")
    remarks.note(f"The pairs are those of {tree.name(found[0])}, inside the dataset.")
    return tree.source(found[0])


def document(tree: Tree, name: str) -> Source:
    """A file on disk or on the hub. A name that is still relative is one inside the dataset."""
    if hub.is_hub_source(name) or Path(name).is_absolute():
        if (path := local_path(name)).is_dir():
            raise InvalidInputError(f"{path} is a folder. Name the list's file.")
        return Source.on_disk(path)
    if (index := tree.find_one(re.escape(bulk.tidy(name)))) is None:
        lists = [Path(tree.name(index)).name for index in tree.find(LISTS)]
        raise NotFoundError(
            f"{name} does not exist, on disk or inside {tree.location}. "
            f"Check the path.{did_you_mean(name, lists)}"
        )
    return tree.source(index)


def read_list(source: Source, format: Format | None) -> PairList:
    if format == "agedb-30" or source.file_name.lower().endswith(".mat"):
        return read_agedb(source)
    return read_text_list(source, format if format in _TEXT_FORMATS else None)


def development_partner(tree: Tree, source: Source) -> Source | None:
    """LFW's development test list takes its threshold from the training list beside it."""
    if source.file_name.lower() != "pairsdevtest.txt":
        return None
    if (beside := Path(source.name).with_name("pairsDevTrain.txt")).is_file():
        return Source.on_disk(beside)
    return None if (index := tree.find_one(r"pairsDevTrain\.txt")) is None else tree.source(index)


def named_after(list_name: str) -> str:
    """X_ann.txt lists the images in the folder X."""
    return re.sub(r"(?i)(_ann|_pairs)?\.\w+$", "", list_name) or list_name


def starting_folders(tree: Tree, source: Source) -> list[str]:
    """Where in the tree a list's paths most likely start."""
    folder, root = Path(source.name).absolute().parent, Path(tree.location).absolute()
    own = (
        f"{folder.relative_to(root).as_posix()}/".removeprefix("./") if folder.is_relative_to(root) else None
    )
    return [
        bulk.tidy(f"{own or ''}{named_after(source.file_name)}") + "/",
        *([own] if own is not None else []),
    ]
