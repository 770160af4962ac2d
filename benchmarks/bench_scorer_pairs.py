"""Ten-fold accuracy, error rates and intervals, from scores."""

from collections.abc import Iterator

import numpy as np
from pyeer import eer_stats
from sklearn.metrics import roc_curve
from sklearn.model_selection import KFold

from benchmarks.harness import Comparison
from facegauge import connect
from facegauge.scoring.verification import verify
from facegauge_common.conventions import Convention
from facegauge_scorer.accuracy import cross_validate
from facegauge_scorer.error_rates import SortedScores
from facegauge_scorer.folds import consecutive_folds
from facegauge_scorer.pairs import Pairs


def comparisons() -> Iterator[Comparison]:
    yield ten_fold(6_000, target=50)
    yield ten_fold(120_000)
    yield error_rates(3_000, 3_000)
    yield error_rates(2_000, 1_598_000, target=50)
    yield intervals(6_000)


def scored(mated: int, non_mated: int) -> Pairs:
    random = np.random.default_rng(0)
    labels = random.permutation(np.repeat([True, False], [mated, non_mated]))
    return Pairs(random.normal(0.35 * labels, 0.1), labels, np.zeros(len(labels), bool))


def ten_fold(count: int, target: float | None = None) -> Comparison:
    pairs = scored(count // 2, count // 2)

    def product():
        folds = cross_validate(pairs, consecutive_folds(count), Convention.INSIGHTFACE).folds
        return [fold.accuracy for fold in folds]

    return Comparison(
        f"Ten-fold accuracy, {count:,} scores",
        "insightface's algorithm",
        lambda: grid_search(2 - 2 * pairs.scores, pairs.mated),
        product,
        np.allclose,
        target,
        cpu_time=True,
    )


def grid_search(distances, mated):
    """Counts the four outcomes at each of 400 thresholds, on both sides of each split."""

    def accuracy(threshold, rows):
        accepted, truth = distances[rows] < threshold, mated[rows]
        outcomes = [np.sum(said & was) for said in (accepted, ~accepted) for was in (truth, ~truth)]
        return (outcomes[0] + outcomes[3]) / len(rows)

    accuracies = []
    for split in KFold(10).split(distances):
        training, test = (
            [accuracy(threshold, rows) for threshold in np.arange(0, 4, 0.01)] for rows in split
        )
        accuracies.append(test[np.argmax(training)])
    return accuracies


def error_rates(mated: int, non_mated: int, target: float | None = None) -> Comparison:
    pairs = scored(mated, non_mated)
    classes = pairs.scores[pairs.mated], pairs.scores[~pairs.mated]

    def baseline():
        # pyeer's one-call wrapper needs pkg_resources, which setuptools no longer has.
        _, fmr, fnmr = eer_stats.calculate_roc(*classes)
        points = [eer_stats.get_fmr_op(fmr, fnmr, each)[1] for each in (0.01, 0.001, 0)]
        return eer_stats.get_eer_values(fmr, fnmr)[-1], *points, eer_stats.calculate_roc_auc(fmr, fnmr)

    def product():
        scores = SortedScores(Pairs(pairs.scores, pairs.mated, pairs.failed))
        return scores.equal_error()[0], *(scores.at_fmr(fmr).fnmr for fmr in (0.01, 0.001, 0)), scores.auc()

    return Comparison(
        f"EER, FMR100, FMR1000, ZeroFMR and AUC, {mated + non_mated:,} scores",
        "pyeer",
        baseline,
        product,
        # pyeer takes the nearest FMR, which can be one error away from the exact point.
        lambda expected, found: np.allclose(expected, found, rtol=0, atol=1.5 / mated),
        target,
        cpu_time=True,
    )


def intervals(count: int) -> Comparison:
    pairs = scored(count // 2, count // 2)

    def baseline():
        rates = []
        for rows in np.random.default_rng(0).integers(0, count, (1000, count)):
            fmr, tar, _ = roc_curve(pairs.mated[rows], pairs.scores[rows], drop_intermediate=False)
            rates.append(np.interp(0, fmr + tar - 1, fmr))
        return np.percentile(rates, [2.5, 97.5])

    return Comparison(
        f"Every metric with its interval (the baseline: EER alone), {count:,} scores, 1,000 resamples",
        "a loop over scikit-learn's ROC",
        baseline,
        lambda: verify(connect.scorer(), pairs.scores, pairs.mated).intervals["eer"],
        lambda expected, found: np.allclose(expected, found, rtol=0.03),
        cpu_time=True,
    )
