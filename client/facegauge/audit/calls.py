"""The analyzer's audit calls, with arrays in and out."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

from facegauge.scoring.streams import sending
from facegauge_analyzer.labels import Separation
from facegauge_common import tensors
from facegauge_common.analyzer_api import Analyzer
from facegauge_common.retry import retried
from facegauge_common.v1 import audit_pb2 as pb

# A record, and the array that the cache keeps beside it.
Array = NDArray[np.floating]


@dataclass(frozen=True)
class Labelled:
    count: int
    # Gives blocks of embeddings, and the identity of each row. A retry calls it again.
    blocks: Callable[[], Iterable[tuple[NDArray[Any], NDArray[Any]]]]


class IdentitySummary(BaseModel):
    model_config = ConfigDict(ser_json_inf_nan="constants")

    threshold: float
    sensitivity: float
    separable_share: float
    diversity: float


class PairSummary(BaseModel):
    model_config = ConfigDict(ser_json_inf_nan="constants")

    models: list[Separation]
    suspect_count: int


@retried
def match_identities(
    analyzer: Analyzer, people: Labelled, reference: Labelled | None = None
) -> tuple[IdentitySummary, Array]:
    """The array's two rows are each identity's nearest, and the similarity to it."""

    def requests() -> Iterator[pb.MatchIdentitiesRequest]:
        yield pb.MatchIdentitiesRequest(
            identity_count=people.count, reference_count=reference.count if reference else 0
        )
        for is_reference, each in enumerate(filter(None, (people, reference))):
            for rows, identities in each.blocks():
                for part in tensors.row_slices(len(rows), rows[:1].nbytes + identities.itemsize):
                    yield pb.MatchIdentitiesRequest(
                        embeddings=tensors.encode(rows[part]),
                        identities=tensors.encode(identities[part]),
                        reference=bool(is_reference),
                    )

    with sending(requests()) as stream:
        answer = analyzer.MatchIdentities(stream)
    summary = IdentitySummary.model_validate(answer, from_attributes=True)
    return summary, np.array(
        [tensors.decode(answer.nearest, "nearest"), tensors.decode(answer.similarity, "similarity")], float
    )


@retried
def audit_pairs(
    analyzer: Analyzer, scores: Mapping[str, Array], mated: NDArray[np.bool_]
) -> tuple[PairSummary, Array]:
    """The array's two rows are the suspect pairs' positions, and their margins."""

    def requests() -> Iterator[pb.AuditPairsRequest]:
        yield from (pb.AuditPairsRequest(mated=chunk) for chunk in tensors.encode_chunks(mated))
        for model, each in scores.items():
            yield from (
                pb.AuditPairsRequest(model=model, scores=part) for part in tensors.encode_chunks(each)
            )

    answer = analyzer.AuditPairs(requests())
    models = [
        Separation(each.model, each.mated_mean, each.non_mated_mean, each.separability, each.threshold)
        for each in answer.models
    ]
    return PairSummary(models=models, suspect_count=answer.suspect_count), np.array(
        [tensors.decode(answer.suspects, "suspects"), tensors.decode(answer.margins, "margins")], float
    )
