"""gRPC's standard health service. The empty name is liveness, and the service's own name is readiness."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc

from facegauge_common import rpc_metrics
from facegauge_common.addresses import Address

_ANSWER_SECONDS = 5


class Health(health.HealthServicer):
    def Check(self, request: health_pb2.HealthCheckRequest, context: Any) -> health_pb2.HealthCheckResponse:
        return super().Check(request, context)

    # Threads of its own, so that it answers however many calls hold the server's.
    Check.experimental_thread_pool = ThreadPoolExecutor(2, "health")  # type: ignore[attr-defined]

    def set_ready(self, service: str, is_ready: bool) -> None:
        statuses = health_pb2.HealthCheckResponse
        self.set(service, statuses.SERVING if is_ready else statuses.NOT_SERVING)
        rpc_metrics.READY.labels(service).set(is_ready)


def is_serving(address: Address, service: str = "") -> bool:
    """Asks a port that has no TLS."""
    with grpc.insecure_channel(str(address), [("grpc.enable_http_proxy", 0)]) as channel:
        stub: Any = health_pb2_grpc.HealthStub(channel)
        try:
            answer = stub.Check(health_pb2.HealthCheckRequest(service=service), timeout=_ANSWER_SECONDS)
        except grpc.RpcError:
            return False
    return bool(answer.status == health_pb2.HealthCheckResponse.SERVING)
