"""Asks the analyzer about a run's embeddings and scores, unless the cache has the answer."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import astuple
from functools import partial
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from facegauge.audit import calls
from facegauge.audit.calls import Array, IdentitySummary, Labelled, PairSummary
from facegauge.audit.people import People
from facegauge.embedding.calls import Indices
from facegauge.embedding.faces import Faces
from facegauge.embedding.rows import Embeddings, Rows
from facegauge.study.cells import Method
from facegauge.study.models import Network, StudyModel
from facegauge.study.runner import Runner
from facegauge_common.analyzer_api import Analyzer

Summary = TypeVar("Summary", bound=BaseModel)

_BLOCK = 16_384


class Measurer:
    def __init__(self, runner: Runner, analyzer: Analyzer) -> None:
        self._runner, self._analyzer = runner, analyzer

    def identities(
        self, model: StudyModel, people: People, reference: People | None = None
    ) -> tuple[IdentitySummary, Array]:
        sets = list(filter(None, (people, reference)))
        return self._cached(
            IdentitySummary,
            [self._inputs(model, each.faces) for each in sets],
            lambda: calls.match_identities(self._analyzer, *(self._labelled(model, each) for each in sets)),
        )

    def pairs(
        self, models: Sequence[StudyModel], faces: Faces, mated: NDArray[np.bool_]
    ) -> tuple[PairSummary, Array]:
        """The summary has the models in the same order."""
        scores = {f"model {at + 1}": self._runner.scores[model, faces] for at, model in enumerate(models)}
        return self._cached(
            PairSummary,
            [self._inputs(model, faces) for model in models],
            lambda: calls.audit_pairs(self._analyzer, scores, mated),
        )

    def _cached(
        self, kind: type[Summary], inputs: list[object], compute: Callable[[], tuple[Summary, Array]]
    ) -> tuple[Summary, Array]:
        cache = self._runner.embedder.cache
        if not (found := cache.result(kind, *inputs)):
            found = compute()
            cache.keep_result(found[0], *inputs, array=found[1])
        return found

    def _inputs(self, model: StudyModel, faces: Faces) -> object:
        return (
            model.fingerprint_on(faces),
            faces.fingerprint,
            astuple(Method.of(self._runner.plan.study, faces)),
        )

    def _labelled(self, model: StudyModel, people: People) -> Labelled:
        faces, views = people.faces, Method.of(self._runner.plan.study, people.faces).views
        # Embedding what is missing may take hours, for which no stream should stay open.
        if isinstance(model, Network):
            model.computed(lambda _: None, faces, views, people.images)

        def blocks() -> Iterator[tuple[Rows, Indices]]:
            for start in range(0, len(people.images), _BLOCK):
                images = people.images[start : start + _BLOCK]
                rows, enrolled = model.computed(partial(_enrolled_rows, images), faces, views, images)
                yield rows, people.identities[start : start + _BLOCK][enrolled]

        return Labelled(len(people.names), blocks)


def _enrolled_rows(images: Indices, embeddings: Embeddings) -> tuple[Rows, NDArray[np.bool_]]:
    enrolled = ~embeddings.no_face(images)
    return embeddings.fused(images[enrolled]), enrolled
