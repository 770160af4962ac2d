from itertools import combinations

import numpy as np
import pytest
from scipy import stats

from facegauge_analyzer.agreement import band
from facegauge_analyzer.bootstrap import Bootstrap, intervals
from facegauge_analyzer.correlation import pearson, spearman
from facegauge_common.v1 import analyzer_pb2 as pb
from tests.analyzer.studies import noisy_columns, table

pytestmark = pytest.mark.filterwarnings(
    "ignore::scipy.stats.ConstantInputWarning", "error::RuntimeWarning:facegauge.*"
)


def correlate(analyzer, columns, **resampling):
    return analyzer.Correlate(pb.CorrelateRequest(table=table(columns), resampling=resampling))


@pytest.mark.parametrize("seed", range(12))
def test_each_resample_equals_scipy_on_the_drawn_rows(seed):
    random = np.random.default_rng(seed)
    models = int(random.integers(3, 40))
    # Few distinct scores give ties and constant resamples; a narrow range tests the precision.
    levels, spread = random.choice([2, 5, 10_000]), random.choice([1e-4, 0.5])
    scores = 1 - spread * random.integers(levels, size=(models, 3)) / levels
    counts, pairs = Bootstrap(25, seed).of_models(models), np.array(list(combinations(range(3), 2)))
    found = pearson(scores, counts, pairs), spearman(scores, counts, pairs)
    for draw, times in enumerate(counts):
        drawn = np.repeat(scores, times.astype(int), axis=0)
        for row, (a, b) in enumerate(pairs):
            for ours, reference in zip(found, (stats.pearsonr, stats.spearmanr), strict=True):
                expected = reference(drawn[:, a], drawn[:, b]).statistic
                assert ours[row, draw] == pytest.approx(expected, abs=1e-6, nan_ok=True)


def test_ranks_hold_at_the_largest_size():
    scores = np.random.default_rng(0).random((500, 2)).cumsum(axis=1) / 2
    counts = Bootstrap(3).of_models(500)
    expected = [stats.spearmanr(np.repeat(scores, times.astype(int), axis=0)).statistic for times in counts]
    assert spearman(scores, counts, np.array([[0, 1]]))[0] == pytest.approx(expected, abs=1e-6)


def test_percentiles_skip_and_count_undefined_draws():
    draws = np.random.default_rng(0).random((3, 101))
    draws[1, ::3] = draws[2] = np.nan
    expected = np.nanpercentile(draws[:2], [2.5, 97.5], axis=1).T
    bounds, undefined = intervals(draws)
    assert bounds[:2] == pytest.approx(expected)
    assert np.isnan(bounds[2]).all()
    assert undefined.tolist() == [0, 34, 101]


def test_intervals_equal_scipys_paired_bootstrap(analyzer):
    columns = noisy_columns(20, {"real": 0.3, "drawn": 0.8})
    (pair,) = correlate(analyzer, columns, seed=7).pairs

    def rho(x, y, axis):
        return stats.pearsonr(stats.rankdata(x, axis=axis), stats.rankdata(y, axis=axis), axis=axis).statistic

    def r(x, y, axis):
        return stats.pearsonr(x, y, axis=axis).statistic

    x, y = columns.values()
    for found, statistic in ((pair.pearson, r), (pair.spearman, rho)):
        options = {"paired": True, "method": "percentile", "n_resamples": 10_000, "rng": 7}
        expected = stats.bootstrap((x, y), statistic, **options).confidence_interval
        assert (found.value, found.low, found.high) == pytest.approx(
            (statistic(x, y, 0), *expected), abs=1e-6
        )
    assert pair.mae == pytest.approx(np.abs(x - y).mean())


def test_ties_share_their_mean_rank(analyzer):
    (pair,) = correlate(analyzer, {"a": [0.1, 0.1, 0.1, 0.2], "b": [0.1, 0.2, 0.3, 0.4]}).pairs
    assert pair.spearman.value == pytest.approx(0.7746, abs=5e-5)
    # A resample is constant in `a` when it draws only the first three models, or only the last.
    assert pair.undefined_draws / 10_000 == pytest.approx(0.75**4 + 0.25**4, abs=0.015)


def test_scores_that_differ_by_rounding_error_are_ties(analyzer):
    (pair,) = correlate(analyzer, {"a": [0.3, 0.1 + 0.2, 0.3], "b": [0.1, 0.3, 0.2]}).pairs
    assert pair.undefined == "every model has the same score on a"


def test_missing_and_constant_scores_are_undefined_with_the_reason(analyzer):
    nan = np.nan
    columns = {
        "full": [0.9, 0.8, 0.7, 0.6, 0.5],
        "gap": [0.9, 0.7, 0.8, nan, 0.5],
        "sparse": [nan, nan, nan, 0.6, 0.7],
        "stuck": [0.5] * 5,
    }
    pairs = {pair.dataset_b: pair for pair in correlate(analyzer, columns).pairs if pair.dataset_a == "full"}
    assert (pairs["gap"].models, pairs["gap"].spearman.value) == (4, pytest.approx(0.8))
    assert "needs 3 models" in pairs["sparse"].undefined
    assert "same score on stuck" in pairs["stuck"].undefined
    for name in ("sparse", "stuck"):
        assert np.isnan([pairs[name].pearson.value, pairs[name].spearman.low]).all()
        assert pairs[name].spearman_band == "undefined"
    assert pairs["stuck"].mae == pytest.approx(0.2)


def test_the_answer_depends_on_the_seed_and_not_on_the_order(analyzer):
    request = pb.CorrelateRequest(table=table(noisy_columns(12, {"real": 0.2, "b": 0.5, "a": 1})))
    first = analyzer.Correlate(request)
    for field in (
        request.table.models,
        request.table.datasets,
        *(each.scores for each in request.table.datasets),
    ):
        field.reverse()
    assert analyzer.Correlate(request).SerializeToString() == first.SerializeToString()
    request.resampling.seed = 1
    assert analyzer.Correlate(request).pairs[0].pearson.low != first.pairs[0].pearson.low


def test_a_pair_does_not_depend_on_the_other_datasets(analyzer):
    columns = noisy_columns(10, {f"set {number:02}": 0.5 for number in range(40)})
    among_many = correlate(analyzer, columns, resamples=200).pairs
    (alone,) = correlate(
        analyzer, {name: columns[name] for name in ("set 00", "set 39")}, resamples=200
    ).pairs
    assert len(among_many) == 780
    assert among_many[38].spearman == alone.spearman
    assert among_many[38].pearson.low == pytest.approx(alone.pearson.low)


@pytest.mark.parametrize(
    ("value", "name"),
    [(-0.9, "negative"), (0.49, "weak"), (0.5, "moderate"), (0.75, "semi-strong"), (0.85, "strong")],
)
def test_bands(value, name):
    assert band(value) == name


def test_the_papers_criteria(analyzer):
    columns = noisy_columns(40, {"real 1": 0.15, "real 2": 0.15, "real 3": 0.15, "close": 0.02, "far": 1})
    met = {
        each.dataset: (each.high_correlation, each.high_lower_bounds, each.within_real_range)
        for each in correlate(analyzer, columns).summaries
    }
    assert (met["close"], met["far"]) == ((True, True, True), (False, False, False))
