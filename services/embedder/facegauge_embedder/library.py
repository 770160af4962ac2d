"""The models and detectors that an embedder may use. Nothing in a request is ever opened as a path."""

import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from facegauge_common.errors import FacegaugeError, InvalidInputError, NotFoundError, did_you_mean
from facegauge_common.hub import downloaded_weights, is_hub_source
from facegauge_embedder import catalogue, weights
from facegauge_embedder.architectures import TORCH_EXPORT, TORCHSCRIPT
from facegauge_embedder.card import ModelCard, read_card
from facegauge_embedder.weights import Weights

DEFAULT_DETECTOR = "hf:opencv/face_detection_yunet/face_detection_yunet_2023mar.onnx"

_log = logging.getLogger(__name__)


class Library:
    """Looks at the disk on every question, so that new and replaced files are seen without a restart."""

    def __init__(self, folder: Path | None = None, files: Sequence[Path] = ()) -> None:
        """`files` are weights outside the folder, which a study in the same process brings along."""
        if folder and not folder.is_dir():
            raise NotFoundError(f"The models folder {folder} does not exist. Check --models.")
        self._folder, self._files = folder, files

    def cards(self) -> list[ModelCard]:
        """Those whose weights are at hand."""
        ready = []
        for name in self._card_files():
            try:
                ready.append(self.by_name(name)[0])
            except FacegaugeError as error:
                _log.warning("%s", error)
        for name in catalogue.cards().keys() - self._card_files().keys():
            with suppress(FacegaugeError):
                ready.append(self.by_name(name)[0])
        return sorted(ready, key=lambda card: card.name)

    def card(self, name: str) -> ModelCard:
        """A card in the folder, or else in the catalogue."""
        if path := self._card_files().get(name):
            return read_card(path).model_copy(update={"name": name})
        if name in catalogue.cards():
            return catalogue.cards()[name]
        known = [*self._card_files(), *catalogue.cards()]
        raise NotFoundError(
            f"No model is named '{name[:200]}'.{did_you_mean(name[:200], known)} "
            "`facegauge models list` shows the names; a card NAME.yaml in the --models folder adds one."
        )

    def by_name(self, name: str) -> tuple[ModelCard, Weights]:
        card = self.card(name)
        if not (path := self.locate(card.weights)):
            raise self.absent(card)
        return with_hash(card, found := weights.identify(path)), found

    def locate(self, source: str) -> Path | None:
        """A card's weights, if at hand: its own path, a file of that name in the folder, or a download."""
        if Path(source).is_absolute():
            return Path(source)
        if self._folder and (path := self._folder / Path(source).name).is_file():
            return path
        return downloaded_weights(source) if is_hub_source(source) else None

    def absent(self, card: ModelCard) -> NotFoundError:
        return NotFoundError(
            f"The weights of {card.name} are missing. Get {card.source or card.weights}, and save it as "
            f"{Path(card.weights).name} in {self._folder or 'the --models folder'}."
        )

    def weights_of(self, card: ModelCard) -> Weights:
        """For a card from `by_name`, or from a request, which has a hash and no path."""
        if card.weights and (path := self.locate(card.weights)):
            found = weights.identify(path)
            if found.sha256 == card.sha256:
                return found
        found = self._by_hash(card.sha256, card.name)
        if card.architecture in (TORCHSCRIPT, TORCH_EXPORT) and found.path not in self._files:
            self._check_is_trusted(card)
        return found

    def _check_is_trusted(self, card: ModelCard) -> None:
        """Such a file is a program. Only the folder's own cards may say that it is one to run."""
        if not any(
            (own.sha256, own.architecture) == (card.sha256, card.architecture) for own in self.cards()
        ):
            raise NotFoundError(
                f"The embedder has no card that loads the weights of {card.name} as {card.architecture}. "
                "Put such a card in its --models folder."
            )

    def _by_hash(self, sha256: str, name: str) -> Weights:
        for found in self._all_weights():
            if found.sha256 == sha256:
                return found
        raise NotFoundError(
            f"The embedder has no weights with the SHA-256 of {name} ({sha256[:12]}...). "
            "Copy the file into the embedder's --models folder."
        )

    def detectors(self) -> dict[str, Path]:
        files = filter(weights.is_onnx, self._weights_files())
        return {path.stem: path for path in files if re.search("yunet|retina", path.stem, re.IGNORECASE)}

    def default_detector(self) -> Path | None:
        yunets = (path for name, path in self.detectors().items() if "yunet" in name.lower())
        return self.locate(DEFAULT_DETECTOR) or next(yunets, None)

    def detector(self, choice: str) -> Weights:
        if re.fullmatch("[0-9a-f]{64}", choice):
            return self._by_hash(choice, "the detector")
        if path := self.detectors().get(choice) if choice else self.default_detector():
            return weights.identify(path)
        if choice:
            raise NotFoundError(
                f"No detector is named '{choice[:200]}'.{did_you_mean(choice[:200], self.detectors())} "
                "Put its ONNX file in the embedder's --models folder."
            )
        raise NotFoundError(f"The embedder has no detector. Put {DEFAULT_DETECTOR} in its --models folder.")

    def _card_files(self) -> dict[str, Path]:
        paths = sorted(self._folder.glob("[!.]*")) if self._folder else []
        return {path.stem: path for path in paths if path.suffix.lower() in (".yaml", ".yml")}

    def _weights_files(self) -> list[Path]:
        paths = sorted(self._folder.rglob("[!.]*")) if self._folder else []
        return [*self._files, *(path for path in paths if path.suffix.lower() in weights.SUFFIXES)]

    def _all_weights(self) -> Iterator[Weights]:
        for path in self._weights_files():
            with suppress(FacegaugeError, OSError):
                yield weights.identify(path)
        for name in (*self._card_files(), *catalogue.cards()):
            with suppress(FacegaugeError, OSError):
                yield self.by_name(name)[1]


def with_hash(card: ModelCard, found: Weights) -> ModelCard:
    if card.sha256 not in ("", found.sha256):
        raise InvalidInputError(
            f"{found.path.name} is not the file that the card of {card.name} describes: its SHA-256 is "
            f"{found.sha256}. Get the right file, or correct `sha256:`."
        )
    return card.model_copy(update={"sha256": found.sha256})
