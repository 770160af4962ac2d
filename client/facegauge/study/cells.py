"""One model on one dataset: from embeddings to metrics, by the dataset's protocol."""

from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from facegauge.datasets.protocol import IdentificationProtocol, PairProtocol, TemplateProtocol
from facegauge.datasets.spec import Pooling
from facegauge.embedding.calls import Indices
from facegauge.embedding.faces import Faces
from facegauge.embedding.job import MIRRORED, ORIGINAL, View
from facegauge.embedding.rows import Embeddings
from facegauge.scoring.embeddings import (
    PairScores,
    Templates,
    pool_templates,
    score_pairs,
    score_template_pairs,
)
from facegauge.scoring.identification import Faces as LabelledFaces
from facegauge.scoring.identification import Identification, identify
from facegauge.scoring.verification import Verification, verify
from facegauge.study.spec import Study
from facegauge_common.conventions import Convention
from facegauge_common.scorer_api import Scorer
from facegauge_scorer.records import Measured
from facegauge_scorer.resampling import IntervalOptions

AnyMeasured = TypeVar("AnyMeasured", Verification, Identification)
Scores = NDArray[np.floating]

# Models are tested against each other on these, so their resamples are kept.
COMPARED_METRICS = ("accuracy", "eer", "tar@1e-4", "rank1")


@dataclass(frozen=True)
class Method:
    """All that decides a cell besides its embeddings."""

    convention: Convention
    mirror: bool
    pooling: Pooling
    seed: int
    resamples: int | None

    @classmethod
    def of(cls, study: Study, faces: Faces) -> "Method":
        spec, is_pairs = faces.benchmark.spec, isinstance(faces.benchmark.protocol, PairProtocol)
        mirror = (study.convention.mirrors_pairs or not is_pairs) if spec.mirror is None else spec.mirror
        return cls(study.convention, mirror, spec.pooling or "N1D1", study.seed, study.resamples)

    @property
    def views(self) -> list[View]:
        return [ORIGINAL, MIRRORED] if self.mirror else [ORIGINAL]


class Cell(BaseModel):
    model_config = ConfigDict(ser_json_inf_nan="constants")

    verification: Verification | None = None
    identification: Identification | None = None
    # The images that failed to enrol.
    no_face: list[int] = []

    @property
    def parts(self) -> list[Measured]:
        return [part for part in (self.verification, self.identification) if part]

    @property
    def metrics(self) -> dict[str, float]:
        return {name: value for part in self.parts for name, value in part.metrics.items()}


def measure(scorer: Scorer, faces: Faces, embeddings: Embeddings, method: Method) -> tuple[Cell, Scores]:
    """The cell and, for a list of image pairs, each pair's score: NaN where it failed to enrol."""
    protocol, scores = faces.benchmark.protocol, np.empty(0, np.float32)
    if isinstance(protocol, PairProtocol):
        scored = score_image_pairs(scorer, embeddings, protocol.left, protocol.right)
        cell, scores = _verify_pairs(scorer, faces, protocol, scored, method), scored.scores
    elif isinstance(protocol, TemplateProtocol):
        cell = _measure_templates(scorer, protocol, embeddings, method)
    else:
        cell = _search_images(scorer, protocol, embeddings, method)
    cell.no_face = np.flatnonzero(embeddings.no_face(np.arange(len(faces.keys)))).tolist()
    return cell, scores


def score_image_pairs(scorer: Scorer, embeddings: Embeddings, left: Indices, right: Indices) -> PairScores:
    used, rows = np.unique(np.concatenate([left, right]), return_inverse=True)
    return score_pairs(scorer, embeddings.blocks(used), *np.split(rows, 2), failed=embeddings.no_face(used))


