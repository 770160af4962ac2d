"""study.json: what an output folder holds, and how it was made."""

import json
import platform
from datetime import UTC, datetime
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from facegauge.tables import read_text
from facegauge_common.errors import InvalidInputError
from facegauge_common.files import write_text

FORMAT_VERSION = 1
RECORD_FILE = "study.json"

_PACKAGES = (
    "facegauge",
    "numpy",
    "scipy",
    "onnxruntime",
    "pillow",
    "opencv-python-headless",
    "grpcio",
    "torch",
)


class ModelRecord(BaseModel):
    name: str
    weights_sha256: str
    fingerprint: str
    backend: str
    dimension: int
    # The resolved card: input, precision, family, trained_on, licence, published scores.
    card: dict[str, Any]


class DatasetRecord(BaseModel):
    name: str
    kind: str
    format: str
    fingerprint: str
    align: str
    detector_sha256: str = ""
    # Such as images, distinct_images, identities, mated_pairs and non_mated_pairs.
    counts: dict[str, int] = {}
    # False where the results are known not to be comparable with published figures.
    comparable: bool = True
    notes: list[str] = []
    # The images in which no face was found.
    failed_to_enrol: list[str] = []


class FailedCell(BaseModel):
    model: str
    dataset: str
    error: str


class UndefinedMetric(BaseModel):
    model: str
    dataset: str
    metric: str
    reason: str


def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for package in _PACKAGES:
        try:
            versions[package] = version(package)
        except PackageNotFoundError:
            continue
    return versions


class Record(BaseModel):
    model_config = ConfigDict(extra="allow")

    format_version: int = FORMAT_VERSION
    title: str = ""
    note: str = ""
    created: datetime = Field(default_factory=lambda: datetime.now(UTC).replace(microsecond=0))
    convention: str | None = None
    seed: int = 0
    # The study with its defaults filled in. Empty where tables were analysed and nothing was run.
    study: dict[str, Any] = {}
    # The analysis: its settings, and the hashes of the tables that it read.
    analysis: dict[str, Any] = {}
    models: list[ModelRecord] = []
    datasets: list[DatasetRecord] = []
    fid_model: str | None = None
    # Whose figures are included, where they are not the user's own.
    credits: list[str] = []
    warnings: list[str] = []
    failed_cells: list[FailedCell] = []
    undefined_metrics: list[UndefinedMetric] = []
    # How many images went through a model in this run, and how many came from the cache, for each model.
    images_embedded: int = 0
    images_cached: int = 0
    versions: dict[str, str] = Field(default_factory=_versions)


def write_record(record: Record, out: Path) -> None:
    write_text(out / RECORD_FILE, record.model_dump_json(indent=2) + "\n")


def read_record(out: Path) -> Record:
    path = out / RECORD_FILE
    try:
        record = Record.model_validate(json.loads(read_text(path)))
    except (json.JSONDecodeError, ValidationError):
        raise InvalidInputError(f"{path} is damaged, or is not facegauge's. Run the study again.") from None
    if record.format_version > FORMAT_VERSION:
        raise InvalidInputError(
            f"{path} has format version {record.format_version}. Upgrade facegauge to read it."
        )
    return record
