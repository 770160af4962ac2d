"""The bootstrap against scipy.stats.bootstrap, and FID against the usual matrix root and eigenvalues."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
from scipy import linalg, stats

from benchmarks.harness import Comparison
from facegauge import published
from facegauge.analysis.calls import RESAMPLES, result_table
from facegauge_analyzer.frechet import Normal, frechet_distance
from facegauge_analyzer.service import AnalyzerService
from facegauge_common.v1 import analyzer_pb2 as pb


def comparisons() -> Iterator[Comparison]:
    results = published.results()
    yield _bootstrap(result_table(results[results["kind"] == "real"], "accuracy"), target=None)
    yield _bootstrap(result_table(results, "eer"), target=30)
    yield from _fid(dimensions=128, sets=2, target=None)
    yield from _fid(dimensions=512, sets=2, target=6)
    yield from _fid(dimensions=512, sets=6, target=6)


def _bootstrap(table: pb.ResultTable, target: float | None) -> Comparison:
    columns = {dataset.name: np.array(dataset.scores) for dataset in table.datasets}

    def both(x, y, axis):
        ranks = stats.rankdata(x, axis=axis), stats.rankdata(y, axis=axis)
        return np.stack(
            [stats.pearsonr(x, y, axis=axis).statistic, stats.pearsonr(*ranks, axis=axis).statistic]
        )

    def baseline():
        options = {"paired": True, "vectorized": True, "method": "percentile", "n_resamples": RESAMPLES}
        return {
            frozenset((a, b)): np.array(
                stats.bootstrap((columns[a], columns[b]), both, rng=0, **options).confidence_interval
            )
            for a, b in combinations(columns, 2)
        }

    def product():
        return {
            frozenset((pair.dataset_a, pair.dataset_b)): np.array(
                [[pair.pearson.low, pair.spearman.low], [pair.pearson.high, pair.spearman.high]]
            )
            for pair in AnalyzerService().Correlate(pb.CorrelateRequest(table=table)).pairs
        }

    def agree(expected, found):
        # SciPy draws its resamples from the same seed in the same way, so the bounds match to rounding.
        return expected.keys() == found.keys() and all(
            np.allclose(expected[k], found[k], atol=1e-6) for k in found
        )

    pairs = len(columns) * (len(columns) - 1) // 2
    work = f"Both bootstrap intervals, {pairs} dataset pairs, {len(table.models)} models"
    return Comparison(
        work, "scipy.stats.bootstrap", baseline, product, agree, target, cpu_time=True, baseline_repeats=1
    )


def _fid(dimensions: int, sets: int, target: float | None) -> Iterator[Comparison]:
    random = np.random.default_rng(0)
    mixing = random.standard_normal((dimensions, dimensions)) / np.sqrt(dimensions)
    samples = [random.standard_normal((4_000, dimensions)) @ mixing + shift / 10 for shift in range(sets)]
    moments = [(rows.mean(axis=0), np.cov(rows.T)) for rows in samples]

    def by(root_trace):
        return lambda: [
            np.sum((mean_a - mean_b) ** 2) + np.trace(a) + np.trace(b) - 2 * root_trace(a @ b).real
            for (mean_a, a), (mean_b, b) in combinations(moments, 2)
        ]

    def product():
        normals = [Normal(mean, covariance, len(samples[0])) for mean, covariance in moments]
        return [frechet_distance(a, b) for a, b in combinations(normals, 2)]

    def agree(expected, found):
        return np.allclose(expected, found, rtol=1e-4)

    work = f"FID of {sets} sets from {dimensions}-d moments"
    baselines = {
        "scipy.linalg.sqrtm": by(lambda product: np.trace(linalg.sqrtm(product))),
        "numpy.linalg.eigvals": by(lambda product: np.sqrt(np.linalg.eigvals(product) + 0j).sum()),
    }
    for name, baseline in baselines.items():
        repeats = 1 if sets > 2 else None
        yield Comparison(
            work, name, baseline, product, agree, target, cpu_time=True, repeats=5, baseline_repeats=repeats
        )
