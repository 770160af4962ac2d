"""IJB-C's 1:1 protocol, from the embeddings of images to TAR at FAR."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from sklearn.metrics import roc_curve

from benchmarks.harness import Comparison
from facegauge import connect
from facegauge.scoring import embeddings, verification
from facegauge_scorer.pairs import Pairs
from facegauge_scorer.pooling import pool_templates
from facegauge_scorer.similarity import score_pairs
from facegauge_scorer.verification import VerifyOptions, verify
from tests.processes import serving

FARS = {f"tar@1e-{exponent}": 10.0**-exponent for exponent in (2, 3, 4, 5)}


@dataclass(frozen=True)
class Protocol:
    embeddings: np.ndarray
    templates: np.ndarray
    media: np.ndarray
    faceness: np.ndarray
    first: np.ndarray
    second: np.ndarray
    mated: np.ndarray

    def blocks(self):
        return np.split(self.embeddings, range(1024, len(self.embeddings), 1024))


def comparisons() -> Iterator[Comparison]:
    sizes = [
        ("A small template protocol", (20_000, 300, 1_500, 250_000), (None, None)),
        ("IJB-C's size", (469_375, 3_531, 19_593, 15_658_489), (30, 10)),
    ]
    with serving("scorer") as server:
        for name, size, targets in sizes:
            protocol = generated(*size)
            ways = {
                "as functions": as_functions,
                "through gRPC": functools.partial(as_calls, connect.scorer(server.address)),
            }
            for (way, product), target in zip(ways.items(), targets, strict=True):
                yield Comparison(
                    f"{name} ({len(protocol.mated):,} pairs), embeddings to TAR, {way}",
                    "insightface's algorithm",
                    functools.partial(plain_loops, protocol),
                    functools.partial(product, protocol),
                    lambda expected, found: np.allclose(expected, found, rtol=0, atol=1e-3),
                    target,
                    cpu_time=True,
                    repeats=11,
                    baseline_repeats=3,
                )


def generated(images: int, galleries: int, probes: int, pairs: int) -> Protocol:
    """One gallery template for each subject, and pairs of a gallery and a probe template. Ids are sparse."""
    random = np.random.default_rng(0)
    subject = np.concatenate([np.arange(galleries), random.integers(0, galleries, probes)])
    extra = random.integers(0, len(subject), images - len(subject))
    template = np.sort(np.concatenate([np.arange(len(subject)), extra]))
    centres = np.float32(0.12) * random.standard_normal((galleries, 512), np.float32)
    rows = random.standard_normal((images, 512), np.float32)
    for start in range(0, images, 10_000):
        rows[start : start + 10_000] += centres[subject[template[start : start + 10_000]]]

    listed = np.zeros((galleries, probes), bool)
    listed[subject[galleries:], np.arange(probes)] = True
    for row, count in zip(
        listed, np.diff(np.linspace(0, pairs - probes, galleries + 1).astype(int)), strict=True
    ):
        row[random.choice(np.flatnonzero(~row), count, replace=False)] = True
    first, second = (side.astype(np.int32) for side in np.nonzero(listed))
    second += galleries
    media, faceness = 8 * template + random.integers(0, 8, images), random.uniform(0.7, 1, images)
    return Protocol(
        rows, 8 * template, media, faceness, 8 * first, 8 * second, subject[first] == subject[second]
    )


def plain_loops(protocol: Protocol):
    """Pools each template in turn, gathers both vectors of every pair in float64, and draws the ROC."""
    ids = np.unique(protocol.templates)
    pooled = np.zeros((ids.max() + 1, protocol.embeddings.shape[1]))
    for template in ids:
        images = np.flatnonzero(protocol.templates == template)
        rows, media = protocol.embeddings[images] * protocol.faceness[images, None], protocol.media[images]
        total = np.sum([rows[media == medium].mean(axis=0) for medium in np.unique(media)], axis=0)
        pooled[template] = total / np.linalg.norm(total)
    scores = np.zeros(len(protocol.mated))
    for start in range(0, len(scores), 100_000):
        batch = slice(start, start + 100_000)
        scores[batch] = np.sum(pooled[protocol.first[batch]] * pooled[protocol.second[batch]], axis=1)
    fmr, tar, _ = roc_curve(protocol.mated, scores)
    return [tar[fmr <= far][-1] for far in FARS.values()]


def as_functions(protocol: Protocol):
    pooled = pool_templates(protocol.blocks(), protocol.templates, protocol.media, protocol.faceness)
    scores, failed = score_pairs(
        pooled.embeddings, pooled.rows_of(protocol.first), pooled.rows_of(protocol.second)
    )
    metrics = verify(Pairs(scores, protocol.mated, failed), None, VerifyOptions(skip_accuracy=True)).metrics
    return [metrics[name] for name in FARS]


def as_calls(scorer, protocol: Protocol):
    pooled = embeddings.pool_templates(
        scorer, protocol.blocks, protocol.templates, media=protocol.media, faceness=protocol.faceness
    )
    found = embeddings.score_template_pairs(scorer, pooled, protocol.first, protocol.second)
    metrics = verification.verify(
        scorer, found.scores, protocol.mated, failed=found.failed, accuracy=False
    ).metrics
    return [metrics[name] for name in FARS]
