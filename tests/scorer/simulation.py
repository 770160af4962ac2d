"""Measures how often intervals cover a known truth, and how often paired tests err.

`python -m tests.scorer.simulation` prints the figures of docs/metrics.md.
"""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from scipy.stats import norm

from facegauge import connect
from facegauge.scoring.comparison import compare_models
from facegauge.scoring.identification import Faces, identify
from facegauge.scoring.verification import group_error_rates, verify

SCORER = connect.scorer()
HALF = 3000
MATED = np.repeat([True, False], HALF)
FOLDS = np.arange(2 * HALF) % 10
# The share of a score's variance that comes from the people in the pair.
FROM_IDENTITIES = 0.3


@dataclass(frozen=True)
class Design:
    """Both classes score as normals of variance 1, `separation` apart."""

    identities: int
    separation: float = 3.5
    identities_known: bool = True

    def people(self, random):
        first = random.integers(0, self.identities, 2 * HALF)
        other = (first + random.integers(1, self.identities, 2 * HALF)) % self.identities
        return first, np.where(MATED, first, other)

    def noise(self, random, people):
        first, second = people
        as_mate, as_non_mate = random.normal(size=(2, self.identities))
        shared = np.where(MATED, as_mate[first], (as_non_mate[first] + as_non_mate[second]) / np.sqrt(2))
        return np.sqrt(FROM_IDENTITIES) * shared + np.sqrt(1 - FROM_IDENTITIES) * random.normal(size=2 * HALF)

    def truth(self):
        eer = norm.cdf(-self.separation / 2)
        return {
            "accuracy": 1 - eer,
            "eer": eer,
            "fmr100": norm.cdf(norm.isf(0.01) - self.separation),
            "fmr1000": norm.cdf(norm.isf(0.001) - self.separation),
            "auc": norm.cdf(self.separation / np.sqrt(2)),
        }


def coverage(results, truth):
    """A metric with no stated truth is held to its mean over the runs."""
    shares = {}
    for name in results[0].intervals:
        true = truth.get(name, np.mean([result.metrics[name] for result in results]))
        low, high = np.array([result.intervals[name] for result in results]).T
        shares[name] = float(np.mean((low <= true) & (true <= high)))
    return shares


def verification_coverage(design, runs):
    random, results = np.random.default_rng(1), []
    for run in range(runs):
        people = design.people(random)
        scores = design.noise(random, people) + design.separation * MATED
        identities = people if design.identities_known else None
        results.append(verify(SCORER, scores, MATED, folds=FOLDS, identities=identities, seed=run))
    return {name: share for name, share in coverage(results, design.truth()).items() if "@" not in name}


def group_coverage(design, runs):
    random, covered, threshold = np.random.default_rng(2), defaultdict(list), norm.isf(0.01)
    truth = {"fmr": 0.01, "fnmr": design.truth()["fmr100"]}
    for run in range(runs):
        people = design.people(random)
        scores = design.noise(random, people) + design.separation * MATED
        found = group_error_rates(
            SCORER, scores, MATED, people[0] % 4, identities=people, threshold=threshold, seed=run
        )
        for rate in (rate for group in found.groups for rate in (group.fmr, group.fnmr)):
            covered[rate.name].append(rate.low <= truth[rate.name] <= rate.high)
    return {name: float(np.mean(each)) for name, each in covered.items()}


def identification_coverage(runs):
    """400 people with 4 probes each, who differ in how hard they are. Half are in the gallery."""
    random, results = np.random.default_rng(3), []
    identities = np.repeat(np.arange(400), 4)
    for run in range(runs):
        centres, difficulty = random.normal(size=(400, 32)), random.uniform(0.5, 2.5, (400, 1))
        probes = centres[identities] + difficulty[identities] * random.normal(size=(1600, 32))
        results.append(
            identify(SCORER, Faces(probes, identities), Faces(centres[:200], np.arange(200)), seed=run)
        )
    return coverage(results, {})


def share_with_a_finding(design, gains, runs):
    """Models share half their variance, and each adds its gain to the separation."""
    random, found = np.random.default_rng(4), defaultdict(list)
    for run in range(runs):
        people = design.people(random)
        common, results = design.noise(random, people), {}
        for model, gain in enumerate(gains):
            scores = (common + design.noise(random, people)) / np.sqrt(2) + (design.separation + gain) * MATED
            results[str(model)] = verify(SCORER, scores, MATED, folds=FOLDS, identities=people, seed=run)
        for metric in ("accuracy", "eer", "fmr100", "fmr1000", "zerofmr", "auc"):
            found[metric].append(any(each.significant for each in compare_models(SCORER, results, metric)))
    return {name: float(np.mean(each)) for name, each in found.items()}


def main():
    for design in (
        Design(4000),
        Design(4000, separation=5.5),
        Design(500),
        Design(40),
        Design(40, identities_known=False),
    ):
        print("coverage", design, verification_coverage(design, 400), flush=True)
    print("coverage in four groups", group_coverage(Design(500), 400), flush=True)
    print("coverage in identification", identification_coverage(400), flush=True)
    print("false findings, 2 equal models", share_with_a_finding(Design(4000), [0] * 2, 400), flush=True)
    print("false findings, 6 equal models", share_with_a_finding(Design(500), [0] * 6, 100), flush=True)
    print("true findings, 96% against 97%", share_with_a_finding(Design(4000), [0, 0.26], 100), flush=True)


if __name__ == "__main__":
    main()
