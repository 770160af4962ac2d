"""Encoded files to embeddings on a GPU: `python -m benchmarks gpu`. Without a GPU it measures nothing."""

import functools
import io
import itertools
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch.utils.data import DataLoader, Dataset
from torchvision.transforms import functional

from benchmarks.harness import Comparison
from facegauge import connect
from facegauge_common import tensors
from facegauge_common.cores import usable_cores
from facegauge_common.v1 import embedder_pb2 as pb
from facegauge_embedder.backends.base import relative_error, trial_images
from tests.models.networks import seeded_network

BATCH = 256
CALLS_AT_ONCE = 4
TOLERANCES = {"float32": 1e-4, "float16": 2e-2}


class Files(Dataset):
    def __init__(self, files):
        self.files = files

    def __len__(self):
        return len(self.files)

    def __getitem__(self, index):
        return functional.to_tensor(Image.open(io.BytesIO(self.files[index])).convert("RGB")) * 2 - 1


def jpeg_files(count):
    """All different, because the embedder skips repeats."""
    images = trial_images(BATCH, (112, 112))
    for number in range(count):
        file = io.BytesIO()
        Image.fromarray(np.roll(images[number % BATCH], number // BATCH, axis=0)).save(
            file, "JPEG", quality=95
        )
        yield file.getvalue()


def eager(network, loader, precision, device):
    with torch.inference_mode(), torch.autocast(device, torch.float16, enabled=precision == "float16"):
        rows = [network(batch.to(device, non_blocking=True)).float() for batch in loader]
    return torch.cat(rows).cpu().numpy()


def through_embedder(embedder, files):
    def embed(start):
        images = [pb.Image(data=file) for file in files[start : start + BATCH]]
        response = embedder.Embed(pb.EmbedRequest(models=[pb.ModelRef(name="model")], images=images))
        return tensors.decode(response.models[0].views[0], "embeddings", ndim=2)

    with ThreadPoolExecutor(CALLS_AT_ONCE) as pool:
        return np.concatenate(list(pool.map(embed, range(0, len(files), BATCH))))


def compare(name, precision, count, device) -> Iterator[Comparison]:
    network, files = seeded_network(name), list(jpeg_files(count))
    with tempfile.TemporaryDirectory() as folder:
        torch.save(network.state_dict(), Path(folder, "model.pt"))
        Path(folder, "model.yaml").write_text(
            f"weights: model.pt\narchitecture: {name}\nprecision: {precision}\n"
        )
        loader = DataLoader(
            Files(files),
            BATCH,
            num_workers=min(8, usable_cores()),
            pin_memory=device == "cuda",
            persistent_workers=True,
        )
        baseline = functools.partial(eager, network.to(device), loader, precision, device)
        product = functools.partial(through_embedder, connect.embedder(models=Path(folder)), files)
        # Neither side's loading is timed. The embedder's also switches TF32 off for both.
        product(), baseline()
        yield Comparison(
            f"{name}, {precision}, {count:,} JPEG files on {device}",
            "PyTorch eager with a DataLoader",
            baseline,
            product,
            agree=lambda expected, found: relative_error(found, expected) < TOLERANCES[precision],
            target=2,
        )


def comparisons() -> Iterator[Comparison]:
    if not torch.cuda.is_available():
        print("gpu: skipped, because there is no GPU.", file=sys.stderr)
        return
    for name, precision, count in itertools.product(
        ("iresnet50", "edgeface_xxs"), TOLERANCES, (2_048, 24_576)
    ):
        yield from compare(name, precision, count, "cuda")
