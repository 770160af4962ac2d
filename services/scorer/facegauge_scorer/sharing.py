"""Shares blocks of work between threads, where each block is a matrix product and then plain array work."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

from threadpoolctl import threadpool_limits

from facegauge_common.cancellation import run_each
from facegauge_common.cores import usable_cores

# Each holds a product in memory.
_MOST_THREADS = 8
# The limit on BLAS is the whole process's, and two overlapping changes would never undo it.
_limit_lock = threading.Lock()


def share(work: Callable[[Sequence[slice]], None], blocks: Sequence[slice]) -> None:
    """Calls `work` once in each thread, on its blocks. BLAS's own threads would spin between products."""
    count = min(len(blocks), usable_cores(), _MOST_THREADS)
    if count == 1:
        work(blocks)
        return
    with _limit_lock, threadpool_limits(1, "blas"), ThreadPoolExecutor(count) as pool:
        run_each(pool, work, [blocks[first::count] for first in range(count)])
