"""Which differences between models are real."""

from facegauge.report.cells import Cell, percent
from facegauge.report.content import Table
from facegauge.report.outputs import Outputs, merit
from facegauge.report.palette import BLUE, VERMILION, tint
from facegauge.report.wording import in_sentence

_MOST_MODELS = 30


def level_with(outputs: Outputs, model: str, metric: str, dataset: str) -> list[str]:
    """The models that paired tests cannot tell from this one."""
    tests = outputs.tests.get((metric, dataset), {})
    return [b for (a, b), test in tests.items() if a == model and not test.significant]


def difference_table(outputs: Outputs, dataset: str) -> Table | None:
    metrics = [name for name in outputs.metric_menu.values() if (name, dataset) in outputs.tests]
    if not metrics:
        return None
    metric = metrics[0]
    tests, ranking = outputs.tests[metric, dataset], outputs.ranking(metric, dataset)
    models = ranking[:_MOST_MODELS]

    def cell(a: str, b: str) -> Cell:
        if not (test := tests.get((a, b))):
            return Cell()
        difference = test.difference if test.first == a else -test.difference
        colour = BLUE if merit(difference, metric) > 0 else VERMILION
        return percent(
            difference,
            bold=bool(test.significant),
            fill=tint(0.5, colour) if test.significant else "",
            hover=f"p = {test.adjusted_p_value:.2g}",
        )

    return Table(
        "differences",
        f"Which differences in {in_sentence(metric)} on {dataset} are real",
        "The row's model minus the column's, in percentage points. A bold, shaded cell passes a paired "
        "test at 5% after Holm's correction. The others may be chance."
        + f" These are the best {len(models)} models, and comparisons.csv has all."
        * (models != ranking),
        ["Model", *models],
        [[Cell(a), *(cell(a, b) for b in models)] for a in models],
        heatmap=True,
    )
