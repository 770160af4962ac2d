"""The audit's tables. docs/audit.md describes their columns."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import pandas as pd

# A column's type follows its name, and is text unless it is marked.
_COLUMNS = {
    "audit": "dataset kind model images# identities# separability. mated_mean. non_mated_mean. "
    "separable_share. diversity. duplicate_identities# duplicate_threshold. duplicate_sensitivity. "
    "leaked_identities# leak_sensitivity. label_errors# label_models# pairs# repeated_pairs# "
    "conflicting_pairs# same_image_pairs# image_coverage. identity_coverage.",
    "audit_duplicates": "dataset identity_a identity_b similarity. threshold.",
    "audit_label_errors": "dataset pair# left right mated? margin.",
    "audit_repeats": "dataset pair# first_pair# left right mated? conflicting?",
    "audit_leakage": "dataset reference identities# reference_identities# leaked# threshold. sensitivity. "
    "median_similarity. max_similarity.",
    "audit_nearest": "dataset identity reference nearest similarity. threshold. leaked?",
    "audit_skipped": "dataset check reason",
}
_TYPES = {"#": "Int64", ".": "float64", "?": "boolean"}


@dataclass(frozen=True, kw_only=True)
class AuditTables:
    """Each DataFrame is the CSV file of the same name."""

    audit: pd.DataFrame
    audit_duplicates: pd.DataFrame
    audit_label_errors: pd.DataFrame
    audit_repeats: pd.DataFrame
    audit_leakage: pd.DataFrame
    audit_nearest: pd.DataFrame
    audit_skipped: pd.DataFrame


class Findings:
    """Collects the tables' rows."""

    def __init__(self) -> None:
        self._summaries: dict[str, dict[str, Any]] = defaultdict(dict)
        self._parts: dict[str, list[pd.DataFrame]] = defaultdict(list)

    def summarise(self, dataset: str, **figures: object) -> None:
        self._summaries[dataset] |= {"dataset": dataset, **figures}

    def add(self, table: str, dataset: str, rows: pd.DataFrame) -> None:
        self._parts[table].append(rows.assign(dataset=dataset))

    def skip(self, dataset: str, checks: str, reason: str) -> None:
        """`checks` are separated by spaces."""
        self.add("audit_skipped", dataset, pd.DataFrame({"check": checks.split(), "reason": reason}))

    def tables(self) -> AuditTables:
        parts = self._parts | {"audit": [pd.DataFrame(list(self._summaries.values()))]}
        return AuditTables(**{name: _joined(parts.get(name, []), _COLUMNS[name]) for name in _COLUMNS})


def _joined(parts: list[pd.DataFrame], columns: str) -> pd.DataFrame:
    types = {name.rstrip("#.?"): _TYPES.get(name[-1], "str") for name in columns.split()}
    filled = [part for part in parts if len(part)] or [pd.DataFrame()]
    return pd.concat(filled, ignore_index=True).reindex(columns=list(types)).astype(types)
