"""From a study's entry to an open benchmark or training set."""

import json
import logging
from contextlib import ExitStack

import numpy as np
import pyarrow as pa

from facegauge.covariates.attributes import read_attributes
from facegauge.covariates.grouping import groupings
from facegauge.datasets import contents, official
from facegauge.datasets import names as bulk
from facegauge.datasets.benchmark import Benchmark
from facegauge.datasets.containers.collection import Collection
from facegauge.datasets.containers.locating import Dataset, local_path, open_dataset
from facegauge.datasets.containers.reading import Spool
from facegauge.datasets.draft import Draft
from facegauge.datasets.identities import labelled_images
from facegauge.datasets.images import ImageSet
from facegauge.datasets.names import Positions, Strings
from facegauge.datasets.protocol import PairProtocol, TemplateProtocol
from facegauge.datasets.recognising import locate, read_protocol
from facegauge.datasets.remarks import Remarks
from facegauge.datasets.sampling import capped
from facegauge.datasets.spec import Align, DatasetSpec
from facegauge_common.errors import InvalidInputError, some_of

logger = logging.getLogger(__name__)

# `facegauge datasets align` leaves this file in its copies.
ALIGNED_MARK = "facegauge_aligned.json"
_ALIGNED_SIZE = (112, 112)
_RAW_ALIGNMENTS: dict[str, Align] = {
    **dict.fromkeys(("lfw", "calfw", "cplfw", "cfp-fp", "cfp-ff", "agedb-30"), "detect"),
    "tinyface": "resize",
}


def open_benchmark(spec: DatasetSpec, seed: int = 0) -> Benchmark:
    """Reads the protocol, or samples one, and checks and hashes every image that it uses."""
    benchmark = _benchmark(spec, seed)
    # Arrow would keep the listing's memory for itself, and a study holds many benchmarks open.
    pa.default_memory_pool().release_unused()
    return benchmark


def _benchmark(spec: DatasetSpec, seed: int) -> Benchmark:
    remarks = Remarks()
    dataset, located = locate(spec, remarks)
    draft = read_protocol(dataset, located, seed, remarks)
    _check_options(spec, draft, dataset.images.kind)
    attributes = draft.attributes or read_attributes(spec, dataset.images, draft.used, draft.labels, remarks)
    grouped_by = groupings(attributes, spec, remarks)
    if name := official.official_name(spec, draft):
        official.check_official(name, draft, remarks)
    _warn_of_lost_faces(dataset, remarks)
    with ExitStack() as on_error:
        images = on_error.enter_context(image_set(dataset.images, draft.used, draft.labels))
        digests = contents.digests_of(images)
        contents.check_repeats(draft.protocol, digests, remarks)
        align = _alignment(spec, dataset, draft, images, remarks)
        on_error.pop_all()
    return Benchmark(
        spec=spec,
        format=draft.format,
        container=dataset.images.kind,
        stored_images=len(dataset.images.names),
        images=images,
        digests=digests,
        landmarks=draft.landmarks,
        protocol=draft.protocol,
        fingerprint=contents.fingerprint(draft.protocol, digests, draft.landmarks),
        align=align,
        sampled=not draft.source,
        comparable=remarks.comparable,
        warnings=tuple(remarks.warnings),
        notes=tuple(remarks.notes),
        identity_counts=draft.identity_counts,
        groupings=grouped_by,
        official=name,
    )


def open_images(
    spec: DatasetSpec,
    *,
    max_identities: int | None = None,
    max_per_identity: int | None = None,
    seed: int = 0,
) -> ImageSet:
    """Every image of a dataset, or a seeded choice within the caps, ordered by identity and then by name."""
    remarks = Remarks()
    images = open_dataset(local_path(spec.path), spec, remarks, for_training=True).images
    indices, labels = labelled_images(images, spec.pattern, remarks)
    if max_identities or max_per_identity:
        chosen = capped(bulk.numbered(labels)[0], max_identities, max_per_identity, seed)
        indices, labels = indices[chosen], labels.take(chosen)
    for warning in remarks.warnings:
        logger.warning("%s: %s", spec.name, warning)
    return image_set(images, indices, labels)


