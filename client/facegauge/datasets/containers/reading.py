"""Random access to byte ranges, in place where the file allows it and through a spool where it does not.

Readers keep no file position and no open dataset file, so threads and worker processes can share them.
"""

import io
import lzma
import os
import struct
import tarfile
import tempfile
import weakref
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from multiprocessing import reduction
from pathlib import Path
from typing import IO, Any

import numpy as np

from facegauge.datasets.names import Positions
from facegauge_common.errors import InvalidInputError, LimitError

Reader = Callable[[int], bytes]

MOST_IMAGE_BYTES = 64 << 20
MOST_DOCUMENT_BYTES = 1 << 30
READ_ERRORS = (
    OSError,
    EOFError,
    zlib.error,
    lzma.LZMAError,
    zipfile.BadZipFile,
    tarfile.TarError,
    struct.error,
)


def damaged(name: str, cause: object) -> InvalidInputError:
    why = " ".join(str(cause).split())[:200] or "it ends early"
    return InvalidInputError(
        f"{name} cannot be read ({why}). If it is truncated or damaged, download or copy it again."
    )


@contextmanager
def reading(name: str, *also: type[Exception]) -> Iterator[None]:
    """Gives the file's name to whatever its library raises."""
    errors: tuple[type[Exception], ...] = (*READ_ERRORS, *also)
    try:
        yield
    except errors as error:
        raise damaged(name, error) from error


def check_size(name: str, size: int, most: int = MOST_IMAGE_BYTES) -> None:
    if size > most:
        raise LimitError(f"{name} has {size:,} bytes, and the limit is {most:,}. Shrink or remove it.")


def read_exactly(stream: IO[bytes], size: int) -> bytes:
    if len(data := stream.read(size)) != size:
        raise EOFError("it ends early")
    return data


@contextmanager
def descriptor(path: Path) -> Iterator[int]:
    """Opens a file with one system call, where a file object takes several."""
    file = os.open(path, os.O_RDONLY)
    try:
        yield file
    finally:
        os.close(file)


class Spool:
    """A private temporary file with no name, made on first use and gone with the last process that has it."""

    def __init__(self, descriptor: int | None = None) -> None:
        self._file: IO[bytes] | None = None
        if descriptor is not None:
            self._hold(os.fdopen(descriptor, "rb"))

    def _hold(self, file: IO[bytes]) -> IO[bytes]:
        self._file = file
        weakref.finalize(self, file.close)
        return file

    def add(self, data: bytes) -> int:
        """Appends the data and returns its offset."""
        try:
            file = self._file or self._hold(tempfile.TemporaryFile(prefix="facegauge-"))  # noqa: SIM115
            offset = file.tell()
            file.write(data)
            file.flush()
        except OSError as error:
            raise LimitError(
                f"Cannot keep a working copy in {tempfile.gettempdir()} ({error}). "
                "Set TMPDIR to a folder with room."
            ) from error
        return offset

    def keep(self, count: int, items: Iterable[tuple[int, bytes]]) -> Reader:
        """Stores (position, data) items that come in any order, and reads them back by position."""
        offsets, sizes = np.zeros((2, count), np.int64)
        for position, data in items:
            offsets[position], sizes[position] = self.add(data), len(data)
        return Ranges(self, offsets, sizes)

    def read_at(self, offset: int, size: int) -> bytes:
        assert self._file is not None
        return os.pread(self._file.fileno(), size, offset)

    def close(self) -> None:
        if self._file is not None:
            self._file.close()

    def __reduce__(self) -> tuple[Any, ...]:
        # A spawned worker cannot open a file that has no name, so it is sent the descriptor.
        return (_received_spool, (reduction.DupFd(self._file.fileno()),)) if self._file else (Spool, ())


def _received_spool(duplicate: Any) -> Spool:
    return Spool(duplicate.detach())


