import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score, roc_curve

from facegauge import connect
from facegauge.scoring.comparison import compare_models
from facegauge.scoring.identification import Faces, identify
from facegauge.scoring.verification import verify
from facegauge_common.errors import InvalidInputError
from facegauge_scorer.comparison import holm
from tests.scorer import simulation

EMBEDDED = connect.scorer()
MATED = np.arange(2000) % 2 == 0
FOLDS = np.arange(2000) // 200


def with_errors(scorer, rows, **options):
    """A model that is sure of every pair, and wrong about these."""
    scores = MATED.astype(float)
    scores[rows] = 1 - scores[rows]
    return verify(scorer, scores, MATED, folds=FOLDS, **options)


def with_misses(scorer, rows):
    """2,000 people on a circle, with one probe each. These probes land on the far side."""
    angles, ids = np.linspace(0, 2 * np.pi, 2000, endpoint=False), np.arange(2000)
    gallery = np.column_stack([np.cos(angles), np.sin(angles)])
    probes = np.where(np.isin(ids, rows)[:, None], -gallery, gallery)
    return identify(scorer, Faces(probes, ids), Faces(gallery, ids), resamples=4000)


def width(result, metric):
    low, high = result.intervals[metric]
    return high - low


@pytest.mark.parametrize("errors", [0, 3, 200])
def test_independent_probes_get_the_binomial_interval(scorer, errors):
    expected = stats.binomtest(2000 - errors, 2000).proportion_ci(method="wilson")
    found = with_misses(scorer, np.arange(errors)).intervals["rank1"]
    assert found == pytest.approx(expected, abs=0.03 * (expected.high - expected.low))


def test_spreads_agree_with_a_plain_bootstrap():
    random = np.random.default_rng(0)
    scores = random.normal(2 * MATED)
    drawn = []
    for rows in random.integers(0, 2000, (300, 2000)):
        fmr, tar, _ = roc_curve(MATED[rows], scores[rows], drop_intermediate=False)
        eer, fnmr = np.interp(0, fmr + tar - 1, fmr), 1 - tar[fmr <= 0.01][-1]
        drawn.append([eer, fnmr, roc_auc_score(MATED[rows], scores[rows])])
    result = verify(EMBEDDED, scores, MATED)
    found = [width(result, metric) / (2 * 1.96) for metric in ("eer", "fmr100", "auc")]
    assert found == pytest.approx(np.std(drawn, axis=0), rel=0.2)
    assert set(result.intervals) == set(result.metrics) - {"accuracy_std"}


def test_errors_that_fall_on_few_people_widen_the_interval(scorer):
    person = np.array([f"person {row // 20}" for row in range(2000)])
    by_pair, by_person = (
        with_errors(scorer, np.arange(200), identities=each) for each in (None, (person, person))
    )
    assert width(by_person, "accuracy") / width(by_pair, "accuracy") == pytest.approx(np.sqrt(20), rel=0.15)
    assert (by_person.interval_method.unit, by_person.interval_method.units) == ("identities", 100)


def test_the_seed_fixes_the_intervals(scorer):
    scores = np.random.default_rng(0).normal(2 * MATED)
    assert verify(scorer, scores, MATED, seed=1) == verify(EMBEDDED, scores, MATED, seed=1)
    assert verify(scorer, scores, MATED, seed=1).intervals != verify(scorer, scores, MATED, seed=2).intervals


def test_intervals_cover_the_truth_only_when_they_know_the_identities():
    known = simulation.verification_coverage(simulation.Design(40), 50)
    unknown = simulation.verification_coverage(simulation.Design(40, identities_known=False), 50)
    assert min(known["accuracy"], known["eer"]) >= 0.86
    assert max(unknown["accuracy"], unknown["eer"]) <= 0.7


@pytest.mark.slow
@pytest.mark.parametrize("identities", [4000, 500])
def test_coverage_is_near_its_level(identities):
    shares = simulation.verification_coverage(simulation.Design(identities), 400)
    assert all(0.92 <= shares[metric] <= 0.995 for metric in ("accuracy", "eer", "fmr100", "auc")), shares


@pytest.mark.slow
def test_equal_models_are_seldom_told_apart():
    shares = simulation.share_with_a_finding(simulation.Design(500), [0] * 6, 200)
    assert max(shares.values()) <= 0.07, shares


@pytest.mark.parametrize(("only_first", "only_second"), [(0, 0), (4, 0), (12, 2), (30, 18), (40, 10)])
def test_a_paired_test_of_independent_probes_is_mcnemars(only_first, only_second):
    shared = np.arange(100)
    results = {
        "first": with_misses(EMBEDDED, [*shared, *range(200, 200 + only_first)]),
        "second": with_misses(EMBEDDED, [*shared, *range(400, 400 + only_second)]),
    }
    (found,) = compare_models(EMBEDDED, results, "rank1")
    exact = stats.binomtest(only_first, only_first + only_second).pvalue if only_first else 1
    assert found.difference == pytest.approx((only_second - only_first) / 2000)
    assert found.p_value == pytest.approx(exact, rel=0.15, abs=0.005)
    assert found.significant == (exact < 0.05) == (found.high < 0)


def test_a_finding_must_survive_the_number_of_comparisons():
    results = {"worse": with_errors(EMBEDDED, np.arange(12)), "perfect": with_errors(EMBEDDED, np.arange(0))}
    assert compare_models(EMBEDDED, results)[0].significant
    crowd = compare_models(EMBEDDED, results | {f"copy {number}": results["perfect"] for number in range(6)})
    assert len(crowd) == 28
    assert not any(each.significant for each in crowd)


def test_holms_correction():
    assert holm(np.array([0.01, 0.04, 0.03, 0.005, 0.6])) == pytest.approx([0.04, 0.09, 0.09, 0.025, 0.6])


def test_ranks_can_be_compared(scorer):
    random = np.random.default_rng(0)
    gallery, noise, ids = random.normal(size=(300, 16)), random.normal(size=(300, 16)), np.arange(300)
    results = {
        name: identify(scorer, Faces(gallery + level * noise, ids), Faces(gallery, ids))
        for name, level in (("good", 0.8), ("alike", 0.801), ("poor", 1.0))
    }
    assert [each.significant for each in compare_models(scorer, results, "rank1")] == [False, True, True]


def test_results_of_other_resamples_are_never_paired(scorer):
    results = {"a": with_errors(scorer, [1]), "b": with_errors(scorer, [2], seed=1)}
    with pytest.raises(InvalidInputError, match="cannot be paired"):
        compare_models(scorer, results)
    with pytest.raises(InvalidInputError, match="Did you mean 'accuracy'"):
        compare_models(scorer, results, "acuracy")
    assert compare_models(scorer, results, "tar@1e-6") == []
