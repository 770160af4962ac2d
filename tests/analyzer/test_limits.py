import numpy as np
import pytest

from facegauge_common import tensors
from facegauge_common.errors import InvalidInputError, LimitError
from facegauge_common.v1 import analyzer_pb2 as pb
from tests.analyzer.studies import table

GOOD = {"real": [0.9, 0.8, 0.7], "drawn": [0.7, 0.8, 0.6]}


@pytest.mark.parametrize(
    ("fields", "error", "message"),
    [
        ({"table": table({"a": [0.5] * 501})}, LimitError, "500 models"),
        ({"table": table({str(name): [0.5] for name in range(101)})}, LimitError, "100 datasets"),
        ({"table": table({"a" * 201: [0.5]})}, LimitError, "200 bytes"),
        ({"table": table(GOOD), "resampling": {"resamples": 100_001}}, LimitError, "100,000 resamples"),
        (
            {"table": table({str(name): [0.5] for name in range(40)}), "resampling": {"resamples": 100_000}},
            LimitError,
            "resamples times pairs",
        ),
        ({"table": table(GOOD), "resampling": {"resamples": 5}}, InvalidInputError, "at least 100"),
        ({"table": table(GOOD, metric="acuracy")}, InvalidInputError, "Did you mean 'accuracy'"),
        ({"table": table({"a": [0.5, 0.6], "b": [0.5]})}, InvalidInputError, "b has 1 scores for 2 models"),
        ({"table": table({"a": [99.5]})}, InvalidInputError, "fractions"),
        ({"table": table({"a": [-np.inf]})}, InvalidInputError, "fractions"),
        ({"table": table({"": [0.5]})}, InvalidInputError, "no name"),
        ({"table": {"models": [{"name": "m"}, {"name": "m"}]}}, InvalidInputError, "Two models"),
    ],
)
def test_bad_tables_are_refused(analyzer, fields, error, message):
    with pytest.raises(error, match=message):
        analyzer.Correlate(pb.CorrelateRequest(**fields))
    with pytest.raises(error, match=message):
        analyzer.Judge(pb.JudgeRequest(**fields))


@pytest.mark.parametrize("margin", [-0.1, 5, np.nan])
def test_a_bad_margin_is_refused(analyzer, margin):
    with pytest.raises(InvalidInputError, match="margin"):
        analyzer.Judge(pb.JudgeRequest(table=table(GOOD), margin=margin))


@pytest.mark.parametrize(
    ("sets", "dimensions", "message"), [(1, 4_097, "4,096 dimensions"), (101, 2, "100 feature sets")]
)
def test_too_many_features_are_refused(analyzer, sets, dimensions, message):
    rows = tensors.encode(np.zeros((2, dimensions)))
    with pytest.raises(LimitError, match=message):
        analyzer.CompareFeatures(
            pb.CompareFeaturesRequest(dataset=str(n), features=rows) for n in range(sets)
        )


@pytest.mark.filterwarnings("error")
def test_ragged_studies_give_an_answer_or_a_message(analyzer):
    random, answered = np.random.default_rng(0), 0
    for _ in range(120):
        models, datasets = random.choice([0, 1, 2, 3, 6, 12, 20]), random.integers(1, 7)
        scores = random.choice(np.linspace(0, 1, random.choice([1, 2, 50])), (datasets, models))
        scores[random.random(scores.shape) < random.choice([0, 0.1, 0.6, 1], (datasets, 1))] = np.nan
        names = [f"{random.choice(['real', 'drawn'])} {number}" for number in range(datasets)]
        study = table(
            dict(zip(names, scores, strict=True)),
            families=list(random.choice(["", "a", "b"], models)),
            trained_on={row: random.choice([*names, "", "", ""]) for row in range(models)},
        )
        resampling = {"resamples": 100}
        pairs = analyzer.Correlate(pb.CorrelateRequest(table=study, resampling=resampling)).pairs
        assert all(np.isnan(pair.spearman.value) == bool(pair.undefined) for pair in pairs)
        verdicts = analyzer.Judge(pb.JudgeRequest(table=study, resampling=resampling)).verdicts
        assert len(verdicts) == sum(name.startswith("drawn") for name in names)
        assert not any("nan" in each.reason for each in verdicts)
        assert len(analyzer.Screen(pb.ScreenRequest(tables=[study])).models) == models
        assert all(
            each.home_rank <= each.models for each in analyzer.Stress(pb.StressRequest(table=study)).homes
        )
        try:
            predictions = analyzer.Estimate(pb.EstimateRequest(calibration=study, targets=study)).predictions
        except InvalidInputError:
            continue
        assert all(0 <= each.low <= each.estimate <= each.high <= 1 for each in predictions)
        answered += bool(predictions)
    assert answered > 0


def test_empty_requests(analyzer):
    assert not analyzer.Correlate(pb.CorrelateRequest()).pairs
    assert not analyzer.Judge(pb.JudgeRequest()).verdicts
    assert not analyzer.Screen(pb.ScreenRequest()).models
    assert not analyzer.Stress(pb.StressRequest()).left_out
    assert not analyzer.CompareFeatures(iter([])).sets
    with pytest.raises(InvalidInputError, match="calibration needs"):
        analyzer.Estimate(pb.EstimateRequest())
