"""Finding the landmarks of an image's main face."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from facegauge_common.errors import ModelError
from facegauge_embedder.backends import onnx_file
from facegauge_embedder.backends.onnx_session import explained, open_session
from facegauge_embedder.decode import Pixels
from facegauge_embedder.detectors import heads
from facegauge_embedder.failures import NoFaceError
from facegauge_embedder.geometry import Landmarks, resize

MIN_CONFIDENCE = 0.6
_SAME_FACE_OVERLAP = 0.3
# The landmarks of a face that the network sees smaller than this are too coarse to align by.
_SHARP_FACE_SIDE = 48


@dataclass(frozen=True)
class _Attempt:
    longest_side: int
    # A border on every side, because detectors miss a face that fills the image.
    padding: int


# Benchmark images show one large face. Below 256 pixels, YuNet's landmarks on profiles get worse.
_ATTEMPTS = (_Attempt(256, 32), _Attempt(128, 48), _Attempt(64, 32), _Attempt(576, 32))


@dataclass(frozen=True)
class _Detection:
    """In the image's own pixels."""

    landmarks: Landmarks
    centre: NDArray[np.float64]
    side: float
    is_sharp: bool


class Detector:
    def __init__(self, path: Path) -> None:
        self._name = path.name
        model = onnx_file.read(path)
        graph = model.graph
        shape = onnx_file.declared_shape(graph.input[0]) if len(graph.input) == 1 else []
        if len(shape) != 4 or shape[1] != 3:
            raise self._unknown()
        # Both networks are convolutions alone, so a size fixed at export is usually only a label.
        for value in (*graph.input, *graph.output):
            value.type.tensor_type.ClearField("shape")
        self._input, self._outputs = graph.input[0].name, [output.name for output in graph.output]
        with explained(self._name):
            self._session = open_session(model)
            declared = (shape[2] or 160, shape[3] or 160)
            head = heads.recognise(self._run(np.zeros((*declared, 3), np.float32)))
        if head is None:
            raise self._unknown()
        self._head = head
        self._fixed_size = None if self._runs_at((96, 192)) else declared

    def landmarks(self, image: Pixels) -> Landmarks:
        small = None
        for attempt in _ATTEMPTS:
            face = self._detect(image, attempt)
            if face and face.is_sharp:
                return face.landmarks
            small = face or small
        if not small:
            raise NoFaceError("no face was found")
        left, top = (small.centre - small.side).clip(0, np.array(image.shape[1::-1]) - 1).astype(int)
        side = max(1, round(2 * small.side))
        closer = self._detect(image[top : top + side, left : left + side], _ATTEMPTS[0])
        return closer.landmarks + np.array([left, top]) if closer else small.landmarks

    def _detect(self, image: Pixels, attempt: _Attempt) -> _Detection | None:
        canvas, scale = self._canvas(image, attempt)
        with explained(self._name):
            found = self._candidates(canvas)
        if not (found.confidence > MIN_CONFIDENCE).any():
            return None
        main = _main_face(found, attempt.padding + scale * image.shape[1::-1] / 2)
        return _Detection(
            landmarks=(found.landmarks[main] - attempt.padding) / scale,
            centre=(found.centres[main] - attempt.padding) / scale,
            side=float((found.sizes[main] / scale).max()),
            is_sharp=found.sizes[main].max() >= _SHARP_FACE_SIDE,
        )

    def _canvas(self, image: Pixels, attempt: _Attempt) -> tuple[Pixels, Landmarks]:
        """The image scaled and padded, and its scale in x and y."""
        shape, padding = np.array(image.shape[:2]), attempt.padding
        factor = attempt.longest_side / shape.max()
        if self._fixed_size:
            factor = min(factor, ((np.array(self._fixed_size) - padding) / shape).min())
        height, width = (max(1, round(side * factor)) for side in shape)
        stride = heads.STRIDES[-1]
        size = self._fixed_size or tuple(
            -(-(side + 2 * padding) // stride) * stride for side in (height, width)
        )
        canvas = np.zeros((*size, 3), np.uint8)
        canvas[padding : padding + height, padding : padding + width] = resize(image, (height, width))
        return canvas, np.array([width, height]) / shape[::-1]

    def _candidates(self, canvas: Pixels) -> heads.Candidates:
        bgr = np.subtract(canvas[..., ::-1], self._head.mean, dtype=np.float32)
        return self._head.read(self._run(bgr), *canvas.shape[:2])

    def _run(self, bgr: NDArray[np.float32]) -> heads.Outputs:
        values = self._session.run(None, {self._input: np.ascontiguousarray(bgr.transpose(2, 0, 1)[None])})
        return dict(zip(self._outputs, values, strict=True))

    def _runs_at(self, size: tuple[int, int]) -> bool:
        try:
            self._candidates(np.zeros((*size, 3), np.uint8))
        except Exception:  # However it fails at another size, the declared one has worked.
            return False
        return True

    def _unknown(self) -> ModelError:
        return ModelError(
            f"{self._name} is not a known face detector. Name an ONNX file of YuNet, or of RetinaFace with "
            "three outputs (boxes, classes and landmarks)."
        )


def _main_face(found: heads.Candidates, image_centre: Landmarks) -> int:
    """insightface's rule: the most area, less twice the squared distance from the image's centre."""
    sure = np.flatnonzero(found.confidence > MIN_CONFIDENCE)
    boxes = np.hstack([found.centres[sure] - found.sizes[sure] / 2, found.sizes[sure]])
    faces = sure[
        np.asarray(cv2.dnn.NMSBoxes(boxes.tolist(), found.confidence[sure].tolist(), 0, _SAME_FACE_OVERLAP))
    ]
    prominence = found.sizes[faces].prod(axis=1) - 2 * ((found.centres[faces] - image_centre) ** 2).sum(
        axis=1
    )
    return int(faces[prominence.argmax()])
