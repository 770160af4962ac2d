"""Measures every cell of a plan that the cache lacks."""

from collections.abc import Iterator, Sequence
from dataclasses import astuple, replace

from facegauge.checks.scores import review
from facegauge.embedding.cached import CachedEmbedder
from facegauge.embedding.faces import Faces
from facegauge.study.cells import Cell, Method, Scores, measure
from facegauge.study.ledger import FATAL
from facegauge.study.models import Network, StudyModel
from facegauge.study.plan import Plan
from facegauge.study.progress import RunProgress
from facegauge_common.errors import FacegaugeError, some_of
from facegauge_common.scorer_api import Scorer

# A group shares each decoded image, and stays loaded over all the datasets.
_GROUP_MODELS, _GROUP_BYTES = 4, 1 << 30


class Runner:
    def __init__(self, plan: Plan, embedder: CachedEmbedder, scorer: Scorer, progress: RunProgress) -> None:
        self.plan, self.embedder, self.scorer = plan, embedder, scorer
        self.progress, self._ledger = progress, plan.ledger
        self.cells: dict[tuple[StudyModel, Faces], Cell] = {}
        # Of each pair, for the datasets that are lists of image pairs.
        self.scores: dict[tuple[StudyModel, Faces], Scores] = {}

    def run(self) -> None:
        """If a service or the cache stops the run, the cells that were left count as failed."""
        cells = self.plan.open_cells()
        self.progress.cells_total = len(cells) + len(self._ledger.failed_cells)
        self.progress.images_total = sum(
            len(faces.distinct) for model, faces in cells if isinstance(model, Network)
        )
        self.progress.count_checked(self.embedder.embedded.total())
        try:
            self._recall(cells)
            for group in _groups(self.plan.models):
                for faces in self.plan.datasets:
                    self._measure([model for model in group if self._is_due(model, faces)], faces)
                for model in group:
                    self._review(model)
                self.embedder.release()
        except FATAL as error:
            self._ledger.warn(["The run was cut short. Running it again resumes."])
            for model, faces in cells:
                if self._is_due(model, faces):
                    self._ledger.fail([model.card.name], [faces.name], error)
        self._count_cells()

    def metrics_of(self, model: StudyModel) -> dict[Faces, dict[str, float]]:
        return {
            faces: self.cells[model, faces].metrics
            for faces in self.plan.datasets
            if (model, faces) in self.cells
        }

    def _is_due(self, model: StudyModel, faces: Faces) -> bool:
        return (model, faces) not in self.cells and self.plan.is_open(model, faces)

    def _inputs(self, model: StudyModel, faces: Faces) -> tuple[object, ...]:
        return model.fingerprint_on(faces), faces.fingerprint, astuple(Method.of(self.plan.study, faces))

    def _recall(self, cells: Sequence[tuple[StudyModel, Faces]]) -> None:
        for model, faces in cells:
            if found := self.embedder.cache.result(Cell, *self._inputs(model, faces)):
                self.cells[model, faces], self.scores[model, faces] = found
                self.progress.count_images(len(faces.distinct) if isinstance(model, Network) else 0, 0)
        self._count_cells()

    def _measure(self, models: list[StudyModel], faces: Faces) -> None:
        if not models:
            return
        self.progress.step(f"{some_of([model.card.name for model in models], 2)} on {faces.name}")
        method = Method.of(self.plan.study, faces)
        self._embed([model for model in models if isinstance(model, Network)], faces, method)
        for model in models:
            if self._is_due(model, faces):
                with self._ledger.failing([model.card.name], [faces.name]):
                    cell, scores = model.computed(
                        lambda found: measure(self.scorer, faces, found, method), faces, method.views
                    )
                    self.cells[model, faces], self.scores[model, faces] = cell, scores
                    self.embedder.cache.keep_result(cell, *self._inputs(model, faces), array=scores)
            self._count_cells()

    def _embed(self, networks: list[Network], faces: Faces, method: Method) -> None:
        if not networks:
            return
        # A fault that is not one model's is the dataset's, so no later model is tried on it.
        due = [model.card.name for model in self.plan.networks if self._is_due(model, faces)]
        with self._ledger.failing(due, [faces.name]):
            loaded = [model.loaded for model in networks]
            errors = self.embedder.fill(loaded, faces, method.views, tally=self.progress.count_images)
            for name, error in errors.items():
                self._ledger.fail([name], [faces.name], error)

    def _review(self, model: StudyModel) -> None:
        if not isinstance(model, Network) or not (results := self.metrics_of(model)):
            return
        try:
            if self.embedder.embedded[model.card.name]:
                model.loaded = replace(
                    model.loaded, backend=self.embedder.connection.load(model.loaded).backend
                )
            self._ledger.warn(review(self.embedder, self.scorer, model.loaded, results))
        except FATAL:
            raise
        except FacegaugeError as error:
            self._ledger.warn([f"{model.card.name} could not be checked. {error}"])

    def _count_cells(self) -> None:
        self.progress.count_cells(len(self.cells), len(self._ledger.failed_cells))


def _groups(models: Sequence[StudyModel]) -> Iterator[list[StudyModel]]:
    group: list[StudyModel] = []
    size = 0
    for model in models:
        weights = model.loaded.weights_bytes if isinstance(model, Network) else 0
        if group and (len(group) == _GROUP_MODELS or size + weights > _GROUP_BYTES):
            yield group
            group, size = [], 0
        group.append(model)
        size += weights
    yield group
