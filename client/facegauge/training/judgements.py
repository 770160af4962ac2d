"""What benchmark studies found about datasets that are also training sets."""

import math
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from facegauge import connect, published
from facegauge.analysis.findings import analyze_results
from facegauge.report.rows import read_rows
from facegauge.training.records import Judgement
from facegauge_common.errors import NotFoundError

PUBLISHED_SOURCE = "the benchmark paper's results"


def read_judgements(folders: Sequence[str]) -> list[Judgement]:
    judgements = []
    for folder in map(Path, folders):
        if not (path := folder / "verdicts.csv").is_file():
            raise NotFoundError(f"judged_in: {folder} has no verdicts.csv. Name the --out folder of a study.")
        judgements += [
            Judgement(dataset=row.dataset, spearman=row.spearman, source=folder.name)
            for row in read_rows(path, "dataset", numbers="spearman")
            if not math.isnan(row.spearman)
        ]
    return judgements


@cache
def published_judgements() -> Sequence[Judgement]:
    results = published.results()
    # The other metrics add only the rest of the verdicts, and most of the time.
    verdicts = analyze_results(results[results["metric"] == "accuracy"], connect.analyzer(None), 0).verdicts
    return [
        Judgement(dataset=dataset, spearman=spearman, source=PUBLISHED_SOURCE)
        for dataset, spearman in zip(verdicts["dataset"], verdicts["spearman"], strict=True)
    ]
