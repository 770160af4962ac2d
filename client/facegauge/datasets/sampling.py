"""Seeded pairs for a dataset that has no list.

The draw depends only on the seed and on the number of images of each identity, in order. It is the same in
every container, under every name, and whatever else the study holds.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from facegauge.datasets.names import Positions
from facegauge.datasets.protocol import PairProtocol
from facegauge.datasets.remarks import Remarks
from facegauge_common.errors import InvalidInputError

FOLDS = 10
SHARED_FOLDS_WARNING = (
    "The set has too few identities to keep them apart in the folds, so accuracy may be optimistic."
)
Pairs = NDArray[np.int64]  # [pairs, 2] image indices


@dataclass(frozen=True, eq=False)
class Pool:
    """Some identities. The images of each are `counts` consecutive indices from `starts`."""

    starts: Positions
    counts: Positions

    @property
    def mated_room(self) -> int:
        return int(_pairs_among(self.counts).sum())

    @property
    def non_mated_room(self) -> int:
        return int(_pairs_among(self.counts.sum())) - self.mated_room

    @property
    def room(self) -> int:
        return min(self.mated_room, self.non_mated_room)


def sample_pairs(counts: Positions, pairs: int, seed: int, location: str, remarks: Remarks) -> PairProtocol:
    """Pairs for images that are ordered by identity, `counts` to each. Every fold is half mated."""
    everyone = Pool(np.cumsum(counts) - counts, counts)
    if (each := min(pairs // 2, everyone.room)) < 2:
        raise InvalidInputError(
            f"{location} has {counts.sum():,} images of {len(counts):,} identities, too few for two mated "
            "and two "
            "non-mated pairs. Check the path, or give a `pattern:` that finds the identities."
        )
    random = np.random.default_rng([seed % 2**64, len(counts), int(counts.sum())])
    fold_count = min(FOLDS, each)
    pools = split_identities(everyone, fold_count, random)
    apart = min(each, fold_count * min(pool.room for pool in pools))
    if 2 * apart >= each:
        quotas = [len(block) for block in np.array_split(np.empty(apart), fold_count)]
        folds = [
            (mated_pairs(pool, quota, random), non_mated_pairs(pool, quota, random))
            for pool, quota in zip(pools, quotas, strict=True)
        ]
        each, sharing = apart, "share no identity"
    else:
        mated, non_mated = (
            np.array_split(draw(everyone, each, random), fold_count)
            for draw in (mated_pairs, non_mated_pairs)
        )
        folds, sharing = list(zip(mated, non_mated, strict=True)), "share identities"
        remarks.warn(SHARED_FOLDS_WARNING)
    fewer = f" The set is too small for {pairs // 2:,} of each." if each < pairs // 2 else ""
    remarks.note(
        f"Sampled {each:,} mated and {each:,} non-mated pairs with seed {seed}, in {fold_count} balanced "
        f"folds that {sharing}.{fewer}"
    )
    left, right = np.concatenate([half for fold in folds for half in fold]).T.astype(np.int32)
    sizes = np.array([len(half) for fold in folds for half in fold])
    halves = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
    return PairProtocol(left, right, halves % 2 == 0, halves // 2)


def split_identities(pool: Pool, parts: int, random: np.random.Generator) -> list[Pool]:
    """Deals the identities out back and forth, largest first, so that the parts are alike."""
    order = random.permutation(len(pool.counts))
    order = order[np.argsort(-pool.counts[order], kind="stable")]
    lap, seat = np.divmod(np.arange(len(order)), parts)
    seat = np.where(lap % 2, parts - 1 - seat, seat)
    return [Pool(pool.starts[order[seat == part]], pool.counts[order[seat == part]]) for part in range(parts)]


def mated_pairs(pool: Pool, count: int, random: np.random.Generator) -> Pairs:
    """Distinct pairs, spread over the identities as evenly as their images allow."""
    room = _pairs_among(pool.counts)
    quotas = np.zeros_like(room)
    while (missing := count - int(quotas.sum())) > 0:
        has_room = np.flatnonzero(quotas < room)
        if missing < len(has_room):
            quotas[random.choice(has_room, missing, replace=False)] += 1
        else:
            quotas[has_room] = np.minimum(room[has_room], quotas[has_room] + missing // len(has_room))
    ranks = np.concatenate(
        [random.choice(room[who], quotas[who], replace=False) for who in np.flatnonzero(quotas)]
    )
    # Pair number r is (i, j) with i < j and r = j (j - 1) / 2 + i.
    second = ((1 + np.sqrt(1 + 8 * ranks)) // 2).astype(np.int64)
    within = np.column_stack([ranks - _pairs_among(second), second])
    return random.permutation(np.repeat(pool.starts, quotas)[:, None] + within)


def non_mated_pairs(pool: Pool, count: int, random: np.random.Generator) -> Pairs:
    """Distinct pairs: two identities at random, then an image of each."""
    if pool.non_mated_room <= 4 * count:
        return _from_all_non_mated(pool, count, random)
    pairs = np.empty((0, 2), np.int64)
    while len(pairs) < count:
        first = random.integers(len(pool.counts), size=2 * count)
        who = np.column_stack(
            [first, (first + random.integers(1, len(pool.counts), len(first))) % len(pool.counts)]
        )
        pairs = np.concatenate([pairs, pool.starts[who] + random.integers(pool.counts[who])])
        _, firsts = np.unique(pairs.min(axis=1) << 32 | pairs.max(axis=1), return_index=True)
        pairs = pairs[np.sort(firsts)]
    return pairs[:count]


def _from_all_non_mated(pool: Pool, count: int, random: np.random.Generator) -> Pairs:
    """Where most pairs are needed, drawing until enough are distinct would be slow."""
    earlier = np.repeat(np.cumsum(pool.counts) - pool.counts, pool.counts)
    images = np.repeat(pool.starts, pool.counts) + np.arange(len(earlier)) - earlier
    ends = np.cumsum(earlier)
    ranks = random.choice(pool.non_mated_room, count, replace=False)
    second = np.searchsorted(ends, ranks, side="right")
    return np.column_stack([images[ranks - ends[second] + earlier[second]], images[second]])


def _pairs_among(counts: Positions) -> Positions:
    return counts * (counts - 1) // 2


def capped(
    identities: NDArray[np.int32], most_identities: int | None, most_each: int | None, seed: int
) -> Positions:
    """A seeded choice of images within the caps. A larger cap keeps what a smaller one chose."""
    random = np.random.default_rng(seed % 2**64)
    counts = np.bincount(identities)
    identity_rank = random.permutation(len(counts))
    shuffled = np.lexsort((random.random(len(identities)), identities))
    image_rank = np.empty(len(identities), np.int64)
    image_rank[shuffled] = np.arange(len(identities)) - np.repeat(np.cumsum(counts) - counts, counts)
    keep = (identity_rank[identities] < (most_identities or len(counts))) & (
        image_rank < (most_each or len(identities))
    )
    return np.flatnonzero(keep)
