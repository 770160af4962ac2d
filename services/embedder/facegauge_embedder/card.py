"""A model's card: what it is, and how it is fed."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, FiniteFloat, field_validator

from facegauge_common.documents import AnyCase, read_yaml, validate
from facegauge_common.fingerprints import fingerprint
from facegauge_common.hub import is_hub_source
from facegauge_common.v1 import embedder_pb2 as pb

MAX_INPUT_SIDE = 1024

# Raise this when decoding, fitting or scaling changes, so that cached embeddings are not reused.
_PREPROCESSING_VERSION = 1


def _per_channel(value: Any) -> Any:
    values = list(value) if isinstance(value, list | tuple) else [value]
    if len(values) not in (1, 3):
        raise ValueError(f"give one number or three, not {len(values)}.")
    return values * (3 // len(values))


_Channels = Annotated[tuple[FiniteFloat, FiniteFloat, FiniteFloat], BeforeValidator(_per_channel)]
_Side = Annotated[int, Field(ge=1, le=MAX_INPUT_SIDE)]
_Size = Annotated[
    tuple[_Side, _Side], BeforeValidator(lambda v: v if isinstance(v, list | tuple) else [v, v])
]


class ModelInput(BaseModel):
    """The model gets (pixel - mean) / std, with pixels from 0 to 255 and channels in `color` order."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    color: Annotated[Literal["rgb", "bgr"], AnyCase] = "rgb"
    mean: _Channels = (127.5, 127.5, 127.5)
    std: _Channels = (127.5, 127.5, 127.5)
    # Height and width. None takes them from the model.
    size: _Size | None = None
    fit: Annotated[Literal["cover", "crop", "resize"], AnyCase] = "cover"

    @field_validator("std")
    @classmethod
    def _in_pixel_units(cls, std: tuple[float, float, float]) -> tuple[float, float, float]:
        if min(std) < 1:
            raise ValueError(
                "mean and std count pixels from 0 to 255, so std is at least 1. For 0.5, write 127.5."
            )
        return std

    @property
    def channel_order(self) -> list[int]:
        """For each of the model's channels, its place in RGB."""
        return [0, 1, 2] if self.color == "rgb" else [2, 1, 0]


class ModelCard(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    name: str = Field(min_length=1, max_length=200)
    # A path, or hf:owner/repo/file.
    weights: str
    # Where to get weights that cannot be downloaded automatically.
    source: str = ""
    # Where given, other weights are refused.
    sha256: Annotated[str, AnyCase, Field(pattern=r"^([0-9a-f]{64})?$")] = ""
    architecture: str = ""
    input: ModelInput = ModelInput()
    output: str = ""
    precision: Annotated[Literal["float32", "float16"], AnyCase] = "float32"
    family: str = ""
    trained_on: str = ""
    licence: str = ""
    published_scores: dict[str, Annotated[float, Field(ge=0, le=1)]] = {}
    published_name: str = ""
    # How `facegauge train` made the model.
    training: dict[str, Any] = {}

    @property
    def fingerprint(self) -> str:
        """Covers all that decides the embeddings, and no name or path. `sha256` must be filled in."""
        decisive = self.model_dump(include={"sha256", "architecture", "input", "output", "precision"})
        return fingerprint("model", _PREPROCESSING_VERSION, decisive)

    def with_input(self, **changes: object) -> Self:
        return self.model_copy(update={"input": ModelInput.model_validate(self.input.model_dump() | changes)})

    def located(self, folder: Path) -> Self:
        """With a relative weights path starting at `folder`."""
        if is_hub_source(self.weights):
            return self
        return self.model_copy(update={"weights": str(folder / Path(self.weights).expanduser())})


def read_card(path: Path) -> ModelCard:
    return validate(ModelCard, {"name": path.stem} | read_yaml(path), str(path)).located(path.parent)


def to_message(card: ModelCard) -> pb.ModelCard:
    """Leaves the path out: across a call, weights are known by their hash."""
    return pb.ModelCard(
        weights_sha256=card.sha256, **card.model_dump(exclude={"weights", "source", "sha256", "training"})
    )


def from_message(message: pb.ModelCard) -> ModelCard:
    fields: dict[str, Any] = {field.name: value for field, value in message.ListFields()}
    fields["input"] = {
        field.name: value if isinstance(value, str) else list(value)
        for field, value in message.input.ListFields()
    }
    fields["published_scores"] = dict(message.published_scores)
    fields["sha256"] = fields.pop("weights_sha256", "")
    return validate(ModelCard, {"name": "unnamed", "weights": ""} | fields, "The card")
