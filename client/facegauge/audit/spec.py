"""The `audit:` entry of a study."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Discriminator, Tag

from facegauge.datasets.spec import DatasetSpec
from facegauge_common.errors import did_you_mean

_REFERENCE_KEYS = {
    *("name", "kind", "path", "select", "pattern", "image_column", "label_column"),
    *("align", "detector", "mirror"),
}


def _real_by_default(entry: Any) -> Any:
    return {"kind": "real", **entry} if isinstance(entry, Mapping) else entry


def _only_images(spec: DatasetSpec) -> DatasetSpec:
    if extra := sorted(spec.model_dump(exclude_defaults=True).keys() - _REFERENCE_KEYS):
        raise ValueError(f"`{extra[0]}:` does not apply to a reference set, which has no pairs. Remove it.")
    if spec.align == "landmarks":
        raise ValueError("a reference set has no landmarks. Use `align: detect`.")
    return spec


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str | Mapping) else value


Reference = Annotated[
    Annotated[str, Tag("<name>")]
    | Annotated[DatasetSpec, BeforeValidator(_real_by_default), AfterValidator(_only_images), Tag("<entry>")],
    Discriminator(lambda entry: "<name>" if isinstance(entry, str) else "<entry>"),
]


class AuditSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    model: str | None = None
    # Where leakage is looked for: datasets of the study by name, or entries that are not benchmarked.
    reference: Annotated[tuple[Reference, ...], BeforeValidator(_listed)] | None = None
    enabled: bool = True

    @property
    def own_references(self) -> list[DatasetSpec]:
        return [entry for entry in self.reference or () if self.enabled and isinstance(entry, DatasetSpec)]

    def check_names(self, models: list[str], datasets: list[str]) -> None:
        if self.model and self.model not in models:
            raise ValueError(
                f"audit: '{self.model}' is none of the models.{did_you_mean(self.model, models)}"
            )
        taken = list(datasets)
        for entry in self.reference or ():
            if isinstance(entry, DatasetSpec):
                if entry.name in taken:
                    raise ValueError(f"audit: two datasets are named '{entry.name}'. Give each its own name.")
                taken.append(entry.name)
            elif entry not in datasets:
                advice = did_you_mean(entry, datasets) or " For another set, write {name: ..., path: ...}."
                raise ValueError(f"audit: the reference '{entry}' is none of the datasets.{advice}")

    def located(self, folder: Path) -> Self:
        if self.reference is None:
            return self
        entries = tuple(
            entry if isinstance(entry, str) else entry.resolved(folder) for entry in self.reference
        )
        return self.model_copy(update={"reference": entries})