def image_set(images: Collection, indices: Positions, labels: Strings | None) -> ImageSet:
    """Some of a collection's images, named without its wrapper folders."""
    names = bulk.without_folder(images.names.take(indices), bulk.common_folder(images.names))
    identities, identity_names = None, bulk.strings([])
    if labels is not None:
        identity_names = bulk.numbered(labels.filter(~bulk.matches(labels, "^$")))[1]
        identities = bulk.positions_in(labels, identity_names).astype(np.int32)
    spool = Spool()
    return ImageSet(
        bulk.to_numpy(names), identities, bulk.to_numpy(identity_names), images.reader(indices, spool), spool
    )


def _check_options(spec: DatasetSpec, draft: Draft, container: str) -> None:
    """An option that would change nothing is a mistake, and must not pass for applied."""
    is_pairs = isinstance(draft.protocol, PairProtocol)
    applies = {
        "pooling": isinstance(draft.protocol, TemplateProtocol),
        "templates": draft.format == "templates",
        "folds": is_pairs,
        "fit_pairs": is_pairs and bool(draft.source),
        "sample": not draft.source,
        "constraints": not draft.source,
        "attributes": is_pairs,
        "image_column": container in ("Parquet", "Arrow"),
        "label_column": container in ("Parquet", "Arrow"),
    }
    for option, does in applies.items():
        if not does and getattr(spec, option) != DatasetSpec.model_fields[option].default:
            raise InvalidInputError(
                f"`{option}:` does not apply to {spec.path}, whose format is {draft.format}. "
                "Remove it, or set `format:`."
            )
    if spec.detector and spec.align not in (None, "detect"):
        raise InvalidInputError(
            f"`detector:` does not apply to `align: {spec.align}`. Remove one of the two."
        )
    if spec.align == "landmarks" and draft.landmarks is None:
        raise InvalidInputError(f"{spec.path} has no landmarks. Use `align: detect`.")


def _warn_of_lost_faces(dataset: Dataset, remarks: Remarks) -> None:
    """The faces that alignment misses are the hardest, so a copy without them flatters every model."""
    for index in dataset.selected.find(ALIGNED_MARK):
        mark = dataset.selected.source(index)
        try:
            lost = list(json.loads(mark.read())["failures"])
        except (ValueError, KeyError, TypeError):
            raise InvalidInputError(f"{mark.name} is damaged. Align the dataset again.") from None
        if lost:
            remarks.not_comparable(
                f"This aligned copy lacks {len(lost):,} images that could not be aligned: {some_of(lost)}. "
                "Run the original with `align: detect` to count them as failures to enrol."
            )


def _alignment(
    spec: DatasetSpec, dataset: Dataset, draft: Draft, images: ImageSet, remarks: Remarks
) -> Align:
    is_copy = bool(dataset.selected.find(ALIGNED_MARK))
    is_raw = draft.format in _RAW_ALIGNMENTS and bool(
        set(contents.pixel_sizes(images, 16)) - {_ALIGNED_SIZE, None}
    )
    align: Align
    if spec.align or spec.detector:
        align = spec.align or "detect"
    elif draft.landmarks is not None and not is_copy:
        align = "landmarks"
    elif is_raw:
        align = _RAW_ALIGNMENTS[draft.format]
        remarks.note(f"The images are not aligned 112 x 112 faces, so `align: {align}` is used.")
    else:
        align = "none"
    if is_copy and align == "landmarks":
        raise InvalidInputError(
            f"{spec.path} is an aligned copy, which its landmarks no longer fit. Remove `align:`."
        )
    if draft.format == "tinyface" and (is_raw or is_copy or align == "detect"):
        remarks.not_comparable(
            "Published TinyFace figures use specially padded and aligned crops, and these are not those."
        )
    elif draft.format == "ijb" and align in ("resize", "detect"):
        remarks.not_comparable("Published IJB figures align each face by the dataset's own landmarks.")
    return align
