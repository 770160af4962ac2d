"""YAML files read into validated records, with errors that name the key and the fix."""

from collections.abc import Hashable, Iterator
from pathlib import Path
from typing import Any, ClassVar, TypeVar

import yaml
from pydantic import BaseModel, BeforeValidator, ValidationError
from pydantic_core import ErrorDetails

from facegauge_common.errors import InvalidInputError, NotFoundError, did_you_mean

Document = TypeVar("Document", bound=BaseModel)

AnyCase = BeforeValidator(lambda word: word.strip().lower() if isinstance(word, str) else word)


class _Loader(yaml.SafeLoader):
    """Leaves scalars as text for the record to convert, so that names such as 007 or no stay as typed."""

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {  # type: ignore[misc]
        first: [(tag, pattern) for tag, pattern in resolvers if tag.endswith((":null", ":merge"))]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise yaml.MarkedYAMLError(
                        problem=f"'{key.value}' is given twice", problem_mark=key.start_mark
                    )
                seen.add(key.value)
        # A key with nothing after it takes its default.
        return {
            key: value for key, value in super().construct_mapping(node, deep).items() if value is not None
        }


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        content = yaml.load(path.read_bytes(), _Loader)
    except FileNotFoundError:
        raise NotFoundError(f"{path} does not exist. Check the path.") from None
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InvalidInputError(f"{path}{line}: {error.problem}. Correct the YAML there.") from None
    except yaml.YAMLError:
        raise InvalidInputError(f"{path} is not UTF-8 text. Name a YAML file, saved as UTF-8.") from None
    if not isinstance(content, dict):
        raise InvalidInputError(f"{path} must hold `key: value` lines.")
    return content


def validate(kind: type[Document], content: object, source: str) -> Document:
    try:
        return kind.model_validate(content)
    except ValidationError as error:
        known = set(_keys(kind.model_json_schema()))
        problems = [_explain(problem, known) for problem in error.errors()]
        raise InvalidInputError("\n".join(f"{source}: {problem}" for problem in problems)) from None


def _keys(schema: dict[str, Any]) -> Iterator[str]:
    for part in (schema, *schema.get("$defs", {}).values()):
        yield from part.get("properties", {})


def _explain(problem: ErrorDetails, known: set[str]) -> str:
    # Pydantic marks the branches of a union with steps such as "<name>" or "list[str]".
    steps = [step for step in problem["loc"] if isinstance(step, int) or not set(step) & set("<[")]
    *parents, key = steps or [""]
    if problem["type"] == "extra_forbidden":
        advice = did_you_mean(str(key), known - {key}) or " Remove it, or check its indentation."
        return f"{_place(parents)}unknown key '{key}'.{advice}"
    if problem["type"] == "missing":
        return f"{_place(parents)}the key '{key}' is missing. Add it."
    if problem["type"] == "value_error":
        return f"{_place(steps)}{problem['msg'].removeprefix('Value error, ')}"
    return f"{_place(steps)}{problem['msg']}, not {str(problem['input'])[:60]!r}."


def _place(steps: list[int | str]) -> str:
    words = [f"entry {step + 1}" if isinstance(step, int) else step for step in steps]
    return f"{', '.join(words)}: " if words else ""
