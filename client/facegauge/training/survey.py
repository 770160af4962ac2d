"""Reads every image of a set before training: aligns it where asked, and finds those that cannot be used.

The outcome is cached by the images' contents, so that a set is decoded and aligned once for all runs.
"""

import hashlib
import json
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from facegauge.cache.entries import read_entry, write_entry
from facegauge.cache.folder import Cache
from facegauge.datasets.containers.reading import Place, Ranges, Reader
from facegauge.datasets.images import DIGEST_BYTES, Digests, ImageSet, content_digest
from facegauge.datasets.names import Positions
from facegauge.embedding.aligning import AlignedImage, align_images
from facegauge.embedding.connection import EmbedderConnection, ServedAlignment
from facegauge.training.workers import in_workers, pieces
from facegauge_common.errors import InvalidInputError
from facegauge_common.files import atomic_path, make_private_folder
from facegauge_common.fingerprints import fingerprint
from facegauge_common.v1 import embedder_pb2 as pb
from facegauge_embedder.decode import Pixels, decode
from facegauge_embedder.failures import UnreadableError
from facegauge_embedder.geometry import FACE_SIZE

_FORMAT = "training survey 1"
_ARRAYS = ("looks", "offsets", "sizes", "failures")

Looks = NDArray[np.uint64]


@dataclass(frozen=True, eq=False)
class Survey:
    # Gives an aligned face's file, by the image's index.
    read: Reader
    # Why each image that has no usable face has none.
    failures: dict[int, str]
    looks: Looks

    @property
    def usable(self) -> Positions:
        return np.setdiff1d(np.arange(len(self.looks)), list(self.failures), assume_unique=True)


@dataclass(frozen=True)
class Surveyor:
    cache: Cache
    embedder: EmbedderConnection
    workers: int
    # Takes what is being done, how much of it is done, and how much there is.
    show: Callable[[str, int, int], None]

    def digests(self, name: str, images: ImageSet) -> Digests:
        joined = bytearray()
        for part in in_workers(partial(_digests, images), pieces(np.arange(len(images))), self.workers):
            joined += part
            self.show(f"Reading {name}", len(joined) // DIGEST_BYTES, len(images))
        return np.frombuffer(joined, f"V{DIGEST_BYTES}")

    def survey(self, name: str, images: ImageSet, digests: Digests, alignment: ServedAlignment) -> Survey:
        key = fingerprint(_FORMAT, hashlib.sha256(digests.tobytes()).hexdigest(), alignment.fingerprint)
        folder = self.cache.results_folder / key
        index, faces = folder / "survey.npz", folder / "faces"
        aligns = alignment.message.mode != pb.ALIGN_MODE_NONE
        found = read_entry(index, *_ARRAYS)
        if found is None or (
            aligns and not (faces.exists() and faces.stat().st_size == found["sizes"].sum())
        ):
            found = self._align(name, images, alignment, faces) if aligns else self._decode(name, images)
            write_entry(index, found)
        # Pruning goes by this time.
        os.utime(folder)
        read = Ranges(Place(faces), found["offsets"], found["sizes"]) if aligns else partial(_read, images)
        return Survey(read, dict(json.loads(found["failures"].tobytes())), found["looks"])

    def _decode(self, name: str, images: ImageSet) -> dict[str, NDArray[Any]]:
        looks, failures = np.zeros(len(images), np.uint64), {}
        for part in in_workers(partial(_looks, name, images), pieces(np.arange(len(images))), self.workers):
            for index, outcome in part:
                if isinstance(outcome, str):
                    failures[index] = outcome
                else:
                    looks[index] = outcome
            self.show(f"Checking {name}", part[-1][0] + 1, len(images))
        return _arrays(looks, np.empty((2, 0), np.int64), failures)

    def _align(
        self, name: str, images: ImageSet, alignment: ServedAlignment, path: Path
    ) -> dict[str, NDArray[Any]]:
        looks, ranges, failures = np.zeros(len(images), np.uint64), np.zeros((2, len(images)), np.int64), {}
        make_private_folder(path.parent)
        with atomic_path(path) as partial_path, partial_path.open("wb") as file:
            # In order, so that two processes that align one set write the same file.
            for face in _in_order(align_images(self.embedder, images, alignment)):
                if face.failure is None:
                    ranges[:, face.index] = file.tell(), file.write(face.png)
                    looks[face.index] = look_of(decode(face.png))
                else:
                    failures[face.index] = face.failure.reason
                self.show(f"Aligning {name}", face.index + 1, len(images))
        return _arrays(looks, ranges, failures)


def look_of(face: Pixels) -> int:
    """The signs of 64 low frequencies. Most copies of an image keep them when they are encoded again."""
    grey = cv2.resize(
        cv2.cvtColor(face, cv2.COLOR_RGB2GRAY).astype(np.float32), (28, 28), None, 0, 0, cv2.INTER_AREA
    )
    return int.from_bytes(np.packbits(cv2.dct(grey)[1:9, 1:9] > 0).tobytes())


def _in_order(faces: Iterator[AlignedImage]) -> Iterator[AlignedImage]:
    early, due = {}, 0
    for face in faces:
        early[face.index] = face
        while due in early:
            yield early.pop(due)
            due += 1


def _arrays(looks: Looks, ranges: Positions, failures: dict[int, str]) -> dict[str, NDArray[Any]]:
    text = np.frombuffer(json.dumps(sorted(failures.items())).encode(), np.uint8)
    return dict(zip(_ARRAYS, (looks, *ranges, text), strict=True))


def _read(images: ImageSet, index: int) -> bytes:
    return images.read([index])[0]


def _digests(images: ImageSet, indices: Positions) -> bytes:
    return b"".join(content_digest(_read(images, index)) for index in indices)


def _looks(name: str, images: ImageSet, indices: Positions) -> list[tuple[int, int | str]]:
    """Each image's look, or why it has none."""
    outcomes: list[tuple[int, int | str]] = []
    for index in indices.tolist():
        try:
            face = decode(_read(images, index))
        except UnreadableError as error:
            outcomes.append((index, str(error)))
            continue
        if face.shape[:2] != FACE_SIZE:
            raise InvalidInputError(
                f"{images.names[index]} in {name} is {face.shape[1]} x {face.shape[0]} pixels, and an "
                "aligned face is 112 x 112. Give the dataset `align: detect` for photos, or `align: resize` "
                "for faces that are aligned at another size."
            )
        outcomes.append((index, look_of(face)))
    return outcomes
