"""A dataset as a study or a recipe describes it."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, PositiveInt, field_validator, model_validator

from facegauge.covariates.spec import AttributeNames, Constraints, Edges

Kind = Literal["real", "synthetic"]
Align = Literal["none", "resize", "detect", "landmarks"]
Pooling = Literal["N1D1", "N1D0", "N0D1", "N0D0"]
Format = Literal[
    "identities",
    "bin",
    "arrow-pairs",
    "lfw",
    "calfw",
    "cplfw",
    "cfp-fp",
    "cfp-ff",
    "agedb-30",
    "pair-list",
    "pair-table",
    "ijb",
    "templates",
    "tinyface",
    "probe-gallery",
]

HUB_PREFIX = "hf:"
MOST_SAMPLED_PAIRS = 2_000_000


class DatasetSpec(BaseModel):
    """One entry under `datasets:`. Whatever is left out is decided by the dataset's contents."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    name: str = Field(min_length=1)
    kind: Kind
    path: str = Field(min_length=1, description="A file, a folder, or hf:owner/repo[/path]")
    format: Format | None = None
    pairs: str | None = Field(None, description="A pair list: a file, or a name inside `path`")
    fit_pairs: str | None = Field(None, description="A second list, on which the threshold is fitted")
    folds: tuple[PositiveInt, ...] | None = Field(None, description="Keep only these folds, counted from 1")
    templates: str | None = Field(None, description="A table of image, template, and optionally more")
    select: str | None = Field(None, description="Read only this folder, file or glob inside `path`")
    pattern: str | None = Field(None, description="Where a file's name holds its identity, as in <id>_<n>")
    image_column: str | None = None
    label_column: str | None = None
    sample: Annotated[int, Field(ge=4, le=MOST_SAMPLED_PAIRS, multiple_of=2)] = Field(
        6000, description="Pairs to sample where there is no list, half of them mated"
    )
    align: Align | None = None
    detector: str | None = Field(None, description="A detector's weights or name, for `align: detect`")
    pooling: Pooling | None = Field(
        None, description="N1 keeps each embedding's length and D1 weights it by faceness"
    )
    mirror: bool | None = Field(None, description="Add each image's mirror; unset follows the convention")
    attributes: str | None = Field(None, description="A table of attributes per image or identity")
    ranges: dict[str, Edges] = Field({}, description="Where to cut a numeric attribute into ranges")
    groups: AttributeNames | None = Field(None, description="The attributes to give error rates by")
    constraints: Constraints | None = Field(None, description="Rules and quotas for the sampled pairs")

    @model_validator(mode="after")
    def _has_attributes(self) -> Self:
        for key in ("ranges", "groups", "constraints"):
            if getattr(self, key) and self.attributes is None:
                raise ValueError(f"`{key}:` needs a table of attributes. Name one with `attributes:`.")
        return self

    @field_validator("kind", "format", "align", mode="before")
    @classmethod
    def _lower_case(cls, value: object) -> object:
        return value.strip().lower() if isinstance(value, str) else value

    @field_validator("pooling", mode="before")
    @classmethod
    def _upper_case(cls, value: object) -> object:
        return value.replace(" ", "").upper() if isinstance(value, str) else value

    @field_validator("path", "attributes", "pairs", "fit_pairs", "templates", "detector", mode="before")
    @classmethod
    def _path_as_text(cls, value: object) -> object:
        return str(value) if isinstance(value, Path) else value

    def resolved(self, folder: Path) -> Self:
        """The same entry, with its relative paths starting at `folder`."""
        changes = {}
        for key in ("path", "attributes", "pairs", "fit_pairs", "templates", "detector"):
            value = getattr(self, key)
            if value is None or value.startswith(HUB_PREFIX):
                continue
            path = (folder / Path(value).expanduser()).absolute()
            # The others may instead name a file inside the dataset, or a detector that a server has.
            if key in ("path", "attributes") or path.exists() or path.suffix.lower() == ".onnx":
                changes[key] = str(path)
        return self.model_copy(update=changes)
