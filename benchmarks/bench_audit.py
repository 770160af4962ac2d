"""The search for duplicate identities against a full matrix, and the audit's share of a run."""

import tempfile
from collections.abc import Iterator

import numpy as np
import pandas as pd

import facegauge
from benchmarks.harness import Comparison, test_data
from facegauge.audit.calls import Labelled, match_identities
from facegauge_analyzer.service import AnalyzerService

_IMAGES_EACH, _DIMENSIONS = 3, 512


def comparisons() -> Iterator[Comparison]:
    yield _nearest(2_000)
    yield _nearest(15_000)
    if data := test_data():
        yield _share_of_a_run(data)


def _nearest(count: int) -> Comparison:
    random = np.random.default_rng(0)
    owners = np.repeat(np.arange(count), _IMAGES_EACH)
    rows = random.standard_normal((count, _DIMENSIONS), np.float32)[owners]
    rows += random.standard_normal(rows.shape, np.float32)

    def baseline():
        unit = rows / np.linalg.norm(rows, axis=1, keepdims=True)
        means = pd.DataFrame(unit).groupby(owners).mean().to_numpy()
        similarities = means @ means.T
        np.fill_diagonal(similarities, -1)
        return similarities[np.arange(count), similarities.argmax(axis=1)]

    def product():
        return match_identities(AnalyzerService(), Labelled(count, lambda: [(rows, owners)]))[1][1]

    return Comparison(
        f"Each of {count:,} identities' nearest (the product also fits a threshold)",
        "pandas and one NumPy matrix",
        baseline,
        product,
        agree=lambda expected, found: np.allclose(expected, found, atol=1e-5),
    )


def _share_of_a_run(data) -> Comparison:
    def run(audit):
        with tempfile.TemporaryDirectory() as cache:
            return facegauge.run_study(
                {"audit": audit},
                models=[data / "models" / "edgeface_xxs.onnx"],
                real=[data / "faces" / "lfw_112.zip"],
                pairs=data / "protocols" / "lfw_pairs.txt",
                cache=cache,
                progress=False,
            )

    return Comparison(
        "EdgeFace-XXS on LFW from an empty cache, with the audit",
        "the same run with `audit: false`",
        lambda: run(False),
        lambda: run(True),
        agree=lambda without, audited: without.results.equals(audited.results) and len(audited.audit) == 1,
        target=1 / 1.05,
        cpu_time=True,
        repeats=1,
    )
