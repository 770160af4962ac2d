"""Searches a gallery block by block, keeping only what ranks and open-set rates need."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from facegauge_common.cancellation import stop_if_cancelled
from facegauge_common.errors import InvalidInputError
from facegauge_scorer import limits
from facegauge_scorer.similarity import dot_products
from facegauge_scorer.vectors import unit_rows

# A float32 product can score two copies of one image this far apart, so closer scores are a tie.
TIE = np.float32(2e-6)
# Below every cosine: the score of anything that failed to enrol.
NEVER = np.float32(-2)

_GALLERY_BLOCK = 2_048
_PROBE_BLOCK = 1_024
_COMPARED_ROWS = 64
# With more mates than this for each probe, sorting its scores beats comparing them with each mate.
_MATES_WORTH_A_SORT = 12


@dataclass(frozen=True)
class Faces:
    """[n, d] embeddings, [n] identities, and [n] marks on those that failed to enrol."""

    embeddings: NDArray[Any]
    identities: NDArray[Any]
    failed: NDArray[np.bool_] | None = None


@dataclass(frozen=True)
class SearchResult:
    # One element for each mate of each probe, by probe and then by falling score.
    probe_of: NDArray[np.intp]
    part_of: NDArray[np.intp]
    scores: NDArray[np.float32]
    non_mates_ahead: NDArray[np.int64]
    # [parts, probes].
    best_non_mates: NDArray[np.float32]
    distractors: int


def search(
    probes: Faces, gallery: Faces, part_of: NDArray[np.intp], distractors: Iterable[NDArray[Any]]
) -> SearchResult:
    """Count the non-mates that score at least as high as each mate. `part_of` numbers parts from 0."""
    limits.COMPARISONS.check(len(probes.identities) * len(gallery.identities))
    probe_rows = unit_rows(probes.embeddings, "probes", probes.failed)
    gallery_rows = unit_rows(gallery.embeddings, "gallery", gallery.failed)
    enrolled = np.ones(len(gallery_rows), np.bool_) if gallery.failed is None else ~gallery.failed

    probe_of, mate_of = _mates(probes.identities, gallery.identities)
    scores = dot_products(probe_rows, probe_of, gallery_rows, mate_of)
    scores[~enrolled[mate_of]] = NEVER
    if probes.failed is not None:
        scores[probes.failed[probe_of]] = NEVER
    order = np.lexsort((-scores, probe_of))
    mate_of, scores = mate_of[order], scores[order]

    counter = _Counter(probe_rows, probes.identities, probe_of, scores)
    best = np.full((part_of.max() + 1, len(probe_rows)), -1, np.float32)
    for part, best_in_part in enumerate(best):
        rows = np.flatnonzero(enrolled & (part_of == part))
        for start in range(0, len(rows), _GALLERY_BLOCK):
            block = rows[start : start + _GALLERY_BLOCK]
            np.maximum(
                best_in_part, counter.add(gallery_rows[block], gallery.identities[block]), out=best_in_part
            )
    seen = 0
    for distractor_rows in _even_blocks(distractors):
        limits.COMPARISONS.check(len(probe_rows) * (len(gallery_rows) + seen + len(distractor_rows)))
        np.maximum(best, counter.add(unit_rows(distractor_rows, "distractors", start=seen)), out=best)
        seen += len(distractor_rows)
    return SearchResult(probe_of, part_of[mate_of], scores, counter.ahead, best, seen)


class _Counter:
    """How many of the non-mates so far reach the score of each mate."""

    def __init__(
        self,
        probes: NDArray[np.float32],
        identities: NDArray[Any],
        probe_of: NDArray[np.intp],
        scores: NDArray[np.float32],
    ) -> None:
        self._probes, self._identities, self._probe_of = probes, identities, probe_of
        self._bars = np.where(scores == NEVER, np.float32(np.inf), scores - TIE)
        self.ahead = np.zeros(len(scores), np.int64)

    def add(self, rows: NDArray[np.float32], identities: NDArray[Any] | None = None) -> NDArray[np.float32]:
        """Count these gallery rows, and return each probe's best non-mate among them."""
        best = np.empty(len(self._probes), np.float32)
        for start in range(0, len(self._probes), _PROBE_BLOCK):
            stop_if_cancelled()
            block = slice(start, start + _PROBE_BLOCK)
            scores = self._probes[block] @ rows.T
            if identities is not None:
                scores[self._identities[block, None] == identities] = NEVER
            best[block] = scores.max(axis=1)
            mates = np.arange(*self._probe_of.searchsorted([block.start, block.stop]))
            mates = mates[self._bars[mates] <= best[self._probe_of[mates]]]
            self.ahead[mates] += _count_reaching(scores, self._probe_of[mates] - start, self._bars[mates])
        return best


def _count_reaching(
    scores: NDArray[np.float32], rows: NDArray[np.intp], bars: NDArray[np.float32]
) -> NDArray[np.int64]:
    """How many of scores[rows[i]] are at least bars[i]. `rows` is sorted, and `scores` may be reordered."""
    counts = np.empty(len(rows), np.int64)
    if len(rows) > _MATES_WORTH_A_SORT * len(scores):
        scores.sort(axis=1)
        starts = rows.searchsorted(np.arange(len(scores) + 1))
        for row, rising in enumerate(scores):
            mates = slice(starts[row], starts[row + 1])
            counts[mates] = len(rising) - rising.searchsorted(bars[mates])
        return counts
    for start in range(0, len(rows), _COMPARED_ROWS):
        mates = slice(start, start + _COMPARED_ROWS)
        reaching = np.packbits(scores[rows[mates]] >= bars[mates, None], axis=1)
        counts[mates] = np.bitwise_count(reaching).sum(axis=1, dtype=np.uint16)
    return counts


def _mates(probes: NDArray[Any], gallery: NDArray[Any]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The probe row and the gallery row of every pair with one identity, by probe."""
    order = np.argsort(gallery, kind="stable")
    starts, stops = gallery[order].searchsorted(probes, "left"), gallery[order].searchsorted(probes, "right")
    counts = stops - starts
    limits.MATES.check(int(counts.sum()))
    if not counts.any():
        raise InvalidInputError(
            "No probe's identity is in the gallery. Check that both name identities alike."
        )
    probe_of = np.repeat(np.arange(len(probes)), counts)
    return probe_of, order[starts[probe_of] + places(probe_of)]


def places(probe_of: NDArray[np.intp]) -> NDArray[np.intp]:
    """Each mate's place among those of its probe, from 0."""
    return np.arange(len(probe_of)) - probe_of.searchsorted(probe_of)


def _even_blocks(blocks: Iterable[NDArray[Any]]) -> Iterator[NDArray[Any]]:
    """The same rows in blocks of one size, so that rounding never depends on how they were sent."""
    waiting: list[NDArray[Any]] = []
    room = _GALLERY_BLOCK
    for block in blocks:
        while len(block) >= room:
            yield np.concatenate([*waiting, block[:room]])
            block, waiting, room = block[room:], [], _GALLERY_BLOCK
        if len(block):
            waiting.append(block.copy())
            room -= len(block)
    if waiting:
        yield np.concatenate(waiting)
