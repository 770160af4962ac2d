"""One metric's scores, with what is known about the models and datasets."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from facegauge_common.metric_names import Metric

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Indices = NDArray[np.intp]


@dataclass(frozen=True)
class Table:
    metric: Metric
    models: list[str]
    datasets: list[str]
    # [models, datasets]. NaN is a missing score.
    scores: Floats
    # [datasets]
    real: Mask
    # [models]. Empty where the family is not known.
    families: list[str]
    # [models, datasets]. True where the model was trained on the dataset.
    home: Mask

    @property
    def known(self) -> Mask:
        return ~np.isnan(self.scores)

    @property
    def family_numbers(self) -> Indices:
        """A number for each model's family. A model with no family is a family of its own."""
        numbers: dict[str | int, int] = {}
        return np.array(
            [numbers.setdefault(family or row, len(numbers)) for row, family in enumerate(self.families)],
            dtype=np.intp,
        )


def varies(scores: Floats) -> Mask:
    """Which columns of [models, datasets] hold two different scores, ignoring NaN."""
    highest = np.fmax.reduce(scores, axis=0, initial=-np.inf)
    return np.asarray(highest > np.fmin.reduce(scores, axis=0, initial=np.inf))
