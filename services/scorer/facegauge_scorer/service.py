"""The scorer as a service: messages in and out, over the numerics. It keeps nothing between calls."""

from collections.abc import Iterator

import numpy as np

from facegauge_common.tensors import encode, row_slices
from facegauge_common.v1 import scorer_pb2 as pb
from facegauge_scorer.columns import Column, EmbeddingDecoder, Matrix
from facegauge_scorer.comparison import compare_models
from facegauge_scorer.groups import DEFAULT_FMR, verify_groups
from facegauge_scorer.identification import identify
from facegauge_scorer.pooling import pool_templates
from facegauge_scorer.records import MeasuredModel
from facegauge_scorer.requests import (
    FaceColumns,
    PairColumns,
    interval_options,
    trailing_blocks,
    verify_options,
    with_options,
)
from facegauge_scorer.similarity import score_pairs
from facegauge_scorer.verification import verify
from facegauge_scorer.wire import to_message, to_record


class ScorerService:
    def ScorePairs(self, requests: Iterator[pb.ScorePairsRequest], /) -> Iterator[pb.ScorePairsResponse]:
        decoder = EmbeddingDecoder()
        matrix, failed = Matrix("embeddings", decoder), Column("failed", np.bool_)
        first, second = Column("first", np.int32), Column("second", np.int32)
        for request in requests:
            matrix.add(request.embeddings)
            for column in (failed, first, second):
                column.add(getattr(request, column.name))
        embeddings = matrix.take()
        scores, failed_pairs = score_pairs(
            embeddings,
            first.take(),
            second.take(first.rows, "element of `first`"),
            failed.optional(len(embeddings), "embedding"),
        )
        for rows in row_slices(len(scores), 8):
            yield pb.ScorePairsResponse(
                scores=encode(scores[rows], plain=decoder.plain),
                failed=encode(failed_pairs[rows], plain=decoder.plain),
            )

    def PoolTemplates(
        self, requests: Iterator[pb.PoolTemplatesRequest], /
    ) -> Iterator[pb.PoolTemplatesResponse]:
        first, requests = with_options(requests, "normalize")
        decoder = EmbeddingDecoder()
        templates, media = Column("templates", np.int64), Column("media", np.int64)
        faceness, failed = Column("faceness", np.float64), Column("failed", np.bool_)

        def gather(request: pb.PoolTemplatesRequest) -> None:
            for column in (templates, media, faceness, failed):
                column.add(getattr(request, column.name))

        blocks = trailing_blocks(requests, "embeddings", decoder, gather)
        pooled = pool_templates(
            blocks,
            templates.take(),
            media.optional(templates.rows, "template id"),
            faceness.optional(templates.rows, "template id"),
            failed.optional(templates.rows, "template id"),
            normalize=first.normalize,
        )
        for rows in row_slices(len(pooled.ids), 8 * pooled.embeddings.shape[1]):
            yield pb.PoolTemplatesResponse(
                templates=encode(pooled.ids[rows], plain=decoder.plain),
                embeddings=encode(pooled.embeddings[rows], plain=decoder.plain),
                failed=encode(pooled.failed[rows], plain=decoder.plain),
            )

    def Verify(self, requests: Iterator[pb.VerifyRequest], /) -> pb.VerifyResponse:
        first, requests = with_options(requests, "options")
        options = verify_options(first.options)
        columns, folds = PairColumns(), Column("folds", np.int64)
        for request in requests:
            columns.add(request.pairs)
            folds.add(request.folds)
        pairs = columns.take()
        return to_message(
            verify(pairs, folds.optional(len(pairs.scores), "score"), options), pb.VerifyResponse
        )

    def VerifyGroups(self, requests: Iterator[pb.VerifyGroupsRequest], /) -> pb.VerifyGroupsResponse:
        first, requests = with_options(requests, "options")
        options, intervals = first.options, interval_options(first.options.intervals)
        columns, groups = PairColumns(), Column("groups", np.int64)
        for request in requests:
            columns.add(request.pairs)
            groups.add(request.groups)
        pairs = columns.take()
        result = verify_groups(
            pairs,
            groups.take(len(pairs.scores), "score"),
            options.group_names,
            intervals,
            fmr=options.fmr if options.HasField("fmr") else DEFAULT_FMR,
            threshold=options.threshold if options.HasField("threshold") else None,
        )
        return to_message(result, pb.VerifyGroupsResponse)

    def Identify(self, requests: Iterator[pb.IdentifyRequest], /) -> pb.IdentifyResponse:
        first, requests = with_options(requests, "intervals")
        intervals, decoder = interval_options(first.intervals), EmbeddingDecoder()
        probe_columns, gallery_columns = FaceColumns("probes", decoder), FaceColumns("gallery", decoder)
        parts = Column("gallery_parts", np.int64)

        def gather(request: pb.IdentifyRequest) -> None:
            probe_columns.add(request.probes)
            gallery_columns.add(request.gallery)
            parts.add(request.gallery_parts)

        distractors = trailing_blocks(requests, "distractors", decoder, gather)
        probes, gallery = probe_columns.take(), gallery_columns.take()
        part_of = parts.optional(len(gallery.identities), "gallery row")
        return to_message(identify(probes, gallery, intervals, distractors, part_of), pb.IdentifyResponse)

    def CompareModels(self, request: pb.CompareModelsRequest, /) -> pb.CompareModelsResponse:
        differences = compare_models([to_record(model, MeasuredModel) for model in request.models])
        return pb.CompareModelsResponse(
            differences=[to_message(each, pb.ModelDifference) for each in differences]
        )
