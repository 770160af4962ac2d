"""Checks a whole study, and opens what it names, before any long work starts.

A mistake in the study, such as a missing file, stops it here with every such mistake listed. A model or a
dataset that is there but cannot be used fails its own cells, and the rest go on.
"""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from facegauge.analysis.borrow import check_borrowing
from facegauge.audit.reference import open_reference
from facegauge.checks.sanity import check_aligned, check_output
from facegauge.datasets.opening import open_benchmark
from facegauge.datasets.spec import DatasetSpec
from facegauge.embedding.cached import CachedEmbedder
from facegauge.embedding.connection import ServedModel
from facegauge.embedding.faces import Faces
from facegauge.embedding.job import UnreadableImagesError
from facegauge.study.cells import Method
from facegauge.study.ledger import Ledger
from facegauge.study.models import Network, Precomputed, StudyModel
from facegauge.study.spec import ModelEntry, PrecomputedModel, Study, name_of
from facegauge_common.cores import usable_cores
from facegauge_common.errors import InvalidInputError, NotFoundError
from facegauge_common.hub import is_hub_source


@dataclass
class Plan:
    """The models and datasets that can be used."""

    study: Study
    ledger: Ledger
    models: list[StudyModel] = field(default_factory=list)
    datasets: list[Faces] = field(default_factory=list)
    # The sets that only the audit uses.
    references: list[Faces] = field(default_factory=list)

    @property
    def model_names(self) -> list[str]:
        return [name_of(entry) for entry in self.study.models]

    @property
    def dataset_names(self) -> list[str]:
        return [spec.name for spec in self.study.datasets]

    @property
    def networks(self) -> list[Network]:
        return [model for model in self.models if isinstance(model, Network)]

    def is_open(self, model: StudyModel, faces: Faces) -> bool:
        return not self.ledger.has_failed(model.card.name, faces.name) and bool(model.fingerprint_on(faces))

    def open_cells(self) -> list[tuple[StudyModel, Faces]]:
        return [
            (model, faces) for model in self.models for faces in self.datasets if self.is_open(model, faces)
        ]


def make_plan(study: Study, embedder: CachedEmbedder, resources: ExitStack) -> Plan:
    """`resources` closes the datasets."""
    plan = Plan(study, Ledger())
    with _Mistakes(plan.ledger) as mistakes:
        found = _find_models(plan, embedder, mistakes)
        for spec in study.datasets:
            with mistakes.noted(plan.model_names, [spec.name]):
                _check_present(spec, embedder)
        for spec in study.audit.own_references:
            with mistakes.noted([], []):
                _check_present(spec, embedder)
    if study.published:
        check_borrowing(study.convention, {model.card.name: model.card.published_name for model in found})
    with _Mistakes(plan.ledger) as mistakes:
        _open_datasets(plan, embedder, resources, mistakes)
    for model in found:
        with plan.ledger.failing([model.card.name], plan.dataset_names):
            plan.models.append(
                model if isinstance(model, Precomputed) else Network(embedder.loaded(model), embedder)
            )
            _check_model(plan, plan.models[-1], embedder)
    if sizes := [model.loaded.input_size for model in plan.networks]:
        for faces in plan.datasets:
            with plan.ledger.failing([model.card.name for model in plan.networks], [faces.name]):
                check_aligned(faces, sizes)
    if not plan.open_cells():
        causes = dict.fromkeys(cell.error for cell in plan.ledger.failed_cells)
        raise InvalidInputError("\n".join([*causes, "No model can be measured on any dataset."]))
    _open_references(plan, embedder, resources)
    plan.ledger.start_logging_failures()
    plan.ledger.warn(_repeats(plan))
    return plan


