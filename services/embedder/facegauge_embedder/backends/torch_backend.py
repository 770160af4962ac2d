"""The torch backend. It uses a GPU when there is one."""

import logging
import queue
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch

from facegauge_common.cores import usable_cores
from facegauge_common.errors import FacegaugeError, LimitError, ModelError
from facegauge_embedder.backends.base import Embeddings, in_batches, is_mostly_convolutional
from facegauge_embedder.card import ModelCard
from facegauge_embedder.checkpoints.loading import load_network
from facegauge_embedder.decode import Pixels
from facegauge_embedder.weights import Weights

_log = logging.getLogger(__name__)

_CPU_BATCH, _GPU_BATCH = 8, 256
# Calls at once on a GPU, each in a CUDA stream of its own: one copies while another computes.
_GPU_STREAMS = 3


class TorchNetwork:
    def __init__(self, card: ModelCard, weights: Weights) -> None:
        self._on_gpu = torch.cuda.is_available()
        self._card, self._device = card, torch.device("cuda" if self._on_gpu else "cpu")
        if self._on_gpu:
            # TF32 is a lower precision, and is on by default for convolutions.
            torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = False
        elif card.precision == "float16":
            _log.warning("%s asks for float16, which most CPUs run far more slowly than float32.", card.name)
        with explained(card.name):
            loaded = load_network(card, weights.path, self._device)
            self._module = loaded.module.to(memory_format=torch.channels_last)
        self._mean = torch.tensor(card.input.mean, device=self._device)
        self._std = torch.tensor(card.input.std, device=self._device)
        self._fixed_batch = loaded.fixed_batch
        self.backend = f"torch ({self._device})"
        self.input_size = loaded.input_size
        self.batch_size = self._fixed_batch or (_GPU_BATCH if self._on_gpu else _CPU_BATCH)
        self.streams = _GPU_STREAMS if self._on_gpu else usable_cores()
        is_plain = not (self._on_gpu or self._fixed_batch) and card.precision == "float32"
        self.suits_rewriting = is_plain and is_mostly_convolutional(
            p.shape for p in self._module.parameters()
        )
        self._idle: queue.SimpleQueue[torch.Stream] = queue.SimpleQueue()
        if self._on_gpu:
            torch.cuda.synchronize()  # Other streams would not wait for the weights to arrive.
            for _ in range(self.streams):
                self._idle.put(torch.cuda.Stream())  # type: ignore[no-untyped-call]

    def embed(self, faces: Pixels) -> Embeddings:
        with explained(self._card.name), self._own_stream():
            while True:
                size = self.batch_size
                try:
                    return in_batches(self._run, faces, size, pad=bool(self._fixed_batch))
                except torch.OutOfMemoryError:
                    if min(size, len(faces)) == 1 or self._fixed_batch:
                        raise
                self.batch_size = min(self.batch_size, min(size, len(faces)) // 2)
                torch.cuda.empty_cache()
                _log.warning("%s ran out of memory. Its batch is now %d.", self._card.name, self.batch_size)

    @contextmanager
    def _own_stream(self) -> Iterator[None]:
        if not self._on_gpu:
            # Several calls at once beat one call on several cores. The main thread keeps its own setting.
            if threading.current_thread() is not threading.main_thread() and torch.get_num_threads() > 1:
                torch.set_num_threads(1)
            yield
            return
        stream = self._idle.get()
        try:
            with torch.cuda.stream(stream):  # type: ignore[arg-type]
                yield
        finally:
            self._idle.put(stream)

    @torch.inference_mode()
    def _run(self, faces: Pixels) -> Embeddings:
        # Bytes cross to the device, a quarter of the floats, and from pinned memory, which does not block.
        pixels = torch.empty(faces.shape, dtype=torch.uint8, pin_memory=self._on_gpu)
        np.copyto(pixels.numpy(), faces)
        pixels = pixels.to(self._device, non_blocking=True)
        if self._card.input.color == "bgr":
            pixels = pixels.flip(3)
        # Only the view changes, so the memory stays channels-last.
        scaled = ((pixels.float() - self._mean) / self._std).permute(0, 3, 1, 2)
        with torch.autocast(self._device.type, torch.float16, enabled=self._card.precision == "float16"):
            embeddings: Embeddings = self._module(scaled).float().cpu().numpy()
        if len(embeddings) != len(faces):
            raise ModelError(
                f"{self._card.name} gave {len(embeddings)} embeddings for {len(faces)} faces. "
                "Export it again with the batch size left open."
            )
        return embeddings


@contextmanager
def explained(name: str) -> Iterator[None]:
    """A network can raise anything: timm's assert, a program's own errors, torch's RuntimeError."""
    try:
        yield
    except FacegaugeError:
        raise
    except torch.OutOfMemoryError:
        raise LimitError(
            f"{name} does not fit in the GPU's memory. Free some, or empty CUDA_VISIBLE_DEVICES."
        ) from None
    except Exception as error:
        cause = str(error).strip().rpartition("\n")[2][:300] or type(error).__name__
        raise ModelError(
            f"torch cannot run {name} ({cause}). Check the file and the card's input size."
        ) from error
