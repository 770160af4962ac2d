from pathlib import Path
from typing import Annotated

import typer

from facegauge.cli import options

app = typer.Typer()

SOME_CELLS_FAILED = 1


@app.command()
def run(
    out: options.Out,
    study: Annotated[Path | None, typer.Argument(metavar="[STUDY.yaml]", help="A study file.")] = None,
    model: Annotated[
        list[str] | None,
        typer.Option(
            metavar="M",
            help="An ONNX file, a card, a catalogue name, or an .npz of embeddings. Repeat for more.",
        ),
    ] = None,
    real: Annotated[
        list[str] | None, typer.Option(metavar="PATH", help="A real dataset. Repeat for more.")
    ] = None,
    synthetic: Annotated[
        list[str] | None, typer.Option(metavar="PATH", help="A synthetic dataset. Repeat for more.")
    ] = None,
    pairs: options.Pairs = None,
    align: options.Align = None,
    detector: options.Detector = None,
    convention: Annotated[
        str | None, typer.Option(metavar="NAME", help="exact (the default), insightface or borsukiewicz.")
    ] = None,
    seed: Annotated[
        int | None, typer.Option(metavar="N", help="For sampling and resampling. Default: 0.")
    ] = None,
    published: Annotated[
        bool, typer.Option("--published", help="Take the real benchmarks' scores from the shipped results.")
    ] = False,
    shard: Annotated[
        str | None,
        typer.Option(
            metavar="INDEX/COUNT",
            envvar="FACEGAUGE_SHARD",
            help="Run one part of the models, from 0. A last run without it, on the same cache, merges them.",
        ),
    ] = None,
    cache: options.Cache = None,
    models: options.Models = None,
    embedder: options.EmbedderAddress = None,
    scorer: options.ScorerAddress = None,
    analyzer: options.AnalyzerAddress = None,
    metrics: Annotated[
        str | None, typer.Option(metavar="ADDR", envvar="FACEGAUGE_METRICS", help="HOST:PORT for Prometheus.")
    ] = None,
    metrics_wait: Annotated[
        int,
        typer.Option(
            min=0,
            metavar="SECONDS",
            envvar="FACEGAUGE_METRICS_WAIT",
            help="How long to wait at the end for Prometheus to read the final state.",
        ),
    ] = 60,
) -> None:
    """Measure models on datasets, and write a report. Running it again resumes."""
    from facegauge.study.api import run_study
    from facegauge.study.summary import summarise

    result = run_study(
        study,
        out,
        models=model or (),
        real=real or (),
        synthetic=synthetic or (),
        pairs=pairs,
        align=align,
        detector=detector,
        convention=convention,
        seed=seed,
        published=published or None,
        cache=cache,
        models_folder=models,
        embedder=embedder,
        scorer=scorer,
        analyzer=analyzer,
        shard=shard,
        metrics=metrics,
        metrics_wait=metrics_wait,
    )
    print(summarise(result))
    print(f"\nShard {shard} is in the cache." if shard else f"\nReport: {out / 'report.html'}")
    if result.failed_cells:
        raise typer.Exit(SOME_CELLS_FAILED)
