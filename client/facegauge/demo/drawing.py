"""One shot as a 112 x 112 picture, with the eyes, nose and mouth near the ArcFace template."""

import math

import cv2
import numpy as np

from facegauge.demo.canvas import SIZE, Canvas
from facegauge.demo.people import Person, Scene, Shot

_EYE_X, _EYE_Y, _NOSE_Y, _MOUTH_X, _MOUTH_Y = 17.6, 51.6, 71.7, 14.6, 92.3
_SIDES = (-1, 1)
_ACROSS = np.linspace(-1, 1, 15)
_ARCH = 1 - _ACROSS**2
_DARK = np.array([28.0, 24, 26])
_ROWS, _COLUMNS = np.mgrid[-0.5 : 0.5 : SIZE * 1j, -0.5 : 0.5 : SIZE * 1j].astype(np.float32)


def draw(shot: Shot) -> np.ndarray:
    """A (112, 112, 3) uint8 picture in OpenCV's order: blue, green, red."""
    canvas, person = Canvas(shot), shot.person
    skin = _blend((48, 72, 112), (188, 208, 242), person.skin_tone) + person.skin_warmth * np.array(
        [-5, -1, 4]
    )
    hair = _blend((18, 20, 24), (120, 150, 175), person.hair_tone - 0.7)
    hair *= 1 + person.hair_warmth * np.array([-0.15, -0.04, 0.12])
    _head(canvas, shot, skin, hair)
    for side in _SIDES:
        _eye(canvas, person, side, skin, hair)
    _mouth(canvas, shot, skin)
    _nose(canvas, person, skin)
    _occluder(canvas, shot)
    return _lit(cv2.GaussianBlur(canvas.pixels, (3, 3), 0.6), shot.scene)


def _blend(low: tuple[int, int, int], high: tuple[int, int, int], trait: float) -> np.ndarray:
    share = 1 / (1 + math.exp(-1.3 * trait))
    return np.array([dark + share * (light - dark) for dark, light in zip(low, high, strict=True)])


def _head(canvas: Canvas, shot: Shot, skin: np.ndarray, hair: np.ndarray) -> None:
    person = shot.person
    width = 39 + 2.2 * person.face_width
    length = 62 + 20 * person.hair_length
    canvas.ellipse((0, 128), (70, 22), np.array(shot.scene.clothes), depth=-24)
    canvas.ellipse((0, length / 2 + 14), (width + 8, length / 2 + 18), hair, depth=-22)
    canvas.ellipse((0, 104), (24, 24), 0.72 * skin, depth=-22)
    for side in _SIDES:
        canvas.ellipse((side * (width + 1), 62), (5, 10), 0.85 * skin, depth=-20)

    x = width * np.sin(_ACROSS * np.pi / 2)
    roundness = np.cos(_ACROSS * np.pi / 2).clip(0)
    jaw = np.column_stack([x, 56 + (55 + 1.8 * person.chin) * roundness ** (0.85 + 0.12 * person.jaw)])
    face = np.vstack([jaw, np.column_stack([-x, 56 - 50 * roundness**0.7])])
    canvas.polygon(face, 0.88 * skin, depth=-14)
    canvas.polygon(face * (0.88, 0.98), skin, depth=-9)
    for side in _SIDES:
        canvas.ellipse(
            (side * 22, 72), (8, 6), skin * (1 - person.cheeks * np.array([0.04, 0.04, 0])), depth=-4
        )
    if person.beard > 0.6:
        cover = min(0.8, 0.6 * (person.beard - 0.6))
        edge = np.column_stack([-0.9 * x, 66 + 16 * roundness**0.5])
        canvas.polygon(np.vstack([jaw * (0.95, 1), edge]), (1 - cover) * skin + cover * hair, depth=-9)

    top = np.column_stack([1.08 * x, 50 - 52 * roundness**0.7])
    fringe = 50 - (27 + 4 * person.hairline + 6 * person.parting * _ACROSS) * roundness**0.45
    canvas.polygon(np.vstack([top, np.column_stack([-x, fringe])]), hair, depth=-13)


