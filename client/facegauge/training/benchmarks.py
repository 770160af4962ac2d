"""A recipe's benchmarks before and during training: the images that they share with it, and validation."""

from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from facegauge import connect
from facegauge.datasets.containers.reading import Reader
from facegauge.datasets.images import Digests
from facegauge.datasets.names import Positions
from facegauge.datasets.opening import open_benchmark
from facegauge.datasets.protocol import PairProtocol
from facegauge.embedding.faces import Faces
from facegauge.embedding.rows import Embeddings
from facegauge.study import cells
from facegauge.training.batches import as_input, read_face
from facegauge.training.recipe import Recipe
from facegauge.training.sets import TrainingSet, count_shared, describe_left_out
from facegauge.training.survey import Looks, Survey, Surveyor
from facegauge.training.workers import in_workers, pieces
from facegauge_common.errors import InvalidInputError, ModelError

_BATCH = 64


@dataclass(frozen=True, eq=False)
class Known:
    """What a benchmark's images can be recognised by. Only lists of pairs have looks."""

    name: str
    digests: Digests
    looks: Looks

    def shared_files(self, data: TrainingSet) -> int:
        return count_shared(self.digests, data.digests)

    def shared_looks(self, data: TrainingSet) -> int:
        # A blank image has the look 0.
        return int(np.count_nonzero(np.intersect1d(self.looks, data.looks)))


@dataclass(frozen=True, eq=False)
class Validator:
    faces: Faces
    survey: Survey
    method: cells.Method
    workers: int

    def accuracy(self, backbone: nn.Module, device: torch.device) -> float:
        """As the study runner would measure it. The backbone is left in training mode."""
        usable = self.survey.usable
        views: list[list[Tensor]] = [[] for _ in self.method.views]
        backbone.eval()
        try:
            with torch.no_grad():
                for images in in_workers(
                    partial(_inputs, self.survey.read), pieces(usable, _BATCH), self.workers
                ):
                    images = images.to(device)
                    for mirrored, view in enumerate(views):
                        view.append(backbone(images.flip(3) if mirrored else images).cpu())
        finally:
            backbone.train()
        rows = np.full((len(views), len(self.survey.looks), views[0][0].shape[1]), np.nan, np.float32)
        rows[:, usable] = [torch.cat(view).numpy() for view in views]
        if not np.isfinite(rows[:, usable]).all():
            raise ModelError("its embeddings are not finite.")
        embeddings = Embeddings([view.__getitem__ for view in rows], lambda at: np.isnan(rows[0, at, 0]))
        return cells.measure(connect.scorer(None), self.faces, embeddings, self.method)[0].metrics["accuracy"]


def open_benchmarks(
    recipe: Recipe, surveyor: Surveyor, resources: ExitStack
) -> tuple[list[Known], list[Validator]]:
    """Finds their faults now, and not after days of training. `resources` closes those that validate."""
    known: list[Known] = []
    validators: list[Validator] = []
    for spec in recipe.benchmarks:
        with ExitStack() as unless_kept:
            benchmark = unless_kept.enter_context(open_benchmark(spec))
            faces = Faces(benchmark, surveyor.embedder.find_alignment(benchmark.align, spec.detector))
            is_named = spec.name in (recipe.validate_on or ())
            if not isinstance(benchmark.protocol, PairProtocol) or benchmark.align == "landmarks":
                if is_named:
                    raise InvalidInputError(
                        f"validate_on: {spec.name} is not a list of image pairs. Remove it."
                    )
                known.append(Known(spec.name, benchmark.digests, np.empty(0, np.uint64)))
                continue
            survey = surveyor.survey(spec.name, benchmark.images, benchmark.digests, faces.alignment)
            if survey.failures and benchmark.align != "detect":
                names = {benchmark.images.names[index]: why for index, why in survey.failures.items()}
                raise InvalidInputError(
                    f"{spec.name}: {describe_left_out(names, len(benchmark.images))} Copy it again."
                )
            known.append(Known(spec.name, benchmark.digests, survey.looks))
            if is_named or (recipe.validate_on is None and not validators):
                mirror = recipe.convention.mirrors_pairs if spec.mirror is None else spec.mirror
                method = cells.Method(recipe.convention, mirror, "N1D1", seed=0, resamples=0)
                validators.append(Validator(faces, survey, method, surveyor.workers))
                resources.enter_context(unless_kept.pop_all())
    return known, validators


def _inputs(read: Reader, indices: Positions) -> Tensor:
    return as_input([read_face(read, index) for index in indices.tolist()])
