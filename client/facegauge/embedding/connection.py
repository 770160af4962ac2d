"""An embedder, with the way that a user's models and detectors reach it."""

from dataclasses import dataclass, field
from pathlib import Path

from facegauge import connect
from facegauge.datasets.spec import Align
from facegauge_common import caller, hub
from facegauge_common.errors import NotFoundError
from facegauge_common.folders import models_folder_in_use
from facegauge_common.retry import retried
from facegauge_common.v1 import embedder_pb2 as pb
from facegauge_embedder import weights
from facegauge_embedder.card import ModelCard, from_message, to_message
from facegauge_embedder.library import DEFAULT_DETECTOR, Library, with_hash


@dataclass(frozen=True)
class ServedModel:
    """A model that the embedder has the weights for."""

    card: ModelCard
    fingerprint: str
    weights_bytes: int
    # Tried briefly, so the embedder need not keep it.
    transient: bool = field(default=False, kw_only=True)

    @property
    def reference(self) -> pb.ModelRef:
        """By hash, so that weights replaced during a run cannot mix with the old ones."""
        return pb.ModelRef(card=to_message(self.card), transient=self.transient)


@dataclass(frozen=True)
class LoadedModel(ServedModel):
    """A model that has run, so that its shapes are known."""

    input_size: tuple[int, int]
    dimension: int
    backend: str


@dataclass(frozen=True)
class ServedAlignment:
    message: pb.Alignment
    fingerprint: str


def fetched(library: Library, entry: ModelCard | str) -> tuple[ModelCard, weights.Weights]:
    """A card with its hash, and its weights, downloaded if need be."""
    card = library.card(entry) if isinstance(entry, str) else entry
    path = library.locate(card.weights)
    if not path and not hub.is_hub_source(card.weights):
        raise library.absent(card)
    found = weights.identify(path or hub.download_weights(card.weights))
    return with_hash(card, found), found


class EmbedderConnection:
    def __init__(
        self, address: str | None = None, models: Path | None = None, calls_at_once: int | None = None
    ) -> None:
        folder = models_folder_in_use(models)
        self._is_remote = bool(address)
        self._library = Library(folder)
        self.calls_at_once = calls_at_once or (caller.calls_at_once() if address else 3)
        self._offered: list[Path] = []
        self.service = connect.embedder(address, models=folder, files=self._offered)

    def find_model(self, entry: ModelCard | str) -> ServedModel:
        """A card, or the name of one in the models folder, in the catalogue or at a remote embedder."""
        if isinstance(entry, str) and self._is_remote:
            return self.describe(pb.ModelRef(name=entry))
        card, found = fetched(self._library, entry)
        self._offered.insert(0, found.path)
        return self.describe(pb.ModelRef(card=to_message(card)))

    @retried
    def describe(self, reference: pb.ModelRef) -> ServedModel:
        response = self.service.GetModel(pb.GetModelRequest(model=reference, skip_loading=True))
        return ServedModel(from_message(response.card), response.fingerprint, response.weights_bytes)

    @retried
    def load(self, model: ServedModel) -> pb.GetModelResponse:
        return self.service.GetModel(pb.GetModelRequest(model=model.reference))

    @retried
    def find_alignment(self, align: Align, detector: str | None = None) -> ServedAlignment:
        message = pb.Alignment(mode=pb.AlignMode.Value(f"ALIGN_MODE_{align.upper()}"))
        if align == "detect":
            message.detector = self._detector(detector)
        response = self.service.GetAlignment(pb.GetAlignmentRequest(alignment=message))
        message.detector = response.detector_sha256
        return ServedAlignment(message, response.fingerprint)

    def _detector(self, named: str | None) -> str:
        """A hash for weights that are here, or else a name for the embedder to look up."""
        if named is None and (self._is_remote or self._library.default_detector()):
            return ""
        if named is None:
            try:
                return self._offer(hub.download_weights(DEFAULT_DETECTOR)).sha256
            except NotFoundError as error:
                raise NotFoundError(
                    f"{error} A dataset's `detector:` names a detector's ONNX file."
                ) from None
        if hub.is_hub_source(named):
            return self._offer(hub.download_weights(named)).sha256
        return self._offer(Path(named)).sha256 if weights.is_onnx(Path(named)) else named

    def _offer(self, path: Path) -> weights.Weights:
        found = weights.identify(path)
        self._offered.insert(0, path)
        return found
