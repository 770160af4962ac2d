"""A study, as its file describes it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    Tag,
    field_validator,
    model_validator,
)

from facegauge.audit.spec import AuditSettings
from facegauge.datasets.spec import DatasetSpec
from facegauge_common.conventions import Convention
from facegauge_common.documents import AnyCase, validate
from facegauge_common.errors import did_you_mean
from facegauge_embedder.card import ModelCard, read_card
from facegauge_embedder.weights import SUFFIXES as WEIGHTS_SUFFIXES

CARD_SUFFIXES = (".yaml", ".yml")


class PrecomputedModel(BaseModel):
    """A model that runs elsewhere, and is known by its embeddings."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    name: str = Field(min_length=1, max_length=200)
    # One file, or one for each dataset by its name.
    embeddings: str | dict[str, str]
    # The image names of an .npy file, where they are not in the .txt beside it.
    names: str | None = None
    family: str = ""
    trained_on: str = ""
    published_name: str = ""

    def located(self, folder: Path) -> Self:
        def place(path: str) -> str:
            return str(folder / Path(path).expanduser())

        files = self.embeddings
        placed = (
            place(files) if isinstance(files, str) else {name: place(file) for name, file in files.items()}
        )
        return self.model_copy(update={"embeddings": placed, "names": self.names and place(self.names)})

    def file_for(self, dataset: str) -> str | None:
        return self.embeddings if isinstance(self.embeddings, str) else self.embeddings.get(dataset)


def _spelled_out(entry: Any) -> Any:
    """A file's path stands for an entry, and a file's name for the entry's name."""
    if isinstance(entry, str) and Path(entry).suffix.lower() in (".npy", ".npz"):
        entry = {"embeddings": entry}
    elif isinstance(entry, str) and Path(entry).suffix.lower() in WEIGHTS_SUFFIXES:
        entry = {"weights": entry}
    if isinstance(entry, Mapping) and isinstance(
        file := entry.get("weights") or entry.get("embeddings"), str
    ):
        return {"name": Path(file).stem, **entry}
    return entry


def _kind_of_entry(entry: Any) -> str:
    if isinstance(entry, PrecomputedModel) or (isinstance(entry, Mapping) and "embeddings" in entry):
        return "<embeddings>"
    return "<name>" if isinstance(entry, str) else "<card>"


ModelEntry = Annotated[
    Annotated[str, Tag("<name>")]
    | Annotated[ModelCard, Tag("<card>")]
    | Annotated[PrecomputedModel, Tag("<embeddings>")],
    Discriminator(_kind_of_entry),
    BeforeValidator(_spelled_out),
]


def name_of(entry: ModelEntry) -> str:
    return entry if isinstance(entry, str) else entry.name


class FidSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    model: str | None = None
    enabled: bool = True


def _switch(value: Any) -> Any:
    return {"enabled": value} if isinstance(value, str | bool) else value


class Study(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    title: str = ""
    note: str = ""
    convention: Annotated[Convention, AnyCase] = Convention.EXACT
    seed: int = Field(0, ge=0, lt=2**63)
    models: list[ModelEntry] = Field(min_length=1)
    datasets: list[DatasetSpec] = Field(min_length=1)
    fid: Annotated[FidSettings, BeforeValidator(_switch)] = FidSettings()
    audit: Annotated[AuditSettings, BeforeValidator(_switch)] = AuditSettings()
    # The FMR over all of a dataset's pairs that sets the threshold which its groups share.
    group_fmr: float = Field(0.01, ge=0, lt=1)
    # Take the real benchmarks' scores from the results that ship with facegauge.
    published: bool = False
    # For the interval of each score. None leaves it to the scorer, and 0 switches intervals off.
    resamples: int | None = None
    margin: float = Field(0.05, gt=0, lt=1)

    @field_validator("resamples")
    @classmethod
    def _enough_resamples(cls, resamples: int | None) -> int | None:
        if resamples and not 100 <= resamples <= 10_000:
            raise ValueError(f"give 100 to 10,000, or 0 for no intervals, not {resamples}.")
        return resamples

    @model_validator(mode="before")
    @classmethod
    def _convention_of_the_published(cls, content: Any) -> Any:
        if isinstance(content, Mapping) and validate(_Borrowing, content, "The study").published:
            return {"convention": Convention.BORSUKIEWICZ, **content}
        return content

    @model_validator(mode="after")
    def _names_are_clear(self) -> Self:
        models, datasets = (
            [name_of(entry) for entry in self.models],
            [dataset.name for dataset in self.datasets],
        )
        for what, names in (("models", models), ("datasets", datasets)):
            folded = [name.strip().casefold() for name in names]
            if twice := [name for name, key in zip(names, folded, strict=True) if folded.count(key) > 1]:
                raise ValueError(f"two {what} are named '{twice[0]}'. Give each its own name.")
        self.audit.check_names(models, datasets)
        if self.fid.model and self.fid.model not in models:
            raise ValueError(
                f"fid: '{self.fid.model}' is none of the models.{did_you_mean(self.fid.model, models)}"
            )
        for entry in self.models:
            if isinstance(entry, PrecomputedModel) and isinstance(entry.embeddings, dict):
                for name in entry.embeddings.keys() - datasets:
                    raise ValueError(
                        f"{entry.name}: '{name}' is none of the datasets.{did_you_mean(name, datasets)}"
                    )
        return self

    def located(self, folder: Path) -> Self:
        """With relative paths starting at `folder`."""
        models = [entry if isinstance(entry, str) else entry.located(folder) for entry in self.models]
        datasets = [dataset.resolved(folder) for dataset in self.datasets]
        return self.model_copy(
            update={"models": models, "datasets": datasets, "audit": self.audit.located(folder)}
        )


class _Models(BaseModel):
    models: list[ModelEntry]


class _Borrowing(BaseModel):
    published: bool = False


def parse_study(content: Mapping[str, Any], folder: Path, source: str) -> Study:
    folder = folder.absolute()
    if isinstance(entries := content.get("models"), list | tuple):
        content = {**content, "models": [_with_card_read(entry, folder) for entry in entries]}
    return validate(Study, content, source).located(folder)


def model_entry(source: Any) -> ModelEntry:
    """A model that is named outside a study file, so its paths start at the current folder."""
    (entry,) = validate(_Models, {"models": [_with_card_read(source, Path.cwd())]}, "The model").models
    return entry if isinstance(entry, str) else entry.located(Path.cwd())


def _with_card_read(entry: Any, folder: Path) -> Any:
    if isinstance(entry, str | Path) and Path(entry).suffix.lower() in CARD_SUFFIXES:
        return read_card(folder / Path(entry).expanduser())
    if isinstance(entry, Mapping):
        return {key: str(value) if isinstance(value, Path) else value for key, value in entry.items()}
    return str(entry) if isinstance(entry, Path) else entry
