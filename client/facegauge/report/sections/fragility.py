"""How much the verdicts rest on broken models, one model, one family or home advantage."""

import math
from collections.abc import Iterator

from facegauge.report.cells import MISSING, Cell, count, decimal, number, span
from facegauge.report.content import Block, Table
from facegauge.report.outputs import Outputs
from facegauge.report.rows import Row, read_rows, where
from facegauge.report.sections.verdicts import verdict_cell
from facegauge.report.wording import RHO, in_sentence


def blocks(outputs: Outputs) -> Iterator[Block]:
    if any(not math.isnan(row.difference) for row in outputs.verdicts):
        if outputs.near_chance or outputs.homes:
            yield _panels(outputs)
        yield _leaving_out(outputs)
    if outputs.homes:
        yield _home_advantage(outputs)


def _panels(outputs: Outputs) -> Table:
    panels = {"healthy": "Healthy models" if outputs.near_chance else "All models"}
    if outputs.near_chance:
        panels["all"] = "All models"
    if outputs.homes:
        panels["no_home"] = "No home scores"
    details = {(row.dataset, row.panel): row for row in where(outputs.verdict_details, metric=outputs.metric)}

    def cells(row: Row | None) -> list[Cell]:
        return [verdict_cell(row), number(row.pearson), number(row.spearman)] if row else [Cell()] * 3

    return Table(
        "panels",
        "The verdict with other sets of models",
        f"Mean correlations of {in_sentence(outputs.metric)} with the real sets. Near-chance models are "
        "last on most datasets, which can make any two look alike. A home score is one on the model's "
        "own training set.",
        [
            "Dataset",
            *(
                heading
                for title in panels.values()
                for heading in (title, f"r, {title.lower()}", f"{RHO}, {title.lower()}")
            ),
        ],
        [
            [Cell(name), *(cell for panel in panels for cell in cells(details.get((name, panel))))]
            for name in outputs.synthetic
        ],
    )


def _leaving_out(outputs: Outputs) -> Table:
    left_out = read_rows(
        outputs.folder / "leave_out.csv", "panel dataset unit", text="name", numbers="change"
    )
    left_out = [row for row in where(left_out, panel="healthy") if not math.isnan(row.change)]

    def most_telling(dataset: str, unit: str) -> Cell:
        if not (rows := where(left_out, dataset=dataset, unit=unit)):
            return Cell()
        row = max(rows, key=lambda row: abs(row.change))
        return Cell(row.name, detail=f"{RHO} moves by {decimal(row.change, 3)}")

    def extent(low: float, high: float) -> Cell:
        return Cell(span(low, high) or MISSING, low=low, high=high)

    verdicts = {row.dataset: row for row in outputs.verdicts}
    return Table(
        "leave-out",
        "Resampling families, and leaving models out",
        f"The difference in mean {RHO} behind each verdict: its 95% intervals, of which the verdict takes "
        "the more cautious bounds, and its range when one model or one family is left out.",
        [
            *("Dataset", "Difference", "Resampling models", "Resampling families", "Without one model"),
            *("Most telling model", "Without one family", "Most telling family"),
        ],
        [
            [
                Cell(row.dataset),
                number(row.difference),
                extent(row.by_model_low, row.by_model_high),
                extent(row.by_family_low, row.by_family_high),
                extent(verdict.without_model_min, verdict.without_model_max),
                most_telling(row.dataset, "model"),
                extent(verdict.without_family_min, verdict.without_family_max),
                most_telling(row.dataset, "family"),
            ]
            for row in where(outputs.verdict_details, panel="healthy", metric=outputs.metric)
            if (verdict := verdicts.get(row.dataset))
        ],
    )


def _home_advantage(outputs: Outputs) -> Table:
    return Table(
        "home-advantage",
        "Home advantage",
        f"Models that were tested on their own training set, ranked by {in_sentence(outputs.metric)}.",
        ["Model", "Dataset", "Rank there", "Rank on real sets", "Out of"],
        [
            [
                Cell(row.model),
                Cell(row.dataset),
                count(row.home_rank),
                count(row.real_rank),
                count(row.models),
            ]
            for row in outputs.homes
        ],
    )
