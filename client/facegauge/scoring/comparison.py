"""Which differences between models on one dataset are real."""

from collections.abc import Mapping

from facegauge_common.errors import InvalidInputError, did_you_mean
from facegauge_common.retry import retried
from facegauge_common.scorer_api import Scorer
from facegauge_common.v1 import scorer_pb2 as pb
from facegauge_scorer.records import Measured, MeasuredModel
from facegauge_scorer.records import ModelDifference as ModelDifference
from facegauge_scorer.wire import to_message, to_record


@retried
def compare_models(
    scorer: Scorer, results: Mapping[str, Measured], metric: str = "accuracy"
) -> list[ModelDifference]:
    """A paired test of `metric` for each two models, corrected for the number of tests.

    `results` has each model's result from `verify` or `identify`, on one list with one seed. Models that have
    no interval for the metric are left out, so the answer may be empty.
    """
    known = {each.name for result in results.values() for each in result.measurements}
    if results and metric not in known:
        raise InvalidInputError(f"These results have no metric '{metric}'.{did_you_mean(metric, known)}")
    models = [
        to_message(MeasuredModel(name, measurement, result.interval_method), pb.MeasuredModel)
        for name, result in results.items()
        for measurement in result.measurements
        if measurement.name == metric and measurement.deviations
    ]
    if len(models) < 2:
        return []
    response = scorer.CompareModels(pb.CompareModelsRequest(models=models))
    return [to_record(each, ModelDifference) for each in response.differences]
