"""From probes and a gallery to 1:N metrics."""

from collections.abc import Iterator

from numpy.typing import ArrayLike

from facegauge.scoring.arrays import Embeddings, chunks, codes, embedding_chunks
from facegauge.scoring.streams import interval_options, sending
from facegauge_common.retry import retried
from facegauge_common.scorer_api import Scorer
from facegauge_common.v1 import scorer_pb2 as pb
from facegauge_scorer.records import Identification as Identification
from facegauge_scorer.search import Faces as Faces
from facegauge_scorer.wire import to_record


@retried
def identify(
    scorer: Scorer,
    probes: Faces,
    gallery: Faces,
    *,
    distractors: Embeddings | None = None,
    gallery_parts: ArrayLike | None = None,
    resamples: int | None = None,
    seed: int = 0,
    confidence: float = 0.95,
) -> Identification:
    """Ranks, CMC and mAP, and FNIR where some probes have no mate.

    `gallery_parts` names a part for each gallery row, such as IJB's G1 and G2. Ranks use the whole gallery,
    and FNIR is the mean over the parts. Leave out distractors that failed to enrol.
    """
    intervals = interval_options(resamples, seed, confidence)
    probe_ids, gallery_ids = codes("identities", probes.identities, gallery.identities)
    parts = None if gallery_parts is None else codes("gallery parts", gallery_parts)[0]

    def requests() -> Iterator[pb.IdentifyRequest]:
        yield pb.IdentifyRequest(intervals=intervals)
        yield from (pb.IdentifyRequest(probes=part) for part in _labelled(probes, probe_ids, "probes"))
        yield from (pb.IdentifyRequest(gallery=part) for part in _labelled(gallery, gallery_ids, "gallery"))
        yield from (pb.IdentifyRequest(gallery_parts=chunk) for chunk in chunks(parts, "gallery parts"))
        if distractors is not None:
            yield from (
                pb.IdentifyRequest(distractors=chunk)
                for chunk in embedding_chunks(distractors, "distractors")
            )

    with sending(requests()) as stream:
        return to_record(scorer.Identify(stream), Identification)


def _labelled(faces: Faces, identities: ArrayLike, name: str) -> Iterator[pb.LabelledFaces]:
    yield from (pb.LabelledFaces(embeddings=chunk) for chunk in embedding_chunks(faces.embeddings, name))
    yield from (pb.LabelledFaces(identities=chunk) for chunk in chunks(identities, "identities"))
    yield from (pb.LabelledFaces(failed=chunk) for chunk in chunks(faces.failed, "failure marks"))
