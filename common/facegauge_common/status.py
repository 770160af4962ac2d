"""Errors as gRPC status codes, and back."""

import grpc

from facegauge_common.errors import (
    BusyError,
    FacegaugeError,
    InvalidInputError,
    LimitError,
    ModelError,
    NotFoundError,
    UnavailableError,
)

_CODES: dict[type[FacegaugeError], grpc.StatusCode] = {
    InvalidInputError: grpc.StatusCode.INVALID_ARGUMENT,
    NotFoundError: grpc.StatusCode.NOT_FOUND,
    LimitError: grpc.StatusCode.OUT_OF_RANGE,
    ModelError: grpc.StatusCode.FAILED_PRECONDITION,
    BusyError: grpc.StatusCode.RESOURCE_EXHAUSTED,
    UnavailableError: grpc.StatusCode.UNAVAILABLE,
}
_ERRORS = {code: error for error, code in _CODES.items()}

# The text travels percent-encoded in a header, and a header past 8 kB may be refused.
_MAX_DETAILS_BYTES = 2_000


def to_status(error: FacegaugeError) -> tuple[grpc.StatusCode, str]:
    code = next((code for kind, code in _CODES.items() if isinstance(error, kind)), grpc.StatusCode.UNKNOWN)
    return code, str(error).encode(errors="replace")[:_MAX_DETAILS_BYTES].decode(errors="ignore")


def from_status(code: grpc.StatusCode, details: str, service: str, address: str) -> FacegaugeError:
    server = f"{service} at {address}"
    # A server that is shutting down cancels the calls that it will not answer.
    if code in (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED):
        return UnavailableError(
            f"The {server} is not available. Check the address, or start it with `facegauge serve "
            f"{service}`. If it uses TLS, check --tls-ca, --client-cert and --client-key. ({details})"
        )
    if code == grpc.StatusCode.DEADLINE_EXCEEDED:
        return UnavailableError(f"The {server} did not answer in time. Check its load, or raise --deadline.")
    if code == grpc.StatusCode.UNAUTHENTICATED:
        return InvalidInputError(f"The {server} needs its token. Give it in --token-file or FACEGAUGE_TOKEN.")
    if code == grpc.StatusCode.UNIMPLEMENTED:
        return InvalidInputError(f"The server at {address} is not a facegauge {service}. Check the address.")
    # gRPC itself refuses a message that is too large, with the code that otherwise means busy.
    if code == grpc.StatusCode.RESOURCE_EXHAUSTED and "larger than max" in details:
        return LimitError(f"A message is too large for the {server}. Send less at a time. ({details})")
    if code in _ERRORS:
        return _ERRORS[code](details)
    return FacegaugeError(f"The {server} failed with {code.name}: {details}")
