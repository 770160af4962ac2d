"""Every 1:N metric: ranks, CMC and mAP in a closed set, and FNIR in an open one."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from facegauge_scorer import limits
from facegauge_scorer.error_rates import SortedScores, rate_label, unresolved_reason
from facegauge_scorer.intervals import with_interval
from facegauge_scorer.pairs import Pairs
from facegauge_scorer.records import Identification, MatchCurve, Measurement, OperatingPoint
from facegauge_scorer.resampled_rates import ResampledCurves, curve_tally, ratio
from facegauge_scorer.resampling import IntervalOptions, Resampler, Tally, resampler_for
from facegauge_scorer.search import NEVER, TIE, Faces, SearchResult, places, search

RANKS = (1, 5, 20)
FPIR_TARGETS = {f"fnir@{rate_label(fpir)}": fpir for fpir in (0.1, 0.01)}
_CMC_POINTS = 100


def identify(
    probes: Faces,
    gallery: Faces,
    intervals: IntervalOptions,
    distractors: Iterable[NDArray[Any]] = (),
    parts: NDArray[np.int64] | None = None,
) -> Identification:
    """Rank the whole gallery for each probe, with ties against the probe. FNIR is the mean over `parts`."""
    part_of = (
        np.zeros(len(gallery.identities), np.intp)
        if parts is None
        else np.unique(parts, return_inverse=True)[1]
    )
    limits.GALLERY_PARTS.check(int(part_of.max()) + 1)
    failed = np.zeros(len(probes.identities), np.bool_) if probes.failed is None else probes.failed
    mated = np.isin(probes.identities, gallery.identities)
    resampler = resampler_for(mated, (probes.identities, probes.identities), intervals)

    found = search(probes, gallery, part_of, distractors)
    best_ranks, precisions = _ranks_and_precisions(found, len(mated))
    by_probe = {f"rank{rank}": best_ranks <= rank for rank in RANKS} | {"map": precisions}
    closed_set = [_mean(name, values, mated, resampler) for name, values in by_probe.items()]
    open_set, points = _open_set(found, failed, resampler)

    notes = []
    if failed.any():
        notes.append(
            f"{failed.sum():,} of {len(failed):,} probes failed to enrol. Those with a mate are misses."
        )
    if gallery.failed is not None and gallery.failed.any():
        notes.append(f"{gallery.failed.sum():,} gallery entries failed to enrol, and cannot be found.")
    if not mated.all():
        notes.append(
            f"{(~mated).sum():,} probes have no mate in the gallery, and are left out of ranks and mAP."
        )
    return Identification(
        measurements=(*closed_set, *open_set),
        interval_method=resampler.method if resampler else None,
        notes=tuple(notes),
        mated_probes=int(mated.sum()),
        non_mated_probes=int((~mated).sum()),
        failed_probes=int(failed.sum()),
        gallery=len(part_of),
        distractors=found.distractors,
        operating_points=tuple(points),
        cmc=_cmc(best_ranks[mated], len(part_of) + found.distractors),
    )


def _ranks_and_precisions(
    found: SearchResult, probes: int
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Each probe's best rank, infinite for a miss, and its average precision by TinyFace's trapezoids."""
    better_mates = places(found.probe_of)
    ahead = better_mates + found.non_mates_ahead
    retrieved = found.scores != NEVER
    best_ranks = np.full(probes, np.inf)
    best = retrieved & (better_mates == 0)
    best_ranks[found.probe_of[best]] = ahead[best] + 1

    precision_before = np.where(ahead == 0, 1, better_mates / np.maximum(ahead, 1))
    areas = retrieved * (precision_before + (better_mates + 1) / (ahead + 1)) / 2
    mates = np.bincount(found.probe_of, minlength=probes)
    return best_ranks, np.bincount(found.probe_of, areas, probes) / np.maximum(mates, 1)


def _mean(
    name: str, values: NDArray[Any], mated: NDArray[np.bool_], resampler: Resampler | None
) -> Measurement:
    measurement = Measurement(name, float(values[mated].mean()), step=1 / int(mated.sum()))
    if resampler is None:
        return measurement
    one_cell = np.zeros(len(mated), np.intp)
    (sums,), (counts,) = resampler.totals(Tally(one_cell, 1, values), Tally(one_cell, 1, mated))
    return with_interval(measurement, ratio(sums, counts), resampler)


def _cmc(best_ranks: NDArray[np.float64], gallery: int) -> MatchCurve:
    every = np.arange(1, min(gallery, _CMC_POINTS) + 1)
    ranks = np.union1d(every, np.round(np.geomspace(every[-1], gallery, _CMC_POINTS)).astype(np.int64))
    rates = np.sort(best_ranks).searchsorted(ranks, "right") / len(best_ranks)
    return MatchCurve(tuple(ranks.tolist()), tuple(rates.tolist()))


def _open_set(
    found: SearchResult, failed: NDArray[np.bool_], resampler: Resampler | None
) -> tuple[list[Measurement], list[OperatingPoint]]:
    parts = [_searches_as_pairs(found, part, failed) for part in range(len(found.best_non_mates))]
    searches = [each for each in parts if each is not None]
    if len(searches) < len(parts):
        reason = "an open-set search needs probes both with and without a mate in the gallery"
        return [Measurement(name, undefined=reason) for name in FPIR_TARGETS], []

    scores = [SortedScores(each) for each in searches]
    points = [each.at_fmr(fpir) for each in scores for fpir in FPIR_TARGETS.values()]
    totals = resampler.totals(*map(curve_tally, searches, scores)) if resampler else []
    curves = [ResampledCurves(each) for each in totals]
    measurements = []
    for name, fpir in FPIR_TARGETS.items():
        at_target = [point for point in points if point.target == fpir]
        if not all(point.resolved for point in at_target):
            reason = unresolved_reason(
                fpir, min(len(each.non_mated) for each in scores), "probes with no mate"
            )
            measurements.append(Measurement(name, undefined=reason))
            continue
        fnir = float(np.mean([point.fnmr for point in at_target]))
        spread = math.hypot(*map(SortedScores.tail_spread, scores, at_target)) / len(scores)
        step = 1 / sum(len(each.mated) for each in scores)
        measurement = Measurement(name, fnir, step=step, threshold_spread=spread)
        if resampler:
            resampled = np.mean([each.fnmr_at(fpir) for each in curves], axis=0)
            measurement = with_interval(measurement, resampled, resampler)
        measurements.append(measurement)
    return measurements, points


def _searches_as_pairs(found: SearchResult, part: int, failed: NDArray[np.bool_]) -> Pairs | None:
    """One score for each probe, such that FMR is FPIR and FNMR is FNIR. None if a kind of probe is missing.

    A probe with no mate has its best score. One with a mate has that mate's, if it comes first.
    """
    best_non_mate, in_part = found.best_non_mates[part], found.part_of == part
    best_mate = np.full(len(failed), -np.inf, np.float32)
    np.maximum.at(best_mate, found.probe_of[in_part], found.scores[in_part])
    mated = np.isfinite(best_mate)
    if not mated.any() or (mated | failed).all():
        return None
    hit = np.where(best_mate - TIE > best_non_mate, best_mate, NEVER)
    return Pairs(np.where(mated, hit, best_non_mate), mated, failed & ~mated)
