"""Measures the verdict's error rates and power, and the intervals' coverage, on studies with a known truth.

    python -m benchmarks.simulate_verdicts [RUNS]

Each model has a normal quality. A dataset's score is a mix of that quality and the dataset's own noise, so
any two datasets are jointly normal and their true Spearman is 6 / pi * asin(r / 2). With families, half the
variance of both quality and noise belongs to the family.
"""

import math
import sys
from collections import Counter
from dataclasses import dataclass

import numpy as np

from facegauge_analyzer.service import AnalyzerService
from facegauge_common.analyzer_api import DEFAULT_MARGIN
from facegauge_common.v1 import analyzer_pb2 as pb

REAL_SETS = 5
# How far each candidate's true mean Spearman is below that of the real sets.
SHORTFALLS = {"equal": 0.0, "at margin": DEFAULT_MARGIN, "poor": 0.3}
_RESAMPLES = 2_000
_FAMILY_SHARE = 0.5


@dataclass(frozen=True)
class Scenario:
    models: int
    # 0 for independent models.
    families: int = 0
    # That of the 21 working models in the published results.
    real_spearman: float = 0.91


SCENARIOS = [
    *(Scenario(models) for models in (6, 15, 24, 50, 100)),
    *(Scenario(models, real_spearman=rho) for rho in (0.85, 0.97) for models in (15, 24, 50)),
    *(Scenario(models, families=8) for models in (15, 24, 50)),
    Scenario(24, families=4),
    Scenario(50, families=16),
]


def _pearson_of(spearman: float) -> float:
    return 2 * math.sin(math.pi * spearman / 6)


def draw_study(scenario: Scenario, random: np.random.Generator) -> pb.ResultTable:
    real_loading = math.sqrt(_pearson_of(scenario.real_spearman))
    loadings = {f"real {number}": real_loading for number in range(REAL_SETS)}
    for name, shortfall in SHORTFALLS.items():
        loadings[name] = _pearson_of(scenario.real_spearman - shortfall) / real_loading
    family = np.arange(scenario.models) % (scenario.families or scenario.models)

    def normal() -> np.ndarray:
        own, shared = random.standard_normal((2, scenario.models))
        return math.sqrt(1 - _FAMILY_SHARE) * own + math.sqrt(_FAMILY_SHARE) * shared[family]

    quality = normal()
    return pb.ResultTable(
        models=[pb.ResultTable.Model(name=f"m{row}", family=f"f{each}") for row, each in enumerate(family)],
        datasets=[
            pb.ResultTable.Dataset(
                name=name,
                real=name not in SHORTFALLS,
                scores=(0.85 + 0.02 * (loading * quality + math.sqrt(1 - loading**2) * normal())).tolist(),
            )
            for name, loading in loadings.items()
        ],
    )


def simulate(scenario: Scenario, runs: int, seed: int = 0) -> dict[str, float]:
    """The share of runs in which each thing happened."""
    service, random, counts = AnalyzerService(), np.random.default_rng(seed), Counter[str]()
    for run in range(runs):
        table, resampling = draw_study(scenario, random), pb.Resampling(resamples=_RESAMPLES, seed=run)
        judged = service.Judge(pb.JudgeRequest(table=table, resampling=resampling))
        equal, at_margin, poor = (
            {each.dataset: each for each in judged.verdicts}[name] for name in SHORTFALLS
        )
        del table.datasets[2:]
        (pair,) = service.Correlate(pb.CorrelateRequest(table=table, resampling=resampling)).pairs
        counts.update(
            {
                "False substitute": int(at_margin.verdict == "substitute"),
                "False unsuitable": int(at_margin.verdict == "unsuitable"),
                "Power, equal set": int(equal.verdict == "substitute"),
                "Power, poor set": int(poor.verdict == "unsuitable"),
                "Coverage, difference": _covers(at_margin.difference, -DEFAULT_MARGIN),
                "Coverage, rho": _covers(pair.spearman, scenario.real_spearman),
                "Coverage, r": _covers(pair.pearson, _pearson_of(scenario.real_spearman)),
            }
        )
    return {name: count / runs for name, count in counts.items()}


def _covers(interval: pb.Bounded, truth: float) -> int:
    return int(interval.low <= truth <= interval.high)


def main(runs: int) -> None:
    for number, scenario in enumerate(SCENARIOS):
        shares = simulate(scenario, runs, seed=number)
        if number == 0:
            print(f"| Models | Families | Real rho | {' | '.join(shares)} |\n{'|---' * (3 + len(shares))}|")
        figures = " | ".join(f"{share:.1%}" for share in shares.values())
        print(
            f"| {scenario.models} | {scenario.families or 'none'} | {scenario.real_spearman} | {figures} |",
            flush=True,
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1_000)
