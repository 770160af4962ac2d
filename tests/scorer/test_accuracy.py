import numpy as np
import pytest
from sklearn.model_selection import KFold

from facegauge import connect
from facegauge.scoring.verification import verify
from facegauge_scorer.folds import balanced_folds, consecutive_folds
from tests.scorer import brute_force

EMBEDDED = connect.scorer()
CONVENTIONS = ["exact", "insightface", "borsukiewicz"]


def accuracies(result):
    return [fold.accuracy for fold in result.folds]


@pytest.mark.parametrize(
    ("convention", "expected"), [("insightface", [1, 0.5]), ("borsukiewicz", [0.5, 1]), ("exact", [1, 1])]
)
def test_each_convention_breaks_ties_its_own_way(scorer, convention, expected):
    result = verify(
        scorer, [0.802, 0.302, 0.602, 0.102], [1, 0, 1, 0], folds=[0, 0, 1, 1], convention=convention
    )
    assert accuracies(result) == expected
    assert (result.metrics["accuracy"], result.metrics["accuracy_std"]) == (
        np.mean(expected),
        np.std(expected),
    )


@pytest.mark.parametrize("convention", CONVENTIONS)
@pytest.mark.parametrize("seed", range(15))
def test_folds_agree_with_brute_force(seed, convention):
    scores, mated = brute_force.random_pairs(seed)
    folds = np.random.default_rng(seed).integers(1, 6, len(scores))
    result = verify(EMBEDDED, scores, mated, folds=folds, convention=convention, resamples=0)
    assert accuracies(result) == pytest.approx(brute_force.fold_accuracies(scores, mated, folds, convention))


@pytest.mark.parametrize("convention", CONVENTIONS)
def test_a_folds_threshold_is_a_similarity_that_gives_its_errors(convention):
    scores, mated = brute_force.random_pairs(2)
    folds = np.arange(len(scores)) % 4
    for fold in verify(EMBEDDED, scores, mated, folds=folds, convention=convention).folds:
        assert ((scores >= fold.threshold) != mated)[folds == fold.fold].sum() == fold.errors


def test_bunched_scores_defeat_the_grids_but_not_the_default(scorer):
    mated = np.arange(200) % 2 == 0
    scores = 0.9961 + 0.001 * mated + np.random.default_rng(0).uniform(0, 0.0005, 200)
    found = [verify(scorer, scores, mated, convention=each).metrics["accuracy"] for each in CONVENTIONS]
    assert found == [1, 0.5, 0.5]


def test_neighbouring_floats_are_told_apart():
    scores = [np.nextafter(1.0, 2), 1.0] * 10
    assert verify(EMBEDDED, scores, [1, 0] * 10).metrics["accuracy"] == 1


@pytest.mark.parametrize("convention", CONVENTIONS)
def test_a_list_sorted_by_label_gets_balanced_folds_and_says_so(scorer, convention):
    mated = np.arange(200) < 100
    result = verify(scorer, 0.6 * mated + np.linspace(0, 0.01, 200), mated, convention=convention)
    assert [fold.pairs for fold in result.folds] == [20] * 10
    assert "10 balanced folds" in result.notes[0]


@pytest.mark.parametrize("convention", ["insightface", "borsukiewicz"])
@pytest.mark.parametrize("shuffled", [False, True])
def test_the_published_tools_conventions_keep_consecutive_blocks(convention, shuffled):
    random = np.random.default_rng(0)
    mated = np.tile(np.repeat([True, False], 60), 10)
    mated = random.permutation(mated)[:-3] if shuffled else mated
    scores, folds = random.normal(0.3 * mated, 0.12), np.empty(len(mated), int)
    for fold, (_, rows) in enumerate(KFold(10).split(mated)):
        folds[rows] = fold
    result = verify(EMBEDDED, scores, mated, convention=convention)
    assert consecutive_folds(len(mated)).tolist() == folds.tolist()
    assert accuracies(result) == pytest.approx(brute_force.fold_accuracies(scores, mated, folds, convention))
    assert "consecutive blocks" in result.notes[0]


def test_balanced_folds_follow_the_keys_and_never_lack_a_class():
    mated, keys = np.arange(57) < 4, np.array([f"pair {number}" for number in range(57)])
    folds, order = balanced_folds(mated, keys), np.random.default_rng(0).permutation(57)
    assert np.bincount(folds[mated]).tolist() == [1] * 4
    assert np.bincount(folds[~mated]).tolist() == [14, 13, 13, 13]
    assert balanced_folds(mated[order], keys[order]).tolist() == folds[order].tolist()


def test_made_folds_keep_the_natural_spread():
    mated = np.arange(6000) < 3000
    metrics = verify(EMBEDDED, np.random.default_rng(0).normal(2.5 * mated), mated, resamples=0).metrics
    binomial = np.sqrt(metrics["accuracy"] * (1 - metrics["accuracy"]) / 600)
    assert metrics["accuracy_std"] == pytest.approx(binomial, rel=0.5)


def test_the_development_protocol_fits_on_one_fold_and_measures_the_other(scorer):
    result = verify(
        scorer, [0.9, 0.5, 0.8, 0.6, 0.2, 0.1], [1, 0, 1, 1, 0, 0], folds=[0, 0, 1, 1, 1, 1], test_fold=1
    )
    assert [(fold.fold, fold.threshold, fold.errors) for fold in result.folds] == [(1, 0.7, 1)]
    assert (result.metrics["accuracy"], result.metrics["eer"], result.mated) == (0.75, 0, 2)
    assert "accuracy_std" in result.undefined


def test_a_failed_pair_is_an_error_in_its_own_fold_whatever_its_label(scorer):
    scores, mated = [0.9, 0.1, np.nan, np.nan, 0.9, 0.1], [1, 0, 1, 0, 1, 0]
    result = verify(scorer, scores, mated, folds=[0, 0, 0, 0, 1, 1], failed=[0, 0, 1, 1, 0, 0])
    assert accuracies(result) == [0.5, 1]
    assert result.metrics["accuracy"] == 0.75


def test_folds_with_nothing_to_fit_on_leave_only_accuracy_undefined(scorer):
    result = verify(scorer, [0.9, 0.8, 0.2, 0.1], [1, 1, 0, 0], folds=[0, 0, 1, 1])
    assert "other folds" in result.undefined["accuracy"]
    assert "only mated or only non-mated" in result.notes[0]
    assert result.metrics["eer"] == 0
