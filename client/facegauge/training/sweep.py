"""Checks a whole recipe, and then trains each of its models that the output folder lacks."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

import torch

from facegauge.training import records
from facegauge.training.benchmarks import Known, Validator, open_benchmarks
from facegauge.training.folder import claim_folder, planned_run
from facegauge.training.judgements import read_judgements
from facegauge.training.model_files import write_model
from facegauge.training.monitor import Monitor
from facegauge.training.recipe import Entry, Recipe
from facegauge.training.records import RunFiles, RunRecord, SetRecord, SweepRecord
from facegauge.training.run import Run, Workshop
from facegauge.training.sets import TrainingSet, describe_left_out, open_training_set
from facegauge.training.survey import Surveyor
from facegauge.training.team import Team
from facegauge_common.errors import InvalidInputError, ModelError, NotFoundError
from facegauge_common.hub import is_hub_source

logger = logging.getLogger(__name__)


class Sweep:
    def __init__(self, recipe: Recipe, out: Path, team: Team, surveyor: Surveyor, monitor: Monitor) -> None:
        self._recipe, self._out, self._team = recipe, out, team
        self._surveyor, self._monitor = surveyor, monitor
        self._validators: list[Validator] = []

    def run(self, resources: ExitStack) -> SweepRecord:
        """`resources` holds the folder's lock."""
        # Every batch has one shape, so the search for the fastest convolutions pays.
        torch.backends.cudnn.benchmark = True
        sweep = self._team.leader_does(partial(self._check, resources))
        self._monitor.follow(sweep.runs)
        shop = Workshop(self._recipe, self._team, self._surveyor.workers, self._validators, self._monitor)
        for entry, data in zip(self._recipe.datasets, sweep.sets, strict=True):
            runs = [run for run in sweep.runs if run.training_set == data.name]
            with ExitStack() as opened:
                reopened = None
                for run in runs:
                    if run.status == "unfinished":
                        reopened = reopened or self._reopen(entry, data, opened)
                        Run(shop, reopened, run, RunFiles(self._out, run.model)).train()
                    self._team.leader_does(partial(self._conclude, sweep, run, data))
        return sweep

    def _check(self, resources: ExitStack) -> SweepRecord:
        recipe, processes = self._recipe, self._team.size
        if recipe.batch_size % processes or recipe.batch_size < 2 * processes:
            raise InvalidInputError(
                f"A batch of {recipe.batch_size} cannot be shared among {processes} processes in equal "
                "parts of two or more. Change `batch_size:` or the number of processes."
            )
        _check_present(recipe)
        sweep = SweepRecord(
            title=recipe.title,
            convention=recipe.convention,
            recipe=recipe.model_dump(mode="json") | recipe.settings,
            settings=recipe.settings,
            judgements=read_judgements(recipe.judged_in),
        )
        claim_folder(self._out, recipe, resources)
        known, self._validators = open_benchmarks(recipe, self._surveyor, resources)
        # One set is open at a time, so that memory and working copies do not grow with the sweep.
        for entry in recipe.datasets:
            with ExitStack() as opened:
                data = open_training_set(entry, recipe.batch_size, self._surveyor, opened)
                for warning in self._review(data, known):
                    logger.warning("%s", warning)
                    sweep.warnings.append(warning)
            sweep.sets.append(data.record)
            sweep.runs += [planned_run(self._out, recipe, data.record, seed) for seed in recipe.seeds]
        records.store(sweep, self._out / records.SWEEP_FILE)
        return sweep

    def _review(self, data: TrainingSet, benchmarks: Sequence[Known]) -> Iterator[str]:
        name = data.record.name
        for part in data.record.parts:
            if part.left_out:
                total = part.images + len(part.left_out)
                yield f"{part.name}: {describe_left_out(part.left_out, total)} They are left out."
        for benchmark in benchmarks:
            if shared := benchmark.shared_files(data):
                finding = f"{name} shares {shared:,} images with the benchmark {benchmark.name}"
                if not self._recipe.allow_shared_images:
                    raise InvalidInputError(
                        f"{finding}, which would flatter its score. Remove them from one of the two, or set "
                        "`allow_shared_images: true` to have that score marked."
                    )
            elif shared := benchmark.shared_looks(data):
                finding = (
                    f"{shared:,} images of {name} look like copies of some in the benchmark {benchmark.name}"
                )
            else:
                continue
            data.record.shared_with[benchmark.name] = shared
            yield f"{finding}, so its score there may be too high."

    def _reopen(self, entry: Entry, checked: SetRecord, opened: ExitStack) -> TrainingSet:
        with _said_already():
            data = open_training_set(entry, self._recipe.batch_size, self._surveyor, opened)
        if data.record.fingerprint != checked.fingerprint:
            raise InvalidInputError(f"{entry.name} changed after it was checked. Run again.")
        self._team.wait()
        return data

    def _conclude(self, sweep: SweepRecord, run: RunRecord, data: SetRecord) -> None:
        if run.status == "finished":
            try:
                write_model(RunFiles(self._out, run.model), self._recipe, run, data)
            except ModelError as error:
                run.status, run.error = "failed", str(error)
        if run.error:
            logger.error("%s", run.error)
        records.store(sweep, self._out / records.SWEEP_FILE)


def _check_present(recipe: Recipe) -> None:
    specs = [*(part for entry in recipe.datasets for part in entry.parts), *recipe.benchmarks]
    missing = [
        f"{spec.name}: {spec.path} does not exist. Check the path."
        for spec in specs
        if not is_hub_source(spec.path) and not Path(spec.path).exists()
    ]
    if missing:
        raise NotFoundError("\n".join(dict.fromkeys(missing)))


@contextmanager
def _said_already() -> Iterator[None]:
    """Opening a set again would repeat its warnings."""
    readers = logging.getLogger("facegauge.datasets")
    level = readers.level
    readers.setLevel(logging.ERROR)
    try:
        yield
    finally:
        readers.setLevel(level)
