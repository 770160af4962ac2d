"""Counts and times each call, and turns domain errors into status codes."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import grpc
from prometheus_client import Counter, Gauge, Histogram

from facegauge_common.errors import FacegaugeError
from facegauge_common.handlers import make_handler
from facegauge_common.status import to_status

_CALLS = Counter("facegauge_rpc_calls", "Finished calls", ["service", "method", "code"])
_SECONDS = Histogram("facegauge_rpc_duration_seconds", "Time to answer a call", ["service", "method"])
_IN_FLIGHT = Gauge("facegauge_rpc_in_flight", "Calls being answered", ["service"])


class CallInterceptor(grpc.ServerInterceptor):
    def __init__(self, service: str) -> None:
        self._service = service
        _IN_FLIGHT.labels(service)

    def intercept_service(
        self, continuation: Callable[[grpc.HandlerCallDetails], Any], handler_call_details: Any
    ) -> Any:
        handler = continuation(handler_call_details)
        service, _, method = handler_call_details.method.lstrip("/").partition("/")
        if handler is None or service != self._service:
            return handler
        behaviour = (
            handler.unary_unary or handler.unary_stream or handler.stream_unary or handler.stream_stream
        )

        def answer(request: Any, context: grpc.ServicerContext) -> Any:
            with self._observed(method, context):
                return behaviour(request, context)

        def stream(request: Any, context: grpc.ServicerContext) -> Iterator[Any]:
            with self._observed(method, context):
                yield from behaviour(request, context)

        return make_handler(
            stream if handler.response_streaming else answer,
            request_streaming=handler.request_streaming,
            response_streaming=handler.response_streaming,
            deserializer=handler.request_deserializer,
            serializer=handler.response_serializer,
        )

    @contextmanager
    def _observed(self, method: str, context: grpc.ServicerContext) -> Iterator[None]:
        code, start = grpc.StatusCode.UNKNOWN, time.perf_counter()
        try:
            with _IN_FLIGHT.labels(self._service).track_inprogress():
                yield
            code = grpc.StatusCode.OK
        except FacegaugeError as error:
            code, details = to_status(error)
            context.abort(code, details)
        finally:
            _CALLS.labels(self._service, method, code.name).inc()
            _SECONDS.labels(self._service, method).observe(time.perf_counter() - start)
