"""groups.csv: each model's FMR and FNMR in each group of a dataset's pairs."""

import hashlib
from collections.abc import Iterator
from dataclasses import astuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

from facegauge.covariates.attributes import UNKNOWN, Attribute
from facegauge.datasets.protocol import PairProtocol
from facegauge.embedding.faces import Faces
from facegauge.scoring.verification import GroupVerification, group_error_rates, pair_groups
from facegauge.study.cells import Method
from facegauge.study.models import StudyModel
from facegauge.study.runner import Runner
from facegauge_common.errors import FacegaugeError

COLUMNS = [
    *("model", "dataset", "attribute", "group", "mixed", "mated", "non_mated", "failed"),
    *("false_matches", "false_non_matches", "fmr", "fmr_low", "fmr_high", "fnmr", "fnmr_low", "fnmr_high"),
    *("threshold", "target_fmr", "overall_fmr", "overall_fnmr"),
]


class _GroupRates(BaseModel):
    model_config = ConfigDict(ser_json_inf_nan="constants")

    rates: GroupVerification


class _Groups:
    """The pairs of a list, grouped by one attribute. Groups within one value come before the mixed ones."""

    def __init__(self, attribute: Attribute, pairs: PairProtocol) -> None:
        first, second = np.sort([attribute.codes[pairs.left], attribute.codes[pairs.right]], axis=0)
        kinds, self.of_pair = np.unique(
            np.column_stack([first != second, first, second]), axis=0, return_inverse=True
        )
        sides = [["" if code == UNKNOWN else attribute.values[code] for code in side] for side in kinds.T[1:]]
        self.names, self.mixed = pair_groups(*sides), kinds[:, 0].astype(bool)
        # The scorer gets numbers for names, so that no value's length or spelling matters to it.
        self.labels = np.where(self.names == "", "", np.arange(len(kinds)).astype(str))
        self.digest = hashlib.sha256(kinds.tobytes() + self.of_pair.tobytes()).hexdigest()


def group_rates(runner: Runner) -> pd.DataFrame:
    rows: list[dict[str, object]] = []
    for faces in runner.plan.datasets:
        pairs = faces.benchmark.protocol
        if not isinstance(pairs, PairProtocol):
            continue
        for attribute in faces.benchmark.groupings:
            groups = _Groups(attribute, pairs)
            try:
                for model in runner.plan.models:
                    if (model, faces) in runner.cells:
                        rates = _measured(runner, model, faces, pairs, groups)
                        runner.plan.ledger.warn(f"{faces.name}: {note}" for note in rates.notes)
                        about = {"model": model.card.name, "dataset": faces.name, "attribute": attribute.name}
                        rows += [about | row for row in _rows(rates, groups)]
            except FacegaugeError as error:
                runner.plan.ledger.warn([f"{faces.name} has no error rates by {attribute.name}. {error}"])
    return pd.DataFrame(rows, columns=COLUMNS)


def _measured(
    runner: Runner, model: StudyModel, faces: Faces, pairs: PairProtocol, groups: _Groups
) -> GroupVerification:
    study, cache, who = runner.plan.study, runner.embedder.cache, faces.benchmark.images.identities
    method = astuple(Method.of(study, faces))
    inputs = (model.fingerprint_on(faces), faces.fingerprint, method, groups.digest, study.group_fmr)
    if found := cache.result(_GroupRates, *inputs):
        return found[0].rates
    reported: NDArray[np.bool_] = pairs.folds == 1 if pairs.fit_and_test else np.ones(len(pairs.mated), bool)
    scores = runner.scores[model, faces][reported]
    rates = group_error_rates(
        runner.scorer,
        scores,
        pairs.mated[reported],
        groups.labels[groups.of_pair[reported]],
        failed=np.isnan(scores),
        identities=None if who is None else (who[pairs.left[reported]], who[pairs.right[reported]]),
        fmr=study.group_fmr,
        resamples=study.resamples,
        seed=study.seed,
    )
    cache.keep_result(_GroupRates(rates=rates), *inputs)
    return rates


def _rows(rates: GroupVerification, groups: _Groups) -> Iterator[dict[str, object]]:
    overall = rates.overall
    for group in sorted(rates.groups, key=lambda each: int(each.name)):
        row = vars(group) | {
            "group": str(groups.names[int(group.name)]),
            "mixed": groups.mixed[int(group.name)],
        }
        for rate in (group.fmr, group.fnmr):
            figures = np.array([rate.value, rate.low, rate.high], float)
            row |= zip((rate.name, f"{rate.name}_low", f"{rate.name}_high"), figures, strict=True)
        yield row | {
            "threshold": overall.threshold,
            "target_fmr": overall.target,
            "overall_fmr": overall.fmr,
            "overall_fnmr": overall.fnmr,
        }
