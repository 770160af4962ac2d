"""From a recipe's entry to labelled, aligned faces: capped, checked and mixed."""

import hashlib
from contextlib import ExitStack
from dataclasses import dataclass, replace

import numpy as np

from facegauge.datasets.containers.reading import Reader, Routed
from facegauge.datasets.images import Digests, ImageSet
from facegauge.datasets.names import Positions
from facegauge.datasets.opening import open_benchmark, open_images
from facegauge.datasets.sampling import capped
from facegauge.datasets.spec import Align
from facegauge.training.recipe import Entry, TrainingEntry
from facegauge.training.records import PartRecord, SetRecord
from facegauge.training.survey import Looks, Surveyor
from facegauge_common.errors import InvalidInputError, some_of
from facegauge_common.fingerprints import fingerprint

# Past this share, what is left is no longer the dataset that its name says.
_MOST_LEFT_OUT = 0.1
# Every seed of a sweep trains on the same choice of images.
_CAP_SEED = 0


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """Each array has one entry per usable image. Labels run from 0 with no gaps."""

    record: SetRecord
    read: Reader
    labels: Positions
    digests: Digests
    looks: Looks


@dataclass(frozen=True, eq=False)
class _Part:
    record: PartRecord
    read: Reader
    indices: Positions
    labels: Positions
    digests: Digests
    looks: Looks


def open_training_set(entry: Entry, batch_size: int, surveyor: Surveyor, resources: ExitStack) -> TrainingSet:
    parts = [_open_part(part, surveyor, resources) for part in entry.parts]
    record = SetRecord(name=entry.name, kind=entry.kind, parts=[part.record for part in parts])
    if record.identities < 2:
        raise InvalidInputError(
            f"{entry.name} has one identity, and training needs two or more. Check its path or `pattern:`."
        )
    if record.images < batch_size:
        raise InvalidInputError(
            f"{entry.name} has {record.images:,} usable images, fewer than one batch of {batch_size:,}. "
            "Lower `batch_size:`, or add images."
        )
    _check_apart(entry.name, parts)
    owners = np.repeat(np.arange(len(parts)), [len(part.indices) for part in parts])
    first_labels = np.cumsum([0, *(part.record.identities for part in parts)])
    return TrainingSet(
        record,
        Routed([part.read for part in parts], owners, np.concatenate([part.indices for part in parts])),
        np.concatenate([part.labels for part in parts]) + first_labels[owners],
        np.concatenate([part.digests for part in parts]),
        np.concatenate([part.looks for part in parts]),
    )


def _open_part(entry: TrainingEntry, surveyor: Surveyor, resources: ExitStack) -> _Part:
    images, align = _images(entry)
    resources.enter_context(images)
    assert images.identities is not None
    alignment = surveyor.embedder.find_alignment(align, entry.detector)
    digests = surveyor.digests(entry.name, images)
    survey = surveyor.survey(entry.name, images, digests, alignment)
    left_out = {images.names[index]: why for index, why in survey.failures.items()}
    if len(left_out) > _MOST_LEFT_OUT * len(images):
        raise InvalidInputError(
            f"{entry.name}: {describe_left_out(left_out, len(images))} That is over "
            f"{_MOST_LEFT_OUT:.0%} of the set. Copy the dataset again, or remove those images."
        )
    usable = survey.usable
    people, labels = np.unique(images.identities[usable], return_inverse=True)
    contents = hashlib.sha256(digests[usable].tobytes() + labels.astype("<i8").tobytes()).hexdigest()
    record = PartRecord(
        name=entry.name,
        images=len(usable),
        identities=len(people),
        align=align,
        fingerprint=fingerprint(contents, alignment.fingerprint),
        left_out=left_out,
    )
    return _Part(record, survey.read, usable, labels, digests[usable], survey.looks[usable])


def describe_left_out(left_out: dict[str, str], total: int) -> str:
    examples = some_of([f"{name} ({why})" for name, why in left_out.items()], 3)
    return f"{len(left_out):,} of {total:,} images cannot be used: {examples}."


def _images(entry: TrainingEntry) -> tuple[ImageSet, Align]:
    """With a pair list or folds, only the images that those use."""
    if entry.pairs or entry.folds:
        benchmark = open_benchmark(entry)
        return _chosen(benchmark.images, entry), benchmark.align
    align = entry.align or ("detect" if entry.detector else "none")
    if entry.min_images_per_identity:
        return _chosen(open_images(entry), entry), align
    # The reader's own caps spare it from unpacking the rest of a compressed archive.
    most, most_each = entry.max_identities, entry.max_images_per_identity
    return open_images(entry, max_identities=most, max_per_identity=most_each, seed=_CAP_SEED), align


def _chosen(images: ImageSet, entry: TrainingEntry) -> ImageSet:
    people, least = images.identities, entry.min_images_per_identity or 1
    if people is None or people.min() < 0:
        raise InvalidInputError(
            f"{entry.name}: its pairs do not say whose face each image is. Remove `pairs:`."
        )
    if not len(enough := np.flatnonzero(np.bincount(people)[people] >= least)):
        raise InvalidInputError(
            f"{entry.name} has nobody with {least} images. Lower `min_images_per_identity:`."
        )
    numbers = np.unique(people[enough], return_inverse=True)[1].astype(np.int32)
    chosen = enough[capped(numbers, entry.max_identities, entry.max_images_per_identity, _CAP_SEED)]
    reader = Routed([images.reader], np.zeros_like(chosen), chosen)
    return replace(images, names=images.names[chosen], identities=people[chosen], reader=reader)


def _check_apart(name: str, parts: list[_Part]) -> None:
    for place, first in enumerate(parts):
        for second in parts[place + 1 :]:
            if shared := count_shared(first.digests, second.digests):
                raise InvalidInputError(
                    f"{name} mixes {first.record.name} and {second.record.name}, which share {shared:,} "
                    "images. One face would be two people. Remove the copies from one of them."
                )


def count_shared(first: Digests, second: Digests) -> int:
    kind = f"S{first.itemsize}"
    return len(np.intersect1d(first.view(kind), second.view(kind)))
