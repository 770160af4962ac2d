"""The output folder of a training study: where things are in it, and the records that describe them."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, Field, ValidationError

from facegauge.record import Record
from facegauge.tables import read_text
from facegauge_common.errors import InvalidInputError
from facegauge_common.files import write_text
from facegauge_common.fingerprints import fingerprint
from facegauge_embedder.backends.triton_names import safe_name

FORMAT_VERSION = 1
SWEEP_FILE, RUN_FILE = "training.json", "run.json"
RUNS_FOLDER, MODELS_FOLDER, EVALUATION_FOLDER = "runs", "models", "evaluation"

Stored = TypeVar("Stored", bound=BaseModel)


class PartRecord(BaseModel):
    name: str
    images: int
    identities: int
    align: str
    # Of the images' bytes, their labels and their alignment.
    fingerprint: str
    # Why, by the image's name.
    left_out: dict[str, str] = {}


class SetRecord(BaseModel):
    name: str
    kind: str
    parts: list[PartRecord]
    # How many of its images each benchmark has too, where any.
    shared_with: dict[str, int] = {}

    @property
    def images(self) -> int:
        return sum(part.images for part in self.parts)

    @property
    def identities(self) -> int:
        return sum(part.identities for part in self.parts)

    @property
    def fingerprint(self) -> str:
        return fingerprint([part.fingerprint for part in self.parts])


class RunRecord(BaseModel):
    """One model: a training set and a seed."""

    format_version: int = FORMAT_VERSION
    model: str
    training_set: str
    seed: int
    settings: dict[str, Any]
    data_fingerprint: str
    status: Literal["unfinished", "finished", "failed"] = "unfinished"
    error: str = ""
    steps: int = 0
    # Of the last start.
    device: str = ""
    processes: int = 0
    precision: str = ""
    # Spent on steps, without validation and checkpoints.
    seconds: float = 0


class Judgement(BaseModel):
    """How good a benchmark a dataset is: its mean rank correlation with real benchmarks."""

    dataset: str
    spearman: float
    source: str


class SweepRecord(Record):
    recipe: dict[str, Any]
    settings: dict[str, Any]
    sets: list[SetRecord] = Field(default_factory=list)
    runs: list[RunRecord] = Field(default_factory=list)
    judgements: list[Judgement] = Field(default_factory=list)
    # Whether the evaluation folder holds the results of these runs.
    evaluated: bool = False


@dataclass(frozen=True)
class RunFiles:
    out: Path
    model: str

    @property
    def folder(self) -> Path:
        return self.out / RUNS_FOLDER / self.model

    @property
    def record(self) -> Path:
        return self.folder / RUN_FILE

    @property
    def checkpoint(self) -> Path:
        return self.folder / "checkpoint.pt"

    @property
    def weights(self) -> Path:
        return self.folder / "weights.pt"

    @property
    def history(self) -> Path:
        return self.folder / "history.csv"

    @property
    def graph(self) -> Path:
        return self.out / MODELS_FOLDER / f"{self.model}.onnx"

    @property
    def card(self) -> Path:
        return self.graph.with_suffix(".yaml")


def model_name(training_set: str, seed: int) -> str:
    """Fit for a file's name, and different for different sets."""
    stem = safe_name(training_set)
    if stem != training_set:
        stem += f"-{fingerprint(training_set)[:6]}"
    return f"{stem}.seed{seed}"


def store(record: BaseModel, path: Path) -> None:
    write_text(path, record.model_dump_json(indent=2) + "\n")


def load(kind: type[Stored], path: Path) -> Stored:
    try:
        content = json.loads(read_text(path))
        if isinstance(content, dict) and content.get("format_version") != FORMAT_VERSION:
            raise InvalidInputError(f"{path} is in a format that this facegauge cannot read. Upgrade it.")
        return kind.model_validate(content)
    except (json.JSONDecodeError, ValidationError):
        raise InvalidInputError(f"{path} is damaged. Restore it, or choose another --out.") from None
