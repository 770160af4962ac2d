"""Parquet and Arrow tables with an image column, as the Hugging Face `datasets` library writes them."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from facegauge.datasets import names as bulk
from facegauge.datasets.containers.collection import Collection, record_names
from facegauge.datasets.containers.reading import Reader, Source, Spool, check_size, reading
from facegauge.datasets.names import Positions, Strings
from facegauge_common.errors import InvalidInputError, did_you_mean

_LABEL_COLUMNS = (
    "label",
    "labels",
    "cls",
    "class",
    "identity",
    "identity_id",
    "subject",
    "subject_id",
    "person",
    "person_id",
)
_BATCH_ROWS = 256


def read_tables(shards: list[Source], image_column: str | None, label_column: str | None) -> Collection:
    where = shards[0].name
    with _table(shards[0]) as first:
        is_parquet = isinstance(first, pq.ParquetFile)
        schema = first.schema_arrow if is_parquet else first.schema
        images = [field.name for field in schema if _holds_images(field.type)]
    image = _choose(where, schema, "image_column", image_column, images)
    if image not in images:
        raise InvalidInputError(f"{where} has no encoded images in its column '{image}'. Name another.")
    is_struct = pa.types.is_struct(schema.field(image).type)
    has_paths = is_struct and schema.field(image).type.get_field_index("path") >= 0
    is_paired = "is_same" in schema.names and label_column is None
    known = [name for name in schema.names if name.lower() in _LABEL_COLUMNS]
    label = _choose(where, schema, "label_column", label_column, known) if known or label_column else None

    wanted = [name for name in ("is_same", "index") if is_paired and name in schema.names]
    wanted += filter(None, [label, f"{image}.path" if has_paths else None])
    by_shard = [_columns(shard, wanted, image) for shard in shards]
    columns = {name: [chunk for _, own in by_shard for chunk in own[name]] for name in wanted}
    starts = np.cumsum([0, *(rows for rows, _ in by_shard)])
    if not starts[-1]:
        raise InvalidInputError(f"{where} has no rows. Check the path.")
    with reading(where, pa.ArrowException):
        text = {name: bulk.as_strings(pa.chunked_array(chunks)) for name, chunks in columns.items()}
    for name in set(wanted) - {f"{image}.path"}:
        if text[name].null_count:
            raise InvalidInputError(f"{where} has rows with no '{name}'. Fill them in, or remove them.")
    rows = (
        np.argsort(bulk.numbered(text["index"])[0], kind="stable")
        if "index" in text
        else np.arange(starts[-1])
    )
    text = {name: column.take(rows) for name, column in text.items()}
    labels = _label_names(where, schema, label, text[label]) if label else None

    def reader(own: Positions, spool: Spool) -> Reader:
        return spool.keep(
            len(own), _images(shards, starts, f"{image}.bytes" if is_struct else image, rows[own])
        )

    names = record_names(labels, np.arange(len(rows)), text.get(f"{image}.path"))
    mated = _pair_labels(where, text["is_same"]) if is_paired else None
    return Collection("Parquet" if is_parquet else "Arrow", where, names, reader, labels, mated)


@contextmanager
def _table(shard: Source) -> Iterator[Any]:
    with reading(shard.name, pa.ArrowException, KeyError, UnicodeError), shard.open() as stream:
        start = stream.read(6)
        stream.seek(0)
        if start.startswith(b"PAR1"):
            yield pq.ParquetFile(
                stream, buffer_size=1 << 20, pre_buffer=False, page_checksum_verification=True
            )
        else:
            yield pa.ipc.open_file(stream) if start == b"ARROW1" else pa.ipc.open_stream(stream)


def _batches(table: Any, columns: list[str]) -> Iterator[Any]:
    """Batches of rows, in which the fields of a struct are columns named struct.field."""
    if isinstance(table, pq.ParquetFile):
        batches = table.iter_batches(_BATCH_ROWS, columns=columns, use_threads=False)
    elif isinstance(table, pa.ipc.RecordBatchFileReader):
        batches = map(table.get_batch, range(table.num_record_batches))
    else:
        batches = table
    for batch in batches:
        batch.validate(full=True)
        yield pa.Table.from_batches([batch]).flatten()


def _columns(shard: Source, wanted: list[str], image: str) -> tuple[int, dict[str, list[Any]]]:
    count, columns = 0, {name: list[Any]() for name in wanted}
    with _table(shard) as table:
        for batch in _batches(table, wanted or [image]):
            count += len(batch)
            for name in wanted:
                # A copy, so that the batch's images are let go.
                columns[name].append(pa.concat_arrays(batch[name].chunks))
    return count, columns


def _images(
    shards: list[Source], starts: Positions, column: str, rows: Positions
) -> Iterator[tuple[int, bytes]]:
    order = np.argsort(rows)
    ascending = rows[order]
    for shard, start, end in zip(shards, starts, starts[1:], strict=False):
        first, last = np.searchsorted(ascending, [start, end])
        if first == last:
            continue
        with _table(shard) as table:
            for batch in _batches(table, [column]):
                stop = np.searchsorted(ascending, start + len(batch))
                for position in order[first:stop]:
                    if (data := batch[column][int(rows[position] - start)].as_py()) is None:
                        raise InvalidInputError(
                            f"{shard.name} has no image bytes in row {rows[position]:,}. "
                            "Save it with the images embedded."
                        )
                    check_size(f"{shard.name}, row {rows[position]:,},", len(data))
                    yield position, data
                first, start = stop, start + len(batch)
                if first == last:
                    break


def _holds_images(kind: Any) -> bool:
    if pa.types.is_struct(kind) and kind.get_field_index("bytes") >= 0:
        kind = kind.field("bytes").type
    return bool(pa.types.is_binary(kind) or pa.types.is_large_binary(kind))


def _choose(where: str, schema: Any, option: str, chosen: str | None, candidates: list[str]) -> str:
    if chosen is None and len(candidates) != 1:
        raise InvalidInputError(
            f"{where} has the columns {', '.join(candidates or schema.names)}. "
            f"Name the right one with `{option}:`."
        )
    if chosen is not None and chosen not in schema.names:
        raise InvalidInputError(
            f"{where} has no column '{chosen}'. "
            f"It has {', '.join(schema.names)}.{did_you_mean(chosen, schema.names)}"
        )
    return chosen or candidates[0]


def _label_names(where: str, schema: Any, column: str, labels: Strings) -> Strings:
    if bulk.matches(labels, "^-1$").any():
        raise InvalidInputError(f"{where} has unlabelled rows (-1 in '{column}'). Use a labelled split.")
    with suppress(KeyError, TypeError, ValueError, IndexError):  # Only a ClassLabel feature has names.
        names = json.loads(schema.metadata[b"huggingface"])["info"]["features"][column]["names"]
        return bulk.strings(names).take(labels.cast(pa.int64()))
    return labels


def _pair_labels(where: str, same: Strings) -> Any:
    mated = bulk.matches(pc.utf8_lower(same), "^(1|true)$")
    if len(mated) % 2 or (mated[::2] != mated[1::2]).any():
        raise InvalidInputError(
            f"{where}: 'is_same' must be equal in each two rows, which make a pair. Check the pack."
        )
    return mated[::2]
