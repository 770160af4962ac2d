"""Sets of drawn faces, written as a folder per identity."""

from pathlib import Path

import cv2
import pandas as pd

from facegauge.demo.drawing import draw
from facegauge.demo.people import Shot, Variation, shots_of
from facegauge.tables import write_table

__all__ = ["Variation", "write_faces"]

_ORDINARY = Variation()
_TURNED_DEGREES = 15


def write_faces(
    folder: Path,
    *,
    seed: int,
    identities: int,
    images_each: int,
    variation: Variation = _ORDINARY,
    diversity: float = 1.0,
    attributes: Path | None = None,
) -> list[Path]:
    """Writes `folder/id0000/id0000_0001.jpg` and so on, and returns those paths.

    The same arguments give the same bytes, and sets with different seeds share no person. A `diversity`
    under 1 makes the people more alike. `attributes` names a CSV file for each picture's pose, light and
    occlusion.
    """
    paths, rows = [], []
    for identity in range(identities):
        name = f"id{identity:04d}"
        (folder / name).mkdir(parents=True, exist_ok=True)
        for number, shot in enumerate(shots_of(seed, identity, images_each, variation, diversity), start=1):
            image = f"{name}/{name}_{number:04d}.jpg"
            (folder / image).write_bytes(cv2.imencode(".jpg", draw(shot))[1].tobytes())
            paths.append(folder / image)
            rows.append({"image": image, "identity": name, **_attributes(shot)})
    if attributes:
        write_table(pd.DataFrame(rows), attributes)
    return paths


def _attributes(shot: Shot) -> dict[str, str | float]:
    return {
        "yaw": round(shot.yaw, 1),
        "pitch": round(shot.pitch, 1),
        "pose": "turned" if abs(shot.yaw) > _TURNED_DEGREES else "frontal",
        "brightness": round(sum(shot.scene.cast) / 3, 2),
        "occlusion": shot.occlusion or "clear",
    }
