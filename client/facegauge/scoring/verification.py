"""From scored pairs to 1:1 metrics, overall or by group."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facegauge.scoring.arrays import chunks, codes, vector
from facegauge.scoring.streams import interval_options, sending
from facegauge_common.conventions import Convention
from facegauge_common.errors import InvalidInputError
from facegauge_common.retry import retried
from facegauge_common.scorer_api import Scorer
from facegauge_common.v1 import scorer_pb2 as pb
from facegauge_scorer.groups import NO_GROUP
from facegauge_scorer.records import GroupVerification as GroupVerification
from facegauge_scorer.records import Verification as Verification
from facegauge_scorer.wire import to_record


@retried
def verify(
    scorer: Scorer,
    scores: ArrayLike,
    mated: ArrayLike,
    *,
    folds: ArrayLike | None = None,
    failed: ArrayLike | None = None,
    identities: tuple[ArrayLike, ArrayLike] | None = None,
    convention: Convention | str = Convention.EXACT,
    test_fold: int | None = None,
    accuracy: bool = True,
    fars: Sequence[float] = (),
    resamples: int | None = None,
    seed: int = 0,
    confidence: float = 0.95,
) -> Verification:
    """Accuracy, error rates, curves and intervals. Every array has one element for each pair.

    `identities` names the person on each side. By default, lists of up to 100,000 pairs get intervals.
    """
    options = pb.VerifyOptions(
        convention=convention,
        fars=fars,
        test_fold=test_fold,
        skip_accuracy=not accuracy,
        intervals=interval_options(resamples, seed, confidence),
    )

    def requests() -> Iterator[pb.VerifyRequest]:
        yield pb.VerifyRequest(options=options)
        yield from (pb.VerifyRequest(pairs=part) for part in _scored_pairs(scores, mated, failed, identities))
        yield from (pb.VerifyRequest(folds=chunk) for chunk in chunks(folds, "folds"))

    with sending(requests()) as stream:
        return to_record(scorer.Verify(stream), Verification)


@retried
def group_error_rates(
    scorer: Scorer,
    scores: ArrayLike,
    mated: ArrayLike,
    groups: ArrayLike,
    *,
    failed: ArrayLike | None = None,
    identities: tuple[ArrayLike, ArrayLike] | None = None,
    fmr: float | None = None,
    threshold: float | None = None,
    resamples: int | None = None,
    seed: int = 0,
    confidence: float = 0.95,
) -> GroupVerification:
    """FMR and FNMR of each group at `threshold`, or where all pairs together reach `fmr` (0.01 by default).

    `groups` names each pair's group. A pair whose name is empty only helps to set the threshold.
    """
    if fmr is not None and threshold is not None:
        raise InvalidInputError("Give a target FMR or a threshold, not both.")
    names, group_of = np.unique(vector(groups, "groups").astype(str), return_inverse=True)
    if "" in names:
        names, group_of = names[1:], np.where(group_of == 0, NO_GROUP, group_of - 1)
    options = pb.VerifyGroupsOptions(
        group_names=names.tolist(),
        intervals=interval_options(resamples, seed, confidence, keep_deviations=False),
    )
    if fmr is not None:
        options.fmr = fmr
    if threshold is not None:
        options.threshold = threshold

    def requests() -> Iterator[pb.VerifyGroupsRequest]:
        yield pb.VerifyGroupsRequest(options=options)
        yield from (
            pb.VerifyGroupsRequest(pairs=part) for part in _scored_pairs(scores, mated, failed, identities)
        )
        yield from (pb.VerifyGroupsRequest(groups=chunk) for chunk in chunks(group_of, "groups"))

    with sending(requests()) as stream:
        return to_record(scorer.VerifyGroups(stream), GroupVerification)


def pair_groups(first: Sequence[str], second: Sequence[str]) -> NDArray[np.str_]:
    """Each pair's group: "a" if its sides agree, "a / b" if they differ, and "" if either has none."""
    return np.array(
        [" / ".join(sorted(set(sides))) if all(sides) else "" for sides in zip(first, second, strict=True)],
        str,
    )


def _scored_pairs(
    scores: ArrayLike,
    mated: ArrayLike,
    failed: ArrayLike | None,
    identities: tuple[ArrayLike, ArrayLike] | None,
) -> Iterator[pb.ScoredPairs]:
    yield from (pb.ScoredPairs(scores=chunk) for chunk in chunks(scores, "scores"))
    yield from (pb.ScoredPairs(mated=chunk) for chunk in chunks(mated, "labels"))
    yield from (pb.ScoredPairs(failed=chunk) for chunk in chunks(failed, "failure marks"))
    if identities is not None:
        first, second = codes("identities", *identities)
        yield from (pb.ScoredPairs(first_identities=chunk) for chunk in chunks(first, "identities"))
        yield from (pb.ScoredPairs(second_identities=chunk) for chunk in chunks(second, "identities"))
