"""Which fold each pair is in, when its list does not say."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

FOLDS = 10


def default_folds(
    mated: NDArray[np.bool_], keys: NDArray[Any], *, keep_blocks: bool
) -> tuple[NDArray[np.int64], str]:
    """Folds from 0, and a sentence that says how they were made.

    `keep_blocks` takes ten consecutive blocks, as the published tools do, if they are balanced enough.
    """
    blocks = consecutive_folds(len(mated))
    if keep_blocks and _are_balanced(blocks, mated):
        return blocks, f"No folds were given, so the pairs were cut into {FOLDS} consecutive blocks."
    folds = balanced_folds(mated, keys)
    count = folds.max(initial=0) + 1
    return folds, f"No folds were given, so {count} balanced folds were made, whatever the order of the rows."


def consecutive_folds(pairs: int) -> NDArray[np.int64]:
    """Ten consecutive blocks. The first (pairs mod 10) get one more pair."""
    return np.repeat(np.arange(FOLDS), pairs // FOLDS + (np.arange(FOLDS) < pairs % FOLDS))


def balanced_folds(mated: NDArray[np.bool_], keys: NDArray[Any]) -> NDArray[np.int64]:
    """Ten folds that share each class evenly, or as many as the smaller class has pairs.

    `keys` is anything that tells pairs apart and sorts, such as scores or image names. A pair's fold
    follows from its key's rank, never from its row.
    """
    count = max(1, min(FOLDS, int(mated.sum()), int((~mated).sum())))
    folds = np.empty(len(mated), np.int64)
    # Dealing sorted scores out in turn would make the folds alike, and their spread too small.
    shuffler = np.random.default_rng(0)
    for rows in (np.flatnonzero(mated), np.flatnonzero(~mated)):
        folds[rows[np.argsort(keys[rows], kind="stable")]] = shuffler.permutation(len(rows)) % count
    return folds


def _are_balanced(folds: NDArray[np.int64], mated: NDArray[np.bool_]) -> bool:
    """Whether every fold has at least half its share of each class."""
    counts = [np.bincount(folds[rows], minlength=FOLDS) for rows in (mated, ~mated)]
    return all(count.min() >= max(1, count.mean() / 2) for count in counts)
