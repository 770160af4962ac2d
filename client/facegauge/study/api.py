"""`facegauge.run_study`."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from facegauge import connect
from facegauge.cache.folder import Cache
from facegauge.embedding.cached import CachedEmbedder
from facegauge.embedding.connection import EmbedderConnection
from facegauge.study.conclusion import StudyResult, conclude
from facegauge.study.flags import Source, assemble
from facegauge.study.folder import prepare_folder, write_folder
from facegauge.study.monitoring import exported
from facegauge.study.plan import make_plan
from facegauge.study.progress import RunProgress
from facegauge.study.runner import Runner
from facegauge.study.shards import Shard


def run_study(
    study: Source | Mapping[str, Any] | None = None,
    out: Source | None = None,
    *,
    models: Sequence[Source | Mapping[str, Any]] = (),
    real: Sequence[Source] = (),
    synthetic: Sequence[Source] = (),
    pairs: Source | None = None,
    align: str | None = None,
    detector: Source | None = None,
    convention: str | None = None,
    seed: int | None = None,
    published: bool | None = None,
    cache: Source | None = None,
    models_folder: Source | None = None,
    embedder: str | None = None,
    scorer: str | None = None,
    analyzer: str | None = None,
    shard: str | None = None,
    metrics: str | None = None,
    metrics_wait: float = 60,
    progress: bool = True,
) -> StudyResult:
    """Measure every model on every dataset, and analyse the results. With `out`, write them there.

    `study` is a study file, or a dictionary with the same keys. `models`, `real` and `synthetic` add to it or
    replace it, and `pairs`, `align` and `detector` apply to the datasets that they add. `embedder`, `scorer`
    and `analyzer` are the addresses of servers. A cell that fails is listed in the result's `failed_cells`,
    and bad input raises `facegauge.FacegaugeError`. With `metrics`, Prometheus can scrape the run at that
    address, and the run waits up to `metrics_wait` seconds for it to read the final state.
    """
    spec = assemble(
        study,
        models,
        {"real": real, "synthetic": synthetic},
        {"pairs": pairs, "align": align, "detector": detector},
        {"convention": convention, "seed": seed, "published": published},
    )
    folder = _path(out)
    if shard:
        part = Shard.parse(shard)
        spec, folder = part.of(spec), folder and part.folder(folder)
    cached = CachedEmbedder(EmbedderConnection(embedder, _path(models_folder)), Cache(_path(cache)))
    scoring, analysing = connect.scorer(scorer), connect.analyzer(analyzer)
    with ExitStack() as resources:
        bar = resources.enter_context(RunProgress(visible=progress))
        if metrics:
            resources.enter_context(exported(bar, metrics, shard, metrics_wait))
        plan = make_plan(spec, cached, resources)
        if folder:
            prepare_folder(plan, folder)
        runner = Runner(plan, cached, scoring, bar)
        runner.run()
        bar.step("Analysing")
        result = conclude(runner, analysing)
        if folder:
            write_folder(result, runner, folder)
    return result


def _path(source: Source | None) -> Path | None:
    return None if source is None else Path(source).expanduser()
