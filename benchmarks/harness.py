"""Times a baseline and the product side by side, and checks that they agree.

A module `bench_<topic>.py` has `comparisons()`, which yields Comparison records. It is a generator so that
each input is built only when its turn comes. `python -m benchmarks [TOPIC ...]` runs them.
"""

import os
import statistics
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil


@dataclass(frozen=True)
class Comparison:
    work: str
    baseline_name: str
    baseline: Callable[[], Any]
    product: Callable[[], Any]
    # Given the baseline's result and the product's.
    agree: Callable[[Any, Any], bool]
    # The least baseline time / product time that meets the goal. "At most 1.25x the time" is 1 / 1.25.
    target: float | None = None
    # CPU seconds of this process and its children, servers included, in place of wall time.
    cpu_time: bool = False
    repeats: int = 3
    # For a baseline too slow to repeat.
    baseline_repeats: int | None = None


@dataclass(frozen=True)
class Timing:
    seconds: Sequence[float]
    # The most memory that this process and its children held, above what they held before.
    peak_bytes: int

    @property
    def median(self) -> float:
        return statistics.median(self.seconds)

    @property
    def spread(self) -> float:
        return (max(self.seconds) - min(self.seconds)) / self.median


def test_data() -> Path | None:
    """The folder of real faces and models, where there is one."""
    folder = os.environ.get("FACEGAUGE_TEST_DATA")
    return Path(folder).resolve() if folder else None


def measure(comparison: Comparison) -> tuple[Timing, Timing]:
    """The two take turns, so that a change in the machine's load reaches both."""
    clock = _cpu_seconds if comparison.cpu_time else time.perf_counter
    baseline_runs, product_runs = [], []
    for turn in range(comparison.repeats):
        if turn < (comparison.baseline_repeats or comparison.repeats):
            expected, *run = _run(comparison.baseline, clock)
            baseline_runs.append(run)
        found, *run = _run(comparison.product, clock)
        product_runs.append(run)
        if not comparison.agree(expected, found):
            raise AssertionError(f"{comparison.work}: the result differs from {comparison.baseline_name}'s")
        del found
    return _timing(baseline_runs), _timing(product_runs)


def _timing(runs: list[list[Any]]) -> Timing:
    return Timing([seconds for seconds, _ in runs], max(peak for _, peak in runs))


def _run(work: Callable[[], Any], clock: Callable[[], float]) -> tuple[Any, float, int]:
    # BLAS threads spin for a while after their work, which must not be charged to the next.
    time.sleep(0.3)
    before = peak = _resident_bytes()
    done = threading.Event()

    def watch() -> None:
        nonlocal peak
        while not done.wait(0.1):
            peak = max(peak, _resident_bytes())

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        start = clock()
        result = work()
        seconds = clock() - start
    finally:
        done.set()
        watcher.join()
    return result, seconds, max(peak, _resident_bytes()) - before


def _over_children(read: Callable[[psutil.Process], float]) -> float:
    total = 0.0
    for child in psutil.Process().children(recursive=True):
        try:
            total += read(child)
        except psutil.NoSuchProcess:
            continue
    return total


def _resident_bytes() -> int:
    return psutil.Process().memory_info().rss + int(_over_children(lambda child: child.memory_info().rss))


def _cpu_seconds() -> float:
    # Listing the children costs milliseconds of this process's time, which must not count.
    global _listing_seconds
    own = time.process_time() - _listing_seconds
    ended = os.times()
    running = _over_children(lambda child: sum(child.cpu_times()[:2]))
    _listing_seconds = time.process_time() - own
    return own + ended.children_user + ended.children_system + running


_listing_seconds = 0.0
