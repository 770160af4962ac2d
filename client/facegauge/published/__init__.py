"""The benchmark paper's results, which ship with facegauge. README.md beside this file has their terms."""

from pathlib import Path

import pandas as pd

from facegauge_common.conventions import Convention

CONVENTION = Convention.BORSUKIEWICZ
FID_MODEL = "IResNet_R18_MS1MV3"
PACKAGE_URL = "https://github.com/Pabilito/Synthetic-Facial-Recognition-Benchmark"
CREDIT = (
    'Published results: "Benchmarking Face Recognition without Real Faces", from its replication package '
    f"({PACKAGE_URL}). Copyright (c) 2026 Pawel Borsukiewicz, MIT licence."
)
RESULTS_FILE = Path(__file__).with_name("results.csv")
FID_FILE = Path(__file__).with_name("fid.csv")


def results() -> pd.DataFrame:
    return pd.read_csv(RESULTS_FILE).assign(source="published")


def fid() -> pd.DataFrame:
    return pd.read_csv(FID_FILE).assign(model=FID_MODEL)
