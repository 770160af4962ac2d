"""A confidence interval from a rate's resamples."""

import dataclasses
import math

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from facegauge_scorer.records import Measurement
from facegauge_scorer.resampling import Resampler

_STEADIER_THAN_A_COUNT = {"eer", "auc", "map"}


def with_interval(
    measurement: Measurement, resampled: NDArray[np.float64], resampler: Resampler, units: int | None = None
) -> Measurement:
    """Add Wilson's interval, at the sample size that would give the variance of the resamples.

    Percentiles of the resamples would give a rate with no errors an interval of no width.
    `resampled` is [1 + resamples], starting with the rate of all rows. A rate that rests on only some of
    the resampled units says how many.
    """
    units = resampler.method.units if units is None else units
    deviations = resampled[1:] - resampled[0]
    defined = deviations[np.isfinite(deviations)]
    if measurement.value is None or not len(defined) or units < 2:
        return measurement
    rate, step = measurement.value, measurement.step
    variance = float(np.mean(defined**2)) + measurement.threshold_spread**2
    # One imagined error in both terms keeps the size at the number of pairs when there is no real one.
    size = (rate * (1 - rate) + step) / (variance + step**2)
    if measurement.name not in _STEADIER_THAN_A_COUNT:
        # A few identities can agree by chance, which must not make a count surer than a binomial one.
        size = min(size, 1 / step)
    pull = critical_value(units, resampler.method.confidence) ** 2 / size
    centre = (rate + pull / 2) / (1 + pull)
    reach = math.sqrt(pull * rate * (1 - rate) + pull**2 / 4) / (1 + pull)
    return dataclasses.replace(
        measurement,
        low=min(rate, max(0.0, centre - reach)),
        high=max(rate, min(1.0, centre + reach)),
        deviations=tuple(deviations.tolist()) if resampler.options.keep_deviations else (),
    )


def critical_value(units: int, confidence: float) -> float:
    """Student's t, which widens the intervals of a set with few identities."""
    return float(stdtrit(units - 1, (1 + confidence) / 2))
