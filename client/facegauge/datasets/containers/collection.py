"""The images of a container, listed but not yet read."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from facegauge.datasets import names as bulk
from facegauge.datasets.containers.reading import Reader, Spool
from facegauge.datasets.containers.tree import Tree
from facegauge.datasets.names import Positions, Strings
from facegauge_common.errors import InvalidInputError

_IMAGE_STARTS = (
    b"\xff\xd8\xff",
    b"\x89PNG",
    b"BM",
    b"RIFF",
    b"GIF8",
    b"II*\0",
    b"MM\0*",
    b"P5",
    b"P6",
    b"\0\0\0\x0cjP",
)


@dataclass(frozen=True, eq=False)
class Collection:
    kind: str
    location: str
    names: Strings
    # Item i of `reader(indices, spool)` is image `indices[i]`.
    reader: Callable[[Positions, Spool], Reader]
    # The identity of each image, where the container records it.
    labels: Strings | None = None
    # Where the container is itself a pair list: pair i is images 2i and 2i + 1.
    mated: NDArray[np.bool_] | None = None


def looks_like_image(data: bytes) -> bool:
    return data.startswith(_IMAGE_STARTS)


def record_names(labels: Strings | None, keys: Positions, paths: Strings | None = None) -> Strings:
    """The stored paths where they tell the records apart, or else label/key, which sorts in key order."""
    if paths is not None and not paths.null_count and not len(bulk.repeated(paths)):
        return paths
    numbers = pc.utf8_lpad(bulk.as_strings(keys), 8, "0")
    return numbers if labels is None else bulk.concatenated(labels, "/", numbers)


def image_files(tree: Tree) -> Collection:
    """A tree's image files. With `.cls` files beside them, they are WebDataset samples."""
    indices = np.flatnonzero(bulk.matches(tree.names, bulk.IMAGE_SUFFIX))
    names = tree.names.take(indices)
    labels = _class_labels(tree, names)
    kind = tree.kind if labels is None else f"WebDataset ({tree.kind})"
    return Collection(kind, tree.location, names, lambda own, spool: tree.reader(indices[own], spool), labels)


def _class_labels(tree: Tree, images: Strings) -> Strings | None:
    # WebDataset ends a key at the first dot, but writers also use names with dots in them as keys.
    found = bulk.positions_in(bulk.concatenated(bulk.stems(images), ".cls"), tree.names)
    if (found < 0).any() and bulk.matches(tree.names, r"\.cls$").any():
        by_first_dot = bulk.positions_in(bulk.replaced(images, r"\.[^/]*$", ".cls"), tree.names)
        found = np.where(found < 0, by_first_dot, found)
    if (found < 0).all():
        return None
    if (found < 0).any():
        raise InvalidInputError(
            f"{tree.location} has no .cls label for {bulk.listing(images.filter(found < 0))}. "
            "Add the labels, or remove those images."
        )
    read = tree.reader(found, Spool())
    labels = bulk.strings(read(index).strip().decode(errors="replace") for index in range(len(found)))
    if (empty := bulk.matches(labels, "^$")).any():
        raise InvalidInputError(
            f"{tree.location} has an empty .cls label for {bulk.listing(images.filter(empty))}. Fill it in."
        )
    return labels
