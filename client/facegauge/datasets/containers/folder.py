"""A folder on disk."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from facegauge.datasets import names as bulk
from facegauge.datasets.containers.reading import Reader, Source, Spool, check_size, reading
from facegauge.datasets.containers.tree import Tree
from facegauge.datasets.names import Positions, Strings


class Folder(Tree):
    """Every file under `root`, or only the given ones."""

    kind = "folder"

    def __init__(self, root: Path, only: Iterable[str] | None = None) -> None:
        self.location = str(root)
        self._root = root.absolute()
        # The few names that are spelled another way on disk, such as decomposed accents.
        self._on_disk: dict[str, str] = {}
        with reading(self.location):
            self.names = bulk.strings(map(self._tidy, _walk(self._root, "", ()) if only is None else only))

    def _tidy(self, name: str) -> str:
        if name.isascii() and "\\" not in name:
            return name
        if (tidy := bulk.tidy(bulk.printable(name))) != name:
            self._on_disk[tidy] = name
        return tidy

    def source(self, index: int) -> Source:
        name = self.name(index)
        return Source.on_disk(self._root / self._on_disk.get(name, name))

    def reader(self, indices: Positions, spool: Spool) -> Reader:
        return _Files(str(self._root), self.names.take(indices), self._on_disk)


@dataclass(frozen=True, eq=False)
class _Files:
    root: str
    names: Strings
    on_disk: dict[str, str]

    def __call__(self, index: int) -> bytes:
        name = self.names[index].as_py()
        # Making a Path costs as much as reading a small image.
        path = os.path.join(self.root, self.on_disk.get(name, name))  # noqa: PTH118
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123
            check_size(path, os.fstat(file.fileno()).st_size)
            return file.readall()


def _walk(folder: Path, prefix: str, above: tuple[tuple[int, int], ...]) -> Iterator[str]:
    """Follows links, as the hub's cache needs, but not around a loop."""
    status = folder.stat()
    if (here := (status.st_dev, status.st_ino)) in above:
        return
    with os.scandir(folder) as entries:
        for entry in entries:
            if bulk.is_hidden(entry.name):
                continue
            if entry.is_dir():
                yield from _walk(folder / entry.name, f"{prefix}{entry.name}/", (*above, here))
            elif entry.is_file() or (entry.is_symlink() and not (folder / entry.name).exists()):
                yield prefix + entry.name
