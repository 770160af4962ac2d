"""Sends a benchmark's images to the embedder, stores each answer at once, and collects the failures."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from facegauge.cache.embeddings import EmbeddingStore
from facegauge.embedding.calls import MESSAGE_BYTES, Indices, as_messages, in_calls
from facegauge.embedding.connection import EmbedderConnection, LoadedModel
from facegauge.embedding.faces import ALIGN_ADVICE, Faces
from facegauge_common import tensors
from facegauge_common.errors import FacegaugeError, InvalidInputError, ModelError, NotFoundError, some_of
from facegauge_common.retry import retried
from facegauge_common.v1 import embedder_pb2 as pb

View: TypeAlias = pb.View.ValueType
ORIGINAL, MIRRORED = pb.VIEW_ORIGINAL, pb.VIEW_MIRRORED

# Told how many images have just come from the cache, and how many from a model, counted once for each model.
Tally = Callable[[int, int], None]


class UnreadableImagesError(InvalidInputError):
    """No model can be measured on this dataset until its images are mended."""


class EmbeddingJob:
    def __init__(
        self,
        connection: EmbedderConnection,
        faces: Faces,
        store: Callable[[LoadedModel, Faces, View], EmbeddingStore],
        tally: Tally,
    ) -> None:
        self._connection, self._faces, self._store, self._tally = connection, faces, store, tally
        self._unreadable: dict[int, str] = {}
        self.embedded: Counter[str] = Counter()
        # By model name. A model gets no more images after its first error.
        self.errors: dict[str, FacegaugeError] = {}

    def embed(self, models: Sequence[LoadedModel], views: Sequence[View], images: Indices) -> None:
        benchmark = self._faces.benchmark

        def call(batch: Indices) -> Counter[str]:
            embedded = Counter[str]()
            if self._working(models):
                files = benchmark.read(batch)
                for indices, messages in as_messages(
                    batch, files, benchmark.images.names, self._faces.landmarks
                ):
                    embedded += self._send(self._working(models), views, indices, messages)
            return embedded

        answer_bytes = 4 * len(views) * sum(model.dimension for model in models)
        for _, embedded in in_calls(
            call, images, MESSAGE_BYTES // answer_bytes, self._connection.calls_at_once
        ):
            self.embedded += embedded
            self._tally(0, embedded.total())

    def raise_if_unreadable(self) -> None:
        """Asked at the end, so that one run names every bad image and caches every good one."""
        if self._unreadable:
            names = self._faces.benchmark.images.names
            causes = [f"{names[index]} ({why})" for index, why in sorted(self._unreadable.items())]
            raise UnreadableImagesError(
                f"{self._faces.name} has images that cannot be read: {some_of(causes, 20)}. "
                "Replace or remove them."
            )

    def _working(self, models: Sequence[LoadedModel]) -> list[LoadedModel]:
        return [model for model in models if model.card.name not in self.errors]

    def _send(
        self, models: Sequence[LoadedModel], views: Sequence[View], indices: Indices, images: list[pb.Image]
    ) -> Counter[str]:
        if not models:
            return Counter()
        request = pb.EmbedRequest(
            models=[model.reference for model in models],
            images=images,
            alignment=self._faces.alignment.message,
            views=views,
        )
        try:
            response = retried(self._connection.service.Embed)(request)
        except (ModelError, NotFoundError) as error:
            if len(models) > 1:
                return sum((self._send([model], views, indices, images) for model in models), Counter())
            self.errors.setdefault(models[0].card.name, error)
            return Counter()
        answers = zip(models, response.models, strict=True)
        return Counter(
            {model.card.name: self._keep(model, views, indices, answer) for model, answer in answers}
        )

    def _keep(
        self, model: LoadedModel, views: Sequence[View], indices: Indices, answer: pb.ModelEmbeddings
    ) -> int:
        name = model.card.name
        if answer.fingerprint != model.fingerprint:
            self.errors.setdefault(
                name, ModelError(f"The embedders disagree about {name}. Run one release on all.")
            )
            return 0
        settled = np.ones(len(indices), bool)
        for failure in answer.failures:
            if failure.kind != pb.FAILURE_KIND_NO_FACE:
                settled[failure.index] = False
                self._record(name, int(indices[failure.index]), failure)
        if settled.any():
            for view, tensor in zip(views, answer.views, strict=True):
                rows = tensors.decode_as(tensor, "views", np.float32, ndim=2)
                self._store(model, self._faces, view).put(self._faces.keys[indices[settled]], rows[settled])
        return int(settled.sum())

    def _record(self, model: str, index: int, failure: pb.ImageFailure) -> None:
        image = f"{self._faces.benchmark.images.names[index]} in {self._faces.name}"
        if failure.kind == pb.FAILURE_KIND_UNREADABLE:
            self._unreadable[index] = failure.reason
        elif failure.kind == pb.FAILURE_KIND_NOT_ALIGNED:
            self.errors.setdefault(
                model, InvalidInputError(f"{image} is not aligned: {failure.reason}. {ALIGN_ADVICE}")
            )
        else:
            self.errors.setdefault(
                model,
                ModelError(
                    f"{model} failed on {image}: {failure.reason}. Check its weights and input scaling."
                ),
            )
