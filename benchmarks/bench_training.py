"""Image files to trained weights: `python -m benchmarks training`. With a GPU, it measures that too."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from benchmarks.harness import Comparison
from facegauge.cache.folder import Cache
from facegauge.demo.faces import write_faces
from facegauge.embedding.connection import EmbedderConnection
from facegauge.training.folder import planned_run
from facegauge.training.monitor import Monitor
from facegauge.training.recipe import read_recipe
from facegauge.training.records import RunFiles
from facegauge.training.run import Run, Workshop
from facegauge.training.sets import open_training_set
from facegauge.training.survey import Surveyor
from facegauge.training.team import Team
from tests.training.plain_loop import train_plainly

IMAGES_EACH = 8
# Device, backbone, batch size, identities, target.
CASES = [
    ("cpu", "small", 128, 256, 1.0),
    ("cpu", "mobilefacenet", 32, 16, 1.0),
    ("cpu", "iresnet18", 32, 8, 1.0),
    ("cuda", "iresnet100", 128, 8000, 2.0),
]


def comparison(
    folder: Path, device: str, backbone: str, batch_size: int, identities: int, target: float
) -> Comparison:
    """One epoch. Both write a checkpoint and the weights, and the product also hashes the set."""
    faces = folder / "faces"
    write_faces(faces, seed=0, identities=identities, images_each=IMAGES_EACH)
    entry = {"name": "drawn", "kind": "synthetic", "path": str(faces)}
    recipe = read_recipe({"backbone": backbone, "batch_size": batch_size, "epochs": 1, "datasets": [entry]})
    team, monitor = Team(torch.device(device)), Monitor(visible=False)
    workers = team.default_workers
    surveyor = Surveyor(Cache(folder / "cache"), EmbedderConnection(), workers, monitor.show)
    torch.backends.cudnn.benchmark = True

    def baseline() -> float:
        backbone, losses = train_plainly(
            faces, recipe, workers=workers, device=device, checkpoint=folder / "saved.pt"
        )
        torch.save(backbone.state_dict(), folder / "plain.pt")
        return float(np.mean(losses))

    def product() -> float:
        with ExitStack() as resources:
            out = Path(resources.enter_context(tempfile.TemporaryDirectory(dir=folder)))
            data = open_training_set(recipe.datasets[0], batch_size, surveyor, resources)
            record = planned_run(out, recipe, data.record, seed=0)
            files = RunFiles(out, record.model)
            Run(Workshop(recipe, team, workers, [], monitor), data, record, files).train()
            return float(pd.read_csv(files.history)["value"].mean())

    # A set is checked once for all its runs and epochs.
    with ExitStack() as resources:
        open_training_set(recipe.datasets[0], batch_size, surveyor, resources)
    return Comparison(
        f"Training {backbone} on {identities * IMAGES_EACH:,} images, {device}",
        "a plain PyTorch loop in float32",
        baseline,
        product,
        lambda expected, found: abs(found / expected - 1) < 0.02,
        target,
    )


def comparisons() -> Iterator[Comparison]:
    for case in CASES:
        if case[0] == "cpu" or torch.cuda.is_available():
            with tempfile.TemporaryDirectory() as folder:
                yield comparison(Path(folder), *case)
