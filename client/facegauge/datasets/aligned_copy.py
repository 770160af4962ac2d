"""Writes a dataset again as aligned 112 x 112 PNG files, with the lists that make it a benchmark."""

import json
import shutil
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from facegauge.datasets import lists
from facegauge.datasets import names as bulk
from facegauge.datasets.containers.locating import Dataset
from facegauge.datasets.formats.pair_list import write_pairs
from facegauge.datasets.names import Positions, Strings
from facegauge.datasets.opening import ALIGNED_MARK, image_set
from facegauge.datasets.protocol import PairProtocol
from facegauge.datasets.recognising import locate, protocol_files, read_protocol, recognise
from facegauge.datasets.remarks import Remarks
from facegauge.datasets.spec import DatasetSpec
from facegauge.embedding.aligning import align_images
from facegauge.embedding.connection import EmbedderConnection
from facegauge_common.errors import InvalidInputError
from facegauge_common.files import PARTIAL_SUFFIX

_MARK_VERSION = 1


@dataclass(frozen=True)
class AlignedCopy:
    written: int
    # Why each of the other images has no aligned face, by name.
    failures: dict[str, str]


def write_aligned_copy(
    spec: DatasetSpec,
    out: Path,
    embedder: EmbedderConnection,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> AlignedCopy:
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InvalidInputError(f"{out} is not an empty folder. Name a new one.")
    remarks = Remarks()
    dataset, spec = locate(spec, remarks)
    stored = dataset.images
    has_own_list = spec.pairs or recognise(dataset, spec) in ("ijb", "templates", "bin", "arrow-pairs")
    draft = read_protocol(dataset, spec, 0, remarks) if has_own_list else None
    indices = draft.used if draft else bulk.sort_order(stored.names)
    landmarks = draft.landmarks if draft else None
    align = spec.align or ("detect" if landmarks is None or spec.detector else "landmarks")
    if align == "landmarks" and landmarks is None:
        raise InvalidInputError(f"{spec.path} has no landmarks. Use --align detect.")
    alignment = embedder.find_alignment(align, spec.detector)
    targets = _targets(dataset, indices)
    failures = {}
    with image_set(stored, indices, None) as images, _whole_or_nothing(out) as folder:
        for done, face in enumerate(
            align_images(embedder, images, alignment, landmarks if align == "landmarks" else None), 1
        ):
            if face.failure is None:
                _write(folder / targets[face.index].as_py(), face.png)
            else:
                failures[images.names[face.index]] = face.failure.reason
            progress(done, len(images))
        if len(failures) == len(images):
            name, reason = min(failures.items())
            raise InvalidInputError(
                f"No image of {spec.path} could be aligned ({name}: {reason}). "
                "Check the images and the detector."
            )
        if draft and isinstance(draft.protocol, PairProtocol):
            write_pairs(draft.protocol, bulk.to_numpy(targets), folder / "pairs.csv")
        else:
            _copy_lists(dataset, spec, folder)
        failures = dict(sorted(failures.items()))
        mark = {
            "version": _MARK_VERSION,
            "align": align,
            "alignment": alignment.fingerprint,
            "failures": failures,
        }
        # Beside the images, so that it is seen whichever folder above them a study names.
        _write(folder / bulk.common_folder(targets) / ALIGNED_MARK, json.dumps(mark, indent=2).encode())
    return AlignedCopy(len(indices) - len(failures), failures)


def _copy_lists(dataset: Dataset, spec: DatasetSpec, folder: Path) -> None:
    inside = protocol_files(dataset)
    sources = {inside.name(index): inside.source(index) for index in range(len(inside.names))}
    for name, given in (("templates.csv", spec.templates), ("pairs.csv", spec.pairs)):
        if given:
            sources[name] = lists.document(dataset.tree, given)
    for name, source in sources.items():
        _write(folder / name, source.read())


def _targets(dataset: Dataset, indices: Positions) -> Strings:
    names = dataset.images.names.take(indices)
    if dataset.images.labels is not None:
        flat = bulk.replaced(bulk.without_folder(names, bulk.common_folder(names)), "/", "_")
        base = bulk.base_names(names)
        labels = dataset.images.labels.take(indices)
        is_clash = len(bulk.repeated(bulk.concatenated(labels, "/", bulk.stems(base))))
        names = bulk.concatenated(labels, "/", flat if is_clash else base)
    # Names inside record files are data, and could lead out of the copy.
    targets = bulk.strings(
        bulk.member_name(f"{stem}.png", dataset.images.location) for stem in bulk.stems(names).to_pylist()
    )
    if len(twice := bulk.repeated(targets)):
        raise InvalidInputError(
            f"{dataset.images.location} has several images that would become {bulk.listing(twice)}. "
            "Rename them."
        )
    return targets


@contextmanager
def _whole_or_nothing(out: Path) -> Iterator[Path]:
    """Half a copy would pass for a smaller dataset."""
    out = out.resolve()
    partial = out.with_name(f".{uuid.uuid4().hex}{PARTIAL_SUFFIX}")
    partial.mkdir(parents=True)
    try:
        yield partial
        partial.replace(out)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def _write(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
