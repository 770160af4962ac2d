"""The cache folder: embeddings, and the results that were computed from them."""

import functools
import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ValidationError

from facegauge.cache.embeddings import EmbeddingStore
from facegauge.cache.entries import SUFFIX, read_entry, write_entry
from facegauge_common.fingerprints import fingerprint
from facegauge_common.folders import cache_folder

Result = TypeVar("Result", bound=BaseModel)

# The name is the format's version.
_FORMAT = "v1"


class Cache:
    def __init__(self, folder: Path | None = None) -> None:
        self.root = (folder or cache_folder()).absolute()
        self.embeddings_folder = self.root / _FORMAT / "embeddings"
        self.results_folder = self.root / _FORMAT / "results"

    def embeddings(self, model_fingerprint: str, alignment_fingerprint: str, view: int) -> EmbeddingStore:
        folder = self.embeddings_folder / fingerprint(model_fingerprint, alignment_fingerprint, view)
        _mark_used(folder)
        return EmbeddingStore(folder)

    def result(self, kind: type[Result], *inputs: object) -> tuple[Result, NDArray[np.floating]] | None:
        """A record and its array, if one was kept for these inputs."""
        path = self._result_path(kind, inputs)
        if not (entry := read_entry(path, "record", "array")):
            return None
        _mark_used(path)
        try:
            return kind.model_validate_json(entry["record"].tobytes()), entry["array"]
        except ValidationError:
            return None

    def keep_result(
        self, record: BaseModel, *inputs: object, array: NDArray[np.floating] | None = None
    ) -> None:
        text = np.frombuffer(record.model_dump_json().encode(), np.uint8)
        arrays = {"record": text, "array": np.empty(0) if array is None else array}
        write_entry(self._result_path(type(record), inputs), arrays)

    def recalled(self, kind: type[Result], compute: Callable[[], Result], *inputs: object) -> Result:
        """The record that was kept for these inputs, or else a new one, which is kept."""
        if found := self.result(kind, *inputs):
            return found[0]
        self.keep_result(record := compute(), *inputs)
        return record

    def _result_path(self, kind: type[BaseModel], inputs: tuple[object, ...]) -> Path:
        return self.results_folder / f"{fingerprint(_source_hash(), kind.__name__, *inputs)}{SUFFIX}"


@functools.cache
def _source_hash() -> str:
    """Results are cheap to compute again, so none outlives a change to the code, such as a fix."""
    packages = [Path(str(files(name))) for name in ("facegauge", "facegauge_scorer", "facegauge_analyzer")]
    sources = (path.read_bytes() for package in packages for path in sorted(package.rglob("*.py")))
    return hashlib.sha256(b"".join(sources)).hexdigest()


def _mark_used(path: Path) -> None:
    """For pruning alone: no lookup depends on a time."""
    with suppress(OSError):
        os.utime(path)
