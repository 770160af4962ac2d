"""The processes that train one model together: those of torchrun, or this one alone."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, TypeVar, cast

import torch
from torch import Tensor, distributed

from facegauge_common.cores import usable_cores
from facegauge_common.errors import FacegaugeError, InvalidInputError

Result = TypeVar("Result")

# The others wait this long while the leader aligns a set or validates.
_PATIENCE = timedelta(days=7)
_MOST_WORKERS = 16


@dataclass(frozen=True)
class Team:
    device: torch.device
    rank: int = 0
    size: int = 1
    # For waiting on the leader, which the GPUs' own group would take for a hang.
    waiting_room: Any = None

    @property
    def is_leader(self) -> bool:
        return self.rank == 0

    @property
    def default_workers(self) -> int:
        """Processes that read and augment images. Without a GPU, the network needs most of the cores."""
        cores = usable_cores() // int(os.environ.get("LOCAL_WORLD_SIZE", 1))
        return min(max(cores - 1, 1) if self.device.type == "cuda" else cores // 4, _MOST_WORKERS)

    def leader_does(self, work: Callable[[], Result]) -> Result:
        """Every process gets the result, or the error."""
        if self.size == 1:
            return work()
        outcome: list[object] = [None]
        if self.is_leader:
            try:
                outcome[0] = work()
            except (FacegaugeError, OSError) as error:
                outcome[0] = error
        distributed.broadcast_object_list(outcome, src=0, group=self.waiting_room)
        if isinstance(outcome[0], Exception):
            raise outcome[0]
        return cast(Result, outcome[0])

    def wait(self) -> None:
        if self.size > 1:
            distributed.barrier(self.waiting_room)

    def joined(self, rows: Tensor) -> Tensor:
        """The rows of all processes, in order. Gradients flow back to this one's own."""
        if self.size == 1:
            return rows
        parts = [torch.empty_like(rows) for _ in range(self.size)]
        distributed.all_gather(parts, rows.detach().contiguous())
        if rows.requires_grad:
            # The processes' gradients will be averaged, but they are shares of one sum.
            rows.register_hook(lambda gradient: gradient * self.size)  # type: ignore[no-untyped-call]
        parts[self.rank] = rows
        return torch.cat(parts)


@contextmanager
def join_team() -> Iterator[Team]:
    size, device = int(os.environ.get("WORLD_SIZE", 1)), _device()
    if size == 1:
        yield Team(device)
        return
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
    try:
        waiting_room = distributed.new_group(backend="gloo", timeout=_PATIENCE)
        yield Team(device, distributed.get_rank(), size, waiting_room)
    finally:
        distributed.destroy_process_group()


def _device() -> torch.device:
    if not torch.cuda.is_available():
        return torch.device("cpu")
    index, count = int(os.environ.get("LOCAL_RANK", 0)), torch.cuda.device_count()
    if index >= count:
        raise InvalidInputError(f"There are more processes here than GPUs. Use --nproc-per-node {count}.")
    torch.cuda.set_device(index)
    return torch.device("cuda", index)
