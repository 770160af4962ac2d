"""What users wait for when there is no inference to do: start-up, a cached study, and the shipped results."""

import functools
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import yaml

from benchmarks.harness import Comparison
from tests import processes, toys
from tests.datasets.builders import write_zip


def python(code: str) -> str:
    return subprocess.run([sys.executable, "-c", code], check=True, capture_output=True, text=True).stdout


def write_study(folder: Path, models: int, datasets: int) -> Path:
    """Each dataset has 6,000 pairs of 900 images. Tiny models keep the first run short."""
    study = {"models": [], "datasets": []}
    for index in range(models):
        study["models"].append(str(toys.projection(folder / f"model{index}.onnx", index, 512)))
    for index in range(datasets):
        people = toys.write_people(folder / f"set{index}", 100, 9, seed=index, noise=50 + index)
        files = {str(path.relative_to(people)): path.read_bytes() for path in sorted(people.glob("*/*"))}
        write_zip(folder / f"set{index}.zip", files)
        study["datasets"].append(
            {"name": f"set{index}", "kind": "real" if index < 7 else "synthetic", "path": f"set{index}.zip"}
        )
    (folder / "study.yaml").write_text(yaml.safe_dump(study))
    return folder / "study.yaml"


def results_of(study: Path) -> bytes:
    processes.facegauge("run", study, "--out", study.with_name("out"), "--cache", study.with_name("cache"))
    return (study.with_name("out") / "results.csv").read_bytes()


def comparisons() -> Iterator[Comparison]:
    yield Comparison(
        "`facegauge --help`",
        "starting Python",
        lambda: python("print('Usage')"),
        lambda: processes.facegauge("--help").stdout,
        lambda expected, found: found.startswith(expected.strip()),
        repeats=7,
    )
    with tempfile.TemporaryDirectory() as out:
        yield Comparison(
            "`facegauge analyze --published`",
            "importing pandas and SciPy",
            lambda: python("import pandas, scipy.stats; print('Vec2Face')"),
            lambda: processes.facegauge("analyze", "--published", "--out", out).stdout,
            lambda expected, found: expected.strip() in found,
        )
    for models, datasets in ((2, 2), (24, 19)):
        with tempfile.TemporaryDirectory() as temporary:
            run = functools.partial(results_of, write_study(Path(temporary), models, datasets))
            work = f"A cached study of {models} models and {datasets} datasets, to the report"
            yield Comparison(work, "its first run", run, run, bytes.__eq__, baseline_repeats=1)
