"""Stopping work that nobody waits for. In a service that runs embedded, nothing is ever cancelled."""

from collections.abc import Callable
from contextvars import ContextVar


class CallCancelledError(Exception):
    """The caller has hung up, or its deadline has passed."""


# The server sets it for each call. Work handed to another thread must take the context along.
is_wanted: ContextVar[Callable[[], bool]] = ContextVar("is_wanted", default=lambda: True)


def stop_if_cancelled() -> None:
    """Long loops call this once a round."""
    if not is_wanted.get()():
        raise CallCancelledError
