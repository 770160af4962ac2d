"""The cached embeddings of one model, alignment and view, by image."""

import threading
import uuid
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from facegauge.cache.entries import SUFFIX, Arrays, read_entry, write_entry

# One 16-byte hash for each image, as 'S16'.
Keys = NDArray[np.bytes_]


class EntriesLostError(Exception):
    """Embeddings that were in the cache have been damaged or removed. They now count as missing."""


class EmbeddingStore:
    """A folder with one file for each finished batch. A row of NaN records a failure to enrol."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        # The keys and the failure marks in each file.
        self._listings: dict[Path, Arrays] = {}
        self._index: _Index | None = None
        self._lock = threading.Lock()

    def missing(self, keys: Keys) -> NDArray[np.bool_]:
        """Looks at the folder again, because another run may have added to it."""
        for path in set(self._folder.glob(f"*{SUFFIX}")) - self._listings.keys():
            if entry := read_entry(path, "keys", "no_face"):
                self._remember(path, entry)
        return self._current_index().find(keys) < 0

    def put(self, keys: Keys, embeddings: NDArray[np.float32]) -> None:
        path = self._folder / f"{uuid.uuid4().hex}{SUFFIX}"
        listing = {"keys": keys, "no_face": np.isnan(embeddings[:, 0])}
        write_entry(path, {**listing, "embeddings": embeddings})
        self._remember(path, listing)

    def no_face(self, keys: Keys) -> NDArray[np.bool_]:
        index = self._current_index()
        return index.no_face[index.places(keys)]

    def get(self, keys: Keys, dimension: int) -> NDArray[np.float32]:
        index = self._current_index()
        places = index.places(keys)
        embeddings = np.empty((len(keys), dimension), np.float32)
        by_file = np.argsort(index.files[places], kind="stable")
        files, starts = np.unique(index.files[places[by_file]], return_index=True)
        for file, wanted in zip(files, np.split(by_file, starts[1:]), strict=False):
            if not (entry := read_entry(index.paths[file], "embeddings")):
                self._forget_unreadable()
                raise EntriesLostError
            embeddings[wanted] = entry["embeddings"][index.rows[places[wanted]]]
        return embeddings

    def _remember(self, path: Path, listing: Arrays) -> None:
        with self._lock:
            self._listings[path] = listing
            self._index = None

    def _forget_unreadable(self) -> None:
        with self._lock:
            self._listings = {
                path: it for path, it in self._listings.items() if read_entry(path, "embeddings")
            }
            self._index = None

    def _current_index(self) -> "_Index":
        with self._lock:
            self._index = self._index or _Index(self._listings)
            return self._index


class _Index:
    """The file and row of each key, in the keys' order."""

    def __init__(self, listings: dict[Path, Arrays]) -> None:
        self.paths = list(listings)
        counts = np.array([len(listing["keys"]) for listing in listings.values()], np.int64)
        keys = np.concatenate([np.empty(0, "S16"), *(listing["keys"] for listing in listings.values())])
        no_face = np.concatenate([np.empty(0, bool), *(listing["no_face"] for listing in listings.values())])
        order = np.argsort(keys, kind="stable")
        self._keys, self.no_face = keys[order], no_face[order]
        self.files = np.repeat(np.arange(len(counts)), counts)[order]
        self.rows = order - (np.cumsum(counts) - counts)[self.files]

    def find(self, keys: Keys) -> NDArray[np.int64]:
        """The place of each key, or -1."""
        if not len(self._keys):
            return np.full(len(keys), -1)
        places = np.searchsorted(self._keys, keys).clip(max=len(self._keys) - 1)
        return np.where(self._keys[places] == keys, places, -1)

    def places(self, keys: Keys) -> NDArray[np.int64]:
        if ((places := self.find(keys)) < 0).any():
            raise EntriesLostError
        return places
