"""A zip archive. `zipfile` lists and unpacks it, but its object for each entry is traded for arrays."""

import io
import os
import stat
import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from facegauge.datasets import names as bulk
from facegauge.datasets.containers.reading import Place, Reader, Source, Spool, descriptor, reading
from facegauge.datasets.containers.tree import Tree, check_member_sizes, link_target, with_links
from facegauge.datasets.names import Positions
from facegauge_common.errors import InvalidInputError

_ENTRY = np.dtype([("header", "i8"), ("packed", "i8"), ("size", "i8"), ("crc", "u4"), ("method", "u2")])
_LOCAL_HEADER = struct.Struct("<4s22xHH")
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
_MOST_LINK_BYTES = 4096


class Zip(Tree):
    kind = "zip"

    def __init__(self, path: Path) -> None:
        self.location, self._path = str(path), path.absolute()
        errors = (ValueError, NotImplementedError, OverflowError)
        with reading(self.location, *errors), zipfile.ZipFile(path) as archive:
            names, files, links = [], [], {}
            for info in archive.infolist():
                name = bulk.member_name(_spelling(info), self.location)
                if info.filename.endswith(("/", "\\")) or bulk.is_hidden(name):
                    continue
                self._check_packing(info)
                if stat.S_ISLNK(info.external_attr >> 16):
                    with archive.open(info) as link:
                        links[name] = link_target(self.location, name, link.read(_MOST_LINK_BYTES).decode())
                else:
                    names.append(name)
                    files.append(info)
            entries = np.fromiter(
                ((i.header_offset, i.compress_size, i.file_size, i.CRC, i.compress_type) for i in files),
                _ENTRY,
            )
        self.names, stored = with_links(self.location, bulk.strings(names), links)
        self._entries = entries[stored]

    def _check_packing(self, info: zipfile.ZipInfo) -> None:
        if info.flag_bits & _ENCRYPTED or info.compress_type not in _METHODS:
            how = "has a password" if info.flag_bits & _ENCRYPTED else "uses an unusual compression method"
            raise InvalidInputError(f"{self.location} {how}. Unpack it, and name the folder.")

    def source(self, index: int) -> Source:
        entry, name = self._entries[index], f"{self.location}/{self.name(index)}"
        with reading(name), descriptor(self._path) as file:
            start = _data_start(file, int(entry["header"]))
        packed = Source.on_disk(self._path).part(name, start, int(entry["packed"]))

        @contextmanager
        def open_entry() -> Iterator[IO[bytes]]:
            with packed.open() as stream:
                yield _unpacking(stream, entry)

        place = Place(self._path, start) if entry["method"] == zipfile.ZIP_STORED else None
        return Source(name, int(entry["size"]), open_entry, place)

    def reader(self, indices: Positions, spool: Spool) -> Reader:
        check_member_sizes(self, indices, np.maximum(self._entries["size"], self._entries["packed"]))
        return _Entries(self._path, self._entries[indices])


@dataclass(frozen=True, eq=False)
class _Entries:
    path: Path
    entries: NDArray[np.void]

    def __call__(self, index: int) -> bytes:
        entry = self.entries[index]
        header, packed_size, size, crc, method = entry.item()
        with descriptor(self.path) as file:
            packed = os.pread(file, packed_size, _data_start(file, header))
        # The two usual methods skip the library's stream, which costs more than they do.
        if method == zipfile.ZIP_STORED:
            data = packed
        elif method == zipfile.ZIP_DEFLATED:
            data = zlib.decompressobj(-zlib.MAX_WBITS).decompress(packed, size + 1)
        else:
            data = _unpacking(io.BytesIO(packed), entry).read(size)
        if (len(data), zlib.crc32(data)) != (size, crc):
            raise zipfile.BadZipFile(f"its checksum in {self.path} is wrong")
        return data


def _data_start(file: int, header: int) -> int:
    magic, name_size, extra_size = _LOCAL_HEADER.unpack(os.pread(file, _LOCAL_HEADER.size, header))
    if magic != b"PK\x03\x04":
        raise zipfile.BadZipFile("its entry has no header")
    return int(header + _LOCAL_HEADER.size + name_size + extra_size)


def _unpacking(packed: Any, entry: Any) -> IO[bytes]:
    info = zipfile.ZipInfo("entry")
    _, info.compress_size, info.file_size, info.CRC, info.compress_type = entry.item()
    return zipfile.ZipExtFile(packed, "r", info)  # type: ignore[return-value]


def _spelling(info: zipfile.ZipInfo) -> str:
    """The archivers of macOS and Linux write UTF-8 names without setting the flag that says so."""
    if not info.flag_bits & _UTF8_NAME and not info.filename.isascii():
        with suppress(UnicodeError):
            return info.filename.encode("cp437").decode()
    return info.filename
