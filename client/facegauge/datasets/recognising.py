"""Decides which protocol an entry means, and reads it."""

import os
from pathlib import Path

import numpy as np

from facegauge.datasets import lists, pairs
from facegauge.datasets import names as bulk
from facegauge.datasets.containers.collection import image_files
from facegauge.datasets.containers.folder import Folder
from facegauge.datasets.containers.locating import Dataset, dataset_in, file_kind, local_path, open_dataset
from facegauge.datasets.containers.reading import Source
from facegauge.datasets.containers.tree import Combined, Part, Tree
from facegauge.datasets.draft import Draft
from facegauge.datasets.formats import cfp, galleries, ijb
from facegauge.datasets.formats.members import read_members
from facegauge.datasets.formats.templates import template_draft
from facegauge.datasets.remarks import Remarks
from facegauge.datasets.spec import DatasetSpec, Format
from facegauge_common.errors import InvalidInputError, NotFoundError

_TEMPLATES = r"templates\.csv"
PROTOCOL_FILES = "|".join([lists.LISTS, _TEMPLATES, cfp.FILES, ijb.FILES, galleries.TINYFACE_FILES])


def locate(spec: DatasetSpec, remarks: Remarks) -> tuple[Dataset, DatasetSpec]:
    """Opens the entry's container. Where its path is a list, the images are those beside the list."""
    path = local_path(spec.path)
    if path.is_dir() or file_kind(path) != "list":
        return open_dataset(path, spec, remarks), spec
    if spec.pairs is not None:
        raise InvalidInputError(f"{path} is a list, and so is `pairs:`. Name the images with `path:`.")
    spec = spec.model_copy(update={"pairs": str(path)})
    own_folder = path.with_name(lists.named_after(path.name))
    listed = lists.read_list(Source.on_disk(path), spec.format)
    names = sorted({bulk.tidy(name) for side in (listed.left, listed.right) for name in side.to_pylist()})
    # The folder may hold many other datasets, which need not be listed.
    if all(os.path.isfile(path.parent / name) for name in names) and not own_folder.is_dir():  # noqa: PTH113
        tree = Folder(path.parent, names)
        return Dataset(tree, tree, image_files(tree)), spec
    folder = own_folder if own_folder.is_dir() else _folder_of_images(path, names)
    if not bulk.matches((tree := Folder(folder)).names, bulk.IMAGE_SUFFIX).any():
        raise NotFoundError(
            f"{path} has no images beside it. Name the images with `path:`, and this list with `pairs:`."
        )
    return dataset_in(tree, spec, remarks), spec


def _folder_of_images(list_path: Path, names: list[str]) -> Path:
    """Many sets name their files alike, so X_ann.txt must never be matched against a neighbour of X."""
    parent, dataset = list_path.parent, lists.named_after(list_path.name)
    if dataset == list_path.stem or (parent / names[0].partition("/")[0]).exists():
        return parent
    alike = [
        each for each in parent.iterdir() if each.is_dir() and dataset.casefold() in each.name.casefold()
    ]
    if len(alike) != 1:
        raise NotFoundError(
            f"{list_path} has no folder {dataset} beside it. Name the images with `path:`, and this list "
            "with `pairs:`."
        )
    return alike[0]


def read_protocol(dataset: Dataset, spec: DatasetSpec, seed: int, remarks: Remarks) -> Draft:
    images, tree, format = dataset.images, protocol_files(dataset), recognise(dataset, spec)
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
    given = lists.document(dataset.tree, spec.pairs) if spec.pairs else None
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
            lists.document(dataset.tree, spec.templates)
            if spec.templates
            else tree.require(_TEMPLATES, "templates.csv")
        )
        source = given or lists.list_inside(tree, remarks)
        return template_draft(
            format, images, read_members(members), source, lists.starting_folders(tree, members)
        )
    preferred: list[str] = []
    if format in ("bin", "arrow-pairs"):
        if images.mated is None:
            raise InvalidInputError(f"{images.location} is not a pack of pairs. Remove `format: {format}`.")
        listed = pairs.own_pairs(images, images.mated)
    elif format in ("cfp-fp", "cfp-ff"):
        if spec.format is None:
            remarks.note(f"CFP has two protocols, and {format} is used. `format:` chooses cfp-fp or cfp-ff.")
        listed = cfp.read_cfp(tree, format)
    else:
        source = given or lists.list_inside(tree, remarks)
        listed, preferred = lists.read_list(source, spec.format), lists.starting_folders(tree, source)
        if spec.fit_pairs is None and (fit := lists.development_partner(tree, source)):
            listed = pairs.fit_and_test(lists.read_list(fit, spec.format), listed)
    if spec.fit_pairs:
        listed = pairs.fit_and_test(
            lists.read_list(lists.document(dataset.tree, spec.fit_pairs), None), listed
        )
    return pairs.listed(images, listed, preferred, spec, remarks)


def protocol_files(dataset: Dataset) -> Tree:
    """`select` may choose among protocols, or only among copies of one protocol's images."""
    tree = dataset.selected if dataset.selected.find(PROTOCOL_FILES) else dataset.tree
    indices = np.array(tree.find(PROTOCOL_FILES), np.int64)
    return Combined(tree.kind, tree.location, [Part(tree, indices, tree.names.take(indices))])


def recognise(dataset: Dataset, spec: DatasetSpec) -> Format:
    """Any list counts as `pair-list` here. Its contents then say which kind it is."""
    if spec.format:
        return spec.format
    images, tree = dataset.images, protocol_files(dataset)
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
    if tree.find(lists.LISTS):
        return "pair-list"
    if galleries.has_folder(images, galleries.PROBES) and galleries.has_folder(images, galleries.GALLERY):
        return "probe-gallery"
    return "identities"
