"""Audits every dataset of a finished run. A check that cannot be made is listed with its reason."""

import numpy as np
import pandas as pd

from facegauge.audit import lists
from facegauge.audit.choice import audit_model, healthy_models
from facegauge.audit.context import TOO_FEW, Audit
from facegauge.audit.leakage import check_leakage, references_of
from facegauge.audit.people import People
from facegauge.audit.tables import AuditTables
from facegauge.datasets.protocol import PairProtocol
from facegauge.embedding.faces import Faces
from facegauge.study.models import StudyModel
from facegauge.study.runner import Runner
from facegauge_common.analyzer_api import Analyzer

_UNLABELLED = "The set does not say who is who, so two of its pairs may rightly show one person."


def audit_study(runner: Runner, analyzer: Analyzer, health: pd.DataFrame) -> AuditTables:
    """`health` is model_health.csv."""
    audit = Audit(runner, analyzer)
    if runner.plan.study.audit.enabled:
        healthy = healthy_models(runner, health)
        model = audit_model(runner, healthy)
        for faces in runner.plan.datasets:
            runner.progress.step(f"Auditing {faces.name}")
            _audit_dataset(audit, faces, healthy, model)
    return audit.findings.tables()


def _audit_dataset(audit: Audit, faces: Faces, healthy: list[StudyModel], model: StudyModel | None) -> None:
    findings, cells, study = audit.findings, audit.runner.cells, audit.runner.plan.study
    findings.summarise(faces.name, kind=faces.benchmark.spec.kind, images=len(faces.distinct))
    if (people := audit.people(faces)).labelled:
        findings.summarise(faces.name, identities=len(people.names))
    lists.check_coverage(faces.benchmark, findings)
    lists.check_repeats(faces.benchmark, findings)
    with audit.checking(faces, "label_errors"):
        _check_labels(audit, faces, [each for each in healthy if (each, faces) in cells])
    if not model or (model, faces) not in cells:
        who = model.card.name if model else study.audit.model
        reason = f"{who} has no results on it." if who else "No model is healthy."
        leakage = " leakage" if references_of(study, faces) else ""
        findings.skip(faces.name, f"separability diversity duplicates{leakage}", reason)
        return
    findings.summarise(faces.name, model=model.card.name)
    with audit.checking(faces, "separability"):
        _check_separability(audit, faces, model)
    with audit.checking(faces, "diversity duplicates"):
        _check_identities(audit, people, model)
    check_leakage(audit, people, model)


def _check_labels(audit: Audit, faces: Faces, models: list[StudyModel]) -> None:
    pairs, findings = faces.benchmark.protocol, audit.findings
    if not isinstance(pairs, PairProtocol):
        findings.skip(faces.name, "label_errors", lists.NO_PAIRS)
    elif not models:
        findings.skip(faces.name, "label_errors", "No healthy model has results on it.")
    else:
        summary, (suspects, margins) = audit.measurer.pairs(models, faces, pairs.mated)
        findings.summarise(faces.name, label_errors=summary.suspect_count, label_models=len(models))
        rows = lists.pair_rows(faces.benchmark, pairs, suspects.astype(int)).assign(margin=margins)
        findings.add("audit_label_errors", faces.name, rows)


def _check_separability(audit: Audit, faces: Faces, model: StudyModel) -> None:
    if not isinstance(pairs := faces.benchmark.protocol, PairProtocol):
        audit.findings.skip(faces.name, "separability", lists.NO_PAIRS)
        return
    found = audit.measurer.pairs([model], faces, pairs.mated)[0].models[0]
    audit.findings.summarise(
        faces.name,
        separability=found.separability,
        mated_mean=found.mated_mean,
        non_mated_mean=found.non_mated_mean,
    )


def _check_identities(audit: Audit, people: People, model: StudyModel) -> None:
    name, findings = people.faces.name, audit.findings
    summary, (nearest, similarity) = audit.measurer.identities(model, people)
    findings.summarise(name, diversity=summary.diversity)
    if np.isnan(summary.diversity):
        findings.skip(name, "diversity", "It needs two identities, and two different images of one.")
    if not people.labelled:
        findings.skip(name, "duplicates", _UNLABELLED)
        return
    findings.summarise(name, separable_share=summary.separable_share)
    if np.isnan(summary.threshold):
        findings.skip(name, "duplicates", TOO_FEW)
        return
    alike = np.flatnonzero(similarity > summary.threshold)
    first, second = people.names[np.sort([alike, nearest[alike].astype(int)], axis=0)].tolist()
    rows = pd.DataFrame({"identity_a": first, "identity_b": second, "similarity": similarity[alike]})
    rows = rows.drop_duplicates(["identity_a", "identity_b"]).assign(threshold=summary.threshold)
    findings.add("audit_duplicates", name, rows.sort_values("similarity", ascending=False, kind="stable"))
    findings.summarise(
        name,
        duplicate_identities=len(alike),
        duplicate_threshold=summary.threshold,
        duplicate_sensitivity=summary.sensitivity,
    )
