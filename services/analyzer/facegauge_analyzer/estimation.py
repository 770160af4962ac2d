"""Predicts real scores from one synthetic score, by lines in logit space.

The synthetic dataset is chosen by its error on held-out families. The error that is reported repeats that
choice inside a second cross-validation, so the choice cannot flatter it.
"""

from dataclasses import dataclass

import numpy as np

from facegauge_analyzer.comparison import complete_block
from facegauge_analyzer.table import Floats, Mask, Table, varies
from facegauge_common.analyzer_api import name_key
from facegauge_common.cancellation import stop_if_cancelled
from facegauge_common.errors import InvalidInputError

_MIN_MODELS, _MIN_FAMILIES = 8, 4
_MAX_FOLDS = 10
_COVERAGE = 0.9
# Scores of exactly 0 or 1 count as less than one pair in 6,000 away from it.
_EDGE = 1e-4


@dataclass(frozen=True)
class Prediction:
    model: str
    dataset: str
    estimate: float
    low: float
    high: float
    held_out_mae: float


@dataclass(frozen=True)
class Basis:
    model: str
    predictor: str = ""
    score: float = np.nan
    seen_low: float = np.nan
    seen_high: float = np.nan
    calibration_models: int = 0
    undefined: str = ""


class _Lines:
    """A least-squares line from each column of `x` to each column of `y`, through the `used` cells."""

    def __init__(self, x: Floats, y: Floats, used: Mask) -> None:
        self._count = np.maximum(used.sum(axis=0), 1)
        self._x_mean = np.where(used, x, 0).sum(axis=0) / self._count
        self._y_mean = used.T @ y / self._count[:, None]
        centred = np.where(used, x - self._x_mean, 0)
        self._spread = np.where(varies(np.where(used, x, np.nan)), (centred**2).sum(axis=0), np.inf)
        self._slope = centred.T @ y / self._spread[:, None]

    def predict(self, x: Floats) -> Floats:
        """[models, synthetic] to [models, synthetic, real]."""
        return np.asarray(self._y_mean + self._slope * (x - self._x_mean)[:, :, None])

    def widening(self, x: Floats) -> Floats:
        """A new point's standard error over the residual one: it grows away from the data."""
        return np.asarray(np.sqrt(1 + 1 / self._count + (x - self._x_mean) ** 2 / self._spread))


