"""The work behind `facegauge models download` and `export`."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path

from facegauge.folders import models_folder_in_use
from facegauge_common.errors import FacegaugeError, NotFoundError
from facegauge_common.hub import download_weights, is_hub_source
from facegauge_embedder.card import ModelCard
from facegauge_embedder.library import Library
from facegauge_embedder.weights import Weights

_log = logging.getLogger(__name__)


def open_library(folder: Path | None) -> Library:
    return Library(models_folder_in_use(folder))


def fetch(library: Library, name: str) -> tuple[ModelCard, Weights]:
    source = library.card(name).weights
    if is_hub_source(source) and not library.locate(source):
        download_weights(source)
    return library.by_name(name)


def export_models(
    names: Sequence[str], folder: Path | None, out: Path, write: Callable[[ModelCard, Weights, Path], Path]
) -> bool:
    """Whether all were written. One that fails does not stop the others."""
    library = open_library(folder)
    chosen = [fetch(library, name) for name in names or [card.name for card in library.cards()]]
    if not chosen:
        raise NotFoundError(
            "No model is ready to export. Name one from `facegauge models list`, or give --models."
        )
    out.mkdir(parents=True, exist_ok=True)
    all_written = True
    for card, weights in chosen:
        try:
            print(write(card, weights, out), flush=True)
        except FacegaugeError as error:
            if len(chosen) == 1:
                raise
            _log.error("%s", error)
            all_written = False
    return all_written
