"""Embeds what the cache lacks, and reads embeddings back."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from itertools import compress
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from facegauge.cache.embeddings import EmbeddingStore, EntriesLostError, Keys
from facegauge.cache.entries import CacheError
from facegauge.cache.folder import Cache
from facegauge.embedding.calls import Indices
from facegauge.embedding.connection import EmbedderConnection, LoadedModel, ServedModel
from facegauge.embedding.faces import Faces
from facegauge.embedding.job import EmbeddingJob, Tally, View
from facegauge.embedding.rows import Embeddings
from facegauge_common.errors import FacegaugeError

Result = TypeVar("Result")

_ATTEMPTS = 3


class _Shapes(BaseModel):
    input_size: tuple[int, int]
    dimension: int
    backend: str


class CachedEmbedder:
    def __init__(self, connection: EmbedderConnection, cache: Cache) -> None:
        self.connection, self.cache = connection, cache
        # Counted once for each model.
        self.embedded: Counter[str] = Counter()
        self._stores: dict[tuple[str, str, View], EmbeddingStore] = {}

    def loaded(self, model: ServedModel) -> LoadedModel:
        """Only a model that the cache has never seen is really loaded."""

        def load() -> _Shapes:
            answer = self.connection.load(model)
            height, width = answer.card.input.size
            return _Shapes(input_size=(height, width), dimension=answer.dimension, backend=answer.backend)

        return LoadedModel(**vars(model), **dict(self.cache.recalled(_Shapes, load, model.fingerprint)))

    def fill(
        self,
        models: Sequence[LoadedModel],
        faces: Faces,
        views: Sequence[View],
        images: Indices | None = None,
        tally: Tally = lambda cached, embedded: None,
    ) -> dict[str, FacegaugeError]:
        """Bring the images' embeddings into the cache. Returns the errors of the models that failed, by name.

        The models share each call, so that an image is decoded and aligned once for all of them.
        """
        images = (
            faces.distinct if images is None else images[np.unique(faces.keys[images], return_index=True)[1]]
        )
        missing = np.array(
            [[self._store(m, faces, v).missing(faces.keys[images]) for v in views] for m in models]
        )
        tally(int((~missing.any(axis=1)).sum()), 0)
        needs = (missing.reshape(-1, len(images)).T << np.arange(len(models) * len(views))).sum(axis=1)
        job = EmbeddingJob(self.connection, faces, self._store, tally)
        # Images that lack the same models and views travel together.
        for need in np.unique(needs[needs > 0]):
            lacking = missing[:, :, np.argmax(needs == need)]
            job.embed(
                list(compress(models, map(any, lacking))),
                list(compress(views, map(any, lacking.T))),
                images[needs == need],
            )
        self.embedded += job.embedded
        job.raise_if_unreadable()
        return job.errors

    def computed(
        self,
        compute: Callable[[Embeddings], Result],
        model: LoadedModel,
        faces: Faces,
        views: Sequence[View],
        images: Indices | None = None,
    ) -> Result:
        """Computes from the images' embeddings, and first embeds any that are missing or damaged."""
        for _ in range(_ATTEMPTS):
            if errors := self.fill([model], faces, views, images):
                raise errors[model.card.name]
            with suppress(EntriesLostError):
                return compute(self._embeddings(model, faces, views))
        raise CacheError(
            f"The cache in {self.cache.root} keeps losing files. Check its disk, or choose another --cache."
        )

    def release(self) -> None:
        """Forget the indexes of the models used so far."""
        self._stores.clear()

    def _embeddings(self, model: LoadedModel, faces: Faces, views: Sequence[View]) -> Embeddings:
        stores = [self._store(model, faces, view) for view in views]
        return Embeddings(
            views=[partial(_rows, store, faces.keys, model.dimension) for store in stores],
            no_face=lambda images: stores[0].no_face(faces.keys[images]),
        )

    def _store(self, model: LoadedModel, faces: Faces, view: View) -> EmbeddingStore:
        key = (model.fingerprint, faces.alignment.fingerprint, view)
        if key not in self._stores:
            self._stores[key] = self.cache.embeddings(*key)
        return self._stores[key]


def _rows(store: EmbeddingStore, keys: Keys, dimension: int, images: Indices) -> NDArray[np.float32]:
    return store.get(keys[images], dimension)
