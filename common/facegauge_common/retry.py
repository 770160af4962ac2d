"""Retries with backoff. gRPC cannot retry a stream that has started, so callers retry whole calls."""

import functools
import logging
import random
import time
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from facegauge_common import caller
from facegauge_common.cancellation import stop_if_cancelled
from facegauge_common.errors import BusyError, UnavailableError

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.1, 2.0
# A busy service is working, and one call ahead in its queue can take a minute.
_PATIENCE_WITH_BUSY = 20

_log = logging.getLogger("facegauge.retry")


def retried(call: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Call again while the service is down or busy. `call` must build its request anew each time."""

    @functools.wraps(call)
    def call_with_retries(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        return until_answered(lambda: call(*args, **kwargs), caller.patience_seconds())

    return call_with_retries


def until_answered(call: Callable[[], Result], patience: float) -> Result:
    """The `patience` counts from the first failure, so even a call that failed after an hour is retried."""
    pause = _FIRST_PAUSE_SECONDS
    since: dict[bool, float] = {}
    while True:
        try:
            return call()
        except UnavailableError as error:
            is_busy, now = isinstance(error, BusyError), time.monotonic()
            if is_busy:
                # It has answered, so any outage is over.
                since.pop(False, None)
            if now - since.setdefault(is_busy, now) >= patience * (_PATIENCE_WITH_BUSY if is_busy else 1):
                raise
            if pause == _FIRST_PAUSE_SECONDS:
                _log.info("retrying", extra={"fields": {"cause": str(error)}})
        stop_if_cancelled()
        time.sleep(pause * random.uniform(0.5, 1.5))
        pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)
