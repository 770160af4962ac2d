"""Retries with backoff. gRPC cannot retry a stream that has started, so callers retry whole calls."""

import functools
import random
import time
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from facegauge_common.errors import UnavailableError

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_PATIENCE_SECONDS = 30.0


def retried(call: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Call again while the service is down or busy. `call` must build its request anew each time."""

    @functools.wraps(call)
    def call_until_answered(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        waited, pause = 0.0, 0.1
        while True:
            try:
                return call(*args, **kwargs)
            except UnavailableError:
                if waited >= _PATIENCE_SECONDS:
                    raise
            time.sleep(pause * random.uniform(0.5, 1.5))
            waited, pause = waited + pause, min(2 * pause, 2.0)

    return call_until_answered
