"""MXNet RecordIO: insightface's classic layout, plain files, and those of CVLface and DCFace."""

import io
import struct
from array import array
from dataclasses import dataclass
from typing import IO

import numpy as np
from numpy.typing import NDArray

from facegauge.datasets import names as bulk
from facegauge.datasets.containers.collection import Collection, looks_like_image, record_names
from facegauge.datasets.containers.reading import (
    Reader,
    Source,
    Spool,
    check_size,
    damaged,
    read_exactly,
    reading,
)
from facegauge.datasets.formats.columns import read_columns
from facegauge.datasets.names import Positions, Strings
from facegauge_common.errors import InvalidInputError

MAGIC = b"\x0a\x23\xd7\xce"
_FRAME = struct.Struct("<4sI")
_HEADER = struct.Struct("<IfQQ")
_WHOLE, _FIRST, _MIDDLE, _LAST = range(4)
_LENGTH_BITS = 29
_MOST_EXACT_LABEL = 1 << 24


def read_record(stream: IO[bytes]) -> bytes:
    """The next payload. Writers cut one wherever it holds the magic number, which is put back here."""
    parts: list[bytes] = []
    while True:
        magic, word = _FRAME.unpack(read_exactly(stream, _FRAME.size))
        part, length = divmod(word, 1 << _LENGTH_BITS)
        if magic != MAGIC or part not in ((_MIDDLE, _LAST) if parts else (_WHOLE, _FIRST)):
            raise OSError("a record has no valid frame")
        check_size("A RecordIO record", length)
        parts.append(read_exactly(stream, length + -length % 4)[:length])
        if part in (_WHOLE, _LAST):
            return MAGIC.join(parts)


def _unpack(payload: bytes) -> tuple[int, float, bytes, bool]:
    """A payload's id, its first label, its image, and whether it has a list of labels."""
    label_count, label, number, _ = _HEADER.unpack_from(payload)
    if label_count:
        (label,) = struct.unpack_from("<f", payload, _HEADER.size)
    return number, label, payload[_HEADER.size + 4 * label_count :], label_count > 0


@dataclass(frozen=True)
class _Images:
    records: Reader

    def __call__(self, index: int) -> bytes:
        return _unpack(read_record(io.BytesIO(self.records(index))))[2]


@dataclass(frozen=True, eq=False)
class _Scan:
    """Every record in file order. `bounds` has each one's offset, and then the file's end."""

    bounds: Positions
    ids: Positions
    labels: NDArray[np.float64]
    labels_only: NDArray[np.bool_]


def read_recordio(records: Source, index: Source | None, paths: Source | None) -> Collection:
    """`paths` is CVLface's table of key, path and label, or DCFace's of key and path."""
    scan = _scan(records)
    keys, rows = _keys(records, scan, index)
    is_image = _image_records(records, keys, scan.labels[rows], scan.labels_only[rows])
    keys, rows = keys[is_image], rows[is_image]
    stored, labels = _listed(paths, keys) if paths else (None, _labels(records, scan.labels[rows]))
    offsets, sizes = scan.bounds[rows], np.diff(scan.bounds)[rows]

    def reader(own: Positions, spool: Spool) -> Reader:
        return _Images(records.ranges(offsets[own], sizes[own], spool))

    return Collection("RecordIO", records.name, record_names(labels, keys, stored), reader, labels)


def _scan(records: Source) -> _Scan:
    bounds, ids, labels, labels_only = array("q", [0]), array("Q"), array("d"), array("b")
    with reading(records.name), records.open() as stream:
        while bounds[-1] < records.size:
            number, label, image, has_list = _unpack(read_record(stream))
            bounds.append(stream.tell())
            ids.append(number)
            labels.append(label)
            labels_only.append(has_list and not looks_like_image(image))
    return _Scan(
        np.array(bounds), np.array(ids).astype(np.int64), np.array(labels), np.array(labels_only, bool)
    )


def _keys(records: Source, scan: _Scan, index: Source | None) -> tuple[Positions, Positions]:
    """The keys in order, and the record of each."""
    count = len(scan.ids)
    if index is None:
        keys, rows = scan.ids if len(np.unique(scan.ids)) == count else np.arange(count), np.arange(count)
    else:
        keys, offsets = read_columns(index, {"key": np.int64, "offset": np.int64})
        if not np.array_equal(np.sort(offsets), scan.bounds[:-1]) or len(np.unique(keys)) != count:
            raise damaged(
                records.name, f"its {count:,} records are not the {len(keys):,} in {index.file_name}"
            )
        rows = np.searchsorted(scan.bounds, offsets)
    order = np.argsort(keys)
    return keys[order], rows[order]


def _image_records(
    records: Source, keys: Positions, labels: NDArray[np.float64], labels_only: NDArray[np.bool_]
) -> NDArray[np.bool_]:
    """A classic header says where the images end and the records that describe identities begin."""
    if not len(keys) or not labels_only[0]:
        return np.ones(len(keys), np.bool_)
    end = labels[0]
    if end > _MOST_EXACT_LABEL and np.isclose((~labels_only).sum(), end, rtol=1e-6):
        return ~labels_only  # A float32 has rounded the count.
    if not labels_only[keys >= end].all():
        return np.ones(len(keys), np.bool_)  # No header, but a damaged image with several labels.
    is_image: NDArray[np.bool_] = (keys > keys[0]) & (keys < end)
    if is_image.sum() != end - keys[0] - 1:
        raise damaged(records.name, f"its header promises {end - 1:,.0f} images")
    return is_image


def _labels(records: Source, labels: NDArray[np.float64]) -> Strings:
    if (wrong := ~((np.abs(labels) <= _MOST_EXACT_LABEL) & (labels == np.round(labels)))).any():
        raise InvalidInputError(
            f"{records.name} has the label {labels[wrong][0]}, which cannot be an identity. "
            f"Labels must be whole numbers up to {_MOST_EXACT_LABEL:,}."
        )
    return bulk.as_strings(labels.astype(np.int64))


def _listed(paths: Source, keys: Positions) -> tuple[Strings, Strings]:
    listed_keys, names, *labels = read_columns(paths, {"key": np.int64, "path": str}, optional={"label": str})
    rows = bulk.positions_in(bulk.as_strings(keys), bulk.as_strings(listed_keys))
    if (rows < 0).any():
        raise InvalidInputError(
            f"{paths.name} has no line for the record {keys[rows < 0][0]}. "
            "Use the list that came with the records."
        )
    return names.take(rows), (labels[0] if labels else bulk.parents(names)).take(rows)
