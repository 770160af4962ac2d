from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from facegauge.cli import options

app = typer.Typer(name="models", no_args_is_help=True, help="List, download, check and export models.")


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
def download(
    names: Annotated[list[str], typer.Argument(metavar="MODEL...")], models: options.Models = None
) -> None:
    """Download models from the Hugging Face hub now, and print where their weights are."""
    from facegauge.cli.model_files import fetch, open_library

    library = open_library(models)
    for name in names:
        print(fetch(library, name)[1].path)


@app.command()
def export(
    out: Annotated[Path, typer.Option(metavar="DIR", help="The model repository. What is there stays.")],
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[MODEL]...", help="Default: every model that is ready.")
    ] = None,
    models: options.Models = None,
    format: Annotated[
        Format, typer.Option(help="`onnx` writes a models folder: ONNX files and cards that need no torch.")
    ] = Format.TRITON,
    tensorrt: Annotated[bool, typer.Option("--tensorrt", help="Have Triton run them with TensorRT.")] = False,
    max_batch: Annotated[
        int, typer.Option(min=1, max=4096, metavar="N", help="The most faces that Triton runs at once.")
    ] = 128,
) -> None:
    """Write models as a Triton model repository, or as ONNX files."""
    import functools

    from facegauge.cli.model_files import export_models
    from facegauge_embedder.export import onnx_folder, triton_repository

    if format == Format.ONNX and tensorrt:
        raise typer.BadParameter("--tensorrt is for --format triton.")
    for_triton = functools.partial(triton_repository.write_model, tensorrt=tensorrt, max_batch=max_batch)
    write = for_triton if format == Format.TRITON else onnx_folder.write_model
    if not export_models(names or [], models, out, write):
        raise typer.Exit(1)
