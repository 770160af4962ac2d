"""Channels whose calls raise the same errors as an embedded service."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import grpc
from grpc_health.v1 import health_pb2, health_pb2_grpc

from facegauge_common.status import from_status

_CONNECT_SECONDS = 10


def open_channel(service: str, address: str) -> grpc.Channel:
    """Fails at once if that service is not there, so that no long work starts without it."""
    channel = grpc.insecure_channel(address, options=[("grpc.lb_policy_name", "round_robin")])
    request = health_pb2.HealthCheckRequest(service=f"facegauge.v1.{service.capitalize()}Service")
    try:
        health_pb2_grpc.HealthStub(channel).Check(request, timeout=_CONNECT_SECONDS)
    except grpc.RpcError as error:
        code = grpc.StatusCode.UNIMPLEMENTED if error.code() == grpc.StatusCode.NOT_FOUND else error.code()
        raise from_status(code, "no answer", service, address) from None
    return grpc.intercept_channel(channel, _ErrorInterceptor(service, address))


class _ErrorInterceptor(
    grpc.UnaryUnaryClientInterceptor,
    grpc.UnaryStreamClientInterceptor,
    grpc.StreamUnaryClientInterceptor,
    grpc.StreamStreamClientInterceptor,
):
    def __init__(self, service: str, address: str) -> None:
        self._service, self._address = service, address

    def intercept_unary_unary(
        self, continuation: Callable[..., Any], client_call_details: Any, request: Any
    ) -> Any:
        outcome = continuation(client_call_details, request)
        with self._translated():
            outcome.result()
        return outcome

    def intercept_unary_stream(
        self, continuation: Callable[..., Any], client_call_details: Any, request: Any
    ) -> Any:
        with self._translated():
            yield from continuation(client_call_details, request)

    intercept_stream_unary = intercept_unary_unary  # type: ignore[assignment]
    intercept_stream_stream = intercept_unary_stream  # type: ignore[assignment]

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except grpc.RpcError as error:
            raise from_status(error.code(), error.details() or "", self._service, self._address) from None
