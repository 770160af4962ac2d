import numpy as np
import pytest
from scipy.stats import mannwhitneyu
from sklearn.metrics import roc_auc_score, roc_curve

from facegauge import connect
from facegauge.scoring.verification import verify
from facegauge_common.errors import InvalidInputError
from facegauge_common.metric_names import METRICS
from tests.scorer import brute_force

EMBEDDED = connect.scorer()
D = ([0.55, 0.65, 0.75, 0.95], [0.1, 0.2, 0.3, 0.4, 0.41, 0.42, 0.43, 0.5, 0.7, 0.9])


def measure(scorer, mated, non_mated, **options):
    return verify(scorer, [*mated, *non_mated], [1] * len(mated) + [0] * len(non_mated), **options)


def point_at(result, target):
    return next(point for point in result.operating_points if point.target == target)


@pytest.mark.parametrize(
    ("mated", "non_mated", "target", "fnmr", "eer"),
    [
        ([0.5] * 4, [0.5] * 4, 0.25, 1, 0.5),
        ([0.8, 0.9], [0.1, 0.2], 0.01, 0, 0),
        ([0.6, 0.7, 0.8], [0.1, 0.2, 0.9], 0.01, 1, 1 / 3),
        (*D, 0.10, 0.5, 0.2),
        (*D, 0.16, 0.5, 0.2),
        ([0.2, 0.3, 0.9, 0.95], [0.05, 0.1, 0.42, 0.43, 0.44, 0.45, 0.5, 0.6, 0.7, 0.8], 0.5, 0.5, 0.5),
    ],
)
def test_cases_on_which_other_tools_disagree(scorer, mated, non_mated, target, fnmr, eer):
    result = measure(scorer, mated, non_mated, fars=[target])
    assert point_at(result, target).fnmr == fnmr
    assert point_at(result, target).fmr <= target
    assert result.metrics["eer"] == pytest.approx(eer)


def test_a_non_mated_top_score_makes_zerofmr_one(scorer):
    assert measure(scorer, [0.6, 0.7, 0.8], [0.1, 0.2, 0.9]).metrics["zerofmr"] == 1


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_3000_non_mated_scores_allow_30_and_3_false_matches(scorer, dtype):
    scores = np.random.default_rng(0).permutation(6000).astype(dtype) / 6000
    mated = np.arange(6000) < 3000
    result = verify(scorer, scores, mated, fars=[0.29])
    for target, allowed in ((0.01, 30), (0.001, 3), (0, 0), (0.29, 870)):
        point = point_at(result, target)
        assert point.false_matches == (scores[~mated] >= point.threshold).sum() == allowed
        assert point.false_non_matches == (scores[mated] < point.threshold).sum()
    assert "cannot be resolved" in result.undefined["tar@1e-6"]
    assert "tar@1e-6" not in result.metrics
    assert not point_at(result, 1e-6).resolved
    assert {*result.metrics, *result.undefined} - set(METRICS) == {"tar@2.9e-1"}


@pytest.mark.parametrize("seed", range(60))
def test_rates_agree_with_brute_force_scipy_and_scikit_learn(seed):
    scores, mated = brute_force.random_pairs(seed)
    result = verify(EMBEDDED, scores, mated, fars=[0.1, 0.37], resamples=0)
    for point in result.operating_points:
        assert point.fnmr == brute_force.fnmr_at(scores, mated, point.target)
    for point in (*result.operating_points, result.equal_error):
        assert (point.fmr, point.fnmr) == brute_force.rates(scores, mated, point.threshold)
    assert result.metrics["tar@1e-1"] == pytest.approx(1 - brute_force.fnmr_at(scores, mated, 0.1))

    fmr, tar, _ = roc_curve(mated, scores, drop_intermediate=False)
    assert result.metrics["eer"] == pytest.approx(np.interp(0, fmr - (1 - tar), fmr))
    assert result.metrics["auc"] == pytest.approx(roc_auc_score(mated, scores))
    wins = mannwhitneyu(scores[mated], scores[~mated], method="asymptotic").statistic
    assert result.metrics["auc"] == pytest.approx(wins / mated.sum() / (~mated).sum())


