"""Pair protocols: from a list, from a container that is its own list, or sampled."""

import dataclasses
from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from facegauge.covariates.attributes import read_attributes
from facegauge.covariates.sampling import sample_constrained
from facegauge.datasets import names as bulk
from facegauge.datasets.containers.collection import Collection
from facegauge.datasets.draft import Draft, distinct_images
from facegauge.datasets.formats.pair_list import PairList
from facegauge.datasets.identities import by_pattern, labelled_images
from facegauge.datasets.matching import find_images, require_images
from facegauge.datasets.names import Positions, Strings
from facegauge.datasets.protocol import Indices, PairProtocol
from facegauge.datasets.remarks import Remarks
from facegauge.datasets.sampling import sample_pairs
from facegauge.datasets.spec import DatasetSpec
from facegauge_common.errors import InvalidInputError
from facegauge_scorer.folds import default_folds

_LOW_COVERAGE = 0.25


def sampled(images: Collection, spec: DatasetSpec, seed: int, remarks: Remarks) -> Draft:
    indices, labels = labelled_images(images, spec.pattern, remarks)
    identities = bulk.numbered(labels)[0]
    counts = np.bincount(identities)
    remarks.note(f"The set has {len(indices):,} images of {len(counts):,} identities.")
    attributes = read_attributes(spec, images, indices, labels, remarks)
    if attributes and spec.constraints:
        drawn = sample_constrained(identities, attributes, spec.constraints, spec.sample, seed, remarks)
    else:
        drawn = sample_pairs(counts, spec.sample, seed, images.location, remarks)
    if spec.folds:
        keep = _in_folds(drawn.folds + np.int64(1), spec.folds, images.location)
        folds = _checked_folds(drawn.folds[keep] + np.int64(1), drawn.mated[keep], images.location)
        drawn = PairProtocol(drawn.left[keep], drawn.right[keep], drawn.mated[keep], folds)
    used, inverse = np.unique(np.concatenate([drawn.left, drawn.right]).astype(np.int64), return_inverse=True)
    left, right = np.split(inverse.astype(np.int32), 2)
    protocol = dataclasses.replace(drawn, left=left, right=right)
    return Draft(
        "identities",
        "",
        indices[used],
        protocol,
        labels.take(used),
        identity_counts=(len(np.unique(identities[used])), len(counts)),
        attributes=attributes.take(used) if attributes else None,
    )


def own_pairs(images: Collection, mated: NDArray[np.bool_]) -> PairList:
    """The list that a `.bin` or an evaluation pack is."""
    left, right = (images.names.take(np.arange(side, len(images.names), 2)) for side in (0, 1))
    return PairList(images.location, "bin" if images.kind == "bin" else "arrow-pairs", left, right, mated)


def fit_and_test(fit: PairList, test: PairList) -> PairList:
    return dataclasses.replace(
        test,
        left=bulk.joined([fit.left, test.left]),
        right=bulk.joined([fit.right, test.right]),
        mated=np.concatenate([fit.mated, test.mated]),
        folds=np.repeat([1, 2], [len(fit.mated), len(test.mated)]),
        fit_and_test=True,
    )


def listed(
    images: Collection, pairs: PairList, preferred: Sequence[str], spec: DatasetSpec, remarks: Remarks
) -> Draft:
    if min(count := int(pairs.mated.sum()), len(pairs.mated) - count) < 2:
        raise InvalidInputError(
            f"{pairs.source} has {count:,} mated and {len(pairs.mated) - count:,} non-mated pairs. "
            "A benchmark needs at least two of each: add the other class."
        )
    names = bulk.joined([pairs.left, pairs.right])
    found = find_images(images, names, preferred)
    folds = pairs.folds if pairs.folds is not None else _made_folds(pairs, remarks)
    keep = _kept(pairs, folds, found, spec, remarks)
    names, found, mated = names.filter(np.tile(keep, 2)), found[np.tile(keep, 2)], pairs.mated[keep]
    require_images(images, names, found, pairs.source)
    used, mentions, first = distinct_images(images, found)
    left, right = np.split(mentions, 2)
    protocol = PairProtocol(
        left, right, mated, _checked_folds(folds[keep], mated, pairs.source), pairs.fit_and_test
    )
    if pairs.fit_and_test:
        fitted = int((protocol.folds == 0).sum())
        remarks.note(
            f"The threshold is fitted on {fitted:,} pairs, and the other {len(mated) - fitted:,} are "
            "reported."
        )
    if pairs.not_identity is not None and spec.pattern is None:
        labels = bulk.replaced(names.take(first), pairs.not_identity)
    else:
        labels = _stored_labels(images, used, spec.pattern)
    labels = _if_consistent(labels, protocol, remarks)
    coverage = None
    if labels is not None and spec.pattern is None and keep.all():
        coverage = _check_coverage(images, used, remarks)
    return Draft(pairs.format, pairs.source, used, protocol, labels, identity_counts=coverage)


