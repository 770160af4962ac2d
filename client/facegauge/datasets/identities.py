"""Whose face each image is: the container's label, a pattern in its name, or the folder that holds it."""

import re

import numpy as np
import pyarrow.compute as pc

from facegauge.datasets import names as bulk
from facegauge.datasets.containers.collection import Collection
from facegauge.datasets.names import Positions, Strings
from facegauge.datasets.remarks import Remarks
from facegauge_common.errors import InvalidInputError


def labelled_images(images: Collection, pattern: str | None, remarks: Remarks) -> tuple[Positions, Strings]:
    """The images that have an identity, and that identity, ordered by identity and then by name."""
    indices = np.arange(len(images.names))
    if pattern is not None:
        labels = by_pattern(images.names, pattern, images.location)
    elif images.labels is not None:
        labels = images.labels
    elif images.mated is not None:
        raise InvalidInputError(
            f"{images.location} holds pairs and no identities. Use it as a benchmark, with its own pairs."
        )
    else:
        indices, labels = _by_folder(images, remarks)
    by_name = bulk.sort_order(images.names.take(indices))
    order = by_name[np.argsort(bulk.numbered(labels)[0][by_name], kind="stable")]
    return indices[order], labels.take(order)


def by_pattern(names: Strings, pattern: str, location: str) -> Strings:
    """`<id>` takes as much of a path component as it can, and as little where the pattern has a `*`."""
    parts = re.split(r"(<\w+>|\*)", re.sub(bulk.IMAGE_SUFFIX, "", pattern))
    if "<id>" not in parts:
        raise InvalidInputError(
            f"`pattern: {pattern}` has no <id>. Write it like <id>_<n> or <id>/<pose>/<n>."
        )
    identity = "[^/]+?" if "*" in parts else "[^/]+"
    regex = "".join(
        f"(?P<id{at}>{identity})"
        if part == "<id>"
        else ("[^/]*" if part == "*" else "[^/]+?")
        if at % 2
        else re.escape(part)
        for at, part in enumerate(parts)
    )
    found = pc.extract_regex(bulk.stems(names), f"(?:^|/){regex}$")
    if found.null_count:
        raise InvalidInputError(
            f"{location} has images that do not fit `pattern: {pattern}`: "
            f"{bulk.listing(names.filter(found.is_null()))}. "
            "Change the pattern, or narrow the images with `select:`."
        )
    return bulk.concatenated(*[piece for field in found.flatten() for piece in ("/", field)][1:])


def _by_folder(images: Collection, remarks: Remarks) -> tuple[Positions, Strings]:
    parents = bulk.parents(images.names)
    folders = pc.unique(parents).to_pylist()
    above = {""} | {folder[: slash.start()] for folder in folders for slash in re.finditer("/", folder)}
    leaves = sorted(set(folders) - above)
    is_stray = bulk.positions_in(parents, bulk.strings(leaves)) < 0
    if len(leaves) < 2 or is_stray.mean() > 0.5:
        is_table = images.kind in ("Parquet", "Arrow")
        missing = "known `label_column:`" if is_table else "folder for each identity"
        raise InvalidInputError(
            f"{images.location} has no {missing}: "
            f"its images are named like {images.names[int(is_stray.argmax())]}. "
            "Say where the name holds the identity, as in `pattern: <id>_<n>`, or give a list with `pairs:`."
        )
    wrapper = bulk.common_folder(bulk.strings(leaves))
    if mixed := sorted(
        folder for folder in set(folders) & above if not wrapper.startswith(f"{folder}/".lstrip("/"))
    ):
        raise InvalidInputError(
            f"{images.location} has images both in {mixed[0]} and in folders inside it, so either could be "
            "an identity. "
            "Choose the images with `select:`, or give a `pattern:`."
        )
    _check_distinct(images.location, leaves, remarks)
    if is_stray.any():
        remarks.warn(
            "Images outside the identities' folders are left out: "
            f"{bulk.listing(images.names.filter(is_stray))}."
        )
    return np.flatnonzero(~is_stray), bulk.without_folder(parents.filter(~is_stray), wrapper)


def _check_distinct(location: str, folders: list[str], remarks: Remarks) -> None:
    """Folders of one name in several places may be two copies, two splits, or poses inside an identity."""
    paths = bulk.strings(folders)
    last = bulk.base_names(paths)
    if not len(twice := bulk.repeated(last)):
        return
    examples = bulk.listing(paths.filter(pc.equal(last, twice[0])))
    advice = (
        "Choose a part with `select:`, or say which folders make an identity: `pattern: "
        "<id>/<n>` if these are one "
        "person, <id>/<id>/<n> if they are not, or <id>/<any>/<n> if the folder above is the person."
    )
    if (bulk.positions_in(last, twice) >= 0).mean() > 0.02:
        raise InvalidInputError(f"{location} can be read in several ways: it has {examples}. {advice}")
    remarks.warn(f"Folders of one name are taken as different people: {examples}. {advice}")