@pytest.mark.parametrize("seed", range(12))
def test_row_order_never_matters(seed):
    scores, mated = brute_force.random_pairs(seed)
    order = np.random.default_rng(seed).permutation(len(scores))
    assert verify(EMBEDDED, scores, mated, resamples=0) == verify(
        EMBEDDED, scores[order], mated[order], resamples=0
    )


@pytest.mark.parametrize("seed", range(12))
def test_curve_points_and_histograms_are_exact(seed):
    scores, mated = brute_force.random_pairs(seed)
    result = verify(EMBEDDED, scores, mated, resamples=0)
    roc, histogram = result.roc, result.histogram
    assert list(zip(roc.fmr, roc.fnmr, strict=True)) == [
        brute_force.rates(scores, mated, t) for t in roc.thresholds
    ]
    assert (roc.fmr[0], roc.fnmr[0], roc.fmr[-1], roc.fnmr[-1]) == (1, 0, 0, 1)
    assert list(histogram.mated) == np.histogram(scores[mated], histogram.edges)[0].tolist()
    assert list(histogram.non_mated) == np.histogram(scores[~mated], histogram.edges)[0].tolist()


def test_a_long_list_streams_and_its_curve_covers_every_decade(scorer):
    mated = np.arange(1_210_000) < 10_000
    scores = np.random.default_rng(0).standard_normal(len(mated), np.float32) + np.float32(4) * mated
    result = verify(scorer, scores, mated, accuracy=False)
    assert result.metrics["tar@1e-6"] == np.mean(scores[mated] > np.sort(scores[~mated])[-2])
    assert len(result.roc.fmr) < 400
    assert np.histogram(result.roc.fmr, 10.0 ** np.arange(-6, 1))[0].min() >= 8
    assert "accuracy" not in result.metrics | result.undefined
    assert result.interval_method is None


def test_failed_pairs_are_left_out_and_counted(scorer):
    result = measure(scorer, [0.9, 0.8, np.nan, np.nan], [0.1, 0.2, 5.0], failed=[0, 0, 1, 1, 0, 0, 1])
    assert (result.metrics["eer"], result.metrics["zerofmr"]) == (0, 0)
    assert (result.mated, result.non_mated, result.failed_mated, result.failed_non_mated) == (2, 2, 2, 1)
    assert "3 of 7 pairs failed to enrol" in result.notes[-1]


@pytest.mark.parametrize(
    ("scores", "mated", "options", "message"),
    [
        ([0.9, np.nan], [1, 0], {}, "Pair 1 .* nan"),
        ([np.inf, 0.1], [1, 0], {}, "Pair 0 .* inf"),
        ([0.9, 0.1], [1, 1], {}, "no non-mated pairs"),
        ([0.9, 0.1], [1, 0], {"failed": [1, 0]}, "Every mated pair failed"),
        ([0.9, 0.1], [1, 2], {}, "0 or 1"),
        ([0.9, 0.1], [1], {}, "one element for each score"),
        ([], [], {}, "no pairs"),
        ([[0.9, 0.1]], [1, 0], {}, "flat list"),
        (["high", "low"], [1, 0], {}, "must be numbers"),
        ([0.9, 0.1], [1, 0], {"fars": [1]}, "For 1%, give 0.01"),
        ([0.9, 0.1], [1, 0], {"convention": "insight"}, "Did you mean 'insightface'"),
        ([90, 10], [1, 0], {"convention": "insightface"}, "needs cosines"),
        ([0.9, 0.1], [1, 0], {"test_fold": 1}, "test fold"),
        ([0.9, 0.1], [1, 0], {"resamples": 5}, "at least 100"),
        ([0.9, 0.1], [1, 0], {"seed": -1}, "seed"),
        ([0.9, 0.1], [1, 0], {"confidence": 95}, "confidence level"),
    ],
)
def test_bad_input_names_its_cause(scorer, scores, mated, options, message):
    with pytest.raises(InvalidInputError, match=message):
        verify(scorer, scores, mated, **options)
