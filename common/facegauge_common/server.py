"""Puts a service object on a gRPC server, with health, reflection and Prometheus metrics."""

import ctypes
import logging
import signal
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

import grpc
from google.protobuf.descriptor import ServiceDescriptor
from grpc_health.v1 import health, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from facegauge_common import logs, rpc_metrics
from facegauge_common.addresses import Address
from facegauge_common.admission import Admission
from facegauge_common.cores import usable_cores
from facegauge_common.handlers import service_handlers
from facegauge_common.health import Health
from facegauge_common.server_security import ServerSecurity, TokenInterceptor

# One photo can be larger than gRPC's default of 4 MiB, and cannot be split.
MAX_REQUEST_BYTES = 64 << 20

_OPTIONS = [
    ("grpc.max_receive_message_length", MAX_REQUEST_BYTES),
    ("grpc.so_reuseport", 0),
    # Callers look the name up again when they reconnect, which is how they find new replicas.
    ("grpc.max_connection_age_ms", 120_000),
    # A call outlives its connection's age by this much at most, even if it has no deadline.
    ("grpc.max_connection_age_grace_ms", 6 * 3_600_000),
    # Frees the worker of a caller that has vanished, and lets callers ask the same of the server.
    ("grpc.keepalive_time_ms", 60_000),
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.http2.min_ping_interval_without_data_ms", 5_000),
]
# For refusals, and for reflection, whose streams tools keep open.
_SPARE_THREADS = 64
_READINESS_CHECK_SECONDS, _SIGNAL_CHECK_SECONDS, _LAST_ANSWER_SECONDS = 2, 0.1, 10
_M_ARENA_MAX = -8

_log = logging.getLogger("facegauge.server")


@dataclass(frozen=True)
class ServerSettings:
    listen: Address
    metrics: Address | None
    health: Address | None
    security: ServerSecurity
    workers: int
    queue: int
    drain_seconds: float


def serve(
    service: object, descriptor: ServiceDescriptor, settings: ServerSettings, is_ready: Callable[[], bool]
) -> None:
    """Answer calls until SIGTERM or SIGINT. The addresses in use are printed to standard output."""
    settings.security.check(settings.listen)
    _limit_heaps()
    logs.callers_run_id.set("")
    admission, status = Admission(settings.workers, settings.queue), Health()
    rpc_metrics.track(descriptor, admission)
    server = _new_server(service, descriptor, settings.security.token, admission, status)
    # Kubernetes' probes cannot use TLS, so they get a port with nothing else on it.
    probes = grpc.server(ThreadPoolExecutor(2), options=[("grpc.so_reuseport", 0)])
    health_pb2_grpc.add_HealthServicer_to_server(status, probes)

    announcement = f"listening on {settings.listen.opened_by(partial(settings.security.open_port, server))}"
    if settings.metrics:
        announcement += f", metrics on {settings.metrics.opened_by(rpc_metrics.open_port)}"
    if settings.health:
        opened = settings.health.opened_by(lambda address: probes.add_insecure_port(str(address)))
        announcement += f" and health on {opened}"

    signals: list[int] = []
    for kind in (signal.SIGTERM, signal.SIGINT):
        signal.signal(kind, lambda number, _frame: signals.append(number))
    status.set_ready(descriptor.full_name, is_ready())
    server.start()
    probes.start()
    print(announcement, flush=True)

    while not _wait_until(lambda: bool(signals), _READINESS_CHECK_SECONDS):
        status.set_ready(descriptor.full_name, is_ready())
    _log.info("draining", extra={"fields": {"calls": admission.running + admission.waiting}})
    status.set_ready(descriptor.full_name, False)
    server.stop(settings.drain_seconds)
    _wait_until(lambda: not admission.running or len(signals) > 1, settings.drain_seconds)
    # What is left is answers on their way, and streams that watch health and never end.
    server.stop(0 if admission.running else _LAST_ANSWER_SECONDS).wait()
    probes.stop(None)


def _new_server(
    service: object, descriptor: ServiceDescriptor, token: str | None, admission: Admission, status: Health
) -> grpc.Server:
    refusals = rpc_metrics.UNAUTHENTICATED.labels(descriptor.full_name)
    server = grpc.server(
        ThreadPoolExecutor(admission.workers + admission.queue + _SPARE_THREADS),
        handlers=[service_handlers(service, descriptor, admission)],
        interceptors=[TokenInterceptor(token, refusals)] if token else [],
        options=_OPTIONS,
    )
    health_pb2_grpc.add_HealthServicer_to_server(status, server)
    names = [descriptor.full_name, health.SERVICE_NAME, reflection.SERVICE_NAME]
    reflection.enable_server_reflection(names, server)
    return server


def _limit_heaps() -> None:
    """glibc makes eight for each of the host's cores, and each keeps the most that it has ever held."""
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_M_ARENA_MAX, usable_cores())


def _wait_until(condition: Callable[[], bool], seconds: float) -> bool:
    """Polls, because a signal handler that took a lock could deadlock with the thread it interrupts."""
    end = time.monotonic() + seconds
    while not condition() and time.monotonic() < end:
        time.sleep(_SIGNAL_CHECK_SECONDS)
    return condition()
