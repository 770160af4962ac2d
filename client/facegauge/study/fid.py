"""FID between a study's datasets, on one model's raw features."""

from functools import partial

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict

from facegauge import published
from facegauge.analysis.fid import FID_COLUMNS, fid_table, fid_warnings
from facegauge.embedding.calls import Indices
from facegauge.embedding.faces import Faces
from facegauge.embedding.job import ORIGINAL
from facegauge.embedding.rows import Embeddings, Rows
from facegauge.study.models import StudyModel
from facegauge.study.runner import Runner
from facegauge_common.analyzer_api import Analyzer
from facegauge_common.conventions import Convention

# Above the size of any of the paper's sets. A larger set gives a seeded sample.
_MOST_IMAGES = 20_000


class _Table(BaseModel):
    model_config = ConfigDict(ser_json_inf_nan="constants")

    rows: list[list[str | int | float]]


def reference_model(runner: Runner) -> StudyModel | None:
    """The study's choice, or else the paper's IResNet-18, or else the first model that has results."""
    models = [model for model in runner.plan.models if any(model is each for each, _ in runner.cells)]
    if named := runner.plan.study.fid.model:
        return next((model for model in models if model.card.name == named), None)
    papers = [model for model in models if model.card.published_name == published.FID_MODEL]
    return next(iter(papers + models), None)


def measure_fid(runner: Runner, analyzer: Analyzer) -> pd.DataFrame:
    study, model = runner.plan.study, reference_model(runner)
    if not (model and study.fid.enabled):
        return pd.DataFrame(columns=FID_COLUMNS)

    def features(faces: Faces) -> Rows:
        images = _images(faces, study.convention, study.seed)
        return model.computed(partial(_enrolled_rows, images), faces, [ORIGINAL], images)

    datasets = [faces for faces in runner.plan.datasets if (model, faces) in runner.cells]

    def measure() -> _Table:
        sets = {faces.name: partial(features, faces) for faces in datasets}
        table = fid_table(sets, analyzer, study.seed, model=model.card.name)
        return _Table(rows=table.to_dict("split")["data"])

    contents = [(faces.name, faces.fingerprint, model.fingerprint_on(faces)) for faces in datasets]
    kept = runner.embedder.cache.recalled(
        _Table, measure, model.card.name, contents, study.convention, study.seed
    )
    table = pd.DataFrame(kept.rows, columns=FID_COLUMNS)
    runner.plan.ledger.warn(fid_warnings(table))
    return table


def _images(faces: Faces, convention: Convention, seed: int) -> Indices:
    """Ordered by content, so that no container changes the result. The paper counts each copy of an image."""
    images = np.arange(len(faces.keys)) if convention is Convention.BORSUKIEWICZ else faces.distinct
    images = images[np.argsort(faces.keys[images], kind="stable")]
    return images[np.sort(np.random.default_rng(seed).permutation(len(images))[:_MOST_IMAGES])]


def _enrolled_rows(images: Indices, embeddings: Embeddings) -> Rows:
    return embeddings.views[0](images[~embeddings.no_face(images)])
