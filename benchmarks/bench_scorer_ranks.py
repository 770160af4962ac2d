"""TinyFace's search: probes against a gallery of mates and distractors."""

import functools
from collections.abc import Iterator

import faiss
import numpy as np

from benchmarks.harness import Comparison
from facegauge import connect
from facegauge.scoring import identification
from facegauge_scorer.identification import RANKS, identify
from facegauge_scorer.resampling import IntervalOptions
from facegauge_scorer.search import Faces
from tests.processes import serving

_BLOCK = 4_096


def comparisons() -> Iterator[Comparison]:
    with serving("scorer") as server:
        scorer = connect.scorer(server.address)
        yield from searches(scorer, "A small search", 300, 500, 600, 10_000, with_targets=False)
        yield from searches(scorer, "TinyFace's size", 2_569, 3_728, 4_443, 153_428, with_targets=True)


def searches(
    scorer, name: str, people: int, probe_count: int, mates: int, others: int, *, with_targets: bool
):
    """About two probes in three find a mate first, as with good models on TinyFace."""
    random = np.random.default_rng(0)
    probe_ids = random.integers(0, people, probe_count)
    gallery_ids = np.concatenate(
        [np.arange(people), random.integers(0, people, mates - people), [-1] * others]
    )
    rows = random.standard_normal((probe_count + mates + others, 512), np.float32)
    centres = 0.5 * random.standard_normal((people, 512), np.float32)
    rows[: probe_count + mates] += centres[np.concatenate([probe_ids, gallery_ids[:mates]])]
    faiss.normalize_L2(rows)
    probe_rows, gallery_rows = np.split(rows, [probe_count])
    probes, gallery = Faces(probe_rows, probe_ids), Faces(gallery_rows[:mates], gallery_ids[:mates])

    def bare_product():
        """Reuses one block of memory, which is faster than making the whole matrix."""
        scores = np.empty(probe_count * _BLOCK, np.float32)
        for start in range(0, len(gallery_rows), _BLOCK):
            block = gallery_rows[start : start + _BLOCK]
            np.matmul(probe_rows, block.T, out=scores[: probe_count * len(block)].reshape(probe_count, -1))

    def flat_index():
        index = faiss.IndexFlatIP(512)
        index.add(gallery_rows)
        hits = gallery_ids[index.search(probe_rows, max(RANKS))[1]] == probe_ids[:, None]
        return [hits[:, :rank].any(axis=1).mean() for rank in RANKS]

    def as_function():
        return identify(probes, gallery, IntervalOptions(), [gallery_rows[mates:]])

    def as_call():
        return identification.identify(scorer, probes, gallery, distractors=gallery_rows[mates:])

    # The bare product has no ranks, so faiss's are the reference in every row.
    expected = flat_index()

    def agree(_, result):
        return np.allclose([result.metrics[f"rank{rank}"] for rank in RANKS], expected, rtol=0, atol=1e-3)

    work = f"{name} ({probe_count:,} x {len(gallery_rows):,}), ranks, CMC and mAP"
    compare = functools.partial(Comparison, agree=agree)
    near_product, ahead = (1 / 1.3, 1) if with_targets else (None, None)
    yield compare(work, "the bare matrix product", bare_product, as_function, target=near_product)
    yield compare(f"{work}, through gRPC", "the bare matrix product", bare_product, as_call)
    yield compare(work, "faiss's flat index, top 20 only", flat_index, as_function, target=ahead)
