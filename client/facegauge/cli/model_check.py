"""The command `facegauge models check`."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from facegauge.cli import options

ALARM = 1


def check(
    targets: Annotated[
        list[str] | None,
        typer.Argument(metavar="[MODEL...]", help="ONNX files, cards or catalogue names, or one study file."),
    ] = None,
    model: Annotated[
        list[str] | None, typer.Option(metavar="M", help="A model, as in `facegauge run`.")
    ] = None,
    dataset: Annotated[
        str | None,
        typer.Option("--dataset", "--real", metavar="PATH", help="Faces to score it on, such as LFW."),
    ] = None,
    pairs: options.Pairs = None,
    align: options.Align = None,
    detector: options.Detector = None,
    trial_pairs: Annotated[
        int, typer.Option(metavar="N", min=8, help="Pairs on which other colour orders and scales are tried.")
    ] = 600,
    cache: options.Cache = None,
    models: options.Models = None,
    embedder: options.EmbedderAddress = None,
) -> None:
    """Check that models load and are fed correctly. Exits with 1 on an alarm."""
    from facegauge import connect
    from facegauge.cache.folder import Cache
    from facegauge.checks.model_check import check_loading, check_models, is_study_file
    from facegauge.embedding.cached import CachedEmbedder
    from facegauge.embedding.connection import EmbedderConnection
    from facegauge.study.flags import assemble
    from facegauge.study.plan import make_plan
    from facegauge.study.progress import RunProgress
    from facegauge.study.runner import Runner

    named = [*(targets or []), *(model or [])]
    if not named:
        raise typer.BadParameter("Name a model or a study file.")
    study = named.pop(0) if is_study_file(Path(named[0])) else None
    connection = EmbedderConnection(embedder, models)
    if not (study or dataset):
        print("\n".join(check_loading(connection, name) for name in named))
        print("Colour order and input scale show only on faces. To check them, add --dataset.")
        return
    spec = assemble(
        study,
        named,
        {"real": [dataset] if dataset else []},
        {"pairs": pairs, "align": align, "detector": detector},
        {},
    )
    cached = CachedEmbedder(connection, Cache(cache))
    with ExitStack() as resources:
        progress = resources.enter_context(RunProgress(visible=True))
        runner = Runner(make_plan(spec, cached, resources), cached, connect.scorer(), progress)
        runner.run()
        progress.step("Trying other colour orders and input scales")
        checks = list(check_models(runner, trial_pairs))
    print("\n\n".join(map(str, checks)))
    if runner.plan.ledger.failed_cells or any(each.alarms for each in checks):
        raise typer.Exit(ALARM)
