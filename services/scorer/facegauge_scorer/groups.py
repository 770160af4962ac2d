"""FMR and FNMR of each group of pairs, at one threshold that all groups share."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from facegauge_common.errors import InvalidInputError
from facegauge_scorer import limits
from facegauge_scorer.error_rates import SortedScores, unresolved_reason
from facegauge_scorer.intervals import with_interval
from facegauge_scorer.pairs import LARGEST_SCORE, Identities, Pairs
from facegauge_scorer.records import GroupErrors, GroupVerification, Measurement, OperatingPoint
from facegauge_scorer.resampled_rates import ratio
from facegauge_scorer.resampling import IntervalOptions, Tally, resampler_for

DEFAULT_FMR = 0.01
NO_GROUP = -1


def verify_groups(
    pairs: Pairs,
    groups: NDArray[np.int64],
    names: Sequence[str],
    intervals: IntervalOptions,
    *,
    fmr: float = DEFAULT_FMR,
    threshold: float | None = None,
) -> GroupVerification:
    """`groups` has each pair's position in `names`. Without a threshold, all pairs set one for `fmr`."""
    _check_groups(groups, names)
    scores = SortedScores(pairs)
    overall = _shared_point(scores, fmr, threshold)

    wrong = (pairs.scores >= np.float64(overall.threshold)) != pairs.mated
    grouped = groups != NO_GROUP
    # The cells of a group are [non-mated, mated] by [right, wrong].
    tally = Tally(
        4 * np.maximum(groups, 0) + 2 * pairs.mated + wrong, 4 * len(names), grouped & ~pairs.failed
    )
    counts = np.bincount(tally.cells[tally.amounts], minlength=tally.size).reshape(-1, 2, 2)
    failed = np.bincount(groups[grouped & pairs.failed], minlength=len(names))
    resampler = resampler_for(pairs.mated, pairs.identities, intervals)
    totals = resampler.totals(tally)[0].reshape(len(names), 2, 2, -1) if resampler else None
    units = counts.sum(axis=2) if pairs.identities is None else _identities_in(tally, pairs.identities)

    def rate(name: str, group: int, mated: bool) -> Measurement:
        right, errors = counts[group, int(mated)].tolist()
        if not right + errors:
            return Measurement(name, undefined=f"the group has no {'mated' if mated else 'non-mated'} pairs")
        measurement = Measurement(name, errors / (right + errors), step=1 / (right + errors))
        if resampler is None or totals is None:
            return measurement
        resampled = totals[group, int(mated)]
        rates = ratio(resampled[1], resampled.sum(axis=0))
        return with_interval(measurement, rates, resampler, int(units[group, int(mated)]))

    results = tuple(
        GroupErrors(
            name=name,
            mated=int(counts[group, 1].sum()),
            non_mated=int(counts[group, 0].sum()),
            failed=int(failed[group]),
            false_matches=int(counts[group, 0, 1]),
            false_non_matches=int(counts[group, 1, 1]),
            fmr=rate("fmr", group, mated=False),
            fnmr=rate("fnmr", group, mated=True),
        )
        for group, name in enumerate(names)
    )
    notes = []
    if not overall.resolved:
        reason = unresolved_reason(fmr, len(scores.non_mated), "non-mated pairs")
        notes.append(f"The groups' target FMR {reason}. The threshold allows no false match.")
    return GroupVerification(overall, results, resampler.method if resampler else None, tuple(notes))


def _identities_in(tally: Tally, identities: Identities) -> NDArray[np.intp]:
    """[groups, 2]: how many people the non-mated and the mated pairs of each group show."""
    classes, class_of = tally.size // 2, np.tile(tally.cells[tally.amounts] // 2, 2)
    person_of = np.unique(np.concatenate([side[tally.amounts] for side in identities]), return_inverse=True)[
        1
    ]
    return np.bincount(np.unique(person_of * classes + class_of) % classes, minlength=classes).reshape(-1, 2)


def _check_groups(groups: NDArray[np.int64], names: Sequence[str]) -> None:
    limits.GROUPS.check(len(names))
    if not names:
        raise InvalidInputError("There are no groups. Give a group for at least one pair.")
    limits.NAME_BYTES.check(max(len(name.encode()) for name in names))
    if (unknown := (groups < NO_GROUP) | (groups >= len(names))).any():
        raise InvalidInputError(
            f"A pair is in group {groups[unknown][0]}, but {len(names)} groups are named. Count them from 0."
        )


def _shared_point(scores: SortedScores, fmr: float, threshold: float | None) -> OperatingPoint:
    if threshold is None:
        if not 0 <= fmr < 1:
            raise InvalidInputError(
                f"An FMR is a fraction from 0 to below 1, not {fmr:g}. For 1%, give 0.01."
            )
        return scores.at_fmr(fmr)
    if not abs(threshold) < LARGEST_SCORE:
        raise InvalidInputError(f"The threshold must be a finite similarity, not {threshold}.")
    return scores.at_threshold(np.float64(threshold))
