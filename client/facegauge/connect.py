"""Chooses between a service in this process and one behind an address. Callers cannot tell which."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from facegauge_common.errors import InvalidInputError

if TYPE_CHECKING:
    import grpc

    from facegauge_common.analyzer_api import Analyzer
    from facegauge_common.embedder_api import Embedder
    from facegauge_common.scorer_api import Scorer

TRITON_MODELS = 8


def embedder(
    address: str | None = None,
    *,
    models: Path | None = None,
    files: Sequence[Path] = (),
    triton: str | None = None,
    triton_models: int = TRITON_MODELS,
) -> Embedder:
    """An embedded one serves the folder `models`, and `files`, a list that may grow later.

    With `triton`, it runs them on that server, and keeps at most `triton_models` loaded there.
    """
    if address:
        from facegauge_common.v1.embedder_pb2_grpc import EmbedderServiceStub

        return EmbedderServiceStub(_channel("embedder", address))
    from facegauge_embedder.service import EmbedderService

    if not triton:
        return EmbedderService(models, files)
    try:
        from facegauge_embedder.backends.triton_backend import triton_loader
    except ModuleNotFoundError as error:
        raise InvalidInputError(
            f'--triton needs {error.name}. In a clone of facegauge, run `pip install ".[triton]"`.'
        ) from None
    return EmbedderService(models, files, triton_loader(triton, triton_models))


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
