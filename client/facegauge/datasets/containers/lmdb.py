"""LMDB as Vec2Face writes it: each value is a msgpack pair of an encoded image and its label."""

import os
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import lmdb
import msgpack
import numpy as np

from facegauge.datasets import names as bulk
from facegauge.datasets.containers.collection import Collection, record_names
from facegauge.datasets.containers.reading import Reader, Spool, damaged, reading
from facegauge.datasets.names import Positions, Strings
from facegauge_common.errors import InvalidInputError

# A process may open a database only once, so its readers share it.
_open_databases: dict[Path, tuple[tuple[int, ...], Any]] = {}
_opening = threading.Lock()


def read_lmdb(path: Path) -> Collection:
    path = path.resolve()
    keys, labels = [], []
    with reading(str(path), lmdb.Error), _database(path).begin() as transaction:
        for key, value in transaction.cursor():
            if not key.startswith(b"__"):
                labels.append(_record(path, key, value)[1])
                keys.append(key)
    names, identities = bulk.strings(key.decode("latin-1") for key in keys), bulk.strings(map(str, labels))
    order = np.argsort(bulk.numbered(names)[0])
    names, identities = names.take(order), identities.take(order)

    def reader(own: Positions, spool: Spool) -> Reader:
        return _Values(path, names.take(own))

    return Collection("LMDB", str(path), record_names(identities, np.arange(len(names))), reader, identities)


@dataclass(frozen=True, eq=False)
class _Values:
    path: Path
    keys: Strings

    def __call__(self, index: int) -> bytes:
        key = self.keys[index].as_py().encode("latin-1")
        with reading(str(self.path), lmdb.Error), _database(self.path).begin() as transaction:
            return _record(self.path, key, transaction.get(key, b""))[0]


def _record(path: Path, key: bytes, value: bytes) -> tuple[bytes, int | str]:
    try:
        image, label = msgpack.unpackb(value, raw=True)
        if isinstance(image, bytes) and isinstance(label, int | bytes):
            return image, label.decode() if isinstance(label, bytes) else label
    except (ValueError, TypeError, msgpack.UnpackException):
        pass
    raise InvalidInputError(
        f"{path}: the value of the key {key[:40]!r} is not a msgpack pair of an encoded image and a label. "
        "Write the database in that form, or export it as a folder per identity."
    )


def _database(path: Path) -> Any:
    status = path.stat()
    version = (os.getpid(), status.st_ino, status.st_size, status.st_mtime_ns)
    with _opening:
        opened, database = _open_databases.get(path, (None, None))
        if opened != version:
            if database is not None:
                database.close()
            database = lmdb.open(str(path), subdir=False, readonly=True, lock=False, readahead=False)
            # The file is mapped into memory, so reading past a truncated end would kill the process.
            if (database.info()["last_pgno"] + 1) * database.stat()["psize"] > status.st_size:
                database.close()
                raise damaged(str(path), "it ends early")
            _open_databases[path] = version, database
        return database
