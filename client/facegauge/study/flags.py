"""A study from paths and flags, alone or on top of a study file."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from facegauge.study.spec import Study, model_entry, name_of, parse_study
from facegauge_common.documents import read_yaml
from facegauge_common.errors import InvalidInputError
from facegauge_common.hub import is_hub_source

Source = str | Path


def assemble(
    study: Source | Mapping[str, Any] | None,
    models: Sequence[Any],
    datasets: Mapping[str, Sequence[Source]],
    dataset_options: Mapping[str, Source | None],
    settings: Mapping[str, object],
) -> Study:
    """`datasets` are by kind, and `dataset_options` are theirs alone. These paths start where we run."""
    if isinstance(study, str | Path):
        content, folder, source = read_yaml(Path(study)), Path(study).parent, str(study)
    else:
        content, folder, source = dict(study or {}), Path(), "The study"
    options = {key: _from_here(value) for key, value in dataset_options.items() if value is not None}
    paths = [(kind, str(path)) for kind, each in datasets.items() for path in _listed(each)]
    if study is None and not (models and paths):
        raise InvalidInputError("Name a study file, or give --model with --real or --synthetic.")
    if options and not paths:
        raise InvalidInputError(
            f"--{next(iter(options))} is for --real and --synthetic. In a study file, set it on the dataset."
        )
    if "pairs" in options and len(paths) > 1:
        raise InvalidInputError(
            "--pairs fits one dataset. For several, write a study file with `pairs:` on each."
        )
    names = _distinct_names([path for _, path in paths])
    added = {
        "models": _added_models(_listed(models)),
        "datasets": [
            {
                "name": name,
                "kind": kind,
                "path": path if is_hub_source(path) else str(_absolute(path)),
                **options,
            }
            for name, (kind, path) in zip(names, paths, strict=True)
        ],
    }
    for key, entries in added.items():
        if entries and isinstance(content.setdefault(key, []), list):
            content[key] = [*content[key], *entries]
    return parse_study(
        content | {key: value for key, value in settings.items() if value is not None}, folder, source
    )


def _added_models(sources: list[Any]) -> list[Any]:
    entries = [model_entry(source) for source in sources]
    names = [name_of(entry) for entry in entries]
    # Files such as a/model.onnx and b/model.onnx are told apart by their folders.
    return [
        entry.model_copy(update={"name": f"{_absolute(source).parent.name}/{name}"})
        if names.count(name) > 1 and isinstance(source, str | Path) and not isinstance(entry, str)
        else entry
        for source, entry, name in zip(sources, entries, names, strict=True)
    ]


def _listed(values: Any) -> list[Any]:
    return [values] if isinstance(values, str | Path | Mapping) else list(values)


def _from_here(value: Any) -> Any:
    """A file's absolute path. Any other value, such as a detector's name, stays as it is."""
    if not isinstance(value, str | Path):
        return value
    return str(_absolute(value) if Path(value).suffix and _absolute(value).is_file() else value)


def _absolute(path: Source) -> Path:
    return Path(path).expanduser().absolute()


def _distinct_names(paths: Sequence[str]) -> list[str]:
    """Each file's name without its extensions, and with its folder's where two would be the same."""
    places = [_absolute(path.removeprefix("hf:")) for path in paths]
    names = [place.resolve().name if place.name == ".." else place.name for place in places]
    short = [
        name
        if place.is_dir()
        else Path(Path(name).stem if name.lower().endswith((".gz", ".xz")) else name).stem
        for name, place in zip(names, places, strict=True)
    ]
    return [
        name if short.count(name) == 1 else f"{place.parent.name}/{place.name}"
        for name, place in zip(short, places, strict=True)
    ]
