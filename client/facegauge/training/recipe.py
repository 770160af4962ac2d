"""A training recipe, as its file describes it. The defaults are the training paper's."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    PositiveInt,
    Tag,
    field_validator,
    model_validator,
)

from facegauge.datasets.spec import DatasetSpec
from facegauge_common.conventions import Convention
from facegauge_common.documents import AnyCase, read_yaml, validate
from facegauge_common.errors import did_you_mean

Backbone = Literal["iresnet18", "iresnet34", "iresnet50", "iresnet100", "mobilefacenet", "small"]
Augmentation = Literal["flip", "randaugment", "erase"]
Precision = Literal["auto", "float32", "float16", "bfloat16"]

_BENCHMARK_KEYS = ("fit_pairs", "templates", "sample", "pooling", "mirror", "attributes")
_AsList = BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value])


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)


class Margins(_Strict):
    """The true class scores cos(m1 * angle + m2) - m3, as in the training paper's equation 2."""

    m1: float = Field(default=1, ge=1)
    m2: float = Field(default=0, ge=0, le=1.5)
    m3: float = Field(default=0, ge=0, le=1)


LOSSES = {"arcface": Margins(m2=0.5), "cosface": Margins(m3=0.35), "sphereface": Margins(m1=1.35)}


class Method(_Strict):
    """All that decides a model's weights, besides its data and seed."""

    backbone: Annotated[Backbone, AnyCase] = "iresnet100"
    embedding_size: int = Field(default=512, ge=2, le=4096)
    loss: Margins = LOSSES["arcface"]
    scale: float = Field(default=64, gt=0)
    # The share of the class centres that each step uses.
    sample_rate: float = Field(default=1, gt=0, le=1)
    epochs: PositiveInt = 20
    # Over all processes, so that the recipe means the same on any number of GPUs.
    batch_size: int = Field(default=128, ge=2)
    learning_rate: float = Field(default=0.02, gt=0)
    momentum: float = Field(default=0.9, ge=0, lt=1)
    weight_decay: float = Field(default=5e-4, ge=0)
    augment: Annotated[frozenset[Annotated[Augmentation, AnyCase]], _AsList] = frozenset(
        ("flip", "randaugment", "erase")
    )
    precision: Annotated[Precision, AnyCase] = "auto"

    @field_validator("loss", mode="before")
    @classmethod
    def _margins_by_name(cls, loss: Any) -> Any:
        if not isinstance(loss, str):
            return loss
        if (name := loss.strip().lower()) not in LOSSES:
            raise ValueError(
                f"there is no loss '{loss}'.{did_you_mean(name, LOSSES)} "
                f"Use {', '.join(LOSSES)} or margins such as {{m2: 0.4}}."
            )
        return LOSSES[name]

    @property
    def settings(self) -> dict[str, Any]:
        """In the form of a recipe file, with the loss by its name if it has one."""
        settings = self.model_dump(mode="json", include=set(Method.model_fields))
        names = {margins: name for name, margins in LOSSES.items()}
        return settings | {"loss": names.get(self.loss, settings["loss"]), "augment": sorted(self.augment)}


