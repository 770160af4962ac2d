"""The public function for scores that were computed anywhere."""

import dataclasses
import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from facegauge import connect
from facegauge.scoring.arrays import codes, vector
from facegauge.scoring.labels import mated_labels
from facegauge.scoring.verification import Verification, verify
from facegauge_common.conventions import Convention
from facegauge_common.errors import InvalidInputError


def verification_metrics(
    labels: ArrayLike,
    scores: ArrayLike,
    folds: ArrayLike | None = None,
    *,
    convention: Convention | str = Convention.EXACT,
    fars: Sequence[float] = (),
    failed: ArrayLike | None = None,
    identities: tuple[ArrayLike, ArrayLike] | None = None,
    test_fold: int | None = None,
    resamples: int | None = None,
    seed: int = 0,
    confidence: float = 0.95,
    scorer: str | None = None,
) -> Verification:
    """Ten-fold accuracy, EER, FMR100, FMR1000, ZeroFMR, AUC and TAR at FAR, with intervals and curves.

    Args:
        labels: 1 for each mated pair and 0 for each non-mated one. True, "genuine" and the like also work.
        scores: Each pair's similarity. Higher means more alike.
        folds: Each pair's fold. Without them, balanced folds are made.
        convention: How a fold's threshold is chosen: "exact", "insightface" or "borsukiewicz".
        fars: Report TAR at these FARs too, besides 1e-2 to 1e-6.
        failed: True for each pair with an image that failed to enrol. Its score is ignored.
        identities: The person on each side of each pair. Intervals then resample people, not pairs.
        test_fold: Fit the threshold on the other folds, and measure this one alone.
        resamples: For the intervals; 0 turns them off. The default is 1,000, for up to 100,000 pairs.
        seed: For the resamples.
        confidence: The level of the intervals.
        scorer: HOST:PORT of a running scorer. By default the work is done in this process.

    Returns:
        A record whose `metrics`, `intervals` and `undefined` are keyed by metric name.
    """
    result = verify(
        connect.scorer(scorer),
        scores,
        _mated(labels),
        folds=None if folds is None else _fold_numbers(folds, test_fold),
        failed=failed,
        identities=identities,
        convention=convention,
        test_fold=test_fold,
        fars=fars,
        resamples=resamples,
        seed=seed,
        confidence=confidence,
    )
    return _checked_for_distances(result)


def _mated(labels: ArrayLike) -> NDArray[np.bool_]:
    given = vector(labels, "labels")
    if given.dtype.kind in "biuf" and ((given == 0) | (given == 1)).all():
        return given.astype(np.bool_)

    def complain(wrong: NDArray[np.bool_], why: str) -> Exception:
        return InvalidInputError(f"Label {wrong.argmax()} (counting from 0), '{given[wrong][0]}', {why}")

    return mated_labels(pd.Series(given.astype(str)), complain)


def _fold_numbers(folds: ArrayLike, test_fold: int | None) -> NDArray[np.generic]:
    given = vector(folds, "folds")
    if given.dtype.kind in "biuf":
        return given
    if test_fold is not None:
        raise InvalidInputError("A test fold is chosen by number, but these folds have names. Number them.")
    return codes("folds", given)[0]


def _checked_for_distances(result: Verification) -> Verification:
    """Refuse scores that clearly run the wrong way. A model near chance gets its figures, with a note."""
    auc, mated, non_mated = result.metrics["auc"], result.mated, result.non_mated
    spread_by_chance = math.sqrt((mated + non_mated + 1) / (12 * mated * non_mated))
    if auc == 0 or auc < min(0.4, 0.5 - 3 * spread_by_chance):
        raise InvalidInputError(
            f"Mated pairs score lower than non-mated pairs (AUC {auc:.3f}). The scores look like distances, "
            "where similarities are expected, or the labels are swapped. Negate the distances, or turn "
            "squared distances d between unit vectors into cosines, 1 - d / 2."
        )
    if auc < 0.5:
        note = f"The AUC, {auc:.3f}, is below chance. Check that the scores are similarities, not distances."
        return dataclasses.replace(result, notes=(*result.notes, note))
    return result
