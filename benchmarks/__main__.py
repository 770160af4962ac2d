"""Run the benchmarks of the topics named, or all of them, and print a Markdown table."""

import pkgutil
import sys
from importlib import import_module

import benchmarks
from benchmarks.harness import Comparison, Timing, measure

TOPICS = [
    m.name.removeprefix("bench_") for m in pkgutil.iter_modules(benchmarks.__path__) if "bench_" in m.name
]


def row(comparison: Comparison, baseline: Timing, product: Timing) -> str:
    unit = "CPU s" if comparison.cpu_time else "s"
    ratio = baseline.median / product.median
    target = comparison.target
    cells = [
        comparison.work,
        f"{comparison.baseline_name}: {baseline.median:.3g} {unit}",
        f"{product.median:.3g} {unit}",
        f"{ratio:.3g}x",
        "" if target is None else f"{target:.3g}x{'' if ratio >= target else ', missed'}",
        f"{max(baseline.spread, product.spread):.0%}",
        f"{product.peak_bytes / 1e6:,.0f} MB",
    ]
    return f"| {' | '.join(cells)} |"


def main(topics: list[str]) -> None:
    if unknown := sorted(set(topics) - set(TOPICS)):
        sys.exit(f"No benchmark is named {', '.join(unknown)}. Choose from: {', '.join(TOPICS)}.")
    print("| Work | Baseline | facegauge | Speed-up | Target | Spread | Added memory |")
    print("|---|---|---|---|---|---|---|")
    for topic in topics or TOPICS:
        for comparison in import_module(f"benchmarks.bench_{topic}").comparisons():
            print(row(comparison, *measure(comparison)), flush=True)


main(sys.argv[1:])
