"""Reading datasets: a template pair list, a benchmark inside a tar.gz, and training images from a zip."""

import random
import shutil
import tarfile
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from benchmarks.harness import Comparison
from facegauge.datasets.containers.reading import Source
from facegauge.datasets.formats.columns import read_columns
from facegauge.datasets.opening import open_benchmark, open_images
from facegauge.datasets.spec import DatasetSpec
from tests.datasets import builders


def comparisons():
    with tempfile.TemporaryDirectory() as scratch:
        for lines in (100_000, 15_658_489):
            yield _pair_list(Path(scratch), lines)
        for identities in (100, 2000):
            chance = random.Random(0)
            files = {
                f"set/{who:05d}/{n:03d}.jpg": chance.randbytes(3000)
                for who in range(identities)
                for n in range(25)
            }
            yield _sampling(Path(scratch), files)
            yield _training_reads(Path(scratch), files)


def _entry(path):
    return DatasetSpec(name="set", kind="synthetic", path=str(path))


def _pair_list(folder, lines):
    chance, path = np.random.default_rng(0), folder / "pair_label.txt"
    columns = [chance.integers(high, size=lines, dtype=np.int32) for high in (187_955, 187_955, 2)]
    options = pyarrow.csv.WriteOptions(include_header=False, delimiter=" ")
    pyarrow.csv.write_csv(pa.table(columns, names=["left", "right", "label"]), path, options)
    return Comparison(
        f"Read a list of {lines:,} template pairs",
        "pandas, as insightface reads it",
        lambda: pd.read_csv(path, sep=" ", header=None).to_numpy().T,
        lambda: read_columns(Source.on_disk(path), {"left": np.int32, "right": np.int32, "label": bool}),
        lambda expected, found: all(map(np.array_equal, expected, found)),
        cpu_time=True,
    )


def _sampling(folder, files):
    path = builders.write_tar(folder / "set.tar.gz", files)

    def read(path):
        with open_benchmark(_entry(path)) as benchmark:
            return benchmark.fingerprint

    def unpack_first():
        with tarfile.open(path) as archive:
            archive.extractall(folder / "unpacked", filter="data")
        fingerprint = read(folder / "unpacked")
        shutil.rmtree(folder / "unpacked")
        return fingerprint

    return Comparison(
        f"Sample 6,000 pairs from a tar.gz of {len(files):,} images",
        "unpacking it first with tarfile",
        unpack_first,
        lambda: read(path),
        str.__eq__,
        cpu_time=True,
        baseline_repeats=1,
    )


def _training_reads(folder, files):
    path = builders.write_zip(folder / "set.zip", files)
    order = np.random.default_rng(0).permutation(len(files))

    def with_zipfile():
        with zipfile.ZipFile(path) as archive:
            names = sorted(archive.namelist())
            return [archive.read(names[index]) for index in order]

    def product():
        with open_images(_entry(path)) as images:
            return images.read(order)

    return Comparison(
        f"List a zip of {len(files):,} images and read them in random order",
        "zipfile",
        with_zipfile,
        product,
        list.__eq__,
        cpu_time=True,
    )
