"""What has gone wrong in a run. Each entry is logged when it happens, and kept for the outputs."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from facegauge.cache.entries import CacheError
from facegauge.record import FailedCell
from facegauge_common.errors import FacegaugeError, UnavailableError

# Every later cell would meet the same error, so these end the run. Running it again resumes.
FATAL = (UnavailableError, CacheError)

_log = logging.getLogger("facegauge.study")


class Ledger:
    def __init__(self) -> None:
        self.warnings: list[str] = []
        self._failures: dict[tuple[str, str], str] = {}
        self._logs_failures = False

    def start_logging_failures(self) -> None:
        """Held back at first, because a study that cannot start raises them all as one error."""
        self._logs_failures = True
        for cause in dict.fromkeys(self._failures.values()):
            _log.error("%s", cause)

    def warn(self, warnings: Iterable[str]) -> None:
        for warning in warnings:
            if warning not in self.warnings:
                self.warnings.append(warning)
                _log.warning("%s", warning)

    def fail(self, models: Sequence[str], datasets: Sequence[str], error: FacegaugeError) -> None:
        if self._logs_failures and str(error) not in self._failures.values():
            _log.error("%s", error)
        for model in models:
            for dataset in datasets:
                self._failures.setdefault((model, dataset), str(error))

    @contextmanager
    def failing(self, models: Sequence[str], datasets: Sequence[str]) -> Iterator[None]:
        """An error in the block fails these cells, and the run goes on."""
        try:
            yield
        except FATAL:
            raise
        except FacegaugeError as error:
            self.fail(models, datasets, error)

    def has_failed(self, model: str, dataset: str) -> bool:
        return (model, dataset) in self._failures

    @property
    def failed_cells(self) -> list[FailedCell]:
        return [
            FailedCell(model=model, dataset=dataset, error=why)
            for (model, dataset), why in self._failures.items()
        ]
