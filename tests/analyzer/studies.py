"""Small studies for the analyzer's tests."""

import numpy as np
import pandas as pd

from facegauge_common.v1 import analyzer_pb2 as pb

BROKEN = {"IResNet_R100_MS1MV2", "hsface10k", "hsface300k"}


def table(columns, *, metric="accuracy", families=None, trained_on=None):
    """A request's table. Datasets whose names start with "real" are real."""
    rows = range(len(next(iter(columns.values()))))
    return pb.ResultTable(
        metric=metric,
        models=[
            pb.ResultTable.Model(
                name=f"m{row:03}",
                family=families[row] if families else "",
                trained_on=(trained_on or {}).get(row, ""),
            )
            for row in rows
        ],
        datasets=[
            pb.ResultTable.Dataset(name=name, real=name.startswith("real"), scores=list(scores))
            for name, scores in columns.items()
        ],
    )


def noisy_columns(models, noise, seed=0):
    """Accuracies that follow one quality, with each dataset's own amount of noise."""
    random = np.random.default_rng(seed)
    quality = random.permutation(np.linspace(-1.7, 1.7, models))
    return {
        name: (0.9 + 0.015 * (quality + size * random.standard_normal(models)) / np.hypot(1, size)).round(6)
        for name, size in noise.items()
    }


def results_frame(columns, metric="accuracy"):
    rows = [
        (f"m{row:03}", name, "real" if name.startswith("real") else "synthetic", metric, value)
        for name, scores in columns.items()
        for row, value in enumerate(scores)
    ]
    return pd.DataFrame(rows, columns=["model", "dataset", "kind", "metric", "value"])