class _Calibration:
    def __init__(self, table: Table) -> None:
        rows, real = complete_block(table, np.ones(len(table.models), np.bool_), table.real)
        families, family_of = np.unique(table.family_numbers[rows], return_inverse=True)
        if not len(real) or len(rows) < _MIN_MODELS or len(families) < _MIN_FAMILIES:
            raise InvalidInputError(
                f"A calibration needs {_MIN_MODELS} models in {_MIN_FAMILIES} families with real scores of "
                f"{table.metric.name}. This one has {len(rows) if len(real) else 0} in {len(families)}."
            )
        # A model's score on its own training set does not follow the line.
        away = np.where(table.home, np.nan, table.scores)[rows]
        synthetic = np.flatnonzero(
            ~table.real & varies(away) & ((~np.isnan(away)).sum(axis=0) >= _MIN_MODELS)
        )
        self.real = [table.datasets[column] for column in real]
        self.synthetic = [table.datasets[column] for column in synthetic]
        self._seen = away[:, synthetic]
        self._truth = table.scores[np.ix_(rows, real)]
        self._x, self._y = _logit(table.scores[np.ix_(rows, synthetic)]), _logit(self._truth)
        self._folds = [family_of % _MAX_FOLDS == fold for fold in range(min(len(families), _MAX_FOLDS))]

        everyone = np.ones(len(rows), np.bool_)
        self._lines = self._fit(everyone)
        self._held_out, widening = self._cross_validate(everyone)
        residuals = (self._held_out - self._y[:, None]) / widening[:, :, None]
        self._sigma = np.sqrt(np.nanmean(residuals**2, axis=0, where=~np.isnan(self._seen)[:, :, None]))
        self._errors = self._mean_errors(self._held_out)
        # [models, synthetic]: each predictor's error as it is known without the model's own family.
        self._inner_errors = np.empty_like(self._x)
        for fold in self._folds:
            self._inner_errors[fold] = self._mean_errors(self._cross_validate(~fold)[0])

    def predict(self, model: str, scores: Floats) -> tuple[list[Prediction], Basis]:
        """`scores` has one for each of `self.synthetic`, or NaN."""
        from scipy.special import stdtrit

        offered = ~np.isnan(scores)
        best = int(np.argmin(np.where(offered, self._errors, np.inf)))
        x = _logit(scores)[None]
        centre = self._lines.predict(x)[0, best]
        # Families, not models, are the independent evidence about the residuals.
        quantile = stdtrit(len(self._folds) - 1, (1 + _COVERAGE) / 2)
        reach = quantile * self._sigma[best] * self._lines.widening(x)[0, best]
        figures = (
            _expit(centre),
            _expit(centre - reach),
            _expit(centre + reach),
            self._nested_error(offered),
        )
        seen = self._seen[~np.isnan(self._seen[:, best]), best]
        return (
            [Prediction(model, *row) for row in zip(self.real, *figures, strict=True)],
            Basis(model, self.synthetic[best], scores[best], seen.min(), seen.max(), len(seen)),
        )

    def _fit(self, models: Mask) -> _Lines:
        return _Lines(self._x, self._y, models[:, None] & ~np.isnan(self._seen))

    def _cross_validate(self, models: Mask) -> tuple[Floats, Floats]:
        """Each of these models' predictions and widenings, from lines fitted to the other folds."""
        predicted = np.full((*self._x.shape, len(self.real)), np.nan)
        widening = np.full(self._x.shape, np.nan)
        for fold in self._folds:
            stop_if_cancelled()
            lines, tested = self._fit(models & ~fold), models & fold
            predicted[tested], widening[tested] = (
                lines.predict(self._x[tested]),
                lines.widening(self._x[tested]),
            )
        return predicted, widening

    def _mean_errors(self, predicted: Floats) -> Floats:
        """[synthetic]. Home cells count here, so that all predictors are compared on the same models."""
        errors = np.abs(_expit(predicted) - self._truth[:, None]).mean(axis=2)
        counts = (~np.isnan(errors)).sum(axis=0)
        return np.asarray(np.where(counts > 0, np.nansum(errors, axis=0) / np.maximum(counts, 1), 1.0))

    def _nested_error(self, offered: Mask) -> Floats:
        usable = offered & ~np.isnan(self._seen)
        rows = np.flatnonzero(usable.any(axis=1))
        chosen = np.where(usable, self._inner_errors, np.inf).argmin(axis=1)[rows]
        return np.asarray(np.abs(_expit(self._held_out[rows, chosen]) - self._truth[rows]).mean(axis=0))


def estimate(calibration_table: Table, targets: Table) -> tuple[list[Prediction], list[Basis]]:
    calibration = _Calibration(calibration_table)
    away = np.where(targets.home | targets.real, np.nan, targets.scores)
    columns = {name_key(name): column for column, name in enumerate(targets.datasets)}
    scores = np.full((len(targets.models), len(calibration.synthetic)), np.nan)
    for column, name in enumerate(calibration.synthetic):
        if name_key(name) in columns:
            scores[:, column] = away[:, columns[name_key(name)]]

    predictions, bases = [], []
    for model, own in zip(targets.models, scores, strict=True):
        stop_if_cancelled()
        if np.isnan(own).all():
            undefined = "it has no score on a calibrated synthetic set that it was not trained on"
            bases.append(Basis(model, undefined=undefined))
        else:
            found, basis = calibration.predict(model, own)
            predictions += found
            bases.append(basis)
    return predictions, bases


def _logit(rates: Floats) -> Floats:
    rates = rates.clip(_EDGE, 1 - _EDGE)
    return np.asarray(np.log(rates / (1 - rates)))


def _expit(logits: Floats) -> Floats:
    return np.asarray((1 + np.tanh(logits / 2)) / 2)
