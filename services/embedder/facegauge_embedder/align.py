"""An encoded image as an aligned face."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from facegauge_common.fingerprints import fingerprint
from facegauge_common.v1 import embedder_pb2 as pb
from facegauge_embedder import geometry
from facegauge_embedder.decode import Pixels, decode
from facegauge_embedder.failures import NotAlignedError

if TYPE_CHECKING:
    from facegauge_embedder.detectors.detector import Detector

# Raise this when detection or warping changes, so that cached embeddings are not reused.
_ALIGNMENT_VERSION = 1


@dataclass(frozen=True)
class Face:
    pixels: Pixels
    landmarks: geometry.Landmarks | None = None

    def for_input(self, size: tuple[int, int], fit: str) -> Pixels:
        height, width = found = self.pixels.shape[:2]
        if found not in (geometry.FACE_SIZE, size):
            raise NotAlignedError(f"it is {width} x {height} pixels, and an aligned face is 112 x 112")
        return geometry.fit(self.pixels, size, fit)


@dataclass(frozen=True)
class Aligner:
    mode: pb.AlignMode.ValueType
    detector: "Detector | None" = None
    detector_sha256: str = ""

    @property
    def fingerprint(self) -> str:
        return fingerprint("alignment", _ALIGNMENT_VERSION, self.mode, self.detector_sha256)

    def face(self, image: pb.Image) -> Face:
        pixels = decode(image.data)
        if self.mode == pb.ALIGN_MODE_NONE:
            return Face(pixels)
        if self.mode == pb.ALIGN_MODE_RESIZE:
            return Face(geometry.resize(pixels, geometry.FACE_SIZE))
        landmarks = self.detector.landmarks(pixels) if self.detector else np.reshape(image.landmarks, (5, 2))
        return Face(geometry.warp(pixels, landmarks), landmarks)
