"""A study's models: networks that the embedder runs, and files of embeddings that stand in for one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from facegauge.embedding.cached import CachedEmbedder
from facegauge.embedding.calls import Indices
from facegauge.embedding.connection import LoadedModel
from facegauge.embedding.faces import Faces
from facegauge.embedding.job import View
from facegauge.embedding.precomputed import EmbeddingsFile
from facegauge.embedding.rows import Embeddings
from facegauge.record import ModelRecord
from facegauge.study.spec import PrecomputedModel
from facegauge_common.fingerprints import fingerprint
from facegauge_embedder.card import ModelCard

Result = TypeVar("Result")


@dataclass(eq=False)
class Network:
    loaded: LoadedModel
    embedder: CachedEmbedder

    @property
    def card(self) -> ModelCard:
        return self.loaded.card

    def fingerprint_on(self, faces: Faces) -> str | None:
        return self.loaded.fingerprint

    def computed(
        self,
        compute: Callable[[Embeddings], Result],
        faces: Faces,
        views: Sequence[View],
        images: Indices | None = None,
    ) -> Result:
        return self.embedder.computed(compute, self.loaded, faces, views, images)

    def record(self) -> ModelRecord:
        card = self.card.with_input(size=self.loaded.input_size)
        return ModelRecord(
            name=card.name,
            weights_sha256=card.sha256,
            fingerprint=self.loaded.fingerprint,
            backend=self.loaded.backend,
            dimension=self.loaded.dimension,
            card=card.model_dump(mode="json", exclude={"name", "weights", "source", "sha256"}),
        )


@dataclass(eq=False)
class Precomputed:
    card: PrecomputedModel
    files: dict[str, EmbeddingsFile]
    # For each dataset, the file's row for each of its images.
    rows: dict[str, Indices] = field(default_factory=dict)

    @classmethod
    def open(cls, entry: PrecomputedModel, datasets: Sequence[str]) -> "Precomputed":
        paths = {dataset: path for dataset in datasets if (path := entry.file_for(dataset))}
        names = Path(entry.names) if entry.names else None
        opened = {path: EmbeddingsFile(Path(path), names) for path in set(paths.values())}
        return cls(entry, {dataset: opened[path] for dataset, path in paths.items()})

    def match(self, faces: Faces) -> None:
        if faces.name in self.files:
            self.rows[faces.name] = self.files[faces.name].match(faces.benchmark)

    def check_rows_are_not_shared(self, datasets: Sequence[Faces]) -> None:
        for faces in datasets:
            if faces.name in self.rows:
                self.files[faces.name].claim(self.rows[faces.name], faces.benchmark)

    def fingerprint_on(self, faces: Faces) -> str | None:
        """None where it has no embeddings of that dataset."""
        if faces.name not in self.rows:
            return None
        return fingerprint(self.files[faces.name].sha256, self.rows[faces.name].tolist())

    def computed(
        self,
        compute: Callable[[Embeddings], Result],
        faces: Faces,
        views: Sequence[View],
        images: Indices | None = None,
    ) -> Result:
        return compute(self.files[faces.name].embeddings(self.rows[faces.name], mirror=len(views) > 1))

    def record(self) -> ModelRecord:
        files = list(self.files.values())
        hashes = {dataset: file.sha256 for dataset, file in self.files.items()}
        return ModelRecord(
            name=self.card.name,
            weights_sha256="",
            fingerprint=fingerprint(hashes),
            backend="precomputed",
            dimension=files[0].dimension if files else 0,
            card=self.card.model_dump(include={"family", "trained_on", "published_name"})
            | {"embeddings_sha256": hashes, "has_mirror": all(file.has_mirror for file in files)},
        )


StudyModel = Network | Precomputed
