"""Loading models and detectors on demand, and keeping the ones in recent use."""

import tempfile
import threading
from collections import OrderedDict
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

import onnx

from facegauge_common.errors import ModelError
from facegauge_embedder import weights
from facegauge_embedder.backends.base import Loader, Network, relative_error, trial_images
from facegauge_embedder.backends.onnx_network import OnnxNetwork, prepare
from facegauge_embedder.card import ModelCard
from facegauge_embedder.rewriting import network as rewriting
from facegauge_embedder.weights import Weights

Loaded = TypeVar("Loaded")

_BATCH_TOLERANCE = {"float32": 5e-3, "float16": 5e-2}


@dataclass(frozen=True)
class LoadedModel:
    network: Network
    dimension: int


class RecentlyUsed(Generic[Loaded]):
    """Calls that want the same thing share one load, and do not hold up calls that want another."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._entries: OrderedDict[str, Future[Loaded]] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: str, load: Callable[[], Loaded]) -> Loaded:
        mine: Future[Loaded] = Future()
        with self._lock:
            entry = self._entries.setdefault(key, mine)
            self._entries.move_to_end(key)
        if entry is mine:
            try:
                mine.set_result(load())
            except BaseException as error:
                mine.set_exception(error)
            with self._lock:
                if mine.exception():
                    self._entries.pop(key, None)
                while len(self._entries) > self._capacity:
                    self._entries.popitem(last=False)
        return entry.result()


def load_model(loader: Loader, card: ModelCard, found: Weights) -> LoadedModel:
    network = loader(card, found)
    if weights.identify(found.path) != found:
        raise ModelError(f"The weights of {card.name} changed while they were loading. Try again.")
    faces = trial_images(3, network.input_size)
    together, alone = network.embed(faces), network.embed(faces[-1:])
    if relative_error(together[-1:], alone) > _BATCH_TOLERANCE[card.precision]:
        raise ModelError(
            f"{card.name} embeds an image differently in a batch than alone. Export it in evaluation mode."
        )
    return LoadedModel(network, alone.shape[1])


def load_locally(card: ModelCard, found: Weights) -> Network:
    """ONNX Runtime for ONNX files, and torch for the rest, which is imported only then."""
    if weights.is_onnx(found.path):
        network = OnnxNetwork(card, found)
        if network.suits_rewriting and rewriting.is_enabled():
            return rewriting.RewritingNetwork(card, network, network.graph)
        return network
    try:
        from facegauge_embedder.backends.torch_backend import TorchNetwork
    except ModuleNotFoundError as error:
        raise ModelError(
            f"{card.name} is no ONNX file, so it needs {error.name}. In a clone of facegauge, run "
            '`pip install ".[torch]"`.'
        ) from None
    module = TorchNetwork(card, found)
    if module.suits_rewriting and rewriting.is_enabled():
        return rewriting.RewritingNetwork(card, module, lambda: _converted(card, found))
    return module


def _converted(card: ModelCard, found: Weights) -> onnx.ModelProto:
    from facegauge_embedder.export.from_torch import convert

    with tempfile.TemporaryDirectory() as folder:
        convert(card, found.path, path := Path(folder) / "model.onnx")
        return prepare(card, path).model
