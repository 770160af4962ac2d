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
    if code in (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.DEADLINE_EXCEEDED):
        return UnavailableError(
            f"The {service} at {address} is not available. Check the address, or start it with "
            f"`facegauge serve {service}`. ({details})"
        )
    if code == grpc.StatusCode.UNIMPLEMENTED:
        return InvalidInputError(f"The server at {address} is not a facegauge {service}. Check the address.")
    if code in _ERRORS:
        return _ERRORS[code](details)
    return FacegaugeError(f"The {service} at {address} failed with {code.name}: {details}")
