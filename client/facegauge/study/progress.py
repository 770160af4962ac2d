"""How far a run has come, on standard error: a bar in a terminal, and occasional lines in a log."""

import logging
import time
from datetime import timedelta
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

from facegauge_common import logs

_SECONDS_BETWEEN_LINES = 15

_log = logging.getLogger(__name__)


class RunProgress:
    """Work is counted in images, once for each model. What the cache has shrinks the total."""

    def __init__(self, *, visible: bool) -> None:
        self.cells_total = self.cells_done = self.cells_failed = 0
        self.images_total = self.images_embedded = self._found = self._checked = 0
        self._step = "Checking the study"
        visible = visible and not logs.is_structured()
        self._console = Console(stderr=True, quiet=not visible)
        self._bar = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            TextColumn("{task.fields[counts]}"),
            TimeRemainingColumn(),
            console=self._console,
            transient=True,
            refresh_per_second=4,
            redirect_stdout=False,
            disable=not (visible and self._console.is_terminal),
        )
        self._task = self._bar.add_task(self._step, total=None, counts="")
        self._last_line = self._last_advance = time.monotonic()

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if not self._bar.disable:
            self._bar.stop()

    @property
    def images_cached(self) -> int:
        return max(0, self._found - self._checked)

    @property
    def seconds_left(self) -> float | None:
        """At the recent rate."""
        return self._bar.tasks[0].time_remaining

    @property
    def idle_seconds(self) -> float:
        return time.monotonic() - self._last_advance

    def say(self, line: str) -> None:
        if logs.is_structured():
            _log.info("%s", line)
        self._console.out(line, highlight=False)

    def step(self, description: str) -> None:
        self._step = description
        if logs.is_structured():
            self.say(description)
        self._show()

    def count_checked(self, images: int) -> None:
        """The checks before a run embed a few images, which the run then finds in the cache."""
        self._checked += images
        self.count_images(0, images)

    def count_images(self, cached: int, embedded: int) -> None:
        self._found += cached
        self.images_embedded += embedded
        self._show()

    def count_cells(self, done: int, failed: int) -> None:
        self.cells_done, self.cells_failed = done, failed
        self._show()

    def _show(self) -> None:
        self._last_advance = time.monotonic()
        to_embed = self.images_total - self.images_cached
        settled = self.cells_done + self.cells_failed
        counts = f"{settled}/{self.cells_total} cells, {self.images_embedded:,}/{to_embed:,} images"
        self._bar.update(
            self._task,
            description=self._step,
            total=to_embed or None,
            completed=self.images_embedded,
            counts=counts,
        )
        if self._bar.disable and time.monotonic() - self._last_line > _SECONDS_BETWEEN_LINES:
            self._last_line = time.monotonic()
            left = f", {timedelta(seconds=round(self.seconds_left))} left" if self.seconds_left else ""
            self.say(f"{self._step}: {counts}{left}")
