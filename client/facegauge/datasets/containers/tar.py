"""A tar archive. A compressed one is read twice: to list it, and to spool the files that are asked for."""

import bz2
import gzip
import lzma
import re
import tarfile
from array import array
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, Self

import numpy as np

from facegauge.datasets import names as bulk
from facegauge.datasets.containers.reading import (
    MOST_DOCUMENT_BYTES,
    Ranges,
    Reader,
    Source,
    Spool,
    read_exactly,
    reading,
    routed,
    window,
)
from facegauge.datasets.containers.tree import Tree, check_member_sizes, link_target, with_links
from facegauge.datasets.names import Positions
from facegauge_common.errors import InvalidInputError

_COMPRESSIONS: dict[bytes, tuple[str, Callable[..., Any]]] = {
    b"\x1f\x8b": ("gz", gzip.open),
    b"BZh": ("bz2", bz2.open),
    b"\xfd7zXZ": ("xz", lzma.open),
}
# These say which images are needed, so they are kept during the first pass.
_DOCUMENT = re.compile(r"\.(txt|csv|tsv|mat|cls|idx)$", re.IGNORECASE)


def decompressed(stream: IO[bytes]) -> tuple[str, IO[bytes]]:
    """The name of a stream's compression, or nothing, and its plain contents."""
    start = stream.read(8)
    stream.seek(0)
    for magic, (name, open_compressed) in _COMPRESSIONS.items():
        if start.startswith(magic):
            return name, open_compressed(stream)
    return "", stream


class Tar(Tree):
    def __init__(self, path: Path) -> None:
        self.location = str(path)
        self._documents = Spool()
        self._links: dict[str, str] = {}
        # For each file: its offset, its size, and its offset among the documents or -1.
        entries = array("q")
        with reading(self.location, ValueError, OverflowError), path.open("rb") as file:
            compression, stream = decompressed(file)
            names = bulk.strings(self._scan(stream, entries, keep_documents=bool(compression)))
        self.kind = f"tar.{compression}" if compression else "tar"
        self.names, stored = with_links(self.location, names, self._links)
        self._offsets, self._sizes, self._kept = np.array(entries, np.int64).reshape(-1, 3)[stored].T
        self._contents = _plain_contents(path.absolute()) if compression else Source.on_disk(path.absolute())

    def _scan(self, stream: IO[bytes], entries: "array[int]", *, keep_documents: bool) -> Iterator[str]:
        with tarfile.TarFile(fileobj=stream, tarinfo=_StrictInfo, encoding="utf-8") as archive:
            while info := archive.next():
                archive.members.clear()  # type: ignore[attr-defined]
                name = bulk.member_name(info.name, self.location)
                if bulk.is_hidden(name):
                    continue
                if info.issym():
                    self._links[name] = link_target(self.location, name, info.linkname)
                elif info.islnk() and (target := bulk.member_name(info.linkname, self.location)) != name:
                    self._links[name] = target
                elif info.issparse():
                    raise InvalidInputError(f"{self.location} stores {name} as a sparse file. Unpack it.")
                elif info.isreg():
                    keep = keep_documents and info.size <= MOST_DOCUMENT_BYTES and _DOCUMENT.search(name)
                    kept = self._documents.add(read_exactly(stream, info.size)) if keep else -1
                    entries.extend((info.offset_data, info.size, kept))
                    yield name
        # Reading to the end also checks the compression's checksum.
        while rest := stream.read(1 << 20):
            if rest.strip(b"\0"):
                raise tarfile.ReadError("data follows its end mark")

    def source(self, index: int) -> Source:
        name, size, kept = (
            f"{self.location}/{self.name(index)}",
            int(self._sizes[index]),
            int(self._kept[index]),
        )
        if kept >= 0:
            return Source(name, size, lambda: window(self._documents.read_at, kept, size))
        return self._contents.part(name, int(self._offsets[index]), size)

    def reader(self, indices: Positions, spool: Spool) -> Reader:
        check_member_sizes(self, indices, self._sizes)

        def reader_for(is_kept: int, own: Positions) -> Reader:
            sizes = self._sizes[indices[own]]
            if is_kept:
                return Ranges(self._documents, self._kept[indices[own]], sizes)
            return self._contents.ranges(self._offsets[indices[own]], sizes, spool)

        return routed((self._kept[indices] >= 0).astype(np.int64), reader_for)


def _plain_contents(path: Path) -> Source:
    @contextmanager
    def open_contents() -> Iterator[IO[bytes]]:
        with path.open("rb") as file:
            yield decompressed(file)[1]

    return Source(str(path), path.stat().st_size, open_contents)


class _StrictInfo(tarfile.TarInfo):
    """`tarfile` takes a damaged or missing header for the end of the archive, which would drop images."""

    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Self:
        try:
            info = super().fromtarfile(archive)
        except tarfile.EOFHeaderError:  # type: ignore[attr-defined]
            raise
        except tarfile.HeaderError as error:
            raise tarfile.ReadError(f"{error} at byte {archive.offset:,}") from None
        if info.size < 0:
            raise tarfile.ReadError(f"{info.name} has a negative size")
        return info
