from pathlib import Path
from typing import Annotated

import typer

from facegauge.cli import options

app = typer.Typer()


@app.command()
def estimate(
    results: Annotated[
        list[Path],
        typer.Argument(metavar="RESULTS.csv...", help="Your models' scores on synthetic datasets."),
    ],
    out: options.Out,
    calibration: Annotated[
        Path | None,
        typer.Option(
            metavar="RESULTS.csv",
            help="Other models on real and synthetic datasets. Default: the published results.",
        ),
    ] = None,
    analyzer: options.AnalyzerAddress = None,
) -> None:
    """Estimate models' scores on real benchmarks from their scores on synthetic ones."""
    from facegauge.analysis import api

    estimates = api.estimate(*results, calibration=calibration, out=out, analyzer=analyzer)
    print(f"{estimates.summary()}\n\nEvery metric: {out / 'estimates.csv'}")
