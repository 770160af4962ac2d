"""Flat shapes on a head that can turn."""

import cv2
import numpy as np
from numpy.typing import ArrayLike

from facegauge.demo.people import Shot

SIZE = 112
# Between the eyes and the mouth of the ArcFace template. Shapes are given relative to it.
_CENTRE = np.array([56.0, 72.0])
# OpenCV takes fractions of a pixel as fixed-point integers.
_FRACTION_BITS = 4
_ANGLES = np.linspace(0, 2 * np.pi, 24, endpoint=False)
_CIRCLE = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])


class Canvas:
    """x runs from the middle of the face, y from the top of the picture, and depth towards the viewer.

    The head turns about the plane of the eyes and mouth, so they stay near the template, as after alignment.
    """

    def __init__(self, shot: Shot) -> None:
        self.pixels = np.empty((SIZE, SIZE, 3), np.uint8)
        cv2.rectangle(self.pixels, (0, 0), (SIZE, SIZE), shot.scene.background, cv2.FILLED)
        yaw, pitch, roll = np.radians([shot.yaw, shot.pitch, shot.roll])
        rolled = np.array([[np.cos(roll), np.sin(roll)], [-np.sin(roll), np.cos(roll)]])
        self._turn = np.diag([np.cos(yaw / 1.5), np.cos(pitch)]) @ rolled
        self._per_depth = np.sin([yaw, pitch]) @ rolled
        self._origin = _CENTRE + shot.shift - np.array([0, _CENTRE[1]]) @ self._turn

    def polygon(self, points: ArrayLike, colour: np.ndarray, depth: float = 0) -> None:
        outline = self._project(points, depth)
        cv2.fillPoly(self.pixels, [outline], colour.tolist(), cv2.LINE_AA, _FRACTION_BITS)

    def ellipse(
        self, centre: ArrayLike, radii: ArrayLike, colour: np.ndarray, depth: float = 0, tilt: float = 0
    ) -> None:
        points = _CIRCLE * np.asarray(radii)
        points[:, 1] += tilt * points[:, 0]
        self.polygon(points + np.asarray(centre), colour, depth)

    def line(self, points: ArrayLike, colour: np.ndarray, depth: float = 0) -> None:
        path = self._project(points, depth)
        cv2.polylines(self.pixels, [path], False, colour.tolist(), 1, cv2.LINE_AA, _FRACTION_BITS)

    def _project(self, points: ArrayLike, depth: float) -> np.ndarray:
        flat = np.asarray(points) @ self._turn + (self._origin + depth * self._per_depth)
        return np.array(flat * (1 << _FRACTION_BITS), np.int32)
