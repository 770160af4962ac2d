"""Stopping work that nobody waits for."""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from typing import TypeVar

Item = TypeVar("Item")


class CallCancelledError(Exception):
    """The caller has hung up, or its deadline has passed."""


# The server sets it for each call. Work handed to another thread gets it through `run_each`.
is_wanted: ContextVar[Callable[[], bool]] = ContextVar("is_wanted", default=lambda: True)


def stop_if_cancelled() -> None:
    """Long loops call this once a round."""
    if not is_wanted.get()():
        raise CallCancelledError


def run_each(pool: ThreadPoolExecutor, work: Callable[[Item], None], items: Iterable[Item]) -> None:
    """Waits for the pool to do `work` on every item. Its threads see when this call is cancelled."""
    context = copy_context()
    list(pool.map(lambda item: context.copy().run(work, item), items))


@contextmanager
def cancelling_pool(threads: int) -> Iterator[ThreadPoolExecutor]:
    """A pool whose unfinished work is cancelled when the block ends, as it does on Ctrl-C."""
    ended = threading.Event()
    with ThreadPoolExecutor(
        threads, initializer=is_wanted.set, initargs=(lambda: not ended.is_set(),)
    ) as pool:
        try:
            yield pool
        finally:
            ended.set()
