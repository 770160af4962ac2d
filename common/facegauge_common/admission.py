"""A bounded queue in front of a service."""

import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

from facegauge_common.cancellation import stop_if_cancelled
from facegauge_common.errors import BusyError

_CANCELLATION_CHECK_SECONDS = 0.25


class Admission:
    """Lets `workers` calls run and `queue` more wait, in order of arrival. It refuses the rest."""

    def __init__(self, workers: int, queue: int) -> None:
        self.workers, self.queue = workers, queue
        # The first `workers` of these have their turn.
        self._turns: deque[threading.Event] = deque()
        self._lock = threading.Lock()

    @property
    def running(self) -> int:
        return min(len(self._turns), self.workers)

    @property
    def waiting(self) -> int:
        return max(len(self._turns) - self.workers, 0)

    @contextmanager
    def turn(self) -> Iterator[None]:
        mine = threading.Event()
        with self._lock:
            if len(self._turns) >= self.workers + self.queue:
                raise BusyError(
                    f"The server is busy: {self.workers} calls are running and {self.queue} are waiting. "
                    "Try again later, or add a replica."
                )
            self._turns.append(mine)
            self._start_next()
        try:
            while not mine.wait(_CANCELLATION_CHECK_SECONDS):
                stop_if_cancelled()
            yield
        finally:
            with self._lock:
                self._turns.remove(mine)
                self._start_next()

    def _start_next(self) -> None:
        if self._turns:
            self._turns[self.running - 1].set()
