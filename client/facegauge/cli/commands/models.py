from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from facegauge.cli import options
from facegauge.cli.model_check import check

app = typer.Typer(name="models", no_args_is_help=True, help="List, download, check and export models.")

Names = Annotated[
    list[str] | None, typer.Argument(metavar="[MODEL]...", help="A model's name, card file or weights file.")
]
Study = Annotated[Path | None, typer.Option(metavar="STUDY.yaml", help="Take this study's models.")]


class Format(StrEnum):
    TRITON = "triton"
    ONNX = "onnx"


@app.command("list")
def list_models(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[MODEL]...", help="Show these models' whole cards.")
    ] = None,
    models: options.Models = None,
    embedder: options.EmbedderAddress = None,
) -> None:
    """Show the models of the catalogue and the models folder, and which are ready to run."""
    from facegauge.cli import model_list

    if names:
        model_list.show_cards(names, models, embedder)
    else:
        model_list.show_table(models, embedder)


@app.command()
def download(names: Names = None, study: Study = None, models: options.Models = None) -> None:
    """Download models from the Hugging Face hub now, and print where their weights are."""
    from facegauge.cli.model_files import choose

    if not (names or study):
        raise typer.BadParameter("name a model from `facegauge models list`, or give --study.")
    for _, weights in choose(names or [], study, models):
        print(weights.path)


app.command()(check)


@app.command()
def export(
    out: Annotated[Path, typer.Option(metavar="DIR", help="The model repository. What is there stays.")],
    names: Names = None,
    study: Study = None,
    models: options.Models = None,
    format: Annotated[
        Format, typer.Option(help="`onnx` writes a models folder: ONNX files and cards that need no torch.")
    ] = Format.TRITON,
    tensorrt: Annotated[bool, typer.Option("--tensorrt", help="Have Triton run them with TensorRT.")] = False,
    max_batch: Annotated[
        int, typer.Option(min=1, max=4096, metavar="N", help="The most faces that Triton runs at once.")
    ] = 128,
) -> None:
    """Write models as a Triton model repository, or as ONNX files. Default: all that are ready."""
    import functools

    from facegauge.cli.model_files import choose, write_all
    from facegauge_embedder.export import onnx_folder, triton_repository

    if format == Format.ONNX and tensorrt:
        raise typer.BadParameter("--tensorrt is for --format triton.")
    for_triton = functools.partial(triton_repository.write_model, tensorrt=tensorrt, max_batch=max_batch)
    write = for_triton if format == Format.TRITON else onnx_folder.write_model
    if not write_all(choose(names or [], study, models), out, write):
        raise typer.Exit(1)
