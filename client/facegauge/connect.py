"""Chooses between a service in this process and one behind an address. Callers cannot tell which."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import grpc

    from facegauge_common.analyzer_api import Analyzer
    from facegauge_common.embedder_api import Embedder
    from facegauge_common.scorer_api import Scorer


def embedder(address: str | None = None, *, models: Path | None = None) -> Embedder:
    if address:
        from facegauge_common.v1.embedder_pb2_grpc import EmbedderServiceStub

        return EmbedderServiceStub(_channel("embedder", address))
    from facegauge_embedder.service import EmbedderService

    return EmbedderService(models)


def scorer(address: str | None = None) -> Scorer:
    if address:
        from facegauge_common.v1.scorer_pb2_grpc import ScorerServiceStub

        return ScorerServiceStub(_channel("scorer", address))
    from facegauge_scorer.service import ScorerService

    return ScorerService()


def analyzer(address: str | None = None) -> Analyzer:
    if address:
        from facegauge_common.v1.analyzer_pb2_grpc import AnalyzerServiceStub

        return AnalyzerServiceStub(_channel("analyzer", address))
    from facegauge_analyzer.service import AnalyzerService

    return AnalyzerService()


def _channel(service: str, address: str) -> grpc.Channel:
    from facegauge_common.channel import open_channel

    return open_channel(service, address)
