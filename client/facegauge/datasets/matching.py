"""Finds the images that a list names.

A list's paths may start at the list, the dataset or a wrapper folder, and a copy of a dataset often has
another file type or letter case. All of a list's images must be under one and the same starting folder.
"""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow.compute as pc

from facegauge.datasets import names as bulk
from facegauge.datasets.containers.collection import Collection
from facegauge.datasets.containers.locating import ARCHIVE_SUFFIX
from facegauge.datasets.names import Positions, Strings
from facegauge_common.errors import InvalidInputError, NotFoundError

_NAMES_TO_TRY = 16
_MOST_FOLDERS = 32


def find_images(images: Collection, listed: Strings, preferred: Sequence[str] = ()) -> Positions:
    """The position in `images` of each listed name, or -1. `preferred` starting folders settle a tie."""
    distinct = pc.unique(listed)
    repeats = bulk.positions_in(listed, distinct)
    distinct = _tidied(distinct)
    for folder in [*preferred, "", bulk.common_folder(images.names)]:
        if ((found := bulk.positions_in(bulk.concatenated(folder, distinct), images.names)) >= 0).all():
            return found[repeats]
        if (found >= 0).any():
            break
    # The dataset's own name counts as a folder, so `lfw/0.jpg` is found in the folder lfw or in lfw.zip.
    root = (
        re.sub(f"(?i){ARCHIVE_SUFFIX}$", "", bulk.tidy(bulk.printable(Path(images.location).absolute().name)))
        + "/"
    )
    present = bulk.concatenated("/", root, images.names)
    # A path from another machine counts from the last folder that the whole list shares.
    shared = bulk.common_folder(distinct).split("/")[:-1]
    for dropped in range(max(len(shared), 1)):
        wanted = bulk.without_folder(distinct, "".join(f"{part}/" for part in shared[:dropped]))
        results = _by_starting_folder(wanted, present)
        if results:
            return _best(
                images, results, [f"/{root}{folder}".lower() for folder in preferred], len(root) + 1
            )[repeats]
    return np.full(len(listed), -1)


def require_images(images: Collection, listed: Strings, found: Positions, source: str) -> None:
    if len(missing := pc.unique(listed.filter(found < 0))):
        raise NotFoundError(
            f"{images.location} lacks {len(missing):,} of the {len(pc.unique(listed)):,} images that "
            f"{source} names: "
            f"{bulk.listing(missing)}. Its own names look like {images.names[0]}. "
            "Add the images, or check `path:` and the list."
        )


def _tidied(names: Strings) -> Strings:
    if bulk.matches(names, r"[^ -~]|\\|//|(^|/)\.\.?/").any():
        return bulk.strings(map(bulk.tidy, names.to_pylist()))
    return names


def _loosely(names: Strings) -> Strings:
    return pc.utf8_lower(pc.replace_substring(pc.utf8_trim_whitespace(bulk.stems(names)), "/ ", "/"))


def _by_starting_folder(wanted: Strings, present: Strings) -> dict[str, Positions]:
    """For each folder under which some of the names exist, where each name is."""
    loose_wanted, loose_present = _loosely(wanted), _loosely(present)
    tried = loose_wanted.take(np.unique(np.linspace(0, len(wanted) - 1, _NAMES_TO_TRY).astype(int)))
    candidates = np.flatnonzero(
        bulk.positions_in(bulk.base_names(loose_present), bulk.base_names(tried)) >= 0
    )
    folders: dict[str, str] = {}
    endings = [f"/{name}" for name in tried.to_pylist()]
    for loose, exact in zip(
        loose_present.take(candidates).to_pylist(), present.take(candidates).to_pylist(), strict=True
    ):
        for ending in filter(loose.endswith, endings):
            if len(folders) < _MOST_FOLDERS:
                folders[exact.rsplit("/", ending.count("/"))[0] + "/"] = loose.removesuffix(ending) + "/"
    unclear = bulk.repeated(loose_present) if folders else None
    results = {}
    for folder, loose_folder in folders.items():
        exact = bulk.positions_in(bulk.concatenated(folder, wanted), present)
        keys = bulk.concatenated(loose_folder, loose_wanted)
        if (doubt := (exact < 0) & (bulk.positions_in(keys, unclear) >= 0)).any():
            both = present.filter(pc.equal(loose_present, keys.filter(doubt)[0]))
            raise InvalidInputError(
                f"The listed image {wanted.filter(doubt)[0]} could be {' or '.join(both.to_pylist())}. "
                "Name it exactly, or keep one."
            )
        results[folder] = np.where(exact >= 0, exact, bulk.positions_in(keys, loose_present))
    return results


def _best(
    images: Collection, results: dict[str, Positions], preferred: list[str], root_length: int
) -> Positions:
    by_lower_case = {folder.lower(): found for folder, found in results.items()}
    for folder in preferred:
        if folder in by_lower_case:
            return by_lower_case[folder]
    most = max(int((found >= 0).sum()) for found in results.values())
    # A second copy counts even if it is a little short, as an aligned one with a few faces lost would be.
    rivals = [folder for folder, found in results.items() if (found >= 0).sum() >= 0.9 * most]
    if len(rivals) > 1:
        names = bulk.strings(sorted(folder[root_length:-1] or "." for folder in rivals))
        raise InvalidInputError(
            f"{images.location} has the listed images in several folders: {bulk.listing(names, 12)}. "
            "Choose one with `select:`."
        )
    return results[rivals[0]]
