"""From embeddings to scores: of pairs of images, or of pairs of pooled templates."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facegauge.scoring.arrays import Embeddings, chunks, codes, embedding_chunks, vector
from facegauge.scoring.streams import sending
from facegauge_common.retry import retried
from facegauge_common.scorer_api import Scorer
from facegauge_common.tensors import decode_as
from facegauge_common.v1 import scorer_pb2 as pb
from facegauge_scorer.pooling import Templates as Templates
from facegauge_scorer.vectors import fuse_views as fuse_views


@dataclass(frozen=True)
class PairScores:
    """Cosines, and which pairs failed to enrol. Those score NaN."""

    scores: NDArray[np.float32]
    failed: NDArray[np.bool_]


@retried
def score_pairs(
    scorer: Scorer,
    embeddings: Embeddings,
    first: ArrayLike,
    second: ArrayLike,
    *,
    failed: ArrayLike | None = None,
) -> PairScores:
    """The cosine of rows first[i] and second[i]. `failed` marks the rows that failed to enrol."""

    def requests() -> Iterator[pb.ScorePairsRequest]:
        yield from (
            pb.ScorePairsRequest(embeddings=chunk) for chunk in embedding_chunks(embeddings, "embeddings")
        )
        yield from (pb.ScorePairsRequest(failed=chunk) for chunk in chunks(failed, "failure marks"))
        yield from (pb.ScorePairsRequest(first=chunk) for chunk in chunks(first, "first rows"))
        yield from (pb.ScorePairsRequest(second=chunk) for chunk in chunks(second, "second rows"))

    scores, failures = [np.empty(0, np.float32)], [np.empty(0, np.bool_)]
    with sending(requests()) as stream:
        for response in scorer.ScorePairs(stream):
            scores.append(decode_as(response.scores, "scores", np.float32))
            failures.append(decode_as(response.failed, "failed", np.bool_))
    return PairScores(np.concatenate(scores), np.concatenate(failures))


@retried
def pool_templates(
    scorer: Scorer,
    embeddings: Embeddings,
    templates: ArrayLike,
    *,
    media: ArrayLike | None = None,
    faceness: ArrayLike | None = None,
    failed: ArrayLike | None = None,
    normalize: bool = False,
) -> Templates:
    """One unit vector for each template. Every array has one row for each image.

    `normalize` chooses N0 over N1, and giving `faceness` chooses D1 over D0.
    """
    ids, template_of = np.unique(vector(templates, "template ids"), return_inverse=True)
    medium_of = None if media is None else codes("media ids", media)[0]

    def requests() -> Iterator[pb.PoolTemplatesRequest]:
        yield pb.PoolTemplatesRequest(normalize=normalize)
        yield from (pb.PoolTemplatesRequest(templates=chunk) for chunk in chunks(template_of, "template ids"))
        yield from (pb.PoolTemplatesRequest(media=chunk) for chunk in chunks(medium_of, "media ids"))
        yield from (pb.PoolTemplatesRequest(faceness=chunk) for chunk in chunks(faceness, "faceness scores"))
        yield from (pb.PoolTemplatesRequest(failed=chunk) for chunk in chunks(failed, "failure marks"))
        yield from (
            pb.PoolTemplatesRequest(embeddings=chunk) for chunk in embedding_chunks(embeddings, "embeddings")
        )

    pooled, failures = [], []
    with sending(requests()) as stream:
        for response in scorer.PoolTemplates(stream):
            pooled.append(decode_as(response.embeddings, "embeddings", np.float32, ndim=2))
            failures.append(decode_as(response.failed, "failed", np.bool_))
    return Templates(ids, np.concatenate(pooled), np.concatenate(failures))


def score_template_pairs(
    scorer: Scorer, templates: Templates, first: ArrayLike, second: ArrayLike
) -> PairScores:
    """The cosine of the templates whose ids are first[i] and second[i]."""
    first_rows, second_rows = templates.rows_of(first), templates.rows_of(second)
    return score_pairs(scorer, templates.embeddings, first_rows, second_rows, failed=templates.failed)
