"""Trains one model, from its last checkpoint to its last step."""

import logging
import math
import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial

import pandas as pd
import torch
from torch._dynamo.exc import BackendCompilerFailed

from facegauge.tables import write_table
from facegauge.training import checkpoints, records
from facegauge.training.batches import Batcher, Schedule
from facegauge.training.benchmarks import Validator
from facegauge.training.learner import Learner, learning_rate
from facegauge.training.monitor import Monitor
from facegauge.training.recipe import Recipe
from facegauge.training.records import RunFiles, RunRecord
from facegauge.training.sets import TrainingSet
from facegauge.training.team import Team
from facegauge.training.workers import in_workers
from facegauge_common.errors import FacegaugeError, InvalidInputError, LimitError

logger = logging.getLogger(__name__)

_HISTORY_COLUMNS = ["step", "epoch", "metric", "benchmark", "value"]
# Reading the loss makes a GPU wait, so it is read for several steps at once.
_MOST_STEPS_UNSEEN, _POINTS_WANTED = 100, 200


class DivergedError(FacegaugeError):
    """A loss or weights that are no longer finite."""


@dataclass(frozen=True)
class Workshop:
    """What all the runs of a sweep share."""

    recipe: Recipe
    team: Team
    workers: int
    validators: Sequence[Validator]
    monitor: Monitor


