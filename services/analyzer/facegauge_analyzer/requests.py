"""Checks requests against the stated limits, and turns them into what the numerics take."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from facegauge_analyzer.bootstrap import Bootstrap
from facegauge_analyzer.features import FeatureSet
from facegauge_analyzer.table import Table
from facegauge_common import tensors
from facegauge_common.analyzer_api import name_key, training_keys
from facegauge_common.errors import InvalidInputError, LimitError, did_you_mean
from facegauge_common.metric_names import METRICS
from facegauge_common.v1 import analyzer_pb2 as pb

MAX_MODELS = 500
MAX_DATASETS = 100
MAX_NAME_BYTES = 200
MIN_RESAMPLES, MAX_RESAMPLES = 100, 100_000
MAX_DRAWS = 50_000_000
MAX_ANSWER_ROWS = 5_000
MAX_DIMENSIONS = 4_096
MAX_FEATURE_BYTES = 2 << 30


def within_limit(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise LimitError(f"The analyzer takes at most {limit:,} {what}, not {count:,}. Send fewer.")


def read_table(message: pb.ResultTable) -> Table:
    """The table with its rows and columns in an order that does not depend on the request's."""
    metric = message.metric or "accuracy"
    if metric not in METRICS:
        raise InvalidInputError(f"'{metric[:40]}' is not a metric.{did_you_mean(metric[:40], METRICS)}")
    within_limit(len(message.models), MAX_MODELS, "models")
    within_limit(len(message.datasets), MAX_DATASETS, "datasets")
    _check_names([model.name for model in message.models], "model")
    _check_names([dataset.name for dataset in message.datasets], "dataset")

    rows = sorted(range(len(message.models)), key=lambda row: message.models[row].name)
    models = [message.models[row] for row in rows]
    datasets = sorted(message.datasets, key=lambda each: (not each.real, each.name.casefold(), each.name))
    scores = np.empty((len(models), len(datasets)))
    for column, dataset in enumerate(datasets):
        _check_scores(dataset, len(models))
        scores[:, column] = np.array(dataset.scores)[rows]
    home = np.zeros(scores.shape, np.bool_)
    keys = [name_key(dataset.name) for dataset in datasets]
    for row, model in enumerate(models):
        within_limit(len(model.family.encode()), MAX_NAME_BYTES, "bytes in a family's name")
        within_limit(len(model.trained_on.encode()), 10 * MAX_NAME_BYTES, "bytes in `trained_on`")
        trained_on = training_keys(model.trained_on)
        home[row] = [key in trained_on for key in keys]
    return Table(
        METRICS[metric],
        [model.name for model in models],
        [dataset.name for dataset in datasets],
        # Scores that differ only by the order of a floating-point sum are ties, and must rank as ties.
        scores.round(12),
        np.array([dataset.real for dataset in datasets], np.bool_),
        [model.family for model in models],
        home,
    )


def read_bootstrap(message: pb.Resampling, table: Table) -> Bootstrap:
    resamples = message.resamples or Bootstrap.resamples
    if resamples < MIN_RESAMPLES:
        raise InvalidInputError(f"An interval needs at least {MIN_RESAMPLES} resamples, not {resamples}.")
    within_limit(resamples, MAX_RESAMPLES, "resamples")
    pairs = len(table.datasets) * (len(table.datasets) - 1) // 2
    within_limit(resamples * pairs, MAX_DRAWS, "resamples times pairs of datasets")
    return Bootstrap(resamples, message.seed)


def read_features(requests: Iterator[pb.CompareFeaturesRequest]) -> list[FeatureSet]:
    sets: dict[str, FeatureSet] = {}
    dimensions = seed = 0
    for request in requests:
        name = request.dataset
        _check_names([name], "dataset")
        rows = tensors.decode(request.features, "features", ndim=2)
        if not sets:
            dimensions, seed = rows.shape[1], request.seed
            within_limit(dimensions, MAX_DIMENSIONS, "dimensions")
        if not dimensions:
            raise InvalidInputError(f"{name} has no features. Send them with the shape [rows, dimensions].")
        if rows.shape[1] != dimensions:
            raise InvalidInputError(
                f"Features of {name} have {rows.shape[1]} dimensions, but earlier ones have {dimensions}. "
                "Use one model for every set."
            )
        if not (np.abs(rows) <= np.finfo(np.float32).max).all():
            raise InvalidInputError(
                f"Features of {name} hold NaN or infinity. Check the model that made them."
            )
        if name not in sets:
            most = min(MAX_DATASETS, MAX_FEATURE_BYTES // FeatureSet.bytes_needed(dimensions))
            within_limit(len(sets) + 1, most, f"feature sets of {dimensions:,} dimensions")
            sets[name] = FeatureSet(name, dimensions, seed)
        sets[name].add(rows)
    return list(sets.values())


def _check_names(names: list[str], what: str) -> None:
    for name, count in Counter(names).items():
        within_limit(len(name.encode()), MAX_NAME_BYTES, f"bytes in a {what}'s name")
        if not name:
            raise InvalidInputError(f"A {what} has no name. Give each one a name.")
        if count > 1:
            raise InvalidInputError(f"Two {what}s are named '{name}'. Give each its own name.")


def _check_scores(dataset: pb.ResultTable.Dataset, models: int) -> None:
    if len(dataset.scores) != models:
        raise InvalidInputError(
            f"{dataset.name} has {len(dataset.scores)} scores for {models} models. Fill gaps with NaN."
        )
    for score in dataset.scores:
        if score < 0 or score > 1:
            raise InvalidInputError(f"{dataset.name} has the score {score:g}. Send fractions from 0 to 1.")
