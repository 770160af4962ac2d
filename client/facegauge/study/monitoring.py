"""A run's progress as Prometheus metrics."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from prometheus_client import CollectorRegistry, start_http_server
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from facegauge.study.progress import RunProgress
from facegauge_common import logs
from facegauge_common.addresses import Address

_SENDING_SECONDS = 1

_log = logging.getLogger(__name__)


@contextmanager
def exported(progress: RunProgress, address: str, shard: str | None, wait_seconds: float) -> Iterator[None]:
    """Serves the metrics during the block, and then until their final state has been scraped."""
    collector, registry, servers = _RunCollector(progress, shard or ""), CollectorRegistry(), []
    registry.register(collector)

    def open_port(at: Address) -> int:
        servers.append(start_http_server(at.port, at.host, registry)[0])
        return servers[0].server_port

    opened = Address.parse(address).opened_by(open_port)
    progress.say(f"Run {logs.run_id()}: metrics on {opened}")

    def end(state: str) -> None:
        collector.state = state
        progress.step("Waiting for Prometheus to read the final state")
        if collector.end_was_read.wait(wait_seconds):
            time.sleep(_SENDING_SECONDS)
        elif wait_seconds:
            _log.warning(
                "Nothing read the run's final metrics at %s within %g seconds.", opened, wait_seconds
            )

    try:
        yield
    except Exception:
        end("failed")
        raise
    else:
        end("failed" if progress.cells_failed else "finished")
    finally:
        servers[0].shutdown()
        servers[0].server_close()


class _RunCollector(Collector):
    def __init__(self, progress: RunProgress, shard: str) -> None:
        self._progress, self._labels = progress, {"run_id": logs.run_id(), "shard": shard}
        self.state = "running"
        self.end_was_read = threading.Event()

    def collect(self) -> Iterator[GaugeMetricFamily]:
        # Read first, so that the counts below are final if the state is.
        state, progress = self.state, self._progress
        is_running = state == "running"
        gauges = {
            "running": ("1 until the run ends", is_running),
            "failed": ("1 if it ended with an error or with failed cells", state == "failed"),
            "cells": ("Cells in the run: a model on a dataset", progress.cells_total),
            "cells_done": ("Cells measured or found in the cache", progress.cells_done),
            "cells_failed": ("Cells that failed", progress.cells_failed),
            "images": ("Images in the run, counted once for each model", progress.images_total),
            "images_embedded": ("Images that a model has embedded", progress.images_embedded),
            "images_cached": ("Images found in the cache", progress.images_cached),
            "idle_seconds": ("Time since the run last advanced", progress.idle_seconds if is_running else 0),
            "remaining_seconds": (
                "Time left, at the recent rate",
                progress.seconds_left if is_running else 0,
            ),
        }
        for name, (explanation, value) in gauges.items():
            family = GaugeMetricFamily(f"facegauge_run_{name}", explanation, labels=list(self._labels))
            if value is not None:
                family.add_metric(list(self._labels.values()), value)
            yield family
        if not is_running:
            self.end_was_read.set()
