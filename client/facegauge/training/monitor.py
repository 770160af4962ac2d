"""How training is going: a bar in a terminal, occasional lines in a log, and gauges for Prometheus."""

import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from functools import partial

from prometheus_client import CollectorRegistry, Counter, Gauge, start_http_server
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

from facegauge.training.records import RunRecord
from facegauge_common import logs
from facegauge_common.addresses import Address

logger = logging.getLogger(__name__)

_SECONDS_BETWEEN_LINES = 15
_PREFIX = "facegauge_training_"


class Monitor:
    def __init__(self, *, visible: bool) -> None:
        self._logs = visible and logs.is_structured()
        self._console = Console(stderr=True, quiet=self._logs or not visible)
        self._bar = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            TextColumn("{task.completed:,.0f}/{task.total:,.0f}{task.fields[figures]}", markup=False),
            TimeRemainingColumn(),
            console=self._console,
            transient=True,
            # A drawing thread could hold a lock at the moment when workers are forked.
            auto_refresh=False,
            redirect_stdout=False,
            disable=self._console.quiet or not self._console.is_terminal,
        )
        self._task = self._bar.add_task("Checking the recipe", total=1, figures="")
        self._shown_at = time.monotonic()
        self._model, self._total = "", 0
        self._figures: dict[str, str] = {}

        self._registry = CollectorRegistry()
        self._runs = self._gauge("runs", "Runs of the recipe", "status")
        self._step = self._gauge("step", "Steps that a run has taken", "model")
        self._steps = self._gauge("steps", "Steps that a run takes in all", "model")
        self._loss = self._gauge("loss", "Mean loss of the latest steps", "model")
        self._rate = self._gauge("learning_rate", "Of the latest step", "model")
        self._accuracy = self._gauge("validation_accuracy", "After the latest epoch", "model", "benchmark")
        self._images = Counter(f"{_PREFIX}images", "Images trained on", registry=self._registry)

    def _gauge(self, name: str, explanation: str, *labels: str) -> Gauge:
        return Gauge(_PREFIX + name, explanation, labels, registry=self._registry)

    @contextmanager
    def showing_bar(self) -> Iterator[None]:
        with ExitStack() as shown:
            if not self._bar.disable:
                shown.enter_context(self._bar)
            yield

    def serve(self, address: str, resources: ExitStack) -> None:
        def open_port(at: Address) -> int:
            server = start_http_server(at.port, at.host, self._registry)[0]
            resources.callback(server.server_close)
            resources.callback(server.shutdown)
            return server.server_port

        self._say(f"metrics on {Address.parse(address).opened_by(open_port)}")

    def follow(self, runs: Sequence[RunRecord]) -> None:
        def count(status: str) -> int:
            return sum(run.status == status for run in runs)

        for status in ("unfinished", "finished", "failed"):
            self._runs.labels(status).set_function(partial(count, status))
        if finished := count("finished"):
            self._say(f"{finished} of {len(runs)} runs are finished already.")

    def begin(self, model: str, step: int, total: int) -> None:
        self._model, self._total, self._figures = model, total, {}
        self._step.labels(model).set(step)
        self._steps.labels(model).set(total)
        self._say(
            f"{model}: resuming after step {step:,} of {total:,}" if step else f"{model}: {total:,} steps"
        )

    def count_step(self, step: int, images: int) -> None:
        self._step.labels(self._model).set(step)
        self._images.inc(images)
        self.show(self._model, step, self._total, "".join(self._figures.values()))

    def show_loss(self, loss: float, rate: float) -> None:
        self._loss.labels(self._model).set(loss)
        self._rate.labels(self._model).set(rate)
        self._figures[""] = f", loss {loss:.2f}"

    def show_accuracy(self, benchmark: str, accuracy: float) -> None:
        self._accuracy.labels(self._model, benchmark).set(accuracy)
        self._figures[benchmark] = f", {benchmark} {accuracy:.4f}"

    def show(self, doing: str, done: int, total: int, figures: str = "") -> None:
        task = self._bar.tasks[0]
        if task.description != doing:
            self._bar.reset(self._task, total=total, completed=done, description=doing, figures=figures)
        self._bar.update(self._task, completed=done, figures=figures)
        if time.monotonic() - self._shown_at < (_SECONDS_BETWEEN_LINES if self._bar.disable else 0.25):
            return
        self._shown_at = time.monotonic()
        self._bar.refresh()
        if self._bar.disable:
            left = f", {timedelta(seconds=round(task.time_remaining))} left" if task.time_remaining else ""
            self._say(f"{doing}: {done:,}/{total:,}{figures}{left}")

    def _say(self, line: str) -> None:
        if self._logs:
            logger.info("%s", line)
        self._console.out(line, highlight=False)
