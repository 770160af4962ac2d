"""The demonstration study: its models, its sets of faces and its study file."""

from dataclasses import dataclass
from pathlib import Path

import yaml

from facegauge.demo.faces import write_faces
from facegauge.demo.models import write_models
from facegauge.demo.people import Variation
from facegauge_common.errors import InvalidInputError
from facegauge_common.files import write_text

TITLE = "A demonstration on drawn faces"
NOTE = (
    "This is a demonstration. Every face was drawn by facegauge, including those in the sets that play the "
    "part of real benchmarks, and the models are toys fitted to other drawn people. The pipeline and the "
    "statistics are the real ones, but these numbers say nothing about real faces, models or datasets. One "
    "model (corner-3) and one dataset (Own-scene) are bad on purpose."
)


@dataclass(frozen=True)
class DemoSet:
    name: str
    kind: str
    variation: Variation
    diversity: float = 1.0
    # The attributes to give error rates by.
    groups: tuple[str, ...] = ()

    def entry(self) -> dict[str, object]:
        entry: dict[str, object] = {"name": self.name, "kind": self.kind, "path": f"faces/{self.name}"}
        if self.groups:
            entry |= {"attributes": f"faces/{self.name}.csv", "groups": list(self.groups)}
        return entry


SETS = (
    DemoSet("Everyday", "real", Variation(pose=0.4, light=0.4, occlusion=0.05, ageing=0.25)),
    DemoSet(
        "Cross-pose", "real", Variation(pose=0.75, light=0.4, occlusion=0.05, ageing=0.25), groups=("pose",)
    ),
    DemoSet("Cross-age", "real", Variation(pose=0.45, light=0.5, occlusion=0.1, ageing=0.5)),
    DemoSet("Faithful", "synthetic", Variation(pose=0.55, light=0.45, occlusion=0.07, ageing=0.35)),
    DemoSet(
        "Lookalikes", "synthetic", Variation(pose=0.15, light=0.8, occlusion=0, ageing=0.1), diversity=0.35
    ),
    # The poor benchmark: the light and the background say more about who it is than the face does.
    DemoSet(
        "Own-scene", "synthetic", Variation(pose=0.6, light=1.4, ageing=0.8, own_scene=True), diversity=0.1
    ),
)

_IDENTITIES, _IMAGES_EACH = 70, 6
# Raise it when the drawing, the sets or the models change, so that old folders are drawn again.
_VERSION = 1
_STAMP = ".facegauge-demo"
_PARTS = ("models", "faces", "study.yaml", "drawn", "published")


def write_material(folder: Path, seed: int = 0) -> Path:
    """Writes `models/`, `faces/` and `study.yaml`, unless they are there, and returns the study file."""
    stamp, study = folder / _STAMP, folder / "study.yaml"
    finished = f"version {_VERSION}, seed {seed}\n"
    taken = [part for part in _PARTS if (folder / part).exists()]
    if not stamp.exists() and taken:
        raise InvalidInputError(
            f"{folder / taken[0]} exists and was not written by the demo. Give --out a new or empty folder."
        )
    if stamp.exists() and stamp.read_text() == finished and {"models", "faces", study.name} <= set(taken):
        return study

    folder.mkdir(parents=True, exist_ok=True)
    write_text(stamp, "unfinished\n")
    training_seed = seed * (len(SETS) + 1)
    cards = write_models(folder / "models", seed=training_seed)
    for number, demo_set in enumerate(SETS, start=1):
        write_faces(
            folder / "faces" / demo_set.name,
            seed=training_seed + number,
            identities=_IDENTITIES,
            images_each=_IMAGES_EACH,
            variation=demo_set.variation,
            diversity=demo_set.diversity,
            attributes=folder / "faces" / f"{demo_set.name}.csv",
        )
    entries = {
        "title": TITLE,
        "note": NOTE,
        "seed": seed,
        "models": [{**card, "weights": f"models/{card['weights']}"} for card in cards],
        "datasets": [each.entry() for each in SETS],
        "fid": {"model": "edges-32"},
    }
    write_text(study, yaml.safe_dump(entries, sort_keys=False))
    write_text(stamp, finished)
    return study
