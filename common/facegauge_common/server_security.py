"""Who may call a server, and where it may listen."""

import hmac
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NoReturn

import grpc
from grpc_health.v1 import health
from prometheus_client import Counter

from facegauge_common.addresses import Address
from facegauge_common.credentials import AUTHORIZATION, read_authority, read_identity
from facegauge_common.errors import InvalidInputError


@dataclass(frozen=True)
class ServerSecurity:
    token: str | None = field(default=None, repr=False)
    certificate: Path | None = None
    key: Path | None = None
    client_authority: Path | None = None
    allow_unauthenticated: bool = False
    allow_plaintext_token: bool = False

    def check(self, listen: Address) -> None:
        if self.client_authority and not self.certificate:
            raise InvalidInputError("--tls-client-ca needs TLS. Add --tls-cert and --tls-key.")
        if listen.is_loopback:
            return
        if not (self.token or self.client_authority or self.allow_unauthenticated):
            raise InvalidInputError(
                f"Anyone who reaches {listen} could use this server. Add --tls-cert and --tls-key with "
                "--token-file or --tls-client-ca, or else choose --allow-unauthenticated."
            )
        if self.token and not (self.certificate or self.allow_plaintext_token):
            raise InvalidInputError(
                f"The token and the faces would reach {listen} unencrypted. Add --tls-cert and --tls-key, or "
                "choose --allow-plaintext-token on a network that you trust."
            )

    def open_port(self, server: grpc.Server, listen: Address) -> int:
        if not (identity := read_identity(self.key, self.certificate)):
            return server.add_insecure_port(str(listen))
        authority = read_authority(self.client_authority) if self.client_authority else None
        credentials = grpc.ssl_server_credentials([identity], authority, require_client_auth=bool(authority))
        return server.add_secure_port(str(listen), credentials)


class TokenInterceptor(grpc.ServerInterceptor):
    """Refuses a call without the token before reading any of it. Health is open, for load balancers."""

    def __init__(self, token: str, refusals: Counter) -> None:
        self._token, self._refusals = token.encode(), refusals

    def intercept_service(
        self, continuation: Callable[[grpc.HandlerCallDetails], Any], handler_call_details: Any
    ) -> Any:
        scheme, _, token = (
            dict(handler_call_details.invocation_metadata).get(AUTHORIZATION, "").partition(" ")
        )
        has_token = scheme.lower() == "bearer" and hmac.compare_digest(token.encode(), self._token)
        if has_token or handler_call_details.method.startswith(f"/{health.SERVICE_NAME}/"):
            return continuation(handler_call_details)
        return grpc.stream_stream_rpc_method_handler(self._refuse)

    def _refuse(self, _requests: Iterator[bytes], context: grpc.ServicerContext) -> NoReturn:
        self._refusals.inc()
        context.abort(
            grpc.StatusCode.UNAUTHENTICATED,
            "The token is missing or wrong. Send the header `authorization: Bearer TOKEN`.",
        )
