"""How this process calls remote services. It comes from FACEGAUGE_* variables, which flags override."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from facegauge_common.credentials import read_token
from facegauge_common.errors import InvalidInputError

DEADLINE_SECONDS = 3600
PATIENCE_SECONDS = 30
CALLS_AT_ONCE = 8


@dataclass(frozen=True)
class CallerSecurity:
    token: str | None = field(repr=False)
    authority: Path | None
    certificate: Path | None
    key: Path | None
    allow_plaintext_token: bool


def security() -> CallerSecurity:
    return CallerSecurity(
        token=read_token(_path("FACEGAUGE_TOKEN_FILE")),
        authority=_path("FACEGAUGE_TLS_CA"),
        certificate=_path("FACEGAUGE_CLIENT_CERT"),
        key=_path("FACEGAUGE_CLIENT_KEY"),
        allow_plaintext_token=os.environ.get("FACEGAUGE_ALLOW_PLAINTEXT_TOKEN", "").lower()
        in ("1", "true", "yes", "on"),
    )


def deadline_seconds() -> int:
    return _number("FACEGAUGE_DEADLINE", DEADLINE_SECONDS, least=1)


def patience_seconds(default: int = PATIENCE_SECONDS) -> int:
    return _number("FACEGAUGE_PATIENCE", default, least=0)


def calls_at_once() -> int:
    return _number("FACEGAUGE_CALLS", CALLS_AT_ONCE, least=1)


def _path(variable: str) -> Path | None:
    return Path(text).expanduser() if (text := os.environ.get(variable)) else None


def _number(variable: str, default: int, least: int) -> int:
    text = os.environ.get(variable, "").strip() or str(default)
    if not text.isdecimal() or int(text) < least:
        raise InvalidInputError(f"{variable} must be a whole number of {least} or more, not '{text}'.")
    return int(text)
