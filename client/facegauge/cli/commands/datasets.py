"""`facegauge datasets`: look at a dataset, write its pair list, or align it."""

import json
import logging
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from facegauge.cli.options import EmbedderAddress, Models
from facegauge_common.errors import FacegaugeError, InvalidInputError

if TYPE_CHECKING:
    from facegauge.datasets.spec import DatasetSpec

logger = logging.getLogger(__name__)

app = typer.Typer()
datasets = typer.Typer(no_args_is_help=True, help="Look at a dataset, write its pair list, or align it.")
app.add_typer(datasets, name="datasets")


def _option(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help, show_default=False)


Source = Annotated[
    str, typer.Argument(metavar="PATH", help="A folder, archive, record file, list or hf: source.")
]
Pairs = Annotated[str | None, _option("FILE", "A pair list, on disk or inside the dataset.")]
FitPairs = Annotated[str | None, _option("FILE", "A second list, on which the threshold is fitted.")]
Templates = Annotated[str | None, _option("FILE", "A table of images and their templates.")]
Format = Annotated[str | None, _option("NAME", "Default: recognised from the contents.")]
Select = Annotated[str | None, _option("GLOB", "Read only this folder or file inside the dataset.")]
Pattern = Annotated[str | None, _option("TEXT", "Where a name holds the identity, as in '<id>_<n>'.")]
Column = Annotated[str | None, _option("NAME", "A column of a Parquet or Arrow table.")]
Folds = Annotated[str | None, _option("1,2,...", "Keep only these folds.")]
Sample = Annotated[int | None, _option("N", "Pairs to sample where there is no list. Default: 6000.")]
Seed = Annotated[int, typer.Option(metavar="N", help="The seed for sampling, as in a study.")]


def _entry(path: str, **options: object) -> "DatasetSpec":
    from pydantic import ValidationError

    from facegauge.datasets.spec import DatasetSpec

    given = {name: value for name, value in options.items() if value is not None}
    if isinstance(folds := given.get("folds"), str):
        given["folds"] = folds.split(",")
    try:
        return DatasetSpec.model_validate(
            {"name": "dataset", "kind": "real", "path": path, **given}
        ).resolved(Path.cwd())
    except ValidationError as error:
        first = error.errors()[0]
        raise InvalidInputError(f"--{first['loc'][0]} '{first['input']}': {first['msg']}.") from None


@datasets.command()
def inspect(
    path: Source,
    pairs: Pairs = None,
    fit_pairs: FitPairs = None,
    templates: Templates = None,
    format: Format = None,
    select: Select = None,
    pattern: Pattern = None,
    image_column: Column = None,
    label_column: Column = None,
    folds: Folds = None,
    sample: Sample = None,
    seed: Seed = 0,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Say what a study would read here, and whether that matches the official counts."""
    from facegauge.datasets.inspection import as_text, describe, describe_pairs
    from facegauge.datasets.opening import open_benchmark

    spec = _entry(
        path,
        pairs=pairs,
        fit_pairs=fit_pairs,
        templates=templates,
        format=format,
        select=select,
        pattern=pattern,
        image_column=image_column,
        label_column=label_column,
        folds=folds,
        sample=sample,
    )
    render = partial(json.dumps, indent=2) if as_json else as_text
    try:
        with open_benchmark(spec, seed) as benchmark:
            print(render(describe(benchmark)))
    except FacegaugeError:
        if listed := describe_pairs(spec):
            print(render(listed))
        raise


@datasets.command("pairs")
def write_pairs(
    path: Source,
    out: Annotated[Path, _option("FILE", "A .csv table, or a .txt list of `label path path` lines.")],
    pairs: Pairs = None,
    format: Format = None,
    select: Select = None,
    pattern: Pattern = None,
    image_column: Column = None,
    label_column: Column = None,
    folds: Folds = None,
    sample: Sample = None,
    seed: Seed = 0,
) -> None:
    """Write the pairs that a study would use: the dataset's own, or else sampled ones."""
    from facegauge.datasets.opening import open_benchmark

    if out.is_dir() or any(given and out.resolve() == Path(given).resolve() for given in (path, pairs)):
        raise InvalidInputError(f"--out {out} is a folder or one of the inputs. Name a new file.")
    spec = _entry(
        path,
        pairs=pairs,
        format=format,
        select=select,
        pattern=pattern,
        image_column=image_column,
        label_column=label_column,
        folds=folds,
        sample=sample,
    )
    with open_benchmark(spec, seed) as benchmark:
        out.parent.mkdir(parents=True, exist_ok=True)
        benchmark.save_pairs(out)
    for warning in benchmark.warnings:
        logger.warning(warning)
    print(*benchmark.notes, f"Wrote {out}", sep="\n")


@datasets.command("align")
def write_aligned(
    path: Source,
    out: Annotated[Path, _option("DIR", "A new or empty folder for the copy.")],
    align: Annotated[
        str | None,
        _option("HOW", "detect, resize or landmarks. Default: landmarks if there are any, else detect."),
    ] = None,
    detector: Annotated[str | None, _option("FILE", "A detector's weights or name. Default: YuNet.")] = None,
    pairs: Pairs = None,
    templates: Templates = None,
    select: Select = None,
    image_column: Column = None,
    label_column: Column = None,
    embedder: EmbedderAddress = None,
    models: Models = None,
) -> None:
    """Write a copy with every face aligned to 112 x 112, and list those that were not found."""
    from rich.console import Console
    from rich.progress import Progress

    from facegauge.datasets.aligned_copy import write_aligned_copy
    from facegauge.embedding.connection import EmbedderConnection

    spec = _entry(
        path,
        align=align,
        detector=detector,
        pairs=pairs,
        templates=templates,
        select=select,
        image_column=image_column,
        label_column=label_column,
    )
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Aligning", total=None)
        copy = write_aligned_copy(
            spec,
            out,
            EmbedderConnection(embedder, models),
            lambda done, total: bar.update(task, completed=done, total=total),
        )
    for name, reason in copy.failures.items():
        print(f"Left out {name}: {reason}")
    print(f"Wrote {copy.written:,} of {copy.written + len(copy.failures):,} faces to {out}")