def _verify_pairs(
    scorer: Scorer, faces: Faces, pairs: PairProtocol, scored: PairScores, method: Method
) -> Cell:
    if (who := faces.benchmark.images.identities) is None:
        content = np.unique(faces.keys, return_inverse=True)[1]
        identities = _linked(content[pairs.left], content[pairs.right], pairs.mated, method)
    else:
        identities = who[pairs.left], who[pairs.right]
    verification = verify(
        scorer,
        scored.scores,
        pairs.mated,
        folds=pairs.folds,
        failed=scored.failed,
        identities=identities,
        convention=method.convention,
        test_fold=1 if pairs.fit_and_test else None,
        resamples=method.resamples,
        seed=method.seed,
    )
    return Cell(verification=_slimmed(verification))


def _measure_templates(
    scorer: Scorer, protocol: TemplateProtocol, embeddings: Embeddings, method: Method
) -> Cell:
    templates = pool_templates(
        scorer,
        embeddings.blocks(protocol.images, normalize_first=method.convention is Convention.BORSUKIEWICZ),
        protocol.templates,
        media=protocol.media,
        faceness=protocol.faceness if method.pooling.endswith("D1") else None,
        failed=embeddings.no_face(protocol.images),
        normalize=method.pooling.startswith("N0"),
    )
    cell = Cell(identification=_search_templates(scorer, protocol, templates, method))
    if len(protocol.mated):
        scored = score_template_pairs(scorer, templates, protocol.left, protocol.right)
        cell.verification = _slimmed(
            verify(
                scorer,
                scored.scores,
                protocol.mated,
                failed=scored.failed,
                identities=_linked(protocol.left, protocol.right, protocol.mated, method),
                accuracy=False,
                resamples=method.resamples,
                seed=method.seed,
            )
        )
    return cell


def _linked(
    left: Indices, right: Indices, mated: NDArray[np.bool_], method: Method
) -> tuple[Indices, Indices] | None:
    """The person on each side of each pair, where a list names nobody: mated pairs connect one person."""
    if not IntervalOptions(method.resamples).resamples_for(len(mated)):
        return None
    size = int(max(left.max(), right.max())) + 1
    graph = coo_array((np.ones(np.count_nonzero(mated)), (left[mated], right[mated])), shape=(size, size))
    person = connected_components(graph, directed=False)[1]
    return person[left], person[right]


def _search_templates(
    scorer: Scorer, protocol: TemplateProtocol, templates: Templates, method: Method
) -> Identification | None:
    if not (protocol.probes and protocol.galleries):
        return None

    def labelled(ids: Indices, subjects: Indices) -> LabelledFaces:
        rows = templates.rows_of(ids)
        return LabelledFaces(templates.embeddings[rows], subjects, templates.failed[rows])

    galleries = protocol.galleries
    found = identify(
        scorer,
        labelled(protocol.probes.templates, protocol.probes.subjects),
        labelled(
            np.concatenate([g.templates for g in galleries]), np.concatenate([g.subjects for g in galleries])
        ),
        gallery_parts=np.repeat(np.arange(len(galleries)), [len(gallery.templates) for gallery in galleries]),
        resamples=method.resamples,
        seed=method.seed,
    )
    return _slimmed(found)


def _search_images(
    scorer: Scorer, protocol: IdentificationProtocol, embeddings: Embeddings, method: Method
) -> Cell:
    def labelled(images: Indices, identities: Indices) -> LabelledFaces:
        return LabelledFaces(embeddings.fused(images), identities, embeddings.no_face(images))

    distractors = protocol.distractors[~embeddings.no_face(protocol.distractors)]
    found = identify(
        scorer,
        labelled(protocol.probes, protocol.probe_identities),
        labelled(protocol.gallery, protocol.gallery_identities),
        distractors=embeddings.blocks(distractors),
        resamples=method.resamples,
        seed=method.seed,
    )
    return Cell(identification=_slimmed(found))


def _slimmed(result: AnyMeasured) -> AnyMeasured:
    kept = (
        each if each.name in COMPARED_METRICS else replace(each, deviations=())
        for each in result.measurements
    )
    return replace(result, measurements=tuple(kept))
