from pathlib import Path
from typing import Annotated

import typer

from facegauge.cli import options
from facegauge.cli.commands.run import SOME_CELLS_FAILED

app = typer.Typer()


@app.command()
def train(
    recipe: Annotated[Path, typer.Argument(metavar="RECIPE.yaml", help="A training recipe.")],
    out: options.Out,
    workers: Annotated[
        int | None,
        typer.Option(
            min=0, metavar="N", help="Processes that prepare images. The weights do not depend on it."
        ),
    ] = None,
    metrics: Annotated[
        str | None, typer.Option(metavar="ADDR", envvar="FACEGAUGE_METRICS", help="HOST:PORT for Prometheus.")
    ] = None,
    cache: options.Cache = None,
    models: options.Models = None,
) -> None:
    """Train one model on each dataset, and compare the datasets. Running it again resumes."""
    from facegauge.training import api

    result = api.train(recipe, out, cache=cache, models_folder=models, workers=workers, metrics=metrics)
    if result is None:
        return
    print(result.summary())
    print(f"\nModels: {out / 'models'}\nReport: {out / 'report.html'}")
    if result.failed_runs or result.record.failed_cells:
        raise typer.Exit(SOME_CELLS_FAILED)
