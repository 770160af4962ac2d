"""Tokens and certificates, read from the files that users name."""

import os
import re
import ssl
from pathlib import Path

from facegauge_common.errors import InvalidInputError

AUTHORIZATION = "authorization"
_SHORTEST_TOKEN = 16


def read_token(file: Path | None) -> str | None:
    """From the file, or else from FACEGAUGE_TOKEN. There is no flag for it, because `ps` shows flags."""
    if file:
        token, source = _read(file).decode("utf-8-sig", errors="replace"), str(file)
    elif (variable := os.environ.get("FACEGAUGE_TOKEN")) is not None:
        token, source = variable, "FACEGAUGE_TOKEN"
    else:
        return None
    if not re.fullmatch(rf"[!-~]{{{_SHORTEST_TOKEN},4096}}", token.strip()):
        raise InvalidInputError(
            f"{source} must hold one token: at least {_SHORTEST_TOKEN} ASCII characters, with no spaces. "
            "Make one with `openssl rand -hex 24`."
        )
    return token.strip()


def read_authority(file: Path) -> bytes:
    content = _read(file)
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(file)
    except ssl.SSLError:
        raise InvalidInputError(f"{file} holds no certificate. Give the CA's, in PEM form.") from None
    return content


def read_identity(key: Path | None, certificate: Path | None) -> tuple[bytes, bytes] | None:
    """A private key and its certificate chain, checked here because gRPC would not say what is wrong."""
    if not key and not certificate:
        return None
    if not key or not certificate:
        raise InvalidInputError(f"{key or certificate} is half of a pair. Give the certificate and its key.")
    identity = _read(key), _read(certificate)
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_cert_chain(certificate, key, password="")
    except ssl.SSLError:
        raise InvalidInputError(
            f"{certificate} and {key} are not a certificate and its key. Both must be in PEM form, and the "
            "key must have no passphrase."
        ) from None
    return identity


def _read(file: Path) -> bytes:
    try:
        return file.read_bytes()
    except OSError as error:
        raise InvalidInputError(f"Cannot read {file} ({error.strerror}). Check the path.") from None
