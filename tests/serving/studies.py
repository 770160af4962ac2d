"""A small study, and its undisturbed numbers."""

import json
from functools import cached_property

import pandas as pd

import facegauge
from tests import toys

TABLES = ("results", "agreement", "verdicts", "fid")
MODELS, DATASETS = 4, 3


class SmallStudy:
    def __init__(self, folder):
        self.file, self.models, self.out = folder / "study.yaml", folder / "models", folder / "undisturbed"
        self.models.mkdir()
        for index in range(MODELS):
            toys.projection(self.models / f"m{index}.onnx", seed=index, dimension=3 + 4 * index)
            (self.models / f"m{index}.yaml").write_text(f"weights: m{index}.onnx")
        datasets = []
        for index, kind in enumerate(["real", "real", "synthetic"]):
            faces = toys.write_people(folder / f"d{index}", people=12, seed=index)
            datasets.append({"name": faces.name, "kind": kind, "path": faces.name, "sample": 120})
        entries = {"models": [f"m{index}" for index in range(MODELS)], "datasets": datasets, "resamples": 100}
        self.file.write_text(json.dumps(entries))

    @cached_property
    def undisturbed(self):
        return self.run(self.file.with_name("cache"), self.out)

    def run(self, cache, out=None, **options):
        return facegauge.run_study(
            self.file, out, cache=cache, models_folder=self.models, progress=False, **options
        )

    def arguments(self, cache, out, **addresses):
        flags = [f"--{service}={address}" for service, address in addresses.items()]
        return ["run", str(self.file), f"--out={out}", f"--cache={cache}", f"--models={self.models}", *flags]

    def assert_undisturbed(self, result):
        assert not result.failed_cells
        for name in TABLES:
            _assert_same(getattr(result, name), getattr(self.undisturbed, name), name)

    def assert_folder_is_undisturbed(self, out):
        assert not self.undisturbed.failed_cells
        for name in TABLES:
            _assert_same(pd.read_csv(out / f"{name}.csv"), pd.read_csv(self.out / f"{name}.csv"), name)
        assert (out / "report.html").read_text().rstrip().endswith("</html>")


def _assert_same(table, expected, name):
    assert len(expected)
    # A model's output can differ in its last bit with the size of the batch, which FID shows.
    pd.testing.assert_frame_equal(
        table, expected, **({"rtol": 1e-4} if name == "fid" else {"check_exact": True})
    )
