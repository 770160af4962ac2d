from enum import StrEnum
from typing import Annotated

import typer

from facegauge import connect
from facegauge.cli import options

app = typer.Typer()


class ServiceName(StrEnum):
    EMBEDDER = "embedder"
    SCORER = "scorer"
    ANALYZER = "analyzer"


_PORTS = {ServiceName.EMBEDDER: 50051, ServiceName.SCORER: 50052, ServiceName.ANALYZER: 50053}


@app.command()
def serve(
    service: ServiceName,
    listen: Annotated[
        str | None,
        typer.Option(
            metavar="ADDR",
            envvar="FACEGAUGE_LISTEN",
            help="HOST:PORT for gRPC. Default: port 50051, 50052 or 50053 on loopback.",
        ),
    ] = None,
    metrics: Annotated[
        str | None, typer.Option(metavar="ADDR", envvar="FACEGAUGE_METRICS", help="HOST:PORT for Prometheus.")
    ] = None,
    models: options.Models = None,
    triton: Annotated[
        str | None,
        typer.Option(
            metavar="ADDR",
            envvar="FACEGAUGE_TRITON",
            help="HOST:PORT of a Triton that runs the embedder's models.",
        ),
    ] = None,
    triton_models: Annotated[
        int,
        typer.Option(
            min=1, metavar="N", envvar="FACEGAUGE_TRITON_MODELS", help="The most models loaded in Triton."
        ),
    ] = connect.TRITON_MODELS,
) -> None:
    """Run one service as a gRPC server."""
    from importlib import import_module

    from facegauge_common.server import serve

    makers = {
        ServiceName.EMBEDDER: lambda: connect.embedder(
            models=models, triton=triton, triton_models=triton_models
        ),
        ServiceName.SCORER: connect.scorer,
        ServiceName.ANALYZER: connect.analyzer,
    }
    (descriptor,) = import_module(f"facegauge_common.v1.{service}_pb2").DESCRIPTOR.services_by_name.values()
    serve(makers[service](), descriptor, listen or str(_PORTS[service]), metrics)
