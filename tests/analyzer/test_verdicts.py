from itertools import combinations

import numpy as np
import pytest
from scipy import stats

from benchmarks.simulate_verdicts import Scenario, simulate
from facegauge_common.v1 import analyzer_pb2 as pb
from tests.analyzer.studies import noisy_columns, table

REAL = {"real 1": 0.1, "real 2": 0.1, "real 3": 0.1}


def judge(analyzer, columns, *, margin=None, resamples=2_000, **about):
    request = pb.JudgeRequest(
        table=table(columns, **about), margin=margin, resampling={"resamples": resamples}
    )
    return {each.dataset: each for each in analyzer.Judge(request).verdicts}


def difference(scores):
    """For three real columns and then a candidate."""
    rho = stats.spearmanr(scores).statistic
    return rho[3, :3].mean() - np.mean([rho[a, b] for a, b in combinations(range(3), 2)])


def test_the_three_verdicts_in_order(analyzer):
    found = judge(analyzer, noisy_columns(30, REAL | {"a": 3, "b": 0.35, "c": 0.05}))
    assert [(name, each.rank, each.verdict) for name, each in found.items()] == [
        ("c", 1, "substitute"),
        ("b", 2, "inconclusive"),
        ("a", 3, "unsuitable"),
    ]
    assert f"about {found['b'].models_needed:,} models would settle it" in found["b"].reason
    assert not found["a"].HasField("models_needed")


def test_both_intervals_equal_a_plain_loop(analyzer):
    columns, family = noisy_columns(18, REAL | {"drawn": 0.5}), np.arange(18) % 7
    scores = np.column_stack(list(columns.values()))
    found = judge(analyzer, columns, resamples=300, families=[f"f{each}" for each in family])["drawn"]
    singly = [difference(scores[rows]) for rows in np.random.default_rng(0).integers(18, size=(300, 18))]
    together = [
        difference(np.vstack([scores[family == each] for each in drawn]))
        for drawn in np.random.default_rng(0).integers(7, size=(300, 7))
    ]
    for interval, draws in ((found.by_model, singly), (found.by_family, together)):
        assert [interval.low, interval.high] == pytest.approx(np.percentile(draws, [2.5, 97.5]), abs=1e-6)
    assert found.difference.value == pytest.approx(difference(scores))
    assert found.difference.low == min(found.by_model.low, found.by_family.low)
    assert found.difference.high == max(found.by_model.high, found.by_family.high)


def test_near_copies_of_a_few_models_do_not_make_a_substitute(analyzer):
    random = np.random.default_rng(0)
    few = noisy_columns(8, REAL | {"drawn": 0.15})
    columns = {name: np.repeat(scores, 12) + random.normal(0, 1e-5, 96) for name, scores in few.items()}
    assert judge(analyzer, columns, margin=0.015)["drawn"].verdict == "substitute"
    families = [f"f{row // 12}" for row in range(96)]
    assert judge(analyzer, columns, margin=0.015, families=families)["drawn"].verdict == "inconclusive"


@pytest.mark.parametrize(("models", "verdict"), [(14, "inconclusive"), (15, "substitute")])
def test_a_substitute_needs_fifteen_models(analyzer, models, verdict):
    found = judge(analyzer, noisy_columns(models, dict.fromkeys([*REAL, "copy"], 0)))["copy"]
    assert found.verdict == verdict
    assert ("needs 15 healthy models, not 14" in found.reason) == (models == 14)
    assert found.models_needed == (15 if models == 14 else 0)


def test_real_sets_that_disagree_vouch_for_nothing(analyzer):
    found = judge(analyzer, noisy_columns(60, dict.fromkeys(REAL, 0.9) | {"drawn": 0}))["drawn"]
    assert found.difference.low > 0
    assert found.verdict == "inconclusive"
    assert "real sets agree below 0.8" in found.reason


def test_the_margin_decides(analyzer):
    columns = noisy_columns(40, REAL | {"drawn": 0.5})
    verdicts = [judge(analyzer, columns, margin=margin)["drawn"].verdict for margin in (0, 0.5)]
    assert verdicts == ["unsuitable", "substitute"]


def test_studies_that_cannot_be_tested_say_why(analyzer):
    assert "has 4" in judge(analyzer, noisy_columns(4, REAL | {"a": 0}))["a"].reason
    found = judge(analyzer, noisy_columns(20, {"real": 0.1, "a": 2, "b": 0.1}))
    assert "2 real sets" in found["a"].reason
    assert (found["b"].rank, found["a"].rank) == (1, 2)
    stuck = judge(analyzer, noisy_columns(20, REAL) | {"stuck": [1.0] * 20})["stuck"]
    assert (stuck.verdict, stuck.HasField("rank")) == ("unsuitable", False)


def test_a_sparse_or_saturated_real_set_is_set_aside_and_a_single_gap_is_not(analyzer):
    columns = noisy_columns(20, REAL | {"real sparse": 0.1, "drawn": 0.1}) | {"real saturated": [1.0] * 20}
    columns["real sparse"][4:] = columns["real 2"][7] = np.nan
    found = judge(analyzer, columns)["drawn"]
    assert (list(found.real_sets), found.standing.models) == (list(REAL), 19)


def test_leaving_out_equals_scipy_on_the_rest(analyzer):
    columns = noisy_columns(12, REAL | {"Drawn-10k": 0.5})
    columns["Drawn-10k"][np.argmin(columns["real 1"])] = 0.99
    home = int(np.argmin(columns["real 1"]))
    request = table(columns, families=list("aaabbbccc") + [""] * 3, trained_on={home: "other + drawn_10K"})
    found = analyzer.Stress(pb.StressRequest(table=request))
    scores = np.column_stack(list(columns.values()))
    expected = {("model", f"m{row:03}"): [row] for row in range(12)} | {("home", ""): [home]}
    expected |= {("family", name): range(3 * at, 3 * at + 3) for at, name in enumerate("abc")}
    assert {(each.unit, each.name): each.standing.difference for each in found.left_out} == pytest.approx(
        {way: difference(np.delete(scores, rows, axis=0)) for way, rows in expected.items()}
    )
    assert [(each.model, each.home_rank, each.real_rank) for each in found.homes] == [(f"m{home:03}", 1, 12)]


def test_home_ranks_follow_the_metrics_direction(analyzer):
    request = table(
        {"real": [0.3, 0.2, 0.1], "drawn": [0.01, 0.2, 0.1]}, metric="eer", trained_on={0: "drawn"}
    )
    (home,) = analyzer.Stress(pb.StressRequest(table=request)).homes
    assert (home.home_rank, home.real_rank) == (1, 3)


def test_a_set_at_the_margin_is_rarely_called_a_substitute():
    shares = simulate(Scenario(24), runs=200)
    assert shares["False substitute"] <= 0.05
    assert shares["Coverage, difference"] >= 0.92


def test_an_equally_good_set_is_recognised_with_enough_models():
    shares = simulate(Scenario(120), runs=20)
    assert min(shares["Power, equal set"], shares["Power, poor set"]) >= 0.9
