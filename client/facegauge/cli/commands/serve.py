import os
import sys
from collections.abc import Callable
from dataclasses import replace
from enum import StrEnum
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

import typer

from facegauge import connect
from facegauge.cli import options
from facegauge_common import logs
from facegauge_common.addresses import Address
from facegauge_common.credentials import read_token

app = typer.Typer()


class ServiceName(StrEnum):
    EMBEDDER = "embedder"
    SCORER = "scorer"
    ANALYZER = "analyzer"


_PORTS = {ServiceName.EMBEDDER: 50051, ServiceName.SCORER: 50052, ServiceName.ANALYZER: 50053}
# An embedder's calls share one pool of threads. Each call to the others may hold gigabytes.
_WORKERS = {ServiceName.EMBEDDER: 8, ServiceName.SCORER: 2, ServiceName.ANALYZER: 2}


def _setting(name: str, placeholder: str | None, explanation: str, least: int | None = None) -> Any:
    variable = f"FACEGAUGE_{name.upper().replace('-', '_')}"
    return typer.Option(f"--{name}", metavar=placeholder, envvar=variable, help=explanation, min=least)


@app.command()
def serve(
    service: ServiceName,
    listen: Annotated[
        str | None,
        _setting("listen", "ADDR", "HOST:PORT for gRPC. Default: port 50051, 50052 or 50053 on loopback."),
    ] = None,
    metrics: Annotated[str | None, _setting("metrics", "ADDR", "HOST:PORT for Prometheus.")] = None,
    health: Annotated[
        str | None, _setting("health", "ADDR", "HOST:PORT for probes: gRPC health alone, without TLS.")
    ] = None,
    models: options.Models = None,
    triton: Annotated[
        str | None, _setting("triton", "ADDR", "HOST:PORT of a Triton that runs the embedder's models.")
    ] = None,
    triton_models: Annotated[
        int, _setting("triton-models", "N", "The most models loaded in Triton.", least=1)
    ] = connect.TRITON_MODELS,
    workers: Annotated[
        int | None, _setting("workers", "N", "Calls answered at once. Default: 8, 2 or 2.", least=1)
    ] = None,
    queue: Annotated[int, _setting("queue", "N", "Calls that may wait. More are refused.", least=0)] = 32,
    drain: Annotated[
        int, _setting("drain", "SECONDS", "How long calls may go on after SIGTERM.", least=0)
    ] = 90,
    token_file: Annotated[
        Path | None, _setting("token-file", "FILE", "Demand this token. FACEGAUGE_TOKEN may hold it instead.")
    ] = None,
    tls_cert: Annotated[Path | None, _setting("tls-cert", "FILE", "Use TLS, with this certificate.")] = None,
    tls_key: Annotated[Path | None, _setting("tls-key", "FILE", "Its private key.")] = None,
    tls_client_ca: Annotated[
        Path | None, _setting("tls-client-ca", "FILE", "Demand a client certificate that this CA has signed.")
    ] = None,
    allow_unauthenticated: Annotated[
        bool, _setting("allow-unauthenticated", None, "Listen beyond loopback, and answer anyone.")
    ] = False,
    allow_plaintext_token: Annotated[
        bool, _setting("allow-plaintext-token", None, "Take the token beyond loopback without TLS.")
    ] = False,
    log_format: Annotated[
        str, _setting("log-format", "FORMAT", "text, or json, which adds a line for each call.")
    ] = "text",
) -> None:
    """Run one service as a gRPC server."""
    from facegauge_common.health import is_serving
    from facegauge_common.server import ServerSettings, serve
    from facegauge_common.server_security import ServerSecurity

    os.environ["FACEGAUGE_LOG_FORMAT"] = log_format
    logs.set_up()
    settings = ServerSettings(
        listen=Address.parse(listen or str(_PORTS[service])),
        metrics=Address.parse(metrics) if metrics else None,
        health=Address.parse(health) if health else None,
        security=ServerSecurity(
            read_token(token_file),
            tls_cert,
            tls_key,
            tls_client_ca,
            allow_unauthenticated,
            allow_plaintext_token,
        ),
        workers=workers or _WORKERS[service],
        queue=queue,
        drain_seconds=drain,
    )
    makers: dict[ServiceName, Callable[[], object]] = {
        ServiceName.EMBEDDER: lambda: connect.embedder(
            models=models, triton=triton, triton_models=triton_models
        ),
        ServiceName.SCORER: connect.scorer,
        ServiceName.ANALYZER: connect.analyzer,
    }

    def is_ready() -> bool:
        if service != ServiceName.EMBEDDER:
            return True
        has_models = not models or os.access(models, os.R_OK)
        return has_models and (not triton or is_serving(Address.parse(triton)))

    (descriptor,) = import_module(f"facegauge_common.v1.{service}_pb2").DESCRIPTOR.services_by_name.values()
    serve(makers[service](), descriptor, settings, is_ready)


@app.command("health")
def check_health(
    service: ServiceName,
    health: Annotated[
        str | None,
        _setting(
            "health", "ADDR", "The server's --health port, or any without TLS. Default: its usual port."
        ),
    ] = None,
) -> None:
    """Exit with 0 if a server is ready for calls, and with 1 if it is not."""
    from facegauge_common.health import is_serving

    address = Address.parse(health or str(_PORTS[service]))
    if address.host == "0.0.0.0":
        address = replace(address, host="127.0.0.1")
    if not is_serving(address, f"facegauge.v1.{service.capitalize()}Service"):
        sys.exit(f"The {service} at {address} is not ready.")
    print(f"The {service} at {address} is ready.")
