"""The Triton backend. It runs what `facegauge models export` wrote, and needs no torch."""

import functools

from facegauge_common.errors import NotFoundError
from facegauge_embedder.backends.base import Embeddings, Loader, in_batches
from facegauge_embedder.backends.triton_names import ending
from facegauge_embedder.backends.triton_server import TritonServer
from facegauge_embedder.card import ModelCard
from facegauge_embedder.decode import Pixels

# Enough calls at once that Triton has a batch waiting when it ends one, and small enough for it to join.
_CALLS_IN_FLIGHT, _FACES_IN_A_CALL = 8, 32


class TritonNetwork:
    def __init__(self, server: TritonServer, name: str) -> None:
        config = server.config(name)
        shape = list(config.input[0].dims)
        accelerators = config.optimization.execution_accelerators.gpu_execution_accelerator
        self._infer = functools.partial(server.infer, name)
        self._is_fixed = config.max_batch_size == 0
        self.backend = (
            "triton (tensorrt)" if any(each.name == "tensorrt" for each in accelerators) else "triton"
        )
        self.input_size = (shape[-3], shape[-2])
        self.batch_size = shape[0] if self._is_fixed else min(config.max_batch_size, _FACES_IN_A_CALL)
        self.streams = _CALLS_IN_FLIGHT

    def embed(self, faces: Pixels) -> Embeddings:
        return in_batches(self._infer, faces, self.batch_size, pad=self._is_fixed)


def triton_loader(address: str, most_loaded: int) -> Loader:
    """Connects on first use, so the embedder may start before Triton."""
    server = TritonServer(address, most_loaded)
    return lambda card, weights: _open(server, card)


def _open(server: TritonServer, card: ModelCard) -> TritonNetwork:
    names = sorted(server.model_names())
    # A card that only spells out the model's own size is the same model.
    for wanted in (ending(card), ending(card.with_input(size=None))):
        if name := next((name for name in names if name.endswith(wanted)), None):
            network = TritonNetwork(server, name)
            if card.input.size in (None, network.input_size):
                return network
    raise NotFoundError(
        f"Triton at {server.address} does not have {card.name} with these weights and this preprocessing. "
        "Add it to Triton's repository with `facegauge models export`."
    )
