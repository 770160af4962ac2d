"""The work behind `facegauge models download` and `export`."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path

from facegauge.embedding.connection import fetched
from facegauge.study.spec import PrecomputedModel, model_entry, parse_study
from facegauge_common.documents import read_yaml
from facegauge_common.errors import FacegaugeError, NotFoundError
from facegauge_common.folders import models_folder_in_use
from facegauge_embedder.card import ModelCard
from facegauge_embedder.library import Library
from facegauge_embedder.weights import Weights

Model = tuple[ModelCard, Weights]

_log = logging.getLogger(__name__)


def choose(names: Sequence[str], study: Path | None, folder: Path | None) -> list[Model]:
    """The models named and those of the study, downloaded if need be. With neither, all that are ready."""
    library = Library(models_folder_in_use(folder))
    in_study = parse_study(read_yaml(study), study.parent, str(study)).models if study else []
    cards: Sequence[ModelCard | str] = [
        entry for entry in (*map(model_entry, names), *in_study) if not isinstance(entry, PrecomputedModel)
    ]
    if not (names or study):
        cards = library.cards()
    if not cards:
        raise NotFoundError("There is no model with weights. Name one from `facegauge models list`.")
    return [fetched(library, card) for card in cards]


def write_all(models: Sequence[Model], out: Path, write: Callable[[ModelCard, Weights, Path], Path]) -> bool:
    """Whether all were written. One that fails does not stop the others."""
    out.mkdir(parents=True, exist_ok=True)
    all_written = True
    for card, weights in models:
        try:
            print(write(card, weights, out), flush=True)
        except FacegaugeError as error:
            if len(models) == 1:
                raise
            _log.error("%s", error)
            all_written = False
    return all_written
