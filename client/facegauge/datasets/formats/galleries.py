"""Identification of single images: TinyFace, and any probe and gallery folders."""

import numpy as np
import pyarrow.compute as pc

from facegauge.datasets import names as bulk
from facegauge.datasets.containers.collection import Collection
from facegauge.datasets.containers.tree import Tree
from facegauge.datasets.draft import Draft
from facegauge.datasets.formats.matlab import read_tinyface_list
from facegauge.datasets.identities import by_pattern
from facegauge.datasets.matching import find_images, require_images
from facegauge.datasets.names import Positions, Strings
from facegauge.datasets.protocol import IdentificationProtocol
from facegauge.datasets.remarks import Remarks
from facegauge.datasets.spec import Format
from facegauge_common.errors import InvalidInputError, NotFoundError

TINYFACE_FILES = r"(probe|gallery_match)_img_ID_pairs\.mat"
PROBES, GALLERY, DISTRACTORS = "probes?|query|queries", "gallery|gallery_match", "(gallery_)?distractors?"


def has_folder(images: Collection, role: str) -> bool:
    return bool(bulk.matches(images.names, f"(?i)(^|/)({role})/").any())


def read_tinyface(tree: Tree, images: Collection, remarks: Remarks) -> Draft:
    if not tree.find(TINYFACE_FILES):
        remarks.note("TinyFace's .mat lists are absent, so the number that starts each name is its identity.")
        return read_folders("tinyface", images, "<id>_*", remarks)
    found, identities = [], []
    for role, folder in (("probe", "Probe"), ("gallery", "Gallery_Match")):
        file = f"{folder.lower()}_img_ID_pairs.mat"
        source = tree.require(file, file)
        names, labels = read_tinyface_list(source, role)
        _folder(images, folder)
        found.append(find_images(images, listed := bulk.concatenated(f"{folder}/", names)))
        require_images(images, listed, found[-1], source.name)
        identities.append(labels)
    draft = _draft("tinyface", images, found, identities, remarks)
    by_name = bulk.replaced(bulk.base_names(images.names.take(np.concatenate(found))), "_.*")
    by_list = bulk.joined(identities)
    if (
        len(
            {
                len(pc.unique(labels))
                for labels in (by_name, by_list, bulk.concatenated(by_name, "/", by_list))
            }
        )
        > 1
    ):
        remarks.warn("The .mat lists group the images differently from their names. The lists are used.")
    return draft


def read_folders(format: Format, images: Collection, pattern: str | None, remarks: Remarks) -> Draft:
    found, identities = [], []
    for role in (PROBES, GALLERY):
        indices, inside = _folder(images, role)
        if not len(indices):
            raise NotFoundError(
                f"{images.location} has no {role.split('|')[0].rstrip('s?')} folder with images. "
                "Check the path."
            )
        labels = bulk.parents(inside) if pattern is None else by_pattern(inside, pattern, images.location)
        if (flat := bulk.matches(labels, "^$")).any():
            raise InvalidInputError(
                f"{images.location} has no identity's folder around "
                f"{bulk.listing(images.names.take(indices[flat]))}. "
                "Say where the name holds the identity, as in `pattern: <id>_<n>`."
            )
        found.append(indices)
        identities.append(labels)
    draft = _draft(format, images, found, identities, remarks)
    if format != "tinyface" and len(others := np.setdiff1d(np.arange(len(images.names)), draft.used)):
        remarks.warn(
            "Images outside the probe, gallery and distractor folders are left out: "
            f"{bulk.listing(images.names.take(others))}."
        )
    return draft


def _folder(images: Collection, role: str) -> tuple[Positions, Strings]:
    """The images in the one folder that has this role, by name, and their names inside it."""
    indices = np.flatnonzero(bulk.matches(images.names, f"(?i)(^|/)({role})/"))
    indices = indices[bulk.sort_order(images.names.take(indices))]
    names = images.names.take(indices)
    folders = pc.unique(bulk.replaced(names, f"(?is)^((.*/)?({role})/).*", r"\1"))
    if len(folders) > 1:
        raise InvalidInputError(
            f"{images.location} can be read in several ways: it has {bulk.listing(folders, 12)}. "
            "Choose the folder above one with `select:`."
        )
    return indices, bulk.without_folder(names, folders[0].as_py() if len(folders) else "")


def _draft(
    format: Format, images: Collection, found: list[Positions], identities: list[Strings], remarks: Remarks
) -> Draft:
    distractors = _folder(images, DISTRACTORS)[0]
    probe_count, gallery_count = map(len, found)
    probe_identities, gallery_identities = np.split(bulk.numbered(bulk.joined(identities))[0], [probe_count])
    strangers = int((~np.isin(probe_identities, gallery_identities)).sum())
    if strangers == probe_count:
        raise InvalidInputError(
            f"{images.location}: no probe's identity is in the gallery (probes: "
            f"{bulk.listing(pc.unique(identities[0]), 3)}; "
            f"gallery: {bulk.listing(pc.unique(identities[1]), 3)}). Name each person the same in both."
        )
    if strangers:
        remarks.note(
            f"{strangers:,} of the {probe_count:,} probes have no mate in the gallery, so the search is "
            "open-set."
        )
    used = np.concatenate([*found, distractors])
    probes, gallery, others = np.split(
        np.arange(len(used), dtype=np.int32), [probe_count, probe_count + gallery_count]
    )
    protocol = IdentificationProtocol(probes, probe_identities, gallery, gallery_identities, others)
    return Draft(
        format, images.location, used, protocol, bulk.joined([*identities, bulk.strings([""] * len(others))])
    )
