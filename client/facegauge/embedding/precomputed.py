"""Embeddings that were computed elsewhere, matched to a benchmark's images by name."""

import unicodedata
from collections.abc import Sequence
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from facegauge.datasets.benchmark import Benchmark
from facegauge.embedding.calls import Indices
from facegauge.embedding.rows import Embeddings, Rows
from facegauge.tables import read_text
from facegauge_common.errors import InvalidInputError, NotFoundError, some_of
from facegauge_embedder.weights import identify

_NAME_KEYS = ("names", "paths", "images", "files", "filenames", "keys")
_ROW_KEYS = ("embeddings", "features", "feats", "vectors")
_IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".pgm", ".ppm", ".webp", ".tif", ".tiff", ".gif", ".jp2")
_AMBIGUOUS = -1


class EmbeddingsFile:
    """An .npz of `names`, `embeddings` and optionally `mirrored`, or an .npy with a .txt of names."""

    def __init__(self, path: Path, names_file: Path | None = None) -> None:
        self._path, self._names_file = path, names_file or path.with_suffix(".txt")
        if not path.is_file():
            raise NotFoundError(f"The embeddings file {path} does not exist. Check the path.")
        self.sha256 = identify(path).sha256
        self._names, views = self._load()
        self.dimension: int = views[0].shape[1]
        self.has_mirror = len(views) > 1
        self._claimed = np.zeros(len(self._names), "S16")

    def match(self, benchmark: Benchmark) -> Indices:
        """The row of each image. Names may differ in their leading folders, slashes and extension."""
        names: list[str] = benchmark.images.names.tolist()
        rows = _match(names, self._names)
        if absent := [name for name, row in zip(names, rows, strict=True) if row < 0]:
            raise InvalidInputError(
                f"{self._path.name} has no single row for these images of {benchmark.spec.name}: "
                f"{some_of(absent)}. "
                f"Its names look like '{self._names[0]}'. Name each row by its image's path in the dataset."
            )
        return rows

    def claim(self, rows: Indices, benchmark: Benchmark) -> None:
        """Refuses a row that would stand for two different images, in this dataset or with an earlier one."""
        digests, claimed = benchmark.digests.view("S16"), self._claimed.copy()
        earlier = claimed[rows]
        claimed[rows] = digests
        if (clash := (claimed[rows] != digests) | ((earlier != b"") & (earlier != digests))).any():
            raise InvalidInputError(
                f"The row '{self._names[rows[clash.argmax()]]}' of {self._path.name} fits two different "
                "images. "
                "Name rows by their whole paths, and give each dataset its own file: `embeddings: "
                "{NAME: FILE}`."
            )
        self._claimed = claimed

    def embeddings(self, rows: Indices, *, mirror: bool) -> Embeddings:
        views = self._load()[1][: 2 if mirror else 1]
        return Embeddings(
            [partial(self._read, view, rows) for view in views], lambda images: np.zeros(len(images), bool)
        )

    def _read(self, view: NDArray[Any], rows: Indices, images: Indices) -> Rows:
        found = view[rows[images]].astype(np.float32)
        if (bad := ~(np.isfinite(found).all(axis=1) & found.any(axis=1))).any():
            name = self._names[rows[images][bad.argmax()]]
            raise InvalidInputError(
                f"The row '{name}' of {self._path.name} is NaN, infinite or zero. Compute it again."
            )
        return found

    def _load(self) -> tuple[list[str], list[NDArray[Any]]]:
        try:
            content = np.load(self._path, mmap_mode="r", allow_pickle=False)
            if isinstance(content, np.ndarray):
                names, views = self._listed_names(), [content]
            else:
                with content:
                    names, views = self._named_arrays(content)
        except (ValueError, EOFError, BadZipFile) as error:
            raise InvalidInputError(
                f"{self._path.name} cannot be read as plain NumPy arrays ({str(error)[:60]}). Save it with "
                "np.savez(file, names=np.array(names, dtype=str), embeddings=rows)."
            ) from None
        for view in views:
            if (
                view.ndim != 2
                or view.dtype.kind not in "fiu"
                or view.shape != (len(names), views[0].shape[-1])
                or not names
            ):
                raise InvalidInputError(
                    f"{self._path.name} has {len(names):,} names, but rows of shape {view.shape} and type "
                    f"{view.dtype}. Give one row of numbers for each name."
                )
        return names, views

    def _listed_names(self) -> list[str]:
        if not self._names_file.is_file():
            raise NotFoundError(
                f"{self._path.name} has no image names. List them, one a line, in {self._names_file}."
            )
        return [line.strip() for line in read_text(self._names_file).split("\n") if line.strip()]

    def _named_arrays(self, content: Any) -> tuple[list[str], list[NDArray[Any]]]:
        names_key, rows_key = (
            next((key for key in keys if key in content), None) for keys in (_NAME_KEYS, _ROW_KEYS)
        )
        if not rows_key:
            raise InvalidInputError(
                f"{self._path.name} holds {some_of(content.files)}. "
                "It needs the arrays `names` and `embeddings`."
            )
        views = [content[key] for key in (rows_key, "mirrored") if key in content]
        if not names_key:
            return self._listed_names(), views
        names = content[names_key].ravel().tolist()
        return [name.decode() if isinstance(name, bytes) else str(name) for name in names], views


def _match(wanted: Sequence[str], offered: Sequence[str]) -> Indices:
    """For each name, the row with that path, or else the only one that differs in its leading folders."""
    whole: dict[tuple[str, ...], int] = {}
    endings: dict[tuple[str, ...], int] = {}
    for row, parts in enumerate(map(_parts, offered)):
        whole[parts] = _AMBIGUOUS if parts in whole else row
        for start in range(1, len(parts)):
            endings[parts[start:]] = _AMBIGUOUS if parts[start:] in endings else row

    def find(parts: tuple[str, ...]) -> int:
        if parts not in whole and parts in endings:
            return endings[parts]
        return next(
            (whole[parts[start:]] for start in range(len(parts)) if parts[start:] in whole), _AMBIGUOUS
        )

    return np.array([find(_parts(name)) for name in wanted])


def _parts(name: str) -> tuple[str, ...]:
    path = PurePosixPath(unicodedata.normalize("NFC", name).replace("\\", "/"))
    return (path.with_suffix("") if path.suffix.lower() in _IMAGE_SUFFIXES else path).parts
