"""The embedder on the CPU, from encoded files, against runtimes that are handed ready-scaled arrays."""

import functools
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch

from benchmarks import runtimes
from benchmarks.harness import Comparison
from facegauge import connect
from facegauge_common import tensors
from facegauge_common.v1 import embedder_pb2 as pb
from facegauge_embedder.backends.base import relative_error, trial_images
from facegauge_embedder.export.from_torch import to_onnx
from tests import toys
from tests.models.networks import seeded_network
from tests.processes import serving

CALL, CALLS_AT_ONCE = 32, 3


def agree(expected, found) -> bool:
    return relative_error(found, expected) < 1e-4


def write_network(folder: Path, name: str):
    """Seeded weights, as ONNX and as a checkpoint, each with a card. Their values do not affect speed."""
    network = seeded_network(name)
    to_onnx(network, (112, 112), folder / f"{name}.onnx", name=name)
    torch.save(network.state_dict(), folder / f"{name}.pth")
    (folder / f"{name}.yaml").write_text(f"weights: {name}.onnx")
    (folder / f"{name}-checkpoint.yaml").write_text(f"weights: {name}.pth\narchitecture: {name}")
    return network


def embed(embedder, name: str, files: list[bytes]) -> np.ndarray:
    def call(start):
        images = [pb.Image(data=file) for file in files[start : start + CALL]]
        answer = embedder.Embed(pb.EmbedRequest(models=[pb.ModelRef(name=name)], images=images))
        return tensors.decode(answer.models[0].views[0], "embeddings", ndim=2)

    with ThreadPoolExecutor(CALLS_AT_ONCE) as pool:
        return np.concatenate(list(pool.map(call, range(0, len(files), CALL))))


def comparisons() -> Iterator[Comparison]:
    pixels = trial_images(512, (112, 112))
    files, arrays = [toys.encoded(face, "BMP") for face in pixels], runtimes.scaled(pixels)

    def compare(work, baseline_name, baseline, embedder, model, count, target=None):
        """Both have run, so that neither is timed while it loads or allocates."""
        product = functools.partial(embed, embedder, model, files[:count])
        baseline(arrays[:count])
        product()
        return Comparison(
            f"{work}, {count} faces", baseline_name, lambda: baseline(arrays[:count]), product, agree, target
        )

    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        embedder = connect.embedder(models=folder)
        network, path = write_network(folder, "iresnet50"), folder / "iresnet50.onnx"
        plain = runtimes.onnx_runtime(path)
        yield compare("IResNet-50", "ONNX Runtime", plain, embedder, "iresnet50", 128, 2)
        yield compare("IResNet-50", "ONNX Runtime", plain, embedder, "iresnet50", 2)
        yield compare("IResNet-50", "ONNX Runtime", plain, embedder, "iresnet50", 32)
        yield compare("IResNet-50", "OpenVINO", runtimes.open_vino(path), embedder, "iresnet50", 128, 1)
        yield compare("IResNet-50", "ncnn", runtimes.tencent_ncnn(path), embedder, "iresnet50", 128, 1)
        eager = runtimes.torch_eager(network)
        yield compare(
            "IResNet-50 from a checkpoint", "PyTorch eager", eager, embedder, "iresnet50-checkpoint", 128, 2
        )

        for name, title, count, target in (
            ("iresnet18", "IResNet-18", 128, 2),
            ("iresnet100", "IResNet-100", 128, 2),
            ("transface_s", "TransFace-S", 16, None),
            ("mobilefacenet", "MobileFaceNet", 256, 1 / 1.1),
            ("edgeface_xxs", "EdgeFace-XXS", 512, 1 / 1.1),
        ):
            write_network(folder, name)
            embedder = connect.embedder(models=folder)
            yield compare(
                title,
                "ONNX Runtime",
                runtimes.onnx_runtime(folder / f"{name}.onnx"),
                embedder,
                name,
                count,
                target,
            )

        with serving("embedder", "--models", folder) as server:
            remote = connect.embedder(server.address)
            for count in (512, 8):
                embedded = functools.partial(embed, embedder, "edgeface_xxs")
                yield compare(
                    "EdgeFace-XXS through gRPC",
                    "embedded",
                    lambda faces, run=embedded: run(files[: len(faces)]),
                    remote,
                    "edgeface_xxs",
                    count,
                    1 / 1.1,
                )
