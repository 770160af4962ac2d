"""A service object's methods as gRPC handlers: each call is queued, read, answered, counted and logged."""

import logging
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

import grpc
from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from google.protobuf.message import DecodeError, Message
from google.protobuf.message_factory import GetMessageClass

from facegauge_common import cancellation, logs, rpc_metrics
from facegauge_common.admission import Admission
from facegauge_common.errors import FacegaugeError, InvalidInputError
from facegauge_common.status import to_status

_log = logging.getLogger("facegauge.server")


def service_handlers(
    service: object, descriptor: ServiceDescriptor, admission: Admission
) -> grpc.GenericRpcHandler:
    handlers = {
        method.name: _Method(getattr(service, method.name), method, admission).handler()
        for method in descriptor.methods
    }
    return grpc.method_handlers_generic_handler(descriptor.full_name, handlers)


class _Method:
    """Takes every request as a stream of bytes, which is the same on the wire as a single message.

    gRPC would read a single message before the call has its turn, so a full queue would fill the memory.
    It would also answer INTERNAL to bytes that do not parse.
    """

    def __init__(self, behaviour: Callable[[Any], Any], method: MethodDescriptor, admission: Admission):
        self._behaviour, self._method, self._admission = behaviour, method, admission
        self._request_type = GetMessageClass(method.input_type)

    def handler(self) -> Any:
        if self._method.server_streaming:
            return grpc.stream_stream_rpc_method_handler(self._stream)
        return grpc.stream_unary_rpc_method_handler(self._answer)

    def _answer(self, messages: Iterator[bytes], context: grpc.ServicerContext) -> Any:
        with self._observed(context), self._admission.turn():
            return self._behaviour(self._request(messages)).SerializeToString()

    def _stream(self, messages: Iterator[bytes], context: grpc.ServicerContext) -> Iterator[bytes]:
        with self._observed(context), self._admission.turn():
            for response in self._behaviour(self._request(messages)):
                yield response.SerializeToString()

    def _request(self, messages: Iterator[bytes]) -> Message | Iterator[Message]:
        if self._method.client_streaming:
            return self._parsed(messages)
        requests = list(self._parsed(islice(messages, 2)))
        if len(requests) != 1:
            raise InvalidInputError(f"{self._method.name} takes exactly one message.")
        return requests[0]

    def _parsed(self, messages: Iterator[bytes]) -> Iterator[Message]:
        try:
            yield from map(self._request_type.FromString, messages)
        except DecodeError:
            raise InvalidInputError(
                f"The request is no {self._method.input_type.full_name}. Build it from the .proto files."
            ) from None
        # A stream that was cut off can look like one that has ended.
        cancellation.stop_if_cancelled()

    @contextmanager
    def _observed(self, context: grpc.ServicerContext) -> Iterator[None]:
        run_id = str(dict(context.invocation_metadata()).get(logs.RUN_ID_HEADER, ""))
        logs.callers_run_id.set(run_id if logs.RUN_ID_PATTERN.fullmatch(run_id) else "")
        cancellation.is_wanted.set(context.is_active)
        code, details, start = grpc.StatusCode.OK, "", time.perf_counter()
        try:
            yield
        except Exception as error:
            code, details = _status_of(error, context)
        except GeneratorExit:
            code = _why_abandoned(context)
            raise
        finally:
            self._record(code, time.perf_counter() - start)
        if code != grpc.StatusCode.OK:
            context.abort(code, details)

    def _record(self, code: grpc.StatusCode, seconds: float) -> None:
        service, method = self._method.containing_service.full_name, self._method.name
        rpc_metrics.count(service, method, code, seconds)
        # Never an error's text, which may quote the request.
        fields = {"service": service, "method": method, "code": code.name, "seconds": round(seconds, 4)}
        _log.info("call", extra={"fields": fields})


def _status_of(error: Exception, context: grpc.ServicerContext) -> tuple[grpc.StatusCode, str]:
    if not context.is_active():
        return _why_abandoned(context), "Nobody is waiting for the answer."
    if isinstance(error, FacegaugeError):
        return to_status(error)
    if isinstance(error, MemoryError):
        return grpc.StatusCode.RESOURCE_EXHAUSTED, "The server is out of memory. Send less, or give it more."
    kind = type(error).__name__
    _log.error("Unexpected %s:\n%s", kind, "".join(traceback.format_tb(error.__traceback__)))
    return grpc.StatusCode.INTERNAL, f"An unexpected {kind}. The server's log says where. Please report it."


def _why_abandoned(context: grpc.ServicerContext) -> grpc.StatusCode:
    # The caller's clock runs out a moment before the server's.
    is_late = context.time_remaining() < 0.1
    return grpc.StatusCode.DEADLINE_EXCEEDED if is_late else grpc.StatusCode.CANCELLED
