"""Decides which protocol an entry means, and reads it."""

import os
import re
from pathlib import Path

import numpy as np

from facegauge.datasets import names as bulk
from facegauge.datasets import pairs
from facegauge.datasets.containers.collection import image_files
from facegauge.datasets.containers.folder import Folder
from facegauge.datasets.containers.locating import Dataset, file_kind, local_path, open_dataset
from facegauge.datasets.containers.reading import Source
from facegauge.datasets.containers.tree import Combined, Part, Tree
from facegauge.datasets.draft import Draft
from facegauge.datasets.formats import cfp, galleries, ijb
from facegauge.datasets.formats.matlab import read_agedb
from facegauge.datasets.formats.pair_list import PairList
from facegauge.datasets.formats.templates import read_members, template_draft
from facegauge.datasets.formats.text_lists import read_text_list
from facegauge.datasets.remarks import Remarks
from facegauge.datasets.spec import DatasetSpec, Format
from facegauge_common import hub
from facegauge_common.errors import InvalidInputError, NotFoundError, did_you_mean

_LISTS = r"pairs[^/]*\.(txt|csv|tsv)|[^/]*_(ann|pairs)\.(txt|csv|tsv)|[^/]*protocol_\d+_years\.mat"
# Where a download has several lists, the one that is its benchmark.
_MAIN_LISTS = (r"pairs\.txt", r"pairsDevTest\.txt", r"[^/]*protocol_30_years\.mat")
_SIDE_LISTS = r"(?i)(^|/)(pairs(Dev(Test|Train))?\.txt|[^/]*protocol_\d+_years\.mat)$"
_TEMPLATES = r"templates\.csv"
_TEXT_FORMATS = ("lfw", "calfw", "cplfw", "pair-list", "pair-table")
PROTOCOL_FILES = "|".join([_LISTS, _TEMPLATES, cfp.FILES, ijb.FILES, galleries.TINYFACE_FILES])


def locate(spec: DatasetSpec, remarks: Remarks) -> tuple[Dataset, DatasetSpec]:
    """Opens the entry's container. Where its path is a list, the images are those beside the list."""
    path = local_path(spec.path)
    if path.is_dir() or file_kind(path) != "list":
        return open_dataset(path, spec, remarks), spec
    if spec.pairs is not None:
        raise InvalidInputError(f"{path} is a list, and so is `pairs:`. Name the images with `path:`.")
    spec = spec.model_copy(update={"pairs": str(path)})
    own_folder = path.with_name(_named_after(path.name))
    listed = _read_list(Source.on_disk(path), spec.format)
    names = sorted({bulk.tidy(name) for side in (listed.left, listed.right) for name in side.to_pylist()})
    # The folder may hold many other datasets, which need not be listed.
    if all(os.path.isfile(path.parent / name) for name in names) and not own_folder.is_dir():  # noqa: PTH113
        tree = Folder(path.parent, names)
        return Dataset(tree, tree, image_files(tree)), spec
    return open_dataset(own_folder if own_folder.is_dir() else path.parent, spec, remarks), spec


def read_protocol(dataset: Dataset, spec: DatasetSpec, seed: int, remarks: Remarks) -> Draft:
    images, tree, format = dataset.images, _protocol_files(dataset), recognise(dataset, spec)
    if spec.pairs and format in (
        "identities",
        "bin",
        "arrow-pairs",
        "cfp-fp",
        "cfp-ff",
        "tinyface",
        "probe-gallery",
    ):
        raise InvalidInputError(f"`format: {format}` takes no `pairs:`. Remove one of the two.")
    given = _document(dataset.tree, spec.pairs) if spec.pairs else None
    if format == "identities":
        return pairs.sampled(images, spec, seed, remarks)
    if format == "ijb":
        return ijb.read_ijb(tree, images, given, remarks)
    if format == "tinyface":
        return galleries.read_tinyface(tree, images, remarks)
    if format == "probe-gallery":
        return galleries.read_folders(format, images, spec.pattern, remarks)
    if format == "templates":
        members = (
            _document(dataset.tree, spec.templates)
            if spec.templates
            else tree.require(_TEMPLATES, "templates.csv")
        )
        source = given or _list_inside(tree, remarks)
        return template_draft(format, images, read_members(members), source, _starting_folders(tree, members))
    if format in ("bin", "arrow-pairs"):
        if images.mated is None:
            raise InvalidInputError(f"{images.location} is not a pack of pairs. Remove `format: {format}`.")
        listed, preferred = pairs.own_pairs(images, images.mated), []
    elif format in ("cfp-fp", "cfp-ff"):
        if spec.format is None:
            remarks.note(f"CFP has two protocols, and {format} is used. `format:` chooses cfp-fp or cfp-ff.")
        listed, preferred = cfp.read_cfp(tree, format), []
    else:
        source = given or _list_inside(tree, remarks)
        listed, preferred = _read_list(source, spec.format), _starting_folders(tree, source)
        if spec.fit_pairs is None and (fit := _development_partner(tree, source)):
            listed = pairs.fit_and_test(_read_list(fit, spec.format), listed)
    if spec.fit_pairs:
        listed = pairs.fit_and_test(_read_list(_document(dataset.tree, spec.fit_pairs), None), listed)
    return pairs.listed(images, listed, preferred, spec, remarks)


