"""Scored pairs, checked once for everything that measures them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from facegauge_common.errors import InvalidInputError

Scores = NDArray[np.floating[Any]]
Identities = tuple[NDArray[np.int64], NDArray[np.int64]]

# Leaves room for a threshold above any score, in float32 too.
LARGEST_SCORE = 1e30


@dataclass(frozen=True)
class Pairs:
    """Arrays with one element for each pair. The score of a pair that failed to enrol is ignored."""

    scores: Scores
    mated: NDArray[np.bool_]
    failed: NDArray[np.bool_]
    identities: Identities | None = None

    def __post_init__(self) -> None:
        if not len(self.scores):
            raise InvalidInputError("There are no pairs. Give a score and a label for each.")
        usable = (self.scores > -LARGEST_SCORE) & (self.scores < LARGEST_SCORE) | self.failed
        if not usable.all():
            pair = int(usable.argmin())
            raise InvalidInputError(
                f"Pair {pair} (counting from 0) has the score {self.scores[pair]}. Give a finite similarity, "
                "or mark the pair as failed to enrol."
            )
        for kind, rows in (("mated", self.mated), ("non-mated", ~self.mated)):
            if not rows.any():
                raise InvalidInputError(
                    f"There are no {kind} pairs. Error rates need both kinds: check the labels."
                )
            if not (rows & ~self.failed).any():
                raise InvalidInputError(
                    f"Every {kind} pair failed to enrol, so no error rate can be measured. Check the images "
                    "and their alignment."
                )

    def only(self, rows: NDArray[np.bool_]) -> "Pairs":
        identities = self.identities and (self.identities[0][rows], self.identities[1][rows])
        return Pairs(self.scores[rows], self.mated[rows], self.failed[rows], identities)
