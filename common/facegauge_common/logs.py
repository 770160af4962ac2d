"""Logs on standard error, as plain lines for people or as JSON lines that carry a run id."""

import functools
import json
import logging
import os
import re
import sys
import uuid
from contextvars import ContextVar
from datetime import UTC, datetime

from facegauge_common.errors import InvalidInputError

RUN_ID_HEADER = "facegauge-run-id"
RUN_ID_PATTERN = re.compile(r"[A-Za-z0-9._-]{1,64}")

# In a server, the id that came with the call being answered. Empty between calls.
callers_run_id: ContextVar[str] = ContextVar("callers_run_id")


def run_id() -> str:
    """That of this process, which every call takes to the services."""
    chosen = os.environ.get("FACEGAUGE_RUN_ID") or _random_id()
    if not RUN_ID_PATTERN.fullmatch(chosen):
        raise InvalidInputError(
            f"'{chosen}' cannot be a run id. Use up to 64 of A-Z, a-z, 0-9, dot, dash and underscore."
        )
    return chosen


@functools.cache
def _random_id() -> str:
    return uuid.uuid4().hex[:12]


def is_structured() -> bool:
    chosen = os.environ.get("FACEGAUGE_LOG_FORMAT") or "text"
    if chosen not in ("text", "json"):
        raise InvalidInputError(f"'{chosen}' is not a log format. Choose text or json.")
    return chosen == "json"


def set_up() -> None:
    """Text shows warnings and errors. JSON adds a line for each call and each step of a run."""
    handler = _StandardErrorHandler()
    handler.setFormatter(_TextFormatter())
    logging.basicConfig(handlers=[handler], force=True)
    if is_structured():
        handler.setFormatter(_JsonFormatter(run_id()))
        logging.captureWarnings(True)
        logging.getLogger("facegauge").setLevel(logging.INFO)


class _StandardErrorHandler(logging.Handler):
    """Looks the stream up for each line, because a progress display replaces it while it runs."""

    def emit(self, record: logging.LogRecord) -> None:
        sys.stderr.write(f"{self.format(record)}\n")


class _TextFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return f"{record.levelname.lower()}: {super().format(record)}"


class _JsonFormatter(logging.Formatter):
    """A record's `extra={"fields": {...}}` become keys of its line."""

    def __init__(self, own_run_id: str) -> None:
        super().__init__()
        self._own_run_id = own_run_id

    def format(self, record: logging.LogRecord) -> str:
        return json.dumps(
            {
                "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
                "level": record.levelname.lower(),
                "run_id": callers_run_id.get(self._own_run_id),
                "message": super().format(record),
                **getattr(record, "fields", {}),
            }
        )
