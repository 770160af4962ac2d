"""ROC, DET and CMC curves, and score distributions."""

import math
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from facegauge.curves import CellCurves, read_curves
from facegauge.report.content import Axis, Block, Figure, Paragraph, Plot, Series, views
from facegauge.report.outputs import Outputs
from facegauge.report.palette import BLUE, ORANGE, line_style

# By the model's or the dataset's name, in the report's order.
_Cells = dict[str, CellCurves]
# A model that gives every pair one score has bins of no width.
_NARROWEST_BIN = 1e-9


def blocks(outputs: Outputs) -> Iterator[Block]:
    cells = {(cell.model, cell.dataset): cell for cell in read_curves(outputs.folder)}
    if outputs.scores and not cells:
        yield Paragraph(
            "This folder has summary figures only. Curves and score distributions need a run on the images.",
            "note",
        )
    by_dataset = {
        dataset: {model: cells[model, dataset] for model in outputs.models if (model, dataset) in cells}
        for dataset in outputs.datasets
    }
    by_model = {
        model: {dataset: cells[model, dataset] for dataset in outputs.datasets if (model, dataset) in cells}
        for model in outputs.models
    }

    def line(model: str, x: ArrayLike, y: ArrayLike) -> Series:
        return Series(model, _rounded(x), _rounded(y), **line_style(outputs.models.index(model)))

    yield from views(partial(_error_curves, line), dataset=by_dataset)
    yield from views(partial(_match_curves, line), dataset=by_dataset)
    yield from views(_distributions, model=by_model)


def _error_curves(line: Callable[..., Series], dataset: _Cells) -> Figure | None:
    roc, det = [], []
    for model, cell in dataset.items():
        fmr, fnmr = np.array(cell.fmr), np.array(cell.fnmr)
        # A logarithmic axis has no zero.
        if (shown := fmr > 0).any():
            roc.append(line(model, fmr[shown], 1 - fnmr[shown]))
        if (shown := shown & (fnmr > 0)).any():
            det.append(line(model, fmr[shown], fnmr[shown]))
    if not roc:
        return None
    x = _log_axis("FMR", min(min(series.x) for series in roc))
    plots = [Plot(x, Axis("TAR (1 \N{MINUS SIGN} FNMR)", percent=True), roc, "ROC")]
    if det:
        plots.append(Plot(x, _log_axis("FNMR", min(min(series.y) for series in det)), det, "DET"))
    return Figure(
        "roc-det",
        f"ROC and DET curves on {next(iter(dataset.values())).dataset}",
        "Each point is a threshold. The left end of a curve rests on few false matches, and a rate of zero "
        "lies off a logarithmic axis.",
        plots,
        height=440,
    )


def _match_curves(line: Callable[..., Series], dataset: _Cells) -> Figure | None:
    series = [line(model, cell.cmc_ranks, cell.cmc) for model, cell in dataset.items() if cell.cmc]
    if not series:
        return None
    return Figure(
        "cmc",
        f"CMC curves on {next(iter(dataset.values())).dataset}",
        "The share of mated probes whose mate is found in the gallery at or above each rank.",
        [Plot(Axis("Rank", log=True), Axis("Identification rate", percent=True), series)],
        height=440,
    )


def _distributions(model: _Cells) -> Figure | None:
    cells = [cell for cell in model.values() if cell.edges]
    if not cells:
        return None
    low, high = min(cell.edges[0] for cell in cells), max(cell.edges[-1] for cell in cells)
    x = Axis("Cosine similarity", limits=(low - 0.02, high + 0.02))
    plots = [
        Plot(
            x,
            Axis("Density"),
            [
                _histogram("non-mated", cell.edges, cell.non_mated_counts, ORANGE),
                _histogram("mated", cell.edges, cell.mated_counts, BLUE),
            ],
            cell.dataset,
        )
        for cell in cells
    ]
    return Figure(
        "distributions",
        f"Score distributions of {cells[0].model}",
        "The less the two overlap, the easier the dataset is for this model. The counterpart of the "
        "benchmark paper's Figure 3.",
        plots,
        columns=4 if len(plots) > 3 else 3,
        height=210,
    )


def _histogram(name: str, edges: list[float], counts: list[int], colour: str) -> Series:
    """Neighbouring bins are joined where they hold too few pairs to show a shape."""
    joined = max(round(len(counts) / math.sqrt(2 * sum(counts) + 1)), 1)
    starts = np.arange(0, len(counts), joined)
    bounds = np.array(edges)[np.r_[starts, len(counts)]]
    density = np.add.reduceat(counts, starts) / (max(sum(counts), 1) * np.diff(bounds).clip(_NARROWEST_BIN))
    x = np.r_[bounds[0], (bounds[:-1] + bounds[1:]) / 2, bounds[-1]]
    return Series(name, _rounded(x), _rounded(np.r_[0, density, 0]), colour, "area")


def _log_axis(title: str, lowest: float) -> Axis:
    return Axis(title, log=True, percent=True, limits=(min(0.8 * lowest, 0.08), 1))


def _rounded(values: ArrayLike) -> list[float]:
    """Five significant digits, which keeps the file small."""
    array = np.asarray(values, float)
    scale = 10.0 ** (4 - np.floor(np.log10(np.abs(array), where=array != 0, out=np.zeros_like(array))))
    rounded: list[float] = (np.round(array * scale) / scale).tolist()
    return rounded