class _Mistakes:
    """Collects what is missing, and raises it all at once."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._messages: list[str] = []

    def __enter__(self) -> "_Mistakes":
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        if self._messages and not kind:
            raise NotFoundError("\n".join(dict.fromkeys(self._messages)))

    @contextmanager
    def noted(self, models: list[str], datasets: list[str]) -> Iterator[None]:
        with self._ledger.failing(models, datasets):
            try:
                yield
            except NotFoundError as error:
                self._messages.append(str(error))


def _find_models(
    plan: Plan, embedder: CachedEmbedder, mistakes: _Mistakes
) -> list[ServedModel | Precomputed]:
    def find(entry: ModelEntry) -> ServedModel | Precomputed:
        if isinstance(entry, PrecomputedModel):
            return Precomputed.open(entry, plan.dataset_names)
        return embedder.connection.find_model(entry)

    found = []
    # Hashing the weights is the slow part, and it releases the interpreter's lock.
    with ThreadPoolExecutor(usable_cores()) as pool:
        for name, future in zip(
            plan.model_names, [pool.submit(find, entry) for entry in plan.study.models], strict=True
        ):
            with mistakes.noted([name], plan.dataset_names):
                found.append(future.result())
    return found


def _check_present(spec: DatasetSpec, embedder: CachedEmbedder) -> None:
    for path in filter(None, (spec.path, spec.attributes)):
        if not is_hub_source(path) and not Path(path).exists():
            raise NotFoundError(f"{spec.name}: {path} does not exist. Check the path.")
    if spec.align == "detect":
        embedder.connection.find_alignment("detect", spec.detector)


def _open_datasets(plan: Plan, embedder: CachedEmbedder, resources: ExitStack, mistakes: _Mistakes) -> None:
    for spec in plan.study.datasets:
        with mistakes.noted(plan.model_names, [spec.name]):
            benchmark = resources.enter_context(open_benchmark(spec, plan.study.seed))
            plan.datasets.append(
                Faces(benchmark, embedder.connection.find_alignment(benchmark.align, spec.detector))
            )
            plan.ledger.warn(f"{spec.name}: {warning}" for warning in benchmark.warnings)


def _open_references(plan: Plan, embedder: CachedEmbedder, resources: ExitStack) -> None:
    """A reference set has no cells to fail, so a fault in one stops the study before it starts."""
    for spec in plan.study.audit.own_references:
        benchmark = open_reference(spec, plan.study.seed, resources)
        plan.references.append(
            Faces(benchmark, embedder.connection.find_alignment(benchmark.align, spec.detector))
        )
        check_aligned(plan.references[-1], [model.loaded.input_size for model in plan.networks])
        plan.ledger.warn(f"{spec.name}: {warning}" for warning in benchmark.warnings)


def _check_model(plan: Plan, model: StudyModel, embedder: CachedEmbedder) -> None:
    if isinstance(model, Precomputed):
        # Rows that fit two datasets may belong to either, so that error fails the whole model.
        for faces in plan.datasets:
            with plan.ledger.failing([model.card.name], [faces.name]):
                model.match(faces)
        model.check_rows_are_not_shared(plan.datasets)
        mirrored = [faces.name for faces in plan.datasets if Method.of(plan.study, faces).mirror]
        if any(not file.has_mirror for name, file in model.files.items() if name in mirrored):
            advice = "They match the convention only if each already includes its mirror image."
            plan.ledger.warn(
                [f"{model.card.name} has no `mirrored` rows, so its rows are used as given. {advice}"]
            )
        return
    # The first dataset that the model can embed is enough. The run itself reports the faults of the others.
    for faces in plan.datasets:
        with plan.ledger.failing([model.card.name], [faces.name]), suppress(UnreadableImagesError):
            plan.ledger.warn(check_output(embedder, model.loaded, faces, Method.of(plan.study, faces).views))
            return


def _repeats(plan: Plan) -> Iterator[str]:
    named = [(model.loaded.fingerprint, model.card.name) for model in plan.networks]
    first: dict[str, str] = {}
    for key, name in [*named, *((faces.fingerprint, faces.name) for faces in plan.datasets)]:
        if key in first:
            yield (
                f"{first[key]} and {name} have the same contents, so the statistics count them twice. "
                "Remove one."
            )
        first.setdefault(key, name)
