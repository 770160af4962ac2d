"""Channels whose calls raise the same errors as an embedded service."""

import socket
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import grpc
from grpc_reflection.v1alpha import reflection_pb2, reflection_pb2_grpc

from facegauge_common import caller, logs
from facegauge_common.addresses import Address
from facegauge_common.credentials import AUTHORIZATION, read_authority, read_identity
from facegauge_common.errors import InvalidInputError, UnavailableError
from facegauge_common.retry import until_answered
from facegauge_common.status import from_status

_CONNECT_SECONDS = 10

_OPTIONS: list[tuple[str, Any]] = [
    # The default sends every call to one replica.
    ("grpc.lb_policy_name", "round_robin"),
    ("grpc.max_receive_message_length", 128 << 20),
    # By default gRPC takes up to two minutes to find a server that has restarted or moved.
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 2_000),
    ("grpc.dns_min_time_between_resolutions_ms", 2_000),
    # Pings tell a slow call, which may go on, from a machine that has vanished.
    ("grpc.keepalive_time_ms", 10_000),
    ("grpc.keepalive_timeout_ms", 20_000),
    ("grpc.http2.ping_timeout_ms", 20_000),
    ("grpc.http2.max_pings_without_data", 0),
]


def open_channel(service: str, address: str) -> grpc.Channel:
    """`address` may list replicas, with commas.

    Fails at once if that service is not there or refuses this caller, so that no long work starts without
    it. With FACEGAUGE_PATIENCE set, it waits that long for the service to start.
    """
    security = caller.security()
    metadata = [(logs.RUN_ID_HEADER, logs.run_id())]
    if security.token:
        metadata.append((AUTHORIZATION, f"Bearer {security.token}"))
    channel = grpc.intercept_channel(
        _channel_to([Address.parse(replica) for replica in address.split(",")], security),
        _Interceptor(service, address, metadata, caller.deadline_seconds()),
    )
    offered = until_answered(lambda: _services(channel), caller.patience_seconds(default=0))
    if f"facegauge.v1.{service.capitalize()}Service" not in offered:
        raise from_status(grpc.StatusCode.UNIMPLEMENTED, "", service, address)
    return channel


def _channel_to(replicas: Sequence[Address], security: caller.CallerSecurity) -> grpc.Channel:
    is_local = all(replica.is_loopback for replica in replicas)
    identity = read_identity(security.key, security.certificate)
    if identity and not security.authority:
        raise InvalidInputError("A client certificate needs TLS. Add --tls-ca, with the server's CA.")
    if security.token and not (security.authority or is_local or security.allow_plaintext_token):
        raise InvalidInputError(
            f"The token and the faces would reach {', '.join(map(str, replicas))} unencrypted. Add --tls-ca, "
            "or choose --allow-plaintext-token on a network that you trust."
        )
    options = [
        *_OPTIONS,
        ("grpc.default_authority", str(replicas[0])),
        ("grpc.enable_http_proxy", int(not is_local)),
    ]
    if not security.authority:
        return grpc.insecure_channel(_target(replicas), options)
    credentials = grpc.ssl_channel_credentials(read_authority(security.authority), *identity or ())
    return grpc.secure_channel(_target(replicas), credentials, options)


def _target(replicas: Sequence[Address]) -> str:
    """gRPC takes one name, which may have many addresses, or a list of numeric addresses."""
    if len(replicas) == 1:
        return f"dns:///{replicas[0]}"
    numeric = []
    for replica in replicas:
        try:
            numeric.append(f"{socket.gethostbyname(replica.host)}:{replica.port}")
        except OSError:
            raise UnavailableError(f"The replica {replica} has no IPv4 address. Check its name.") from None
    return f"ipv4:{','.join(numeric)}"


def _services(channel: grpc.Channel) -> list[str]:
    """Unlike health, reflection needs the token, so this tries that too."""
    stub: Any = reflection_pb2_grpc.ServerReflectionStub(channel)
    answers = stub.ServerReflectionInfo(
        iter([reflection_pb2.ServerReflectionRequest(list_services="")]), timeout=_CONNECT_SECONDS
    )
    return [service.name for answer in answers for service in answer.list_services_response.service]


class _Interceptor(
    grpc.UnaryUnaryClientInterceptor,
    grpc.UnaryStreamClientInterceptor,
    grpc.StreamUnaryClientInterceptor,
    grpc.StreamStreamClientInterceptor,
):
    """Gives each call its headers and deadline, and turns status codes into errors."""

    def __init__(self, service: str, address: str, metadata: list[tuple[str, str]], deadline: int) -> None:
        self._service, self._address, self._metadata, self._deadline = service, address, metadata, deadline

    def intercept_unary_unary(
        self, continuation: Callable[..., Any], client_call_details: Any, request: Any
    ) -> Any:
        outcome = continuation(self._completed(client_call_details), request)
        with self._translated():
            outcome.result()
        return outcome

    def intercept_unary_stream(
        self, continuation: Callable[..., Any], client_call_details: Any, request: Any
    ) -> Any:
        with self._translated():
            yield from continuation(self._completed(client_call_details), request)

    intercept_stream_unary = intercept_unary_unary  # type: ignore[assignment]
    intercept_stream_stream = intercept_unary_stream  # type: ignore[assignment]

    def _completed(self, details: Any) -> Any:
        return details._replace(
            timeout=details.timeout or self._deadline, metadata=[*(details.metadata or ()), *self._metadata]
        )

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except grpc.RpcError as error:
            raise from_status(error.code(), error.details() or "", self._service, self._address) from None
