"""What a dataset's entry says about its attributes."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from facegauge_common.errors import did_you_mean

_RULES = "Write same, different, {between: [a, b]}, {min_gap: N} or {max_gap: N}."

Gap = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Weight = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Number = Annotated[float, Field(allow_inf_nan=False)]


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str | int | float) else value


def _rising(edges: tuple[float, ...]) -> tuple[float, ...]:
    if not edges or any(low >= high for low, high in pairwise(edges)):
        raise ValueError("list the numbers at which a new range starts, in rising order, as in [30, 50].")
    return edges


Edges = Annotated[tuple[Number, ...], BeforeValidator(_listed), AfterValidator(_rising)]
AttributeNames = Annotated[tuple[str, ...], BeforeValidator(_listed)]


class Rule(BaseModel):
    """What one attribute must be on the two sides of a pair."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    values: Literal["same", "different"] | None = None
    # One side has the first value, and the other side the second.
    between: tuple[str, str] | None = None
    min_gap: Gap | None = None
    max_gap: Gap | None = None

    @model_validator(mode="before")
    @classmethod
    def _short_forms(cls, rule: Any) -> Any:
        if isinstance(rule, str):
            if (word := rule.strip().lower()) not in ("same", "different"):
                advice = did_you_mean(word, ("same", "different"))
                raise ValueError(f"'{rule}' is no rule. {_RULES}{advice}")
            return {"values": word}
        return {"between": rule} if isinstance(rule, list | tuple) else rule

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not self.model_dump(exclude_none=True):
            raise ValueError(f"the rule is empty. {_RULES}")
        if self.max_gap is not None and (self.min_gap or 0) > self.max_gap:
            raise ValueError("min_gap is above max_gap. Swap them.")
        return self

    def __str__(self) -> str:
        parts = [self.values, self.between and "between {} and {}".format(*self.between)]
        parts += [f"at least {self.min_gap:g} apart"] if self.min_gap is not None else []
        parts += [f"at most {self.max_gap:g} apart"] if self.max_gap is not None else []
        return " and ".join(filter(None, parts))


def _equal_as_no_weights(quota: Any) -> Any:
    if isinstance(quota, str) and quota.strip().lower() != "equal":
        raise ValueError(f"'{quota}' is no quota. Write equal, or weights such as {{a: 2, b: 1}}.")
    return quota if isinstance(quota, Mapping) else {} if isinstance(quota, str) else quota


class Constraints(BaseModel):
    """Rules by attribute, for the pairs that are sampled."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    all: dict[str, Rule] = {}
    mated: dict[str, Rule] = {}
    non_mated: dict[str, Rule] = {}
    # The weight of each of an attribute's values. No weights stand for equal ones.
    quotas: dict[str, Annotated[dict[str, Weight], BeforeValidator(_equal_as_no_weights)]] = {}

    def rules(self, mated: bool) -> list[tuple[str, Rule]]:
        return [*self.all.items(), *(self.mated if mated else self.non_mated).items()]
