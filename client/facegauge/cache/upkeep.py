"""Measuring and pruning the cache."""

import re
import shutil
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from facegauge.cache.folder import Cache
from facegauge_common.files import PARTIAL_SUFFIX

_DAY = 86_400


@dataclass(frozen=True)
class Item:
    """The embeddings of one model, alignment and view, or one result."""

    path: Path
    size: int
    last_used: float


def items_in(folder: Path) -> list[Item]:
    """Only names that the cache itself gives, so that pruning never touches a user's files."""
    items = []
    for path in folder.glob("*"):
        if re.fullmatch(r"[0-9a-f]{64}(\.npz)?", path.name):
            with suppress(FileNotFoundError):
                size = sum(file.stat().st_size for file in (path.iterdir() if path.is_dir() else [path]))
                items.append(Item(path, size, path.stat().st_mtime))
    return items


def prune(cache: Cache, unused_days: float | None, max_bytes: float | None) -> int:
    """Remove the items longest unused, until both bounds hold. Returns the bytes freed."""
    items = items_in(cache.embeddings_folder) + items_in(cache.results_folder)
    total, freed = sum(item.size for item in items), 0
    for item in sorted(items, key=lambda item: item.last_used):
        too_old = unused_days is not None and item.last_used <= time.time() - unused_days * _DAY
        if too_old or (max_bytes is not None and total - freed > max_bytes):
            with suppress(FileNotFoundError):
                shutil.rmtree(item.path) if item.path.is_dir() else item.path.unlink()
            freed += item.size
    _remove_abandoned_writes(cache)
    return freed


def _remove_abandoned_writes(cache: Cache) -> None:
    for folder in (cache.embeddings_folder, cache.results_folder):
        for partial in folder.rglob(f".*{PARTIAL_SUFFIX}"):
            with suppress(FileNotFoundError):
                if partial.stat().st_mtime < time.time() - _DAY:
                    partial.unlink()
