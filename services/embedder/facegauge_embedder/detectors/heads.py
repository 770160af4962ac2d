"""What the outputs of YuNet and RetinaFace mean."""

import functools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Outputs = dict[str, NDArray[np.float32]]

STRIDES = (8, 16, 32)
_RETINAFACE_ANCHOR_SIDES = ((16, 32), (64, 128), (256, 512))
_RETINAFACE_CENTRE_VARIANCE, _RETINAFACE_SIZE_VARIANCE = 0.1, 0.2


@dataclass(frozen=True)
class Candidates:
    """Every anchor's guess, in the pixels of the network's input."""

    confidence: NDArray[np.float32]  # [n]
    centres: NDArray[np.float32]  # [n, 2]
    sizes: NDArray[np.float32]  # [n, 2]
    landmarks: NDArray[np.float32]  # [n, 5, 2]


@dataclass(frozen=True)
class Head:
    # Subtracted from the BGR pixels.
    mean: tuple[float, float, float]
    read: Callable[[Outputs, int, int], Candidates]


def recognise(outputs: Outputs) -> Head | None:
    if all(f"{kind}_{stride}" in outputs for kind in ("cls", "obj", "bbox", "kps") for stride in STRIDES):
        return Head((0, 0, 0), _read_yunet)
    if sorted(output.shape[-1] for output in outputs.values()) == [2, 4, 10]:
        return Head((104, 117, 123), _read_retinaface)
    return None


@functools.lru_cache(maxsize=256)
def _cells(height: int, width: int) -> NDArray[np.float32]:
    """Column, row and stride of each cell of the three feature maps, row by row."""
    levels = []
    for stride in STRIDES:
        rows, columns = np.indices((-(-height // stride), -(-width // stride))).reshape(2, -1)
        levels.append(np.stack([columns, rows, np.full_like(rows, stride)], axis=1))
    return np.concatenate(levels).astype(np.float32)


def _read_yunet(outputs: Outputs, height: int, width: int) -> Candidates:
    face, objectness, box, points = (
        np.concatenate([outputs[f"{kind}_{stride}"][0] for stride in STRIDES])
        for kind in ("cls", "obj", "bbox", "kps")
    )
    corner, stride = np.split(_cells(height, width), [2], axis=1)
    return Candidates(
        confidence=np.sqrt(face.clip(0, 1) * objectness.clip(0, 1))[:, 0],
        centres=(corner + box[:, :2]) * stride,
        sizes=np.exp(box[:, 2:]) * stride,
        landmarks=(corner[:, None] + points.reshape(-1, 5, 2)) * stride[:, None],
    )


def _read_retinaface(outputs: Outputs, height: int, width: int) -> Candidates:
    by_width = {output.shape[-1]: output[0] for output in outputs.values()}
    classes, box, points = by_width[2], by_width[4], by_width[10]
    if not np.allclose(classes.sum(axis=1), 1, atol=1e-2):
        # Exported without its last softmax.
        classes = np.exp(classes - np.logaddexp.reduce(classes, axis=1, keepdims=True))
    corner, stride = np.split(_cells(height, width), [2], axis=1)
    sides = np.array(_RETINAFACE_ANCHOR_SIDES, np.float32)[np.searchsorted(STRIDES, stride[:, 0])].reshape(
        -1, 1
    )
    anchors = np.repeat((corner + np.float32(0.5)) * stride, 2, axis=0)
    step = sides * np.float32(_RETINAFACE_CENTRE_VARIANCE)
    return Candidates(
        confidence=classes[:, 1],
        centres=anchors + box[:, :2] * step,
        sizes=sides * np.exp(box[:, 2:] * np.float32(_RETINAFACE_SIZE_VARIANCE)),
        landmarks=anchors[:, None] + points.reshape(-1, 5, 2) * step[:, None],
    )
