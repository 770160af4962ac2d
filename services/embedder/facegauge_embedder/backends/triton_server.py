"""One Triton server: finding, loading, unloading and calling its models."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import grpc
from tritonclient.grpc import InferenceServerClient, InferenceServerException, InferInput

from facegauge_common.errors import FacegaugeError, ModelError, UnavailableError
from facegauge_embedder.backends.base import Embeddings
from facegauge_embedder.backends.onnx_graph import EMBEDDINGS, PIXELS
from facegauge_embedder.backends.triton_names import is_ours
from facegauge_embedder.decode import Pixels

# A load may build a TensorRT engine.
_QUESTION_SECONDS, _INFERENCE_SECONDS, _LOAD_SECONDS = 30, 300, 1800

_CHANNEL_OPTIONS = [
    ("grpc.max_send_message_length", -1),
    ("grpc.max_receive_message_length", -1),
    # By default gRPC waits up to two minutes before it tries a restarted server again.
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1000),
]

_DOWN = {
    str(code)
    for code in (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.DEADLINE_EXCEEDED, grpc.StatusCode.CANCELLED)
}
# Triton says UNAVAILABLE of a model that is being loaded or unloaded.
_MAYBE_NOT_LOADED = {str(grpc.StatusCode.NOT_FOUND), str(grpc.StatusCode.UNAVAILABLE)}


class TritonServer:
    """Remembers nothing of what is loaded, because Triton may restart and other embedders may share it."""

    def __init__(self, address: str, most_loaded: int) -> None:
        self.address, self._most_loaded = address, most_loaded
        self._client = InferenceServerClient(address, channel_args=_CHANNEL_OPTIONS)
        self._changing_models = threading.Lock()

    def model_names(self) -> list[str]:
        """Those in its repository, loaded or not."""
        with self._explained("list its models"):
            return [model.name for model in self._index()]

    def config(self, name: str) -> Any:
        with self._explained(f"load {name}"), self._changing_models:
            self._load(name)
            return self._client.get_model_config(name, client_timeout=_QUESTION_SECONDS).config

    def infer(self, name: str, faces: Pixels) -> Embeddings:
        with self._explained(f"run {name}"):
            try:
                return self._infer(name, faces)
            except InferenceServerException as error:
                if error.status() not in _MAYBE_NOT_LOADED:
                    raise
            # Inside the lock, or another thread could unload the model again before it is used.
            with self._changing_models:
                self._load(name)
                return self._infer(name, faces)

    def _infer(self, name: str, faces: Pixels) -> Embeddings:
        pixels = InferInput(PIXELS, list(faces.shape), "UINT8").set_data_from_numpy(faces)
        result = self._client.infer(name, [pixels], client_timeout=_INFERENCE_SECONDS)
        embeddings: Embeddings = result.as_numpy(EMBEDDINGS)
        return embeddings

    def _index(self) -> Any:
        return self._client.get_model_repository_index(client_timeout=_QUESTION_SECONDS).models

    def _load(self, name: str) -> None:
        loaded = {model.name for model in self._index() if model.state == "READY" and is_ours(model.name)}
        if name in loaded:
            return
        if (excess := len(loaded) + 1 - self._most_loaded) > 0:
            statistics = self._client.get_inference_statistics(client_timeout=_QUESTION_SECONDS).model_stats
            last_use = {model.name: model.last_inference for model in statistics}
            for idle in sorted(loaded, key=lambda other: last_use.get(other, 0))[:excess]:
                self._client.unload_model(idle, client_timeout=_LOAD_SECONDS)
        self._client.load_model(name, client_timeout=_LOAD_SECONDS)

    @contextmanager
    def _explained(self, task: str) -> Iterator[None]:
        try:
            yield
        except InferenceServerException as error:
            raise self._error(task, error.status(), " ".join(str(error.message()).split())[:400]) from None

    def _error(self, task: str, status: str, cause: str) -> FacegaugeError:
        if "polling is enabled" in cause:
            return ModelError(f"Triton at {self.address} must be started with --model-control-mode=explicit.")
        if status == str(grpc.StatusCode.UNIMPLEMENTED):
            return ModelError(f"The server at {self.address} is not Triton. Give --triton its gRPC port.")
        # NOT_FOUND: another embedder unloaded the model just now.
        if status in _DOWN | _MAYBE_NOT_LOADED:
            return UnavailableError(
                f"Triton at {self.address} is not available. Check that it runs. ({cause})"
            )
        return ModelError(f"Triton at {self.address} cannot {task}: {cause} Triton's log says more.")
