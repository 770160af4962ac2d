"""Draws distinct pairs of one class that meet some rules."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from facegauge.covariates.attributes import UNKNOWN, Attribute
from facegauge.covariates.spec import Rule
from facegauge.datasets.names import Positions
from facegauge.datasets.sampling import Pairs

# Where there are more candidates than this, they are drawn at random and not all tried.
MOST_TRIED = 4_000_000
# So that 0.3 - 0.1 is a gap of 0.2.
_GAP_DECIMALS = 9


@dataclass(frozen=True, eq=False)
class Condition:
    """A rule, bound to its attribute."""

    attribute: Attribute
    rule: Rule

    @property
    def sides(self) -> list[int]:
        return [self.attribute.code_of(value) for value in self.rule.between or ()]

    def admits(self, images: Positions) -> NDArray[np.bool_]:
        codes = self.attribute.codes[images]
        return np.isin(codes, self.sides) if self.sides else codes != UNKNOWN

    def holds(self, pairs: Pairs) -> NDArray[np.bool_]:
        """For pairs of admitted images."""
        rule, (first, second) = self.rule, self.attribute.codes[pairs].T
        holds = np.ones(len(pairs), np.bool_)
        if rule.values:
            holds &= (first == second) == (rule.values == "same")
        if self.sides:
            holds &= first + second == sum(self.sides)
        if rule.min_gap is not None or rule.max_gap is not None:
            gaps = np.abs(np.subtract(*self.attribute.require_numbers()[pairs].T)).round(_GAP_DECIMALS)
            holds &= (gaps >= (rule.min_gap or 0)) & (
                gaps <= (np.inf if rule.max_gap is None else rule.max_gap)
            )
        return holds


@dataclass(frozen=True, eq=False)
class Drawn:
    pairs: Pairs
    # False if more pairs may exist than were found.
    exhaustive: bool


def draw(
    images: Positions,
    identities: NDArray[np.int32],
    mated: bool,
    conditions: Sequence[Condition],
    count: int,
    random: np.random.Generator,
) -> Drawn:
    """Up to `count` pairs among `images`, spread over the identities, in random order."""
    for condition in conditions:
        images = images[condition.admits(images)]
    left, right, starts, sizes = _partners(images, identities, mated, conditions)
    ends, total = np.cumsum(sizes), int(sizes.sum())
    # Every identity gets about the same chance, however many images it has.
    shares = np.bincount(identities[left], sizes if mated else None)[identities[left]]
    chances = sizes / np.maximum(shares, 1)

    ranks, tried = np.empty(0, np.int64), 8 * max(count, 1)
    while True:
        if exhaustive := total <= tried:
            ranks = np.arange(total)
        else:
            firsts = np.repeat(np.arange(len(left)), random.multinomial(tried, chances / chances.sum()))
            ranks = np.sort(np.append(ranks, ends[firsts] - 1 - random.integers(sizes[firsts])))
            # Many times faster than np.unique on millions of distinct numbers.
            ranks = ranks[np.diff(ranks, prepend=-1) > 0]
        firsts = np.searchsorted(ends, ranks, side="right")
        pairs = np.column_stack([left[firsts], right[starts[firsts] + ends[firsts] - 1 - ranks]])
        keep = np.equal(*identities[pairs].T) == mated
        for condition in conditions:
            keep &= condition.holds(pairs)
        ranks, pairs = ranks[keep], pairs[keep]
        if exhaustive or len(pairs) >= 4 * count or tried >= max(MOST_TRIED, 8 * count):
            return Drawn(_spread(pairs, identities, count, random), exhaustive)
        tried = min(4 * tried, max(MOST_TRIED, 8 * count))


def _partners(
    images: Positions, identities: NDArray[np.int32], mated: bool, conditions: Sequence[Condition]
) -> tuple[Positions, Positions, Positions, Positions]:
    """Numbers the candidates: `left[i]` may pair with the `sizes[i]` images of `right` from `starts[i]`.

    Only images that agree wherever the rules ask for it are partners, so a rare group is found at once.
    """
    alike: list[NDArray[np.integer]] = [identities] if mated else []
    alike += [each.attribute.codes for each in conditions if each.rule.values == "same"]
    cells = np.zeros(len(images), np.int64)
    for codes in alike:
        keys = cells << 32 | codes[images]
        cells = np.searchsorted(np.unique(keys), keys)
    order = np.argsort(cells, kind="stable")
    images, cells = images[order], cells[order]
    if split := next((each for each in conditions if len(set(each.sides)) == 2), None):
        is_left = split.attribute.codes[images] == split.sides[0]
        starts, stops = (np.searchsorted(cells[~is_left], cells[is_left], side) for side in ("left", "right"))
        return images[is_left], images[~is_left], starts, stops - starts
    starts = np.arange(len(images)) + 1
    return images, images, starts, np.searchsorted(cells, cells, "right") - starts


def _spread(pairs: Pairs, identities: NDArray[np.int32], count: int, random: np.random.Generator) -> Pairs:
    """Every identity's first pair is taken before anyone's second, as far as the pairs allow."""
    pairs = random.permutation(pairs)
    people = identities[pairs].ravel()
    order = np.argsort(people, kind="stable")
    turns = np.empty(len(people), np.int64)
    turns[order] = np.arange(len(people)) - np.searchsorted(people[order], people[order])
    return pairs[np.sort(np.argsort(turns.reshape(-1, 2).max(axis=1), kind="stable")[:count])]
