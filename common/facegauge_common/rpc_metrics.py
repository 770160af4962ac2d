"""What every server exports to Prometheus about its calls."""

import grpc
import prometheus_client
from google.protobuf.descriptor import ServiceDescriptor
from prometheus_client import Counter, Gauge, Histogram

from facegauge_common.addresses import Address
from facegauge_common.admission import Admission

_BUCKETS = (0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 900)

CALLS = Counter("facegauge_rpc_calls", "Finished calls", ["service", "method", "code"])
SECONDS = Histogram(
    "facegauge_rpc_duration_seconds",
    "Time to answer a call, with its wait in the queue",
    ["service", "method"],
    buckets=_BUCKETS,
)
UNAUTHENTICATED = Counter("facegauge_rpc_unauthenticated", "Calls refused for their token", ["service"])
READY = Gauge("facegauge_ready", "1 while health says SERVING", ["service"])
_IN_FLIGHT = Gauge("facegauge_rpc_in_flight", "Calls being answered", ["service"])
_QUEUED = Gauge("facegauge_rpc_queued", "Calls waiting for a worker", ["service"])

# Prometheus cannot see the first increase of a series that did not exist, and alerts watch these.
_CODES_FROM_ZERO = ("OK", "INTERNAL", "UNAVAILABLE", "DEADLINE_EXCEEDED", "RESOURCE_EXHAUSTED")


def track(service: ServiceDescriptor, admission: Admission) -> None:
    _IN_FLIGHT.labels(service.full_name).set_function(lambda: admission.running)
    _QUEUED.labels(service.full_name).set_function(lambda: admission.waiting)
    UNAUTHENTICATED.labels(service.full_name)
    for method in service.methods:
        SECONDS.labels(service.full_name, method.name)
        for code in _CODES_FROM_ZERO:
            CALLS.labels(service.full_name, method.name, code)


def count(service: str, method: str, code: grpc.StatusCode, seconds: float) -> None:
    CALLS.labels(service, method, code.name).inc()
    # Refusals are instant, so counting them would make an overloaded server look fast.
    if code != grpc.StatusCode.RESOURCE_EXHAUSTED:
        SECONDS.labels(service, method).observe(seconds)


def open_port(address: Address) -> int:
    return prometheus_client.start_http_server(address.port, address.host)[0].server_port
