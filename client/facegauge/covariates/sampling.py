"""Seeded pairs that meet a dataset's constraints and quotas."""

import math
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray

from facegauge.covariates.attributes import UNKNOWN, Attributes
from facegauge.covariates.candidates import Condition, Drawn, draw
from facegauge.covariates.spec import Constraints
from facegauge.datasets.names import Positions
from facegauge.datasets.protocol import PairProtocol
from facegauge.datasets.remarks import Remarks
from facegauge.datasets.sampling import FOLDS, SHARED_FOLDS_WARNING, Pairs
from facegauge_common.errors import InvalidInputError, LimitError

_MOST_QUOTAS = 200
_CLASSES = {True: "mated", False: "non-mated"}


@dataclass(frozen=True, eq=False)
class _Quota:
    """A group, and how many pairs of each class it gets. Both images of each pair are in the group."""

    description: str
    images: Positions
    count: int


def sample_constrained(
    identities: NDArray[np.int32],
    attributes: Attributes,
    constraints: Constraints,
    pairs: int,
    seed: int,
    remarks: Remarks,
) -> PairProtocol:
    """`identities` and `attributes` have an element for each image. Every fold is half mated."""
    each = pairs // 2
    fold_count = min(FOLDS, each)
    random = np.random.default_rng([seed % 2**64, len(identities)])
    conditions = {
        mated: [Condition(attributes.named(name), rule) for name, rule in constraints.rules(mated)]
        for mated in _CLASSES
    }
    quotas = _quotas(attributes, constraints, len(identities), each)
    # Dealing the pairs out in turn gives every fold its share of every quota.
    folds = np.arange(each) % fold_count
    folds_of = np.split(folds, np.cumsum([quota.count for quota in quotas[:-1]], dtype=np.intp))

    def drawn(images: Positions, mated: bool, count: int) -> Drawn:
        return draw(images, identities, mated, conditions[mated], count, random)

    def apart(mated: bool, quota: _Quota, own_folds: Positions) -> Pairs | None:
        found = np.empty((quota.count, 2), np.int64)
        for fold, count in zip(*np.unique(own_folds, return_counts=True), strict=True):
            part = drawn(quota.images[homes[quota.images] == fold], mated, int(count)).pairs
            if len(part) < count:
                return None
            found[own_folds == fold] = part
        return found

    def shared(mated: bool, quota: _Quota) -> Pairs:
        found = drawn(quota.images, mated, quota.count)
        if len(found.pairs) < quota.count:
            raise _unmet(attributes, constraints, mated, quota, found, pairs)
        return found.pairs

    homes = _home_folds(identities, quotas, conditions[True], fold_count, random)
    parts, sharing = [], "share no identity"
    for mated, (quota, own_folds) in product(_CLASSES, zip(quotas, folds_of, strict=True)):
        if (part := apart(mated, quota, own_folds)) is None:
            parts, sharing = [shared(*task) for task in product(_CLASSES, quotas)], "share identities"
            remarks.warn(SHARED_FOLDS_WARNING)
            break
        parts.append(part)
    remarks.note(
        f"Sampled {each:,} mated and {each:,} non-mated pairs under the constraints with seed {seed}, "
        f"in {fold_count} balanced folds that {sharing}."
    )
    order = np.argsort(np.tile(folds, 2), kind="stable")
    left, right = np.concatenate(parts)[order].T.astype(np.int32)
    return PairProtocol(left, right, order < each, np.tile(folds, 2)[order].astype(np.int32))


def _quotas(attributes: Attributes, constraints: Constraints, images: int, each: int) -> list[_Quota]:
    """One for each combination of the values that have a quota. Without quotas, one for all images."""
    choices = []
    for name, given in constraints.quotas.items():
        attribute = attributes.named(name)
        weights = {attribute.code_of(value): weight for value, weight in given.items()}
        weights = weights or dict.fromkeys(np.setdiff1d(attribute.codes, [UNKNOWN]).tolist(), 1.0)
        if not weights:
            raise InvalidInputError(f"{attributes.source} has no {name} for any image. Fill it in.")
        choices.append([(attribute, code, weight) for code, weight in sorted(weights.items())])
    if (groups := math.prod(map(len, choices))) > min(_MOST_QUOTAS, each):
        raise LimitError(
            f"The quotas make {groups:,} groups, and the most is {min(_MOST_QUOTAS, each)}. "
            "Cut numbers into `ranges:`, or name fewer values."
        )
    combinations = list(product(*choices))
    shares = np.array([math.prod(weight for *_, weight in parts) for parts in combinations], float)
    counts = np.diff(np.round(each * np.cumsum(shares) / shares.sum()), prepend=0).astype(int)
    quotas = []
    for parts, count in zip(combinations, counts.tolist(), strict=True):
        members = np.ones(images, np.bool_)
        for attribute, code, _ in parts:
            members &= attribute.codes == code
        description = ", ".join(f"{attribute.name} {attribute.values[code]}" for attribute, code, _ in parts)
        quotas.append(_Quota(description, np.flatnonzero(members), count))
    return quotas


def _home_folds(
    identities: NDArray[np.int32],
    quotas: list[_Quota],
    conditions: list[Condition],
    fold_count: int,
    random: np.random.Generator,
) -> Positions:
    """Each image's fold. Dealing identities out by group and usable images makes the folds alike."""
    people = int(identities.max()) + 1
    group, usable = np.zeros(people, np.int64), np.ones(len(identities), np.bool_)
    for number, quota in sorted(enumerate(quotas), key=lambda item: -len(item[1].images)):
        group[identities[quota.images]] = number + 1
    for condition in conditions:
        usable &= condition.admits(np.arange(len(identities)))
    order = np.lexsort((random.random(people), np.bincount(identities, usable), group))
    homes: Positions = (np.argsort(order) % fold_count)[identities]
    return homes


def _unmet(
    attributes: Attributes, constraints: Constraints, mated: bool, quota: _Quota, found: Drawn, pairs: int
) -> InvalidInputError:
    terms = [f"{name} {rule}" for name, rule in constraints.rules(mated)]
    terms = list(filter(None, [quota.description, *terms]))
    which = f"{_CLASSES[mated]} pairs" + (f" with {'; '.join(terms)}" if terms else "")
    there_are = "there are" if found.exhaustive else "a random search found"
    fitting = pairs * len(found.pairs) // quota.count // 2 * 2
    advice = f", or lower `sample:` to {fitting} or less" if fitting >= 4 else ""
    return InvalidInputError(
        f"The constraints on {attributes.source} cannot be met: {quota.count:,} {which} are needed, and "
        f"{there_are} {len(found.pairs):,}. Loosen them{advice}."
    )
