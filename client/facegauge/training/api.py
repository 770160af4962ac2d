"""`facegauge.train`."""

from collections.abc import Mapping
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from facegauge.cache.folder import Cache
from facegauge.embedding.connection import EmbedderConnection
from facegauge.training.monitor import Monitor
from facegauge.training.outputs import TrainingResult, compare
from facegauge.training.recipe import read_recipe
from facegauge_common.errors import NotFoundError


def train(
    recipe: str | Path | Mapping[str, Any],
    out: str | Path,
    *,
    cache: str | Path | None = None,
    models_folder: str | Path | None = None,
    workers: int | None = None,
    metrics: str | None = None,
    progress: bool = True,
) -> TrainingResult | None:
    """Train a model on each dataset with each seed, measure them all, and write the comparison to `out`.

    `recipe` is a recipe file, or a dictionary with the same keys. Calling it again resumes. `workers` is the
    number of processes that prepare images, and `metrics` is an address for Prometheus. A run that fails is
    listed in the result's `failed_runs`, and bad input raises `facegauge.FacegaugeError`. Under torchrun,
    only the first process gets a result.
    """
    spec, folder = read_recipe(recipe), Path(out).expanduser()
    if missing := [package for package in ("torch", "torchvision") if not find_spec(package)]:
        raise NotFoundError(
            f'Training needs {" and ".join(missing)}. In a clone of facegauge, run `pip install ".[torch]"`.'
        )
    from facegauge.training.survey import Surveyor
    from facegauge.training.sweep import Sweep
    from facegauge.training.team import join_team

    store = Cache(Path(cache).expanduser() if cache else None)
    embedder = EmbedderConnection(models=Path(models_folder).expanduser() if models_folder else None)
    with ExitStack() as resources:
        with join_team() as team:
            monitor = Monitor(visible=progress and team.is_leader)
            if metrics:
                team.leader_does(lambda: monitor.serve(metrics, resources))
            surveyor = Surveyor(
                store, embedder, team.default_workers if workers is None else workers, monitor.show
            )
            with monitor.showing_bar():
                sweep = Sweep(spec, folder, team, surveyor, monitor).run(resources)
        if not team.is_leader:
            return None
        return compare(spec, sweep, folder, cache=store.root, models_folder=models_folder, progress=progress)