def _made_folds(pairs: PairList, remarks: Remarks) -> NDArray[np.int64]:
    keys = bulk.concatenated(
        pc.min_element_wise(pairs.left, pairs.right), "\n", pc.max_element_wise(pairs.left, pairs.right)
    )
    folds, how = default_folds(pairs.mated, bulk.numbered(keys)[0], keep_blocks=True)
    remarks.note(how)
    return folds + 1


def _kept(
    pairs: PairList, folds: NDArray[np.int64], found: Positions, spec: DatasetSpec, remarks: Remarks
) -> NDArray[np.bool_]:
    numbers = np.unique(folds)
    if spec.folds:
        keep = _in_folds(folds + (1 - numbers[0]) * (numbers[0] < 1), spec.folds, pairs.source)
        if not keep.all():
            remarks.not_comparable(f"Only {len(set(spec.folds))} of the {len(numbers)} folds are used.")
        return keep
    # Only a protocol whose folds have images of their own can lack whole folds and still be sound.
    present = np.unique(folds[(found.reshape(2, -1) >= 0).any(axis=0)])
    if pairs.format not in ("cfp-fp", "cfp-ff") or not 2 <= len(present) < len(numbers):
        return np.ones(len(folds), np.bool_)
    absent = ", ".join(map(str, np.setdiff1d(numbers, present)))
    remarks.not_comparable(
        f"The images of some folds are missing ({absent}), so only {len(present)} of the {len(numbers)} "
        "folds are used."
    )
    return np.isin(folds, present)


def _in_folds(folds: NDArray[np.int64], wanted: Sequence[int], source: str) -> NDArray[np.bool_]:
    if absent := sorted(set(wanted) - set(folds.tolist())):
        raise InvalidInputError(
            f"{source} has no fold {absent[0]}. Its folds are {folds.min()} to {folds.max()}: "
            "correct `folds:`."
        )
    return np.isin(folds, wanted)


def _checked_folds(folds: NDArray[np.int64], mated: NDArray[np.bool_], source: str) -> Indices:
    numbers, from_zero = np.unique(folds, return_inverse=True)
    if len(numbers) < 2:
        raise InvalidInputError(
            f"{source} leaves one fold, and the threshold must be fitted on another. "
            "Use two or more, or give no folds."
        )
    if len(one_class := np.setxor1d(folds[mated], folds[~mated])):
        raise InvalidInputError(
            f"{source}: fold {one_class[0]} has pairs of only one class. "
            "Put both in each fold, or give no folds."
        )
    return from_zero.astype(np.int32)


def _stored_labels(images: Collection, used: Positions, pattern: str | None) -> Strings:
    names = images.names.take(used)
    if pattern is not None:
        return by_pattern(names, pattern, images.location)
    if images.labels is not None:
        return images.labels.take(used)
    return bulk.without_folder(bulk.parents(names), bulk.common_folder(names))


def _if_consistent(labels: Strings, protocol: PairProtocol, remarks: Remarks) -> Strings | None:
    """Folders and names are identities only if nearly all of the list's labels agree with them."""
    identities = bulk.numbered(labels)[0]
    differs = (identities[protocol.left] == identities[protocol.right]) != protocol.mated
    if differs.mean() > 0.9:
        remarks.warn("The labels are the opposite of what the images' names suggest. 1 must mean mated.")
    if max(differs[protocol.mated].mean(), differs[~protocol.mated].mean()) > 0.25:
        return None
    if differs.any():
        remarks.warn(
            f"{differs.sum():,} pairs have a label that disagrees with their images' identities. "
            "The label is used."
        )
    return labels


def _check_coverage(images: Collection, used: Positions, remarks: Remarks) -> tuple[int, int]:
    owners = images.labels if images.labels is not None else bulk.parents(images.names)
    covered = len(pc.unique(owners.take(used)))
    if images.labels is None:
        owners = owners.filter(pc.starts_with(owners, bulk.common_folder(images.names.take(used))))
    if covered < _LOW_COVERAGE * (total := len(pc.unique(owners))):
        remarks.warn(
            f"The list covers only {covered:,} of the set's {total:,} identities, so it may not stand for "
            "the set."
        )
    return covered, total