@dataclass(frozen=True)
class Place:
    """Where uncompressed bytes start in a file on disk."""

    path: Path
    start: int = 0

    def read_at(self, offset: int, size: int) -> bytes:
        with descriptor(self.path) as file:
            if len(data := os.pread(file, size, self.start + offset)) != size:
                raise EOFError
            return data


@dataclass(frozen=True, eq=False)
class Ranges:
    file: Place | Spool
    offsets: Positions
    sizes: Positions

    def __call__(self, index: int) -> bytes:
        return self.file.read_at(int(self.offsets[index]), int(self.sizes[index]))


@dataclass(frozen=True, eq=False)
class Routed:
    """Several readers as one. `owners` says which has each item, and `places` where."""

    readers: list[Reader]
    owners: Positions
    places: Positions

    def __call__(self, index: int) -> bytes:
        return self.readers[int(self.owners[index])](int(self.places[index]))


def routed(owners: Positions, reader_for: Callable[[int, Positions], Reader]) -> Reader:
    """`reader_for(owner, positions)` is called once for each owner, with the positions that it owns."""
    distinct, numbers, counts = np.unique(owners, return_inverse=True, return_counts=True)
    groups = np.split(np.argsort(numbers, kind="stable"), np.cumsum(counts)[:-1])
    places = np.empty(len(owners), np.int64)
    for group in groups:
        places[group] = np.arange(len(group))
    readers = [reader_for(int(owner), group) for owner, group in zip(distinct, groups, strict=False)]
    return readers[0] if len(readers) == 1 else Routed(readers, numbers, places)


@dataclass(frozen=True)
class Source:
    """A file, on disk or inside an archive. It has a `place` if its bytes can be read where they lie."""

    name: str
    size: int
    open: Callable[[], AbstractContextManager[IO[bytes]]]
    place: Place | None = None

    @staticmethod
    def on_disk(path: Path) -> "Source":
        with reading(str(path)):
            return Source(str(path), path.stat().st_size, lambda: path.open("rb"), Place(path))

    @property
    def file_name(self) -> str:
        return Path(self.name).name

    def read(self) -> bytes:
        check_size(self.name, self.size, MOST_DOCUMENT_BYTES)
        with reading(self.name), self.open() as stream:
            return stream.read(self.size)

    def head(self, size: int = 1 << 13) -> bytes:
        with reading(self.name), self.open() as stream:
            return stream.read(size)

    def ranges(self, offsets: Positions, sizes: Positions, spool: Spool) -> Reader:
        """Reads these byte ranges: in place, or else from the spool, after one pass over the file."""
        if self.place is not None:
            return Ranges(self.place, offsets, sizes)
        distinct, first, inverse = np.unique(offsets, return_index=True, return_inverse=True)
        spooled = np.empty_like(distinct)
        with reading(self.name), self.open() as stream:
            for position, (offset, size) in enumerate(zip(distinct, sizes[first], strict=True)):
                stream.seek(int(offset))
                spooled[position] = spool.add(read_exactly(stream, int(size)))
        return Ranges(spool, spooled[inverse], sizes)

    def part(self, name: str, offset: int, size: int) -> "Source":
        @contextmanager
        def open_part() -> Iterator[IO[bytes]]:
            with self.open() as stream:

                def read_at(start: int, count: int) -> bytes:
                    stream.seek(start)
                    return read_exactly(stream, count)

                yield window(read_at, offset, size)

        place = self.place and Place(self.place.path, self.place.start + offset)
        return Source(name, size, open_part, place)


def window(read_at: Callable[[int, int], bytes], offset: int, size: int) -> IO[bytes]:
    """A byte range as a file of its own."""
    return io.BufferedReader(_Window(read_at, offset, size), 1 << 16)


class _Window(io.RawIOBase):
    def __init__(self, read_at: Callable[[int, int], bytes], start: int, size: int) -> None:
        self._read_at, self._start, self._size, self._position = read_at, start, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        count = max(0, min(len(buffer), self._size - self._position))
        buffer[:count] = self._read_at(self._start + self._position, count)
        self._position += count
        return count