def _eye(canvas: Canvas, person: Person, side: int, skin: np.ndarray, hair: np.ndarray) -> None:
    centre = (side * (_EYE_X + 0.8 * person.eye_spacing), _EYE_Y)
    width, opening = 7 + 0.8 * person.eye_width, 3.1 + 0.6 * person.eye_opening
    tilt = side * 0.09 * person.eye_tilt
    canvas.ellipse((centre[0], _EYE_Y - 0.9), (width + 1, opening + 0.9), 0.5 * skin, tilt=tilt)
    canvas.ellipse(centre, (width, opening), np.array([232, 234, 238]), tilt=tilt)
    canvas.ellipse(centre, (2.9, min(2.9, opening)), _blend((20, 38, 70), (170, 140, 80), person.iris - 0.5))
    canvas.ellipse(centre, (0.9, 0.9), _DARK)

    x = centre[0] + 9.5 * _ACROSS
    y = 42 - 1.5 * person.brow_height - 2 * _ARCH + side * 1.3 * person.brow_tilt * _ACROSS
    weight = (2.3 + 0.8 * person.brow_weight) * np.sqrt(_ARCH)
    canvas.polygon(_band(x, y - weight, y), 0.7 * hair, depth=2)


def _nose(canvas: Canvas, person: Person, skin: np.ndarray) -> None:
    width, tip = 7 + 1.3 * person.nose_width, _NOSE_Y + 1.2 * person.nose_length
    canvas.polygon([(-2.5, 52), (2.5, 52), (width - 1, tip), (1 - width, tip)], 0.9 * skin, depth=5)
    canvas.ellipse((0, tip + 1.5), (width, 3.6), 0.78 * skin, depth=6)
    for side in _SIDES:
        canvas.ellipse((side * 0.55 * width, tip + 3), (1.7, 0.8), 0.4 * skin, depth=6)
    canvas.ellipse((0, tip - 1), (0.5 * width, 3.2), 1.04 * skin, depth=12)


def _mouth(canvas: Canvas, shot: Shot, skin: np.ndarray) -> None:
    person = shot.person
    x = (_MOUTH_X + 1.3 * person.mouth_width) * _ACROSS
    y = _MOUTH_Y + shot.smile * (3 * _ARCH - 1)
    weight = (2.8 + 0.8 * person.lip_weight) * _ARCH
    gap = 3 * max(0, shot.smile - 0.4) * _ARCH
    lips = skin * (np.array([0.68, 0.62, 0.86]) + person.lip_tone * np.array([0.05, 0.07, 0.02]))
    canvas.polygon(_band(x, y - gap - 0.8 * weight, y + gap + 1.2 * weight), lips, depth=1)
    if gap.any():
        canvas.polygon(_band(0.85 * x, y - gap, y + gap / 2), np.array([222, 228, 232]), depth=1)
    else:
        canvas.line(np.column_stack([x, y]), 0.55 * lips, depth=1)


def _band(x: np.ndarray, top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return np.vstack([np.column_stack([x, top]), np.column_stack([x, bottom])[::-1]])


def _occluder(canvas: Canvas, shot: Shot) -> None:
    if shot.occlusion == "sunglasses":
        canvas.line([(-38, 48), (38, 48)], _DARK, depth=3)
        for side in _SIDES:
            canvas.ellipse((side * 18, 52), (13.5, 9.5), _DARK, depth=4)
    elif shot.occlusion == "mask":
        canvas.polygon(_band(33 * _ACROSS, 72 - 8 * _ARCH, 92 + 19 * _ARCH), np.array([225, 205, 165]))
    elif shot.occlusion == "card":
        x, y = shot.occluder_position
        corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * (16, 13) + (x - SIZE / 2, y)
        canvas.polygon(corners, 255 - np.array(shot.scene.clothes))


def _lit(pixels: np.ndarray, scene: Scene) -> np.ndarray:
    gain = 1 + scene.slope[0] * _COLUMNS + scene.slope[1] * _ROWS
    return cv2.multiply(pixels, cv2.merge([gain * part for part in scene.cast]), dtype=cv2.CV_8U)
