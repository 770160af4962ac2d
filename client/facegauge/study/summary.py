"""A run in a few lines for the terminal."""

import pandas as pd

from facegauge.study.conclusion import StudyResult

# A dataset is shown by the first of these that it has.
_HEADLINE_METRICS = ("accuracy", "tar@1e-4", "rank1", "eer")
_WIDTH = 120


def summarise(result: StudyResult) -> str:
    parts = [_scores(result)]
    if result.verdicts["spearman"].notna().any():
        parts.append(result.analysis.summary())
    if result.failed_cells:
        causes = dict.fromkeys(cell.error for cell in result.failed_cells)
        parts.append(
            "\n".join([f"Failed cells: {len(result.failed_cells)}", *(f"  {cause}" for cause in causes)])
        )
    return "\n\n".join(parts)


def _scores(result: StudyResult) -> str:
    columns: dict[tuple[str, str], dict[str, str]] = {}
    metric_of: dict[str, str] = {}
    for dataset, rows in result.results.groupby("dataset", sort=False):
        metric = metric_of[str(dataset)] = next(
            (m for m in _HEADLINE_METRICS if m in set(rows["metric"])), ""
        )
        shown = rows[rows["metric"] == metric]
        columns[str(dataset), metric] = {
            m: f"{value:.4f}" for m, value in zip(shown["model"], shown["value"], strict=True)
        }
    for cell in result.failed_cells:
        columns.setdefault((cell.dataset, metric_of.get(cell.dataset, "")), {})[cell.model] = "failed"
    return pd.DataFrame(columns).fillna("-").to_string(line_width=_WIDTH, sparsify=False)
