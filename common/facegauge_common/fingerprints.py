"""Hashes of what determines a result. Caches are keyed by them."""

import hashlib
import json


def fingerprint(*parts: object) -> str:
    """SHA-256 in hex of JSON values, whatever the order of their keys."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()
