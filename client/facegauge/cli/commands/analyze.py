from pathlib import Path
from typing import Annotated

import typer

from facegauge.cli import options

app = typer.Typer()


@app.command()
def analyze(
    out: options.Out,
    results: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[RESULTS.csv]...", help="Tables with the columns model, dataset, kind, metric, value."
        ),
    ] = None,
    published: Annotated[
        bool, typer.Option("--published", help="Include the benchmark paper's 24 models on 19 datasets.")
    ] = False,
    margin: Annotated[
        float | None,
        typer.Option(
            help="How far below the real sets' own mean Spearman a substitute may be. Default: 0.05."
        ),
    ] = None,
    seed: Annotated[int | None, typer.Option(help="Seeds the bootstrap. Default: 0.")] = None,
    analyzer: options.AnalyzerAddress = None,
) -> None:
    """Test whether synthetic datasets rank models as real ones do, from results that you already have."""
    from facegauge.analysis import api

    analysis = api.analyze(
        *results or [], published=published, out=out, seed=seed, margin=margin, analyzer=analyzer
    )
    print(f"{analysis.summary()}\n\nReport: {out / 'report.html'}")