def _protocol_files(dataset: Dataset) -> Tree:
    """`select` may choose among protocols, or only among copies of one protocol's images."""
    tree = dataset.selected if dataset.selected.find(PROTOCOL_FILES) else dataset.tree
    indices = np.array(tree.find(PROTOCOL_FILES), np.int64)
    return Combined(tree.kind, tree.location, [Part(tree, indices, tree.names.take(indices))])


def recognise(dataset: Dataset, spec: DatasetSpec) -> Format:
    """Any list counts as `pair-list` here. Its contents then say which kind it is."""
    if spec.format:
        return spec.format
    images, tree = dataset.images, _protocol_files(dataset)
    if spec.templates or tree.find(_TEMPLATES):
        return "templates"
    if tree.find(ijb.MEMBERS):
        return "ijb"
    if spec.pairs:
        return "pair-list"
    if images.mated is not None:
        return "bin"
    if tree.find(cfp.FRONTAL_LIST):
        return cfp.split_named(spec.name)
    if tree.find(galleries.TINYFACE_FILES) or galleries.has_folder(images, "gallery_match"):
        return "tinyface"
    if tree.find(_LISTS):
        return "pair-list"
    if galleries.has_folder(images, galleries.PROBES) and galleries.has_folder(images, galleries.GALLERY):
        return "probe-gallery"
    return "identities"


def _list_inside(tree: Tree, remarks: Remarks) -> Source:
    found = tree.find(_LISTS)
    if not found:
        raise NotFoundError(f"{tree.location} has no pair list. Name one with `pairs:`.")
    if all(re.search(_SIDE_LISTS, tree.name(index)) for index in found):
        found = next(filter(None, map(tree.find, _MAIN_LISTS)), found)
    if len(found) > 1:
        raise tree.ambiguous(found, "pairs")
    remarks.note(f"The pairs are those of {tree.name(found[0])}, inside the dataset.")
    return tree.source(found[0])


def _document(tree: Tree, name: str) -> Source:
    """A file on disk or on the hub, or else one inside the dataset."""
    if hub.is_hub_source(name) or Path(name).expanduser().exists():
        if (path := local_path(name)).is_dir():
            raise InvalidInputError(f"{path} is a folder. Name the list's file.")
        return Source.on_disk(path)
    if (index := tree.find_one(re.escape(bulk.tidy(name)))) is None:
        lists = [Path(tree.name(index)).name for index in tree.find(_LISTS)]
        raise NotFoundError(
            f"{name} does not exist, on disk or inside {tree.location}. "
            f"Check the path.{did_you_mean(name, lists)}"
        )
    return tree.source(index)


def _read_list(source: Source, format: Format | None) -> PairList:
    if format == "agedb-30" or source.file_name.lower().endswith(".mat"):
        return read_agedb(source)
    return read_text_list(source, format if format in _TEXT_FORMATS else None)


def _development_partner(tree: Tree, source: Source) -> Source | None:
    """LFW's development test list takes its threshold from the training list beside it."""
    if source.file_name.lower() != "pairsdevtest.txt":
        return None
    if (beside := Path(source.name).with_name("pairsDevTrain.txt")).is_file():
        return Source.on_disk(beside)
    return None if (index := tree.find_one(r"pairsDevTrain\.txt")) is None else tree.source(index)


def _named_after(list_name: str) -> str:
    """X_ann.txt lists the images in the folder X."""
    return re.sub(r"(?i)(_ann|_pairs)?\.\w+$", "", list_name) or list_name


def _starting_folders(tree: Tree, source: Source) -> list[str]:
    """Where in the tree a list's paths most likely start."""
    folder, root = Path(source.name).absolute().parent, Path(tree.location).absolute()
    own = (
        f"{folder.relative_to(root).as_posix()}/".removeprefix("./") if folder.is_relative_to(root) else None
    )
    return [
        bulk.tidy(f"{own or ''}{_named_after(source.file_name)}") + "/",
        *([own] if own is not None else []),
    ]
