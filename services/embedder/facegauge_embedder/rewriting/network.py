"""A network on the CPU that moves to a rewritten graph, once that has proved to be the same and faster."""

import logging
import os
import threading
import time
import weakref
from collections.abc import Callable
from dataclasses import dataclass

import onnx

from facegauge_common.cores import usable_memory
from facegauge_embedder.backends.base import Embeddings, Network, in_batches, relative_error
from facegauge_embedder.backends.onnx_session import explained
from facegauge_embedder.card import ModelCard
from facegauge_embedder.decode import Pixels
from facegauge_embedder.rewriting.candidates import Candidate, candidates
from facegauge_embedder.rewriting.layout import BATCH
from facegauge_embedder.rewriting.source import SourceGraph
from facegauge_embedder.rewriting.verdicts import Verdict

# Half the error that is promised, because the trial sees only a few faces.
_TOLERANCE = 5e-5
_TRIAL_FACES = 4
_LEAST_GAIN = 1.1
# The runtime allocates its memory plan in a graph's second run, which can double that run's time.
_TIMINGS = 3
# Fewer faces than this go to the original graph, which beats a rewritten batch that is mostly padding.
_FEWEST_FACES = BATCH // 2 + 1
_MEMORY_SHARE = 1 / 3
_IDLE_SECONDS = 60

_log = logging.getLogger(__name__)
# One trial at a time, so that two cannot both claim the same free memory.
_trial_lock = threading.Lock()
_networks: "weakref.WeakSet[RewritingNetwork]" = weakref.WeakSet()


@dataclass(frozen=True)
class _Rewritten:
    name: str
    memory_bytes: int
    embed: Callable[[Pixels], Embeddings]


def is_enabled() -> bool:
    return os.environ.get("FACEGAUGE_REWRITE", "").lower() not in ("0", "false", "no", "off")


class RewritingNetwork:
    """The trial waits for a full batch: it then has real faces, and a small call never pays for it."""

    def __init__(self, card: ModelCard, original: Network, graph: Callable[[], onnx.ModelProto]) -> None:
        """`graph` gives the same model with the interface of `onnx_graph`, and an open batch size."""
        self._card, self._original, self._graph = card, original, graph
        self.backend, self.input_size, self.streams = original.backend, original.input_size, original.streams
        self.batch_size = BATCH
        self._rewritten: _Rewritten | None = None
        self._next_trial = self._last_used = 0.0

    def embed(self, faces: Pixels) -> Embeddings:
        return in_batches(self._embed_batch, faces, BATCH)

    def _embed_batch(self, faces: Pixels) -> Embeddings:
        self._last_used = time.monotonic()
        if len(faces) < _FEWEST_FACES:
            return self._original.embed(faces)
        if self._last_used >= self._next_trial:
            with _trial_lock:
                if time.monotonic() >= self._next_trial:
                    self._try_candidates(faces)
        if rewritten := self._rewritten:
            with explained(self._card.name):
                return rewritten.embed(faces)
        return self._original.embed(faces)

    def _try_candidates(self, faces: Pixels) -> None:
        lacked_memory = False
        try:
            source = SourceGraph(self._graph())
            for candidate in candidates(source):
                if not _make_room(candidate.memory_bytes):
                    lacked_memory = True
                elif rewritten := self._proven(candidate, source, faces):
                    self._rewritten, self.backend = rewritten, f"onnxruntime ({rewritten.name})"
                    _networks.add(self)
                    break
        except Exception as error:  # Whatever a rewrite cannot handle, the original graph still runs.
            _log.info("%s runs as it is, because it could not be rewritten: %s", self._card.name, error)
        self._last_used = time.monotonic()
        self._next_trial = (
            self._last_used + _IDLE_SECONDS if lacked_memory and not self._rewritten else float("inf")
        )

    def _proven(self, candidate: Candidate, source: SourceGraph, faces: Pixels) -> _Rewritten | None:
        verdict = Verdict(self._card.fingerprint, candidate.name)
        if (is_faster := verdict.recall()) is False:
            return None
        run, batch, is_fixed = candidate.build().open(source.model), candidate.batch, candidate.is_fixed

        def embed(faces: Pixels) -> Embeddings:
            return in_batches(run, faces, batch, pad=is_fixed)

        sample = faces[:_TRIAL_FACES]
        expected, original_seconds = _timed(self._original.embed, sample)
        if relative_error(embed(sample), expected) > _TOLERANCE:
            return None
        if is_faster is None:
            share = len(sample) / batch if is_fixed else 1
            timings = (share * _timed(embed, sample)[1] for _ in range(_TIMINGS))
            verdict.keep(is_faster := any(original_seconds > _LEAST_GAIN * seconds for seconds in timings))
        return _Rewritten(candidate.name, candidate.memory_bytes, embed) if is_faster else None


def _make_room(wanted_bytes: int) -> bool:
    """Rewritten weights are up to nine times larger, so they share a budget, and idle ones are dropped."""
    for network in list(_networks):
        if time.monotonic() - network._last_used > _IDLE_SECONDS:
            network._rewritten, network._next_trial = None, 0.0
    held = sum(network._rewritten.memory_bytes for network in _networks if network._rewritten)
    return held + wanted_bytes <= _MEMORY_SHARE * usable_memory()


def _timed(embed: Callable[[Pixels], Embeddings], faces: Pixels) -> tuple[Embeddings, float]:
    """In this thread's CPU time, which other work on the machine hardly changes."""
    start = time.thread_time()
    return embed(faces), time.thread_time() - start
