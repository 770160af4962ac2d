import numpy as np
import pytest
from scipy.stats import binomtest

from facegauge.scoring.verification import group_error_rates, pair_groups
from facegauge_common.errors import InvalidInputError, LimitError
from tests.scorer import brute_force


def test_groups_share_the_threshold_of_all_pairs(scorer):
    random = np.random.default_rng(0)
    mated, groups = random.random(6000) < 0.5, random.choice(["", "old", "young"], 6000)
    scores = random.normal(3 * mated + 0.5 * (groups == "young")).astype(np.float32)
    failed = random.random(6000) < 0.02
    result = group_error_rates(
        scorer, np.where(failed, np.nan, scores), mated, groups, failed=failed, fmr=0.05
    )

    assert result.overall.false_matches == (~mated & ~failed).sum() // 20
    assert [group.name for group in result.groups] == ["old", "young"]
    for group in result.groups:
        rows = (groups == group.name) & ~failed
        assert (group.fmr.value, group.fnmr.value) == brute_force.rates(
            scores[rows], mated[rows], result.overall.threshold
        )
        assert (group.mated, group.failed) == (mated[rows].sum(), failed[groups == group.name].sum())
        binomial = binomtest(group.false_matches, group.non_mated).proportion_ci(method="wilson")
        assert (group.fmr.low, group.fmr.high) == pytest.approx(binomial, rel=0.05)


def test_a_given_threshold_and_a_group_with_one_class(scorer):
    groups = pair_groups(["a", "a", "b", "a", ""], ["a", "a", "a", "b", "b"])
    assert groups.tolist() == ["a", "a", "a / b", "a / b", ""]
    within, across = group_error_rates(
        scorer, [0.5, 0.4, 0.5, 0.1, 0.9], [1, 1, 0, 0, 0], groups, threshold=0.5
    ).groups
    assert (within.fnmr.value, across.fmr.value) == (0.5, 0.5)
    assert "no non-mated pairs" in within.fmr.undefined


def test_too_few_pairs_for_the_target_are_noted(scorer):
    assert "cannot be resolved" in group_error_rates(scorer, [0.9, 0.1], [1, 0], ["a", "a"]).notes[0]


def test_bad_groups_are_refused(scorer):
    with pytest.raises(InvalidInputError, match="no groups"):
        group_error_rates(scorer, [0.9, 0.1], [1, 0], ["", ""])
    with pytest.raises(InvalidInputError, match="not both"):
        group_error_rates(scorer, [0.9, 0.1], [1, 0], ["a", "a"], fmr=0.1, threshold=0.5)
    with pytest.raises(LimitError, match="1,000 groups"):
        group_error_rates(scorer, np.arange(1002), np.arange(1002) % 2, np.arange(1002))


def test_a_group_of_few_people_gets_a_wide_interval_or_none(scorer):
    """Every person has 20 mated pairs, of which half are rejected."""
    person, mated = np.arange(4000) // 40, np.arange(4000) % 40 < 20
    scores = mated * (np.arange(4000) % 2)
    groups = np.select([person < 1, person < 4], ["one", "three"], "many")
    identities = person, np.where(mated, person, (person + 1) % 100)
    many, one, three = group_error_rates(
        scorer, scores, mated, groups, identities=identities, threshold=0.5
    ).groups
    assert (one.fnmr.value, one.fnmr.low) == (0.5, None)
    assert three.fnmr.low < 0.3
    assert many.fnmr.low == pytest.approx(binomtest(960, 1920).proportion_ci(method="wilson").low, abs=1e-3)
