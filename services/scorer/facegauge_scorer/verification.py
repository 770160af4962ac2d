"""Every 1:1 metric of a list of scored pairs."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from facegauge_common.conventions import Convention
from facegauge_common.errors import InvalidInputError, some_of
from facegauge_common.metric_names import FAR_EXPONENTS
from facegauge_scorer import limits
from facegauge_scorer.accuracy import CrossValidation, cross_validate
from facegauge_scorer.curves import error_curve, histogram
from facegauge_scorer.error_rates import SortedScores, rate_label, unresolved_reason
from facegauge_scorer.folds import default_folds
from facegauge_scorer.intervals import with_interval
from facegauge_scorer.pairs import Pairs
from facegauge_scorer.records import Measurement, OperatingPoint, Verification
from facegauge_scorer.resampled_rates import ResampledCurves, curve_tally, ratio
from facegauge_scorer.resampling import IntervalOptions, Resampler, Tally, resampler_for

FNMR_TARGETS = {"fmr100": 0.01, "fmr1000": 0.001, "zerofmr": 0.0}
_USUAL_FARS = [float(f"1e-{exponent}") for exponent in FAR_EXPONENTS]


@dataclass(frozen=True)
class VerifyOptions:
    convention: Convention = Convention.EXACT
    fars: Sequence[float] = ()
    test_fold: int | None = None
    skip_accuracy: bool = False
    intervals: IntervalOptions = field(default_factory=IntervalOptions)

    def __post_init__(self) -> None:
        limits.FARS.check(len(self.fars))
        for far in self.fars:
            if not 0 < far < 1:
                raise InvalidInputError(
                    f"A FAR is a fraction between 0 and 1, not {far:g}. For 1%, give 0.01."
                )

    @property
    def tar_targets(self) -> dict[str, float]:
        return {f"tar@{rate_label(far)}": far for far in sorted({*_USUAL_FARS, *self.fars}, reverse=True)}


def verify(pairs: Pairs, folds: NDArray[np.int64] | None, options: VerifyOptions) -> Verification:
    """`folds` has a number for each pair. With a test fold, the other folds only fit its threshold."""
    tested = pairs if options.test_fold is None else _test_pairs(pairs, folds, options.test_fold)
    notes: list[str] = []
    validation, measurements = None, []
    if not options.skip_accuracy:
        folds, notes = _folds_and_notes(pairs, folds, options.convention)
        validation = cross_validate(pairs, folds, options.convention, options.test_fold)
        measurements = _accuracy(validation)

    scores = SortedScores(tested)
    eer, equal_error = scores.equal_error()
    points = {target: scores.at_fmr(target) for target in [*options.tar_targets.values(), 0.0]}
    measurements += _error_rates(scores, eer, points, options)
    if resampler := resampler_for(tested.mated, tested.identities, options.intervals):
        resampled = _resampled(resampler, tested, scores, validation, options, points)
        measurements = [
            with_interval(each, resampled[each.name], resampler) if each.name in resampled else each
            for each in measurements
        ]

    failed, failed_mated = np.count_nonzero(tested.failed), np.count_nonzero(tested.failed & tested.mated)
    if failed:
        counted = "" if options.skip_accuracy else "count as errors in accuracy, and "
        notes.append(
            f"{failed:,} of {len(tested.failed):,} pairs failed to enrol. "
            f"They {counted}are left out of FMR and FNMR."
        )
    return Verification(
        measurements=tuple(measurements),
        interval_method=resampler.method if resampler else None,
        notes=tuple(notes),
        mated=len(scores.mated),
        non_mated=len(scores.non_mated),
        failed_mated=int(failed_mated),
        failed_non_mated=int(failed - failed_mated),
        folds=validation.folds if validation else (),
        equal_error=equal_error,
        operating_points=tuple(points.values()),
        roc=error_curve(scores),
        histogram=histogram(scores),
    )


def _test_pairs(pairs: Pairs, folds: NDArray[np.int64] | None, test_fold: int) -> Pairs:
    if folds is None or test_fold not in folds:
        raise InvalidInputError(f"No pair is in the test fold, {test_fold}. Give each pair's fold.")
    return pairs.only(folds == test_fold)


def _folds_and_notes(
    pairs: Pairs, folds: NDArray[np.int64] | None, convention: Convention
) -> tuple[NDArray[np.int64], list[str]]:
    if folds is None:
        keys = np.where(pairs.failed, np.inf, pairs.scores)
        made, note = default_folds(pairs.mated, keys, keep_blocks=convention is not Convention.EXACT)
        return made, [note]
    lopsided = np.setxor1d(np.unique(folds[pairs.mated]), np.unique(folds[~pairs.mated]))
    if len(lopsided):
        names = some_of([str(fold) for fold in lopsided[: limits.FOLDS.most]])
        return folds, [f"Some folds hold only mated or only non-mated pairs ({names}). Check the folds."]
    return folds, []


def _accuracy(validation: CrossValidation | None) -> list[Measurement]:
    if validation is None:
        reason = "each fold needs mated and non-mated pairs in the other folds, to fit its threshold on"
        return [Measurement(name, undefined=reason) for name in ("accuracy", "accuracy_std")]
    by_fold = [fold.accuracy for fold in validation.folds]
    step = 1 / len(validation.correct)
    # A best threshold converges at the cube-root rate, and moves the error count by about its cube root.
    spread = step * sum(fold.errors for fold in validation.folds) ** (1 / 3)
    accuracy = Measurement("accuracy", float(np.mean(by_fold)), step=step, threshold_spread=spread)
    if len(by_fold) == 1:
        return [accuracy, Measurement("accuracy_std", undefined="only one fold is tested")]
    return [accuracy, Measurement("accuracy_std", float(np.std(by_fold)))]


def _error_rates(
    scores: SortedScores, eer: float, points: dict[float, OperatingPoint], options: VerifyOptions
) -> list[Measurement]:
    mated, non_mated = len(scores.mated), len(scores.non_mated)

    def at_target(name: str, target: float, count: int) -> Measurement:
        if points[target].resolved:
            spread = scores.tail_spread(points[target])
            return Measurement(name, count / mated, step=1 / mated, threshold_spread=spread)
        return Measurement(name, undefined=unresolved_reason(target, non_mated, "non-mated pairs"))

    step = 1 / min(mated, non_mated)
    return [
        Measurement("eer", eer, step=step),
        *(at_target(name, fmr, points[fmr].false_non_matches) for name, fmr in FNMR_TARGETS.items()),
        Measurement("auc", scores.auc(), step=step),
        *(
            at_target(name, far, mated - points[far].false_non_matches)
            for name, far in options.tar_targets.items()
        ),
    ]


def _resampled(
    resampler: Resampler,
    pairs: Pairs,
    scores: SortedScores,
    validation: CrossValidation | None,
    options: VerifyOptions,
    points: dict[float, OperatingPoint],
) -> dict[str, NDArray[np.float64]]:
    """Each metric in every resample. Accuracy keeps the thresholds of its folds."""
    tallies = [curve_tally(pairs, scores)]
    if validation:
        tallies.append(Tally(validation.correct.view(np.uint8), 2, validation.weights))
    totals = resampler.totals(*tallies)
    curves = ResampledCurves(totals[0])
    fnmr = {target: curves.fnmr_at(target) for target, point in points.items() if point.resolved}
    resampled = {"eer": curves.eer(), "auc": curves.auc()}
    resampled |= {name: fnmr[fmr] for name, fmr in FNMR_TARGETS.items() if fmr in fnmr}
    resampled |= {name: 1 - fnmr[far] for name, far in options.tar_targets.items() if far in fnmr}
    if validation:
        wrong, right = totals[1]
        resampled["accuracy"] = ratio(right, wrong + right)
    return resampled
