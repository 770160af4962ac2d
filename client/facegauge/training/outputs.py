"""Measures a sweep's models with the study runner, and writes the comparison."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from facegauge.study.api import run_study
from facegauge.study.frames import RESULT_COLUMNS
from facegauge.tables import write_table
from facegauge.training import comparison, records
from facegauge.training.judgements import published_judgements, read_judgements
from facegauge.training.recipe import Recipe
from facegauge.training.records import RunFiles, RunRecord, SweepRecord


@dataclass(frozen=True)
class TrainingResult:
    """`scores` and `gaps` are the CSV files of those names, and `results` has each model's own figures."""

    scores: pd.DataFrame
    gaps: pd.DataFrame
    results: pd.DataFrame
    record: SweepRecord

    @property
    def failed_runs(self) -> list[RunRecord]:
        return [run for run in self.record.runs if run.status == "failed"]

    def summary(self) -> str:
        parts = []
        for _, rows in self.scores.groupby("table", sort=False):
            columns = rows[["benchmark", "metric"]].drop_duplicates()
            if len(columns) == 2:
                # The average of one figure says nothing more.
                columns = columns[columns["metric"] != comparison.AVERAGE]
            cells: dict[tuple[str, str], dict[str, str]] = {}
            for row in rows.sort_values(["benchmark", "mean"], ascending=[True, False]).to_dict("records"):
                spread = f" ± {row['std']:.4f}" if row["seeds"] > 1 else ""
                cells.setdefault((row["benchmark"], row["metric"]), {})[row["training_set"]] = (
                    f"{row['mean']:.4f}{spread}"
                )
            table = pd.DataFrame(cells)[list(columns.itertuples(index=False, name=None))]
            parts.append(table.fillna("-").to_string(line_width=120, sparsify=False))
        finished = len(self.record.runs) - len(self.failed_runs)
        failures = [f"  {run.error}" for run in self.failed_runs]
        failures += dict.fromkeys(f"  {cell.error}" for cell in self.record.failed_cells)
        return "\n\n".join(
            [*parts, "\n".join([f"Finished runs: {finished} of {len(self.record.runs)}", *failures])]
        )


def compare(recipe: Recipe, sweep: SweepRecord, out: Path, **study_options: Any) -> TrainingResult:
    from facegauge.training.report.page import write_training_report

    cards = [RunFiles(out.absolute(), run.model).card for run in sweep.runs if run.status == "finished"]
    results = pd.DataFrame(columns=RESULT_COLUMNS)
    if cards and recipe.benchmarks:
        study = {
            "title": "The trained models, one by one",
            "convention": recipe.convention,
            "models": cards,
            "datasets": recipe.benchmarks,
            "fid": False,
            "audit": False,
        }
        measured = run_study(study, out / records.EVALUATION_FOLDER, **study_options)
        results = measured.results
        sweep.evaluated, sweep.datasets = True, measured.record.datasets
        sweep.failed_cells, sweep.undefined_metrics = measured.failed_cells, measured.record.undefined_metrics
        # What the study says of agreement between benchmarks is beside the point here.
        sweep.warnings += [
            warning for warning in measured.record.warnings if warning not in measured.analysis.warnings
        ]
        sweep.judgements += read_judgements([str(out / records.EVALUATION_FOLDER)])
    sweep.judgements += published_judgements()
    values = comparison.headline_values(results, sweep)
    result = TrainingResult(
        comparison.scores_over_seeds(values, sweep), comparison.gaps_to_real(values, sweep), results, sweep
    )
    write_table(result.scores, out / "scores.csv")
    write_table(result.gaps, out / "gaps.csv")
    records.store(sweep, out / records.SWEEP_FILE)
    write_training_report(out)
    return result
