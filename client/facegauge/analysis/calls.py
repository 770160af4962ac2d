"""The analyzer's calls, with DataFrames in and out."""

from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd
from google.protobuf.descriptor import Descriptor, FieldDescriptor
from google.protobuf.message import Message

from facegauge_common.analyzer_api import Analyzer, name_key
from facegauge_common.metric_names import METRICS
from facegauge_common.retry import retried
from facegauge_common.v1 import analyzer_pb2 as pb

RESAMPLES = 10_000

_DTYPES = {
    FieldDescriptor.TYPE_DOUBLE: "float64",
    FieldDescriptor.TYPE_BOOL: "boolean",
    FieldDescriptor.TYPE_STRING: "str",
    FieldDescriptor.TYPE_UINT32: "Int64",
    FieldDescriptor.TYPE_UINT64: "Int64",
}


def result_table(results: pd.DataFrame, metric: str, datasets: Sequence[str] = ()) -> pb.ResultTable:
    """One metric of the results. `datasets` are included even if they have no score."""
    rows = results[results["metric"] == metric]
    scores = rows.pivot(index="model", columns="dataset", values="value")
    scores = scores.reindex(columns=sorted({*scores.columns, *datasets}))
    about = (
        rows.reindex(columns=["model", "family", "trained_on"]).drop_duplicates("model").set_index("model")
    )
    about = about.astype(object).fillna("").loc[scores.index]
    real = set(results.loc[results["kind"] == "real", "dataset"].unique())
    return pb.ResultTable(
        metric=metric,
        models=[
            pb.ResultTable.Model(name=name, family=family, trained_on=trained_on)
            for name, family, trained_on in zip(
                about.index, _families(about["family"]), about["trained_on"], strict=True
            )
        ],
        datasets=[
            pb.ResultTable.Dataset(name=str(name), real=name in real, scores=column.tolist())
            for name, column in scores.items()
        ],
    )


def _families(names: Iterable[str]) -> list[str]:
    """`IResNet` and `iresnet` are one family."""
    spellings = {name_key(name): name for name in sorted(names)}
    return [spellings[name_key(name)] for name in names]


def ranking_metrics(results: pd.DataFrame) -> list[str]:
    present = set(results["metric"].unique())
    return [name for name, metric in METRICS.items() if metric.ranks_models and name in present]


@retried
def correlate(analyzer: Analyzer, table: pb.ResultTable, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The pairs of datasets, and each dataset's summary against the real ones."""
    answer = analyzer.Correlate(pb.CorrelateRequest(table=table, resampling=_resampling(seed)))
    return to_frame(answer, "pairs"), to_frame(answer, "summaries")


@retried
def screen(analyzer: Analyzer, results: pd.DataFrame) -> pd.DataFrame:
    tables = [result_table(results, metric) for metric in ranking_metrics(results)]
    return to_frame(analyzer.Screen(pb.ScreenRequest(tables=tables)), "models")


@retried
def judge(analyzer: Analyzer, table: pb.ResultTable, seed: int, margin: float) -> pd.DataFrame:
    request = pb.JudgeRequest(table=table, resampling=_resampling(seed), margin=margin)
    return to_frame(analyzer.Judge(request), "verdicts")


@retried
def stress(analyzer: Analyzer, table: pb.ResultTable) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The ways of leaving models out, and the home cells."""
    answer = pb.StressResponse()
    for dataset in table.datasets:
        answer.MergeFrom(analyzer.Stress(pb.StressRequest(table=table, dataset=dataset.name)))
    return to_frame(answer, "left_out"), to_frame(answer, "homes")


@retried
def estimate(
    analyzer: Analyzer, calibration: pb.ResultTable, targets: pb.ResultTable
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The predictions, and each model's basis."""
    answer = analyzer.Estimate(pb.EstimateRequest(calibration=calibration, targets=targets))
    return to_frame(answer, "predictions"), to_frame(answer, "bases")


def _resampling(seed: int) -> pb.Resampling:
    return pb.Resampling(resamples=RESAMPLES, seed=seed % 2**64)


def to_frame(answer: Message, field: str) -> pd.DataFrame:
    """A row for each message in a repeated field. A Bounded `x` gives the columns x, x_low and x_high."""
    return pd.DataFrame(
        _columns(getattr(answer, field), answer.DESCRIPTOR.fields_by_name[field].message_type)
    )


def _columns(messages: Sequence[Any], kind: Descriptor | Any) -> dict[str, Any]:
    columns: dict[str, Any] = {}
    for field in kind.fields:
        values = [getattr(message, field.name) for message in messages]
        if field.message_type is pb.Bounded.DESCRIPTOR:
            value, low, high = _columns(values, field.message_type).values()
            columns |= {field.name: value, f"{field.name}_low": low, f"{field.name}_high": high}
        elif field.message_type:
            columns |= _columns(values, field.message_type)
        else:
            if field.is_repeated:
                values = ["; ".join(names) for names in values]
            elif field.has_presence:
                values = [
                    getattr(each, field.name) if each.HasField(field.name) else None for each in messages
                ]
            columns[field.name] = pd.Series(values, dtype=_DTYPES[field.type])
    return columns
