"""Puts a service object on a gRPC server, with health, reflection and Prometheus metrics."""

import signal
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import grpc
import prometheus_client
from google.protobuf.descriptor import ServiceDescriptor
from google.protobuf.message_factory import GetMessageClass
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from facegauge_common.errors import InvalidInputError
from facegauge_common.handlers import make_handler
from facegauge_common.server_interceptor import CallInterceptor

# One photo can be larger than gRPC's default of 4 MiB, and cannot be split.
MAX_REQUEST_BYTES = 64 << 20
_WORKERS = 16
_DRAIN_SECONDS = 20


def serve(service: object, descriptor: ServiceDescriptor, listen: str, metrics: str | None) -> None:
    """Answer calls until SIGTERM or SIGINT. The addresses in use are printed to standard output."""
    server = grpc.server(
        ThreadPoolExecutor(_WORKERS),
        interceptors=[CallInterceptor(descriptor.full_name)],
        options=[("grpc.max_receive_message_length", MAX_REQUEST_BYTES), ("grpc.so_reuseport", 0)],
    )
    server.add_generic_rpc_handlers([_handlers(service, descriptor)])
    status = health.HealthServicer()
    status.set(descriptor.full_name, health_pb2.HealthCheckResponse.SERVING)
    health_pb2_grpc.add_HealthServicer_to_server(status, server)
    names = [descriptor.full_name, health.SERVICE_NAME, reflection.SERVICE_NAME]
    reflection.enable_server_reflection(names, server)

    announcement = (
        f"listening on {_bind(listen, lambda host, port: server.add_insecure_port(f'{host}:{port}'))}"
    )
    if metrics:
        announcement += f", metrics on {_bind(metrics, _serve_metrics)}"

    def stop(*_: object) -> None:
        status.enter_graceful_shutdown()
        server.stop(_DRAIN_SECONDS)

    signal.signal(signal.SIGTERM, stop)
    signal.signal(signal.SIGINT, stop)
    server.start()
    print(announcement, file=sys.stdout, flush=True)
    server.wait_for_termination()


def _handlers(service: object, descriptor: ServiceDescriptor) -> grpc.GenericRpcHandler:
    def without_context(method: Callable[[Any], Any]) -> Callable[[Any, grpc.ServicerContext], Any]:
        return lambda request, _context: method(request)

    handlers = {
        method.name: make_handler(
            without_context(getattr(service, method.name)),
            request_streaming=method.client_streaming,
            response_streaming=method.server_streaming,
            deserializer=GetMessageClass(method.input_type).FromString,
            serializer=GetMessageClass(method.output_type).SerializeToString,
        )
        for method in descriptor.methods
    }
    return grpc.method_handlers_generic_handler(descriptor.full_name, handlers)


def _serve_metrics(host: str, port: int) -> int:
    return prometheus_client.start_http_server(port, host.strip("[]"))[0].server_port


def _bind(address: str, open_port: Callable[[str, int], int]) -> str:
    """Open HOST:PORT, or PORT on loopback. Port 0 takes a free one."""
    host, _, port = address.rpartition(":")
    host = host or "127.0.0.1"
    if not port.isdecimal() or int(port) > 65535:
        raise InvalidInputError(f"'{address}' is not an address. Write it as HOST:PORT or PORT.")
    try:
        return f"{host}:{open_port(host, int(port))}"
    except (OSError, RuntimeError) as error:
        raise InvalidInputError(f"Cannot listen on {host}:{port}. Is the port in use?") from error
