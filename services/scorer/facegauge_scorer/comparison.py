"""Paired tests between models that were measured on the same resamples."""

import itertools
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtr

from facegauge_common.errors import InvalidInputError
from facegauge_scorer import limits
from facegauge_scorer.intervals import critical_value
from facegauge_scorer.records import IntervalMethod, MeasuredModel, Measurement, ModelDifference
from facegauge_scorer.resampling import check_confidence


def compare_models(models: Sequence[MeasuredModel]) -> list[ModelDifference]:
    """A t test of each difference against its spread over the resamples, with Holm's correction.

    Like McNemar's test, it takes one error off the difference, so that a few errors prove nothing.
    """
    measurements, method = _comparable(models)
    deviations = np.array([each.deviations for each in measurements])
    deviations = deviations[:, (np.abs(deviations) <= 1).all(axis=0)]
    if not deviations.size:
        raise InvalidInputError("No resample is defined for all of these models. Measure them on more pairs.")
    values = np.array([each.value for each in measurements])
    steps = np.array([each.step for each in measurements])

    first, second = np.array(list(itertools.combinations(range(len(models)), 2))).T
    difference, step = values[first] - values[second], np.maximum(steps[first], steps[second])
    products = deviations @ deviations.T / deviations.shape[1]
    # Each model's threshold is chosen apart, so these spreads do not cancel.
    products += np.diag([each.threshold_spread**2 for each in measurements])
    variance = products[first, first] + products[second, second] - 2 * products[first, second]
    spread = np.sqrt(np.maximum(variance, step**2))
    p_values = 2 * stdtr(method.units - 1, -np.maximum(np.abs(difference) - step, 0) / spread)
    adjusted = holm(p_values)
    reach = critical_value(method.units, method.confidence) * spread + step
    return [
        ModelDifference(
            first=models[first[pair]].name,
            second=models[second[pair]].name,
            difference=float(difference[pair]),
            low=float(max(difference[pair] - reach[pair], -1)),
            high=float(min(difference[pair] + reach[pair], 1)),
            p_value=float(p_values[pair]),
            adjusted_p_value=float(adjusted[pair]),
            significant=bool(adjusted[pair] < 1 - method.confidence),
        )
        for pair in range(len(first))
    ]


def holm(p_values: NDArray[np.float64]) -> NDArray[np.float64]:
    """P values that bound the chance of any false finding among them all."""
    order = np.argsort(p_values)
    adjusted = np.empty_like(p_values)
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)


def _comparable(models: Sequence[MeasuredModel]) -> tuple[list[Measurement], IntervalMethod]:
    limits.MODELS.check(len(models))
    if len(models) < 2:
        raise InvalidInputError("A comparison needs at least two models.")
    measurements, methods = zip(*map(_parts, models), strict=True)
    for model, measurement, method in zip(models, measurements, methods, strict=True):
        if method != methods[0] or measurement.name != measurements[0].name:
            raise InvalidInputError(
                f"'{model.name}' and '{models[0].name}' cannot be paired. Measure the same metric on the "
                "same list in the same order, with the same seed and interval options."
            )
    return list(measurements), methods[0]


def _parts(model: MeasuredModel) -> tuple[Measurement, IntervalMethod]:
    limits.NAME_BYTES.check(len(model.name.encode()))
    measurement, method = model.measurement, model.interval_method
    if not (measurement and method and measurement.deviations):
        raise InvalidInputError(f"'{model.name}' has no resamples to compare. Measure it with intervals on.")
    check_confidence(method.confidence)
    if (
        measurement.value is None
        or not (0 <= measurement.value <= 1 and 1e-12 < measurement.step <= 1)
        or not 0 <= measurement.threshold_spread <= 1
        or len(measurement.deviations) != method.resamples
        or method.units < 2
    ):
        raise InvalidInputError(f"The result of '{model.name}' is incomplete. Send it as the scorer gave it.")
    return measurement, method
