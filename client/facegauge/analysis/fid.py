"""The table of FID between datasets."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import pandas as pd
from numpy.typing import NDArray

from facegauge.analysis.calls import to_frame
from facegauge_common import tensors
from facegauge_common.analyzer_api import Analyzer
from facegauge_common.errors import FacegaugeError
from facegauge_common.retry import retried
from facegauge_common.v1 import analyzer_pb2 as pb

FID_COLUMNS = [
    *("dataset_a", "dataset_b", "fid", "model", "samples_a", "samples_b"),
    *("fid_equal", "equal_size", "floor_a", "floor_b", "warning_a", "warning_b"),
]

Features = Mapping[str, Callable[[], NDArray[Any]]]


def fid_table(features: Features, analyzer: Analyzer, seed: int = 0, *, model: str = "") -> pd.DataFrame:
    """The rows of fid.csv. The callables give raw [images, dimensions] features, and are called in turn."""
    if len(features) < 2:
        return pd.DataFrame(columns=FID_COLUMNS)
    answer = _compare(features, analyzer, seed)
    table, sets = to_frame(answer, "distances"), to_frame(answer, "sets").set_index("dataset")
    for side in "ab":
        table = table.join(sets.add_suffix(f"_{side}"), on=f"dataset_{side}")
    return table.assign(model=model, equal_size=answer.equal_size)[FID_COLUMNS]


def fid_warnings(table: pd.DataFrame) -> list[str]:
    return list(dict.fromkeys(filter(None, table[["warning_a", "warning_b"]].to_numpy().ravel())))


@retried
def _compare(features: Features, analyzer: Analyzer, seed: int) -> pb.CompareFeaturesResponse:
    failures = []

    def requests() -> Iterator[pb.CompareFeaturesRequest]:
        for name, load in features.items():
            try:
                rows = load()
            except (FacegaugeError, OSError) as error:
                # gRPC would replace the error with one that names no cause.
                failures.append(error)
                return
            for chunk in tensors.encode_chunks(rows) if len(rows) else [tensors.encode(rows)]:
                yield pb.CompareFeaturesRequest(dataset=name, features=chunk, seed=seed % 2**64)

    answer = analyzer.CompareFeatures(requests())
    if failures:
        raise failures[0]
    return answer