class Run:
    """Every process takes the steps. The leader alone validates and writes."""

    def __init__(self, shop: Workshop, data: TrainingSet, record: RunRecord, files: RunFiles) -> None:
        self._shop, self._data, self._record, self._files = shop, data, record, files
        recipe = shop.recipe
        self.learner = Learner(recipe, data.record.identities, record.seed, shop.team, recipe.compile)
        self._schedule = Schedule(len(data.labels), recipe.batch_size, recipe.epochs, record.seed)
        self._history: list[tuple[int, float, str, str, float]] = []
        self._step = self._saved_step = record.steps = 0
        self._saved_at = time.monotonic()

    def train(self) -> None:
        """Fills in the record. A run that diverges is marked as failed."""
        team, record = self._shop.team, self._record
        record.device = torch.cuda.get_device_name(team.device) if team.device.type == "cuda" else "CPU"
        record.processes, record.precision, record.seconds = team.size, self.learner.precision, 0
        self._resume()
        team.leader_does(self._begin)
        try:
            self._take_steps()
        except DivergedError:
            kept = f"Its checkpoint of step {self._saved_step:,} is kept. " if self._saved_step else ""
            record.status = "failed"
            record.error = (
                f"{record.model} stopped at step {self._step:,}: its loss or weights are not finite. {kept}"
                "Try a lower `learning_rate:` or `precision: float32`, in another --out."
            )
        except torch.OutOfMemoryError:
            raise LimitError(
                f"{record.model} does not fit in the GPU's memory. Share the batch among more GPUs with "
                "torchrun, or lower `batch_size:` or `sample_rate:`."
            ) from None
        except BackendCompilerFailed as error:
            cause = str(error.inner_exception).strip().partition("\n")[0][:200]
            raise InvalidInputError(
                f"torch cannot compile the backbone here ({cause}). Set `compile: false` in the recipe."
            ) from None
        else:
            record.status = "finished"
        team.leader_does(self._end)

    def _resume(self) -> None:
        if not self._shop.team.leader_does(self._files.checkpoint.exists):
            return
        if not self._files.checkpoint.exists():
            raise InvalidInputError(f"{self._files.checkpoint} is missing here. Put --out on a shared disk.")
        saved = checkpoints.load_checkpoint(self._files.checkpoint)
        if saved["run"] != self._identity():
            raise InvalidInputError(f"{self._files.checkpoint} belongs to another run. Remove it.")
        self.learner.restore(saved["learner"])
        self._step = self._saved_step = self._record.steps = saved["step"]
        self._history, self._record.seconds = saved["history"], saved["seconds"]

    def _identity(self) -> dict[str, object]:
        return self._record.model_dump(include={"seed", "settings", "data_fingerprint"})

    def _begin(self) -> None:
        self._files.folder.mkdir(parents=True, exist_ok=True)
        records.store(self._record, self._files.record)
        self._shop.monitor.begin(self._record.model, self._step, self._schedule.steps)
        if self._step % self._schedule.steps_per_epoch == 0:
            self._validate()

    def _take_steps(self) -> None:
        shop, schedule = self._shop, self._schedule
        batcher = Batcher(self._data.read, self._data.labels, shop.recipe.augment)
        draws = schedule.draws(self._step, shop.team.rank, shop.team.size)
        stride = min(math.ceil(schedule.steps / _POINTS_WANTED), _MOST_STEPS_UNSEEN)
        losses, started = [], time.monotonic()
        with closing(
            in_workers(batcher, draws, shop.workers, pinned=shop.team.device.type == "cuda")
        ) as batches:
            for images, labels in batches:
                rate = learning_rate(shop.recipe.learning_rate, self._step, schedule.steps)
                losses.append(self.learner.step(images, labels, self._step, rate))
                self._step += 1
                shop.monitor.count_step(self._step, schedule.batch_size)
                ends_epoch = self._step % schedule.steps_per_epoch == 0
                if ends_epoch or self._step % stride == 0:
                    # All processes hold the same loss, so they stop together.
                    if not math.isfinite(loss := float(torch.stack(losses).mean())):
                        raise DivergedError
                    self._record.seconds += time.monotonic() - started
                    self._note("loss", "", loss)
                    shop.monitor.show_loss(loss, rate)
                    shop.team.leader_does(partial(self._pause, ends_epoch))
                    losses, started = [], time.monotonic()

    def _pause(self, ends_epoch: bool) -> None:
        if ends_epoch or time.monotonic() - self._saved_at >= 60 * self._shop.recipe.checkpoint_minutes:
            self._save()
        # After the checkpoint, so that no fault of validation can lose work.
        if ends_epoch:
            self._validate()

    def _save(self) -> None:
        if not self.learner.is_finite():
            raise DivergedError
        progress = {"step": self._step, "seconds": self._record.seconds, "history": self._history}
        content = {"run": self._identity(), "learner": self.learner.state(), **progress}
        checkpoints.save_checkpoint(content, self._files.checkpoint)
        self._saved_step, self._saved_at = self._step, time.monotonic()
        self._record.steps = self._step
        records.store(self._record, self._files.record)
        self._write_history()

    def _validate(self) -> None:
        for validator in self._shop.validators:
            name = validator.faces.name
            try:
                accuracy = validator.accuracy(self.learner.backbone, self._shop.team.device)
            except FacegaugeError as error:
                # A deep network can overflow before training has set its batch statistics.
                if self._step:
                    logger.warning("%s could not be validated on %s: %s", self._record.model, name, error)
                continue
            self._note("accuracy", name, accuracy)
            self._shop.monitor.show_accuracy(name, accuracy)
        self._write_history()

    def _note(self, metric: str, benchmark: str, value: float) -> None:
        self._history.append(
            (self._step, self._step / self._schedule.steps_per_epoch, metric, benchmark, value)
        )

    def _write_history(self) -> None:
        write_table(pd.DataFrame(self._history, columns=_HISTORY_COLUMNS), self._files.history)

    def _end(self) -> None:
        self._write_history()
        if finished := self._record.status == "finished":
            state = self.learner.backbone.state_dict()
            weights = {key: tensor.cpu().contiguous() for key, tensor in state.items()}
            checkpoints.save_tensors(weights, self._files.weights)
            # A card from earlier weights would pass for that of these.
            self._files.card.unlink(missing_ok=True)
        records.store(self._record, self._files.record)
        if finished:
            self._files.checkpoint.unlink()
