"""ROC curves of the trained models, and their loss and validation as training went."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from facegauge.curves import read_curves
from facegauge.report.content import Axis, Block, Figure, Plot, Series, views
from facegauge.report.rows import distinct, read_rows, where
from facegauge.training.records import EVALUATION_FOLDER, RunFiles
from facegauge.training.report.outputs import Outputs

_MOST_POINTS = 300


def roc_blocks(outputs: Outputs) -> Iterator[Block]:
    cells = read_curves(outputs.folder / EVALUATION_FOLDER) if outputs.record.evaluated else []

    def figure(seed: int) -> Figure | None:
        sets = {run.model: run.training_set for run in outputs.record.runs if run.seed == seed}
        lines: dict[str, list[Series]] = {}
        for cell in cells:
            fmr, tar = np.array(cell.fmr), 1 - np.array(cell.fnmr)
            # A logarithmic axis has no zero.
            if cell.model in sets and (shown := fmr > 0).any():
                lines.setdefault(cell.dataset, []).append(
                    _line(outputs, sets[cell.model], fmr[shown], tar[shown])
                )
        x, y = Axis("FMR", log=True, percent=True), Axis("TAR", percent=True)
        plots = [Plot(x, y, series, benchmark) for benchmark, series in lines.items()]
        caption = (
            "The counterpart of the training paper's Figures 15 to 17, with a line for each training set."
        )
        return Figure("roc", "ROC curves", caption, plots, 3 if len(plots) > 2 else 2) if plots else None

    yield from views(figure, seed=_seed_menu(outputs))


def training_blocks(outputs: Outputs) -> Iterator[Block]:
    def figure(seed: int) -> Figure | None:
        losses, accuracies = [], dict[str, list[Series]]()
        for run in outputs.record.runs:
            if run.seed != seed:
                continue
            path = RunFiles(outputs.folder, run.model).history
            history = read_rows(path, "metric", text="benchmark", numbers="epoch value")
            if points := [(row.epoch, row.value) for row in where(history, metric="loss")]:
                groups = np.array_split(points, min(len(points), _MOST_POINTS))
                losses.append(_line(outputs, run.training_set, *np.transpose([g.mean(0) for g in groups])))
            for benchmark in filter(None, distinct(history, "benchmark")):
                points = [(row.epoch, row.value) for row in where(history, benchmark=benchmark)]
                accuracies.setdefault(benchmark, []).append(
                    _line(outputs, run.training_set, *np.transpose(points))
                )
        epoch = Axis("Epoch")
        plots = [Plot(epoch, Axis("Loss"), losses, "Training")]
        plots += [
            Plot(epoch, Axis("Accuracy", percent=True), lines, name) for name, lines in accuracies.items()
        ]
        caption = (
            "The loss grows with a set's number of identities, so it does not rank sets. Validation chooses "
            "nothing: each model is the one after its last step."
        )
        return Figure("training", "Loss and validation", caption, plots) if losses else None

    yield from views(figure, seed=_seed_menu(outputs))


def _seed_menu(outputs: Outputs) -> dict[str, int]:
    return {str(run.seed): run.seed for run in outputs.record.runs}


def _line(outputs: Outputs, name: str, x: ArrayLike, y: ArrayLike) -> Series:
    return Series(
        name,
        np.asarray(x, float).round(9).tolist(),
        np.asarray(y, float).round(5).tolist(),
        **outputs.style(name),
    )
