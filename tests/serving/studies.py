"""A study that takes a second, and its undisturbed numbers."""

import json
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

import facegauge
from tests import toys

TABLES = ("results", "agreement", "verdicts", "fid")
MODELS, DATASETS, IMAGES_EACH = 4, 3, 48


@dataclass
class SmallStudy:
    file: Path
    models: Path
    undisturbed: Path

    @classmethod
    def write(cls, folder):
        (models := folder / "models").mkdir()
        for index in range(MODELS):
            toys.projection(models / f"m{index}.onnx", seed=index, dimension=3 + 4 * index)
            (models / f"m{index}.yaml").write_text(f"weights: m{index}.onnx")
        datasets = []
        for index, kind in enumerate(["real", "real", "synthetic"]):
            faces = toys.write_people(folder / f"d{index}", IMAGES_EACH // 4, 4, seed=index)
            datasets.append({"name": faces.name, "kind": kind, "path": faces.name, "sample": 120})
        entries = {"models": [f"m{index}" for index in range(MODELS)], "datasets": datasets, "resamples": 100}
        study = cls(folder / "study.yaml", models, folder / "undisturbed")
        study.file.write_text(json.dumps(entries))
        assert not study.run(study.undisturbed, folder / "cache").failed_cells
        return study

    def run(self, out, cache, **options):
        return facegauge.run_study(
            self.file, out, cache=cache, models_folder=self.models, progress=False, **options
        )

    def arguments(self, out, cache, **addresses):
        flags = [f"--{service}={address}" for service, address in addresses.items()]
        return ["run", str(self.file), f"--out={out}", f"--cache={cache}", f"--models={self.models}", *flags]

    def assert_undisturbed(self, out):
        for name in TABLES:
            expected = pd.read_csv(self.undisturbed / f"{name}.csv")
            assert len(expected)
            # A model's output can differ in its last bit with the size of the batch, which FID shows.
            tolerance = {"rtol": 1e-4} if name == "fid" else {"check_exact": True}
            pd.testing.assert_frame_equal(pd.read_csv(out / f"{name}.csv"), expected, **tolerance)
        assert (out / "report.html").read_text().rstrip().endswith("</html>")
