"""Takes an output folder for a recipe, without mixing its runs with those of another."""

import fcntl
from contextlib import ExitStack
from pathlib import Path

from facegauge.training import records
from facegauge.training.recipe import Recipe, changes
from facegauge.training.records import RunFiles, RunRecord, SetRecord
from facegauge_common.errors import InvalidInputError
from facegauge_common.files import PARTIAL_SUFFIX

_LOCK_FILE = ".training.lock"
_OWN_NAMES = ("report.html", "scores.csv", "gaps.csv", records.MODELS_FOLDER, records.EVALUATION_FOLDER)


def claim_folder(out: Path, recipe: Recipe, resources: ExitStack) -> None:
    """`resources` holds the lock."""
    if not (out / _LOCK_FILE).exists() and not (out / records.SWEEP_FILE).exists():
        for name in _OWN_NAMES:
            if (out / name).exists():
                raise InvalidInputError(f"Training would write over {out / name}. Choose another --out.")
    out.mkdir(parents=True, exist_ok=True)
    lock = resources.enter_context((out / _LOCK_FILE).open("w"))
    try:
        # Unlike flock, this lock is not inherited by workers, which outlive a killed run for a while.
        fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        raise InvalidInputError(
            f"Another training is using {out}. Wait for it, or choose another --out."
        ) from None
    for path in sorted(out.glob(f"{records.RUNS_FOLDER}/*/{records.RUN_FILE}")):
        if changed := changes(records.load(RunRecord, path).settings, recipe.settings):
            raise InvalidInputError(
                f"{out} holds models of another recipe: now {'; '.join(changed)}. "
                "Choose another --out, or change the recipe back."
            )
    for abandoned in out.glob(f"{records.RUNS_FOLDER}/*/.*{PARTIAL_SUFFIX}"):
        abandoned.unlink()


def planned_run(out: Path, recipe: Recipe, data: SetRecord, seed: int) -> RunRecord:
    """The folder's record of this run, or a new one."""
    files = RunFiles(out, records.model_name(data.name, seed))
    if not files.record.exists():
        return RunRecord(
            model=files.model,
            training_set=data.name,
            seed=seed,
            settings=recipe.settings,
            data_fingerprint=data.fingerprint,
        )
    run = records.load(RunRecord, files.record)
    if run.data_fingerprint != data.fingerprint:
        raise InvalidInputError(
            f"{files.folder} was trained on other data than {data.name} has now: its images, labels, caps or "
            "alignment changed. Give the set a new name, remove that folder, or choose another --out."
        )
    if run.status != "finished" or not files.weights.exists():
        run.status, run.error = "unfinished", ""
    return run
