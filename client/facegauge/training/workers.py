"""A function mapped over items by worker processes, in order, with a few results held at a time."""

from collections.abc import Callable, Generator, Iterable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset

from facegauge.datasets.names import Positions
from facegauge_common.errors import FacegaugeError

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True)
class _Work(Dataset[Any]):
    function: Callable[[Any], Any]

    def __getitem__(self, item: Any) -> Any:
        try:
            return self.function(item)
        except FacegaugeError as error:
            # Raised in a worker, its message would gain a traceback.
            return error


def in_workers(
    function: Callable[[Item], Result], items: Iterable[Item], workers: int, *, pinned: bool = False
) -> Generator[Result]:
    """With no workers, this process does the work."""
    loader = DataLoader(
        _Work(function),
        batch_size=None,
        sampler=items,
        num_workers=workers,
        collate_fn=_unchanged,
        pin_memory=pinned,
        generator=torch.Generator(),
    )
    for result in loader:
        if isinstance(result, FacegaugeError):
            raise result
        yield result


def pieces(indices: Positions, size: int = 256) -> list[Positions]:
    return np.split(indices, range(size, len(indices), size))


def _unchanged(result: Any) -> Any:
    return result