def changes(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[str]:
    changed = [key for key in new if old.get(key) != new[key]]
    return [f"{key} is {in_words(new[key])}, not {in_words(old.get(key))}" for key in changed]


def in_words(setting: object) -> str:
    return yaml.safe_dump([setting], default_flow_style=True).strip()[1:-1]


class TrainingEntry(DatasetSpec):
    """A dataset to train on. Its own caps come before the recipe's."""

    max_identities: int | None = Field(default=None, ge=2)
    max_images_per_identity: PositiveInt | None = None
    min_images_per_identity: PositiveInt | None = None

    @model_validator(mode="after")
    def _every_key_applies(self) -> Self:
        for key in _BENCHMARK_KEYS:
            if getattr(self, key) != DatasetSpec.model_fields[key].default:
                raise ValueError(f"`{key}:` is for benchmarks, and changes nothing in training. Remove it.")
        if self.align == "landmarks":
            raise ValueError("training sets have no landmarks. Use `align: detect`.")
        return self

    @property
    def parts(self) -> Sequence["TrainingEntry"]:
        return [self]


class Mix(_Strict):
    """Several datasets trained on as one. Their identities are taken to be different people."""

    name: str = Field(min_length=1)
    mix: list[TrainingEntry] = Field(min_length=2)

    @model_validator(mode="after")
    def _parts_differ(self) -> Self:
        _check_distinct("parts", [part.name for part in self.mix])
        return self

    @property
    def parts(self) -> Sequence[TrainingEntry]:
        return self.mix

    @property
    def kind(self) -> str:
        kinds = {part.kind for part in self.mix}
        return kinds.pop() if len(kinds) == 1 else "mixed"


def _is_mix(entry: Any) -> bool:
    return isinstance(entry, Mix) or (isinstance(entry, Mapping) and "mix" in entry)


Entry = Annotated[
    Annotated[TrainingEntry, Tag("<dataset>")] | Annotated[Mix, Tag("<mix>")],
    Discriminator(lambda entry: "<mix>" if _is_mix(entry) else "<dataset>"),
]


class Recipe(Method):
    title: str = ""
    seeds: Annotated[list[Annotated[int, Field(ge=0, lt=2**32)]], _AsList, Field(min_length=1)] = [0]
    datasets: list[Entry] = Field(min_length=1)
    max_identities: int | None = Field(default=None, ge=2)
    max_images_per_identity: PositiveInt | None = None
    min_images_per_identity: PositiveInt | None = None
    benchmarks: list[DatasetSpec] = []
    convention: Annotated[Convention, AnyCase] = Convention.EXACT
    # None is the first benchmark that is a list of pairs.
    validate_on: Annotated[list[str], _AsList] | None = None
    allow_shared_images: bool = False
    # Output folders of studies that judged the training sets as benchmarks.
    judged_in: Annotated[list[str], _AsList] = []
    # None compiles on the GPUs that support it.
    compile: bool | None = None
    checkpoint_minutes: float = Field(default=10, ge=0)

    @field_validator("datasets", mode="before")
    @classmethod
    def _parts_by_name(cls, entries: Any) -> Any:
        """A name in a mix stands for the entry of that name."""
        if not isinstance(entries, list | tuple):
            return entries
        plain = {str(e.get("name")): e for e in entries if isinstance(e, Mapping) and not _is_mix(e)}

        def part(named: Any) -> Any:
            if isinstance(named, str) and named not in plain:
                raise ValueError(f"'{named}' in a mix is none of the datasets.{did_you_mean(named, plain)}")
            return plain[named] if isinstance(named, str) else named

        return [
            {**entry, "mix": [part(each) for each in entry["mix"]]}
            if isinstance(entry, Mapping) and isinstance(entry.get("mix"), list | tuple)
            else entry
            for entry in entries
        ]

    @model_validator(mode="after")
    def _names_are_clear(self) -> Self:
        benchmarks = [benchmark.name for benchmark in self.benchmarks]
        _check_distinct("datasets", [entry.name for entry in self.datasets])
        _check_distinct("benchmarks", benchmarks)
        if len(set(self.seeds)) < len(self.seeds):
            raise ValueError("seeds: a seed is given twice, and would train the same model. Remove one.")
        for name in set(self.validate_on or ()) - set(benchmarks):
            raise ValueError(
                f"validate_on: '{name}' is none of the benchmarks.{did_you_mean(name, benchmarks)}"
            )
        return self

    def located(self, folder: Path) -> Self:
        """With relative paths starting at `folder`, and the recipe's caps on each dataset."""

        def place(entry: TrainingEntry) -> TrainingEntry:
            keys = ("max_identities", "max_images_per_identity", "min_images_per_identity")
            caps = {key: getattr(entry, key) or getattr(self, key) for key in keys}
            return entry.resolved(folder).model_copy(update=caps)

        datasets = [
            Mix(name=entry.name, mix=list(map(place, entry.mix))) if isinstance(entry, Mix) else place(entry)
            for entry in self.datasets
        ]
        benchmarks = [benchmark.resolved(folder) for benchmark in self.benchmarks]
        judged_in = [str(folder / Path(path).expanduser()) for path in self.judged_in]
        return self.model_copy(
            update={"datasets": datasets, "benchmarks": benchmarks, "judged_in": judged_in}
        )


def _check_distinct(what: str, names: Sequence[str]) -> None:
    folded = [name.strip().casefold() for name in names]
    if twice := [name for name, key in zip(names, folded, strict=True) if folded.count(key) > 1]:
        raise ValueError(f"two {what} are named '{twice[0]}'. Give each its own name.")


def read_recipe(source: str | Path | Mapping[str, Any]) -> Recipe:
    if isinstance(source, Mapping):
        return validate(Recipe, source, "The recipe").located(Path.cwd())
    path = Path(source).expanduser()
    return validate(Recipe, read_yaml(path), str(path)).located(path.parent.absolute())
