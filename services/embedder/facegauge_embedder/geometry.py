"""Warping, scaling and cropping faces."""

from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from facegauge_embedder.decode import Pixels
from facegauge_embedder.failures import NoFaceError

# [5, 2]: x and y of the eyes, the nose and the mouth's corners, left before right as seen.
Landmarks = NDArray[np.float64]

FACE_SIZE = (112, 112)
TEMPLATE: Landmarks = np.array(
    [[38.2946, 51.6963], [73.5318, 51.5014], [56.0252, 71.7366], [41.5493, 92.3655], [70.7299, 92.2041]]
)

# The callers keep every core busy with whole images, so OpenCV's own threads would only compete.
cv2.setNumThreads(1)


def similarity_to_template(landmarks: Landmarks) -> NDArray[np.float64]:
    """The 2 x 3 least-squares similarity, without reflection, from the landmarks to the ArcFace template.

    With points as complex numbers a similarity is z -> az + b, so Umeyama's fit is a linear regression.
    """
    if not np.isfinite(landmarks).all():
        raise NoFaceError("its landmarks are not finite")
    source, target = landmarks @ [1, 1j], TEMPLATE @ [1, 1j]
    centred = source - source.mean()
    spread = np.vdot(centred, centred).real
    if spread < 1e-6:
        raise NoFaceError("its five landmarks are one point")
    a = np.vdot(centred, target - target.mean()) / spread
    b = target.mean() - a * source.mean()
    return np.array([[a.real, -a.imag, b.real], [a.imag, a.real, b.imag]])


def warp(image: Pixels, landmarks: Landmarks) -> Pixels:
    """The aligned face: bilinear, with a black border."""
    return cast(Pixels, cv2.warpAffine(image, similarity_to_template(landmarks), FACE_SIZE))


def resize(image: Pixels, size: tuple[int, int]) -> Pixels:
    """To (height, width): bilinear when it grows, and by area when it shrinks, which avoids aliasing."""
    if image.shape[:2] == size:
        return image
    shrinks = size[0] <= image.shape[0] and size[1] <= image.shape[1]
    return cast(
        Pixels, cv2.resize(image, size[::-1], interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)
    )


def fit(face: Pixels, size: tuple[int, int], how: str) -> Pixels:
    """An aligned face at a model's input size. `how` is a card's `fit`."""
    if how == "resize":
        return resize(face, size)
    scale = max(size[0] / face.shape[0], size[1] / face.shape[1])
    if how == "cover" or scale > 1:
        face = resize(face, (round(face.shape[0] * scale), round(face.shape[1] * scale)))
    top, left = (face.shape[0] - size[0]) // 2, (face.shape[1] - size[1]) // 2
    return face[top : top + size[0], left : left + size[1]]
