"""A tree of named files, whatever holds them."""

import posixpath
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from facegauge.datasets import names as bulk
from facegauge.datasets.containers.reading import MOST_IMAGE_BYTES, Reader, Source, Spool, check_size, routed
from facegauge.datasets.names import Positions, Strings
from facegauge_common.errors import InvalidInputError, NotFoundError


class Tree(ABC):
    """Files by index. Names are tidy, relative and distinct, and hidden and system files are left out."""

    kind: str
    location: str
    names: Strings

    @abstractmethod
    def source(self, index: int) -> Source:
        """One file, to be read as a stream."""

    @abstractmethod
    def reader(self, indices: Positions, spool: Spool) -> Reader:
        """Many small files. Item i of the reader is file `indices[i]`."""

    def name(self, index: int) -> str:
        return str(self.names[index].as_py())

    def find(self, regex: str) -> list[int]:
        """The files whose names end in a match from the start of a path component, in any letter case."""
        found = np.flatnonzero(bulk.matches(self.names, f"(?i)(^|/)({regex})$"))
        return sorted(found.tolist(), key=self.name)

    def find_one(self, regex: str) -> int | None:
        found = self.find(regex)
        if len(found) > 1:
            raise self.ambiguous(found)
        return found[0] if found else None

    def require(self, regex: str, description: str) -> Source:
        if (index := self.find_one(regex)) is None:
            raise NotFoundError(f"{self.location} has no {description}. Check the path and the `format:`.")
        return self.source(index)

    def ambiguous(self, candidates: Sequence[int], option: str = "select") -> InvalidInputError:
        return InvalidInputError(
            f"{self.location} can be read in several ways: "
            f"it has {bulk.listing(self.names.take(candidates), 12)}. "
            f"Choose one with `{option}:`."
        )


@dataclass(frozen=True)
class Part:
    """Some files of a tree, under the names that they have in a larger one."""

    tree: Tree
    indices: Positions
    names: Strings


class Combined(Tree):
    """A choice of files from one or more trees."""

    def __init__(self, kind: str, location: str, parts: list[Part]) -> None:
        self.kind, self.location = kind, location
        self.names = bulk.joined([part.names for part in parts])
        self._trees = [part.tree for part in parts]
        self._owners = np.repeat(np.arange(len(parts)), [len(part.indices) for part in parts])
        self._indices = np.concatenate([part.indices for part in parts])

    def source(self, index: int) -> Source:
        return self._trees[int(self._owners[index])].source(int(self._indices[index]))

    def reader(self, indices: Positions, spool: Spool) -> Reader:
        inner = self._indices[indices]
        return routed(self._owners[indices], lambda owner, own: self._trees[owner].reader(inner[own], spool))


def check_member_sizes(archive: Tree, indices: Positions, sizes: Positions) -> None:
    for index in indices[sizes[indices] > MOST_IMAGE_BYTES][:1]:
        check_size(f"{archive.location}/{archive.name(index)}", int(sizes[index]))


def link_target(archive: str, name: str, target: str) -> str:
    """The entry that a symbolic link names."""
    try:
        return bulk.member_name(posixpath.join(posixpath.dirname(name), target), archive)
    except InvalidInputError:
        raise InvalidInputError(
            f"{archive} has a link that points outside it: '{name}'. Pack the files themselves (tar -h)."
        ) from None


def with_links(archive: str, names: Strings, links: dict[str, str]) -> tuple[Strings, Positions]:
    """An archive's names with its links added, and the stored file that each name stands for."""
    link_names = bulk.strings(links)
    targets = bulk.positions_in(bulk.strings(_followed(name, links) for name in links), names)
    broken = (targets < 0) & bulk.matches(link_names, bulk.IMAGE_SUFFIX)
    if broken.any():
        raise InvalidInputError(
            f"{archive} has links to images that it does not hold: "
            f"{bulk.listing(link_names.filter(broken))}. "
            "Pack the files themselves (tar -h)."
        )
    stored = np.concatenate([np.arange(len(names)), targets[targets >= 0]])
    names = bulk.joined([names, link_names.filter(targets >= 0)])
    if len(twice := bulk.repeated(names)):
        raise InvalidInputError(f"{archive} has two entries named {bulk.listing(twice)}. Pack it again.")
    return names, stored


def _followed(name: str, links: dict[str, str], most_steps: int = 8) -> str:
    for _ in range(most_steps):
        name = links.get(name, name)
    return name
