"""Looks for a dataset's identities in its reference sets."""

import numpy as np
import pandas as pd

from facegauge.audit.context import TOO_FEW, Audit
from facegauge.audit.people import People
from facegauge.embedding.faces import Faces
from facegauge.study.models import StudyModel
from facegauge.study.spec import Study


def references_of(study: Study, faces: Faces) -> list[str]:
    """Named references serve every other set. Otherwise, the real sets serve the synthetic ones."""
    if study.audit.reference is not None:
        names = (entry if isinstance(entry, str) else entry.name for entry in study.audit.reference)
        return [name for name in dict.fromkeys(names) if name != faces.name]
    is_synthetic = faces.benchmark.spec.kind == "synthetic"
    return [spec.name for spec in study.datasets if is_synthetic and spec.kind == "real"]


def check_leakage(audit: Audit, people: People, model: StudyModel) -> None:
    faces, plan, findings = people.faces, audit.runner.plan, audit.findings
    names, is_synthetic = references_of(plan.study, faces), faces.benchmark.spec.kind == "synthetic"
    if is_synthetic and not names:
        findings.skip(faces.name, "leakage", "There is no reference set. Name one under `audit:`.")
    usable = {each.name: each for each in plan.datasets if (model, each) in audit.runner.cells}
    usable |= {each.name: each for each in plan.references if model.fingerprint_on(each)}
    searches = []
    for name in names:
        if name not in usable:
            findings.skip(faces.name, "leakage", f"{model.card.name} has no embeddings of {name}.")
            continue
        with audit.checking(faces, "leakage"):
            searches.append(_search(audit, people, audit.people(usable[name]), model))
    if not searches:
        return

    totals, nearest = (pd.concat(parts) for parts in zip(*searches, strict=True))
    nearest = nearest.sort_values(["leaked", "similarity"], ascending=False).drop_duplicates("identity")
    findings.add("audit_leakage", faces.name, totals)
    findings.add("audit_nearest", faces.name, nearest)
    if totals["threshold"].notna().any():
        leaked = nearest["leaked"].sum()
        findings.summarise(faces.name, leaked_identities=leaked, leak_sensitivity=totals["sensitivity"].min())
        if leaked and is_synthetic:
            sources = ", ".join(totals.loc[totals["leaked"] > 0, "reference"])
            share = f"{leaked:,} of {len(nearest):,} identities"
            plan.ledger.warn([f"{faces.name}: {share} look like people in {sources}. See audit_nearest.csv."])


def _search(
    audit: Audit, people: People, reference: People, model: StudyModel
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row of totals, and a row for each identity."""
    other = reference.faces.name
    summary, (nearest, similarity) = audit.measurer.identities(model, people, reference)
    if undecided := np.isnan(summary.threshold):
        audit.findings.skip(people.faces.name, "leakage", f"{TOO_FEW} Only the nearest in {other} are given.")
    found = nearest >= 0
    leaked = similarity[found] > summary.threshold
    rows = pd.DataFrame(
        {
            "identity": people.names[found].tolist(),
            "reference": other,
            "nearest": reference.names[nearest[found].astype(int)].tolist(),
            "similarity": similarity[found],
            "threshold": summary.threshold,
            "leaked": pd.arrays.BooleanArray(leaked, mask=np.full(len(leaked), undecided)),
        }
    )
    totals = {
        "reference": other,
        "identities": len(rows),
        "reference_identities": len(reference.names),
        "leaked": np.nan if undecided else leaked.sum(),
        "threshold": summary.threshold,
        "sensitivity": summary.sensitivity,
        "median_similarity": rows["similarity"].median(),
        "max_similarity": rows["similarity"].max(),
    }
    return pd.DataFrame([totals]), rows
