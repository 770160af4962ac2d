"""The analyzer service: messages in and out of the numerics."""

from collections.abc import Iterator
from dataclasses import asdict
from itertools import chain

import numpy as np

from facegauge_analyzer import agreement, estimation, features, fragility, health, identities, labels, verdict
from facegauge_analyzer.audit_requests import MAX_SUSPECTS, read_identities, read_pairs
from facegauge_analyzer.requests import (
    MAX_ANSWER_ROWS,
    read_bootstrap,
    read_features,
    read_table,
    within_limit,
)
from facegauge_common import tensors
from facegauge_common.analyzer_api import DEFAULT_MARGIN
from facegauge_common.errors import InvalidInputError
from facegauge_common.metric_names import METRICS
from facegauge_common.v1 import analyzer_pb2 as pb
from facegauge_common.v1 import audit_pb2


class AnalyzerService:
    def Correlate(self, request: pb.CorrelateRequest, /) -> pb.CorrelateResponse:
        table = read_table(request.table)
        pairs = agreement.correlate(table, read_bootstrap(request.resampling, table))
        return pb.CorrelateResponse(
            pairs=[
                pb.CorrelateResponse.Pair(
                    **asdict(pair),
                    pearson_band=agreement.band(pair.pearson.value),
                    spearman_band=agreement.band(pair.spearman.value),
                )
                for pair in pairs
            ],
            summaries=[
                pb.CorrelateResponse.Summary(**asdict(each)) for each in agreement.summarise(table, pairs)
            ],
        )

    def Screen(self, request: pb.ScreenRequest, /) -> pb.ScreenResponse:
        within_limit(len(request.tables), len(METRICS), "tables")
        found = health.screen([read_table(table) for table in request.tables])
        within_limit(len(found), MAX_ANSWER_ROWS, "models in all tables together")
        return pb.ScreenResponse(models=[pb.ScreenResponse.Health(**asdict(each)) for each in found])

    def Judge(self, request: pb.JudgeRequest, /) -> pb.JudgeResponse:
        table = read_table(request.table)
        margin = request.margin if request.HasField("margin") else DEFAULT_MARGIN
        if not 0 <= margin < 1:
            raise InvalidInputError(
                f"The margin is a difference of correlations from 0 to 1, not {margin:g}."
            )
        verdicts = verdict.judge(table, read_bootstrap(request.resampling, table), margin)
        return pb.JudgeResponse(verdicts=[pb.JudgeResponse.Verdict(**asdict(each)) for each in verdicts])

    def Stress(self, request: pb.StressRequest, /) -> pb.StressResponse:
        table = read_table(request.table)
        if request.dataset and request.dataset not in table.datasets:
            raise InvalidInputError(f"The table has no dataset '{request.dataset[:200]}'.")
        asked = np.flatnonzero([request.dataset in ("", name) for name in table.datasets])
        within_limit(
            len(asked) * len(table.models), MAX_ANSWER_ROWS // 2, "datasets times models in one call"
        )
        return pb.StressResponse(
            left_out=[
                pb.StressResponse.LeftOut(**asdict(each))
                for each in fragility.leave_out(table, asked[~table.real[asked]])
            ],
            homes=[pb.StressResponse.Home(**asdict(each)) for each in fragility.home_advantage(table, asked)],
        )

    def Estimate(self, request: pb.EstimateRequest, /) -> pb.EstimateResponse:
        calibration, targets = read_table(request.calibration), read_table(request.targets)
        if calibration.metric != targets.metric:
            raise InvalidInputError(
                f"The calibration holds {calibration.metric.name}, and the targets {targets.metric.name}. "
                "Send the same metric in both."
            )
        within_limit(
            len(targets.models) * calibration.real.sum(), MAX_ANSWER_ROWS, "targets times real datasets"
        )
        predictions, bases = estimation.estimate(calibration, targets)
        return pb.EstimateResponse(
            predictions=[pb.EstimateResponse.Prediction(**asdict(each)) for each in predictions],
            bases=[pb.EstimateResponse.Basis(**asdict(each)) for each in bases],
        )

    def CompareFeatures(self, requests: Iterator[pb.CompareFeaturesRequest], /) -> pb.CompareFeaturesResponse:
        sets, distances, equal_size = features.compare(read_features(requests))
        return pb.CompareFeaturesResponse(
            sets=[pb.CompareFeaturesResponse.FeatureSet(**asdict(each)) for each in sets],
            distances=[pb.CompareFeaturesResponse.Distance(**asdict(each)) for each in distances],
            equal_size=equal_size,
        )

    def MatchIdentities(
        self, requests: Iterator[audit_pb2.MatchIdentitiesRequest], /
    ) -> audit_pb2.MatchIdentitiesResponse:
        first = next(requests, audit_pb2.MatchIdentitiesRequest())
        found = identities.match(*read_identities(chain([first], requests)))
        plain = tensors.is_plain(first.embeddings)
        return audit_pb2.MatchIdentitiesResponse(
            nearest=tensors.encode(found.nearest, plain=plain),
            similarity=tensors.encode(found.similarity, plain=plain),
            own_similarity=tensors.encode(found.own_similarity, plain=plain),
            threshold=found.threshold,
            sensitivity=found.sensitivity,
            separable_share=found.separable_share,
            diversity=found.diversity,
        )

    def AuditPairs(self, requests: Iterator[audit_pb2.AuditPairsRequest], /) -> audit_pb2.AuditPairsResponse:
        first = next(requests, audit_pb2.AuditPairsRequest())
        models, suspects, margins = labels.audit_pairs(*read_pairs(chain([first], requests)))
        plain = tensors.is_plain(first.mated) or tensors.is_plain(first.scores)
        return audit_pb2.AuditPairsResponse(
            models=[audit_pb2.AuditPairsResponse.Separation(**asdict(each)) for each in models],
            suspect_count=len(suspects),
            suspects=tensors.encode(suspects[:MAX_SUSPECTS], plain=plain),
            margins=tensors.encode(margins[:MAX_SUSPECTS], plain=plain),
        )
