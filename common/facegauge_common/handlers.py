"""One constructor for gRPC's four kinds of method handler."""

from collections.abc import Callable
from typing import Any

import grpc

_CONSTRUCTORS: dict[tuple[bool, bool], Callable[..., Any]] = {
    (False, False): grpc.unary_unary_rpc_method_handler,
    (False, True): grpc.unary_stream_rpc_method_handler,
    (True, False): grpc.stream_unary_rpc_method_handler,
    (True, True): grpc.stream_stream_rpc_method_handler,
}


def make_handler(
    behaviour: Callable[[Any, grpc.ServicerContext], Any],
    *,
    request_streaming: bool,
    response_streaming: bool,
    deserializer: Callable[[bytes], Any] | None,
    serializer: Callable[[Any], bytes] | None,
) -> Any:
    return _CONSTRUCTORS[request_streaming, response_streaming](behaviour, deserializer, serializer)
