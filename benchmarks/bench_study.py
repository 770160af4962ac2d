"""Whole studies, from files to a report, through the command line and from Python."""

import io
import pickle
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from PIL import Image
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import normalize

import facegauge
from benchmarks import runtimes
from benchmarks.bench_embedding import write_network
from benchmarks.harness import Comparison, test_data
from facegauge.datasets.opening import open_benchmark
from facegauge.datasets.spec import DatasetSpec
from facegauge.demo.faces import write_faces
from tests import processes, toys

# LFW's 12,000 slots hold 7,701 distinct images.
DISTINCT_SHARE = 7701 / 12000


def comparisons() -> Iterator[Comparison]:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        yield from small_model(folder)
        yield from large_model(folder)


def small_model(folder: Path) -> Iterator[Comparison]:
    """On LFW with the real EdgeFace-XXS where the test data is at hand, and else on drawn faces."""
    if data := test_data():
        model, name = data / "models/edgeface_xxs.onnx", "LFW"
        entry = {"path": str(data / "faces/lfw_112.zip"), "pairs": str(data / "protocols/lfw_pairs.txt")}
    else:
        write_network(folder, "edgeface_xxs")
        write_faces(folder / "drawn", seed=0, identities=2000, images_each=4)
        model, name, entry = folder / "edgeface_xxs.onnx", "Drawn faces", {"path": str(folder / "drawn")}
    spec = DatasetSpec(name=name, kind="real", **entry)
    with open_benchmark(spec) as benchmark:
        pixels, pairs = decoded(benchmark.read(range(len(benchmark.images)))), benchmark.protocol
    views, run = (
        [runtimes.scaled(view) for view in (pixels, pixels[:, :, ::-1])],
        runtimes.onnx_runtime(model),
    )
    study = folder / "small.yaml"
    study.write_text(
        yaml.safe_dump({"models": [str(model)], "datasets": [{"name": name, "kind": "real", **entry}]})
    )

    def command():
        with tempfile.TemporaryDirectory() as out:
            processes.facegauge("run", study, "--out", out, "--cache", f"{out}/cache")
            return auc_in(pd.read_csv(f"{out}/results.csv"))

    yield Comparison(
        f"{name} with EdgeFace-XXS, `facegauge run` from files to report",
        f"bare inference on {len(pixels):,} images and their mirrors",
        lambda: sum(map(run, views)),
        command,
        lambda rows, found: abs(auc(rows[pairs.left], rows[pairs.right], pairs.mated) - found) < 1e-5,
        1 / 1.1,
    )


def large_model(folder: Path, pairs: int = 600) -> Iterator[Comparison]:
    """A tenth of LFW, with its share of repeats, because a loop over all of it takes half an hour."""
    network, path = write_network(folder, "iresnet50"), folder / "iresnet50.onnx"
    distinct = round(2 * pairs * DISTINCT_SHARE)
    # So easy that seeded weights score well. A poor model would be tried with other inputs too.
    toys.write_people(folder / "few", people=distinct // 2, images_each=2, noise=5)
    files = [file.read_bytes() for file in sorted((folder / "few").glob("*/*"))]
    # Mated pairs take people from the first on, and non-mated pairs from the last back, so all are used.
    mated, turn = np.arange(pairs) % 2 == 0, np.arange(pairs) // 2
    slots = np.where(mated[:, None], 2 * turn[:, None] + [0, 1], len(files) - 2 * turn[:, None] - [2, 3])
    (folder / "set.bin").write_bytes(pickle.dumps(([files[slot] for slot in slots.ravel()], mated.tolist())))

    def loop(run):
        images, labels = pickle.loads((folder / "set.bin").read_bytes())
        pixels = decoded(images)
        rows = run(runtimes.scaled(pixels)) + run(runtimes.scaled(pixels[:, :, ::-1]))
        return auc(rows[0::2], rows[1::2], labels)

    def study():
        with tempfile.TemporaryDirectory() as cache:
            return auc_in(
                facegauge.run_study(
                    models=[path], real=[folder / "set.bin"], cache=cache, progress=False
                ).results
            )

    work = f"A .bin of {pairs} pairs and {len(np.unique(slots))} distinct images with IResNet-50, from Python"
    for name, run, target in (
        ("PyTorch", runtimes.torch_eager(network), 3.5),
        ("ncnn", runtimes.tencent_ncnn(path), 2),
    ):
        yield Comparison(
            work,
            f"a {name} loop",
            lambda run=run: loop(run),
            study,
            lambda a, b: abs(a - b) < 1e-3,
            target,
            repeats=1,
        )


def decoded(files) -> np.ndarray:
    return np.array([Image.open(io.BytesIO(file)).convert("RGB") for file in files])


def auc(first, second, mated) -> float:
    return roc_auc_score(mated, (normalize(first) * normalize(second)).sum(axis=1))


def auc_in(results: pd.DataFrame) -> float:
    return results.set_index("metric")["value"]["auc"]
