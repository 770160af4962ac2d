"""Writes an analysis of results tables to an output folder, without losing what a run left there."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from facegauge import published
from facegauge.analysis.fid import FID_COLUMNS
from facegauge.analysis.findings import Analysis
from facegauge.analysis.results import REQUIRED, Source
from facegauge.record import RECORD_FILE, Record, read_record, write_record
from facegauge.tables import write_table
from facegauge_common.errors import InvalidInputError

_RESULTS_FILE, _FID_FILE = "results.csv", "fid.csv"


def record_to_keep(out: Path, sources: Sequence[Source], with_published: bool) -> Record | None:
    """The folder's record if its own results.csv is all that is analysed. None if it may be written anew."""
    own = out / _RESULTS_FILE
    record = read_record(out) if (out / RECORD_FILE).exists() else None
    if not own.exists():
        return None
    reads_own = any(not isinstance(each, pd.DataFrame) and own.samefile(each) for each in sources)
    if record and reads_own and len(sources) == 1 and not with_published:
        # The report reads the file as it is, so it must still be in the form that facegauge writes.
        if not own.read_bytes().startswith(",".join(REQUIRED).encode()):
            raise InvalidInputError(
                f"{own} was saved by another program. Choose another folder for the analysis."
            )
        return record
    # Only an earlier analysis can be made again from its tables.
    if reads_own or record is None or record.study or record.models:
        raise InvalidInputError(f"The analysis would overwrite {own}. Choose another folder for it.")
    return None


def write_new(
    out: Path, results: pd.DataFrame, analysis: Analysis, sources: Sequence[Source], with_published: bool
) -> None:
    borrows = "source" in results and (results["source"] == "published").any()
    record = Record(
        title="The benchmark paper's published results" if with_published and not sources else "",
        convention=max(results["convention"]) or None,
        seed=analysis.settings["seed"],
        analysis={"tables": [_describe(each) for each in sources], "published": with_published},
        fid_model=published.FID_MODEL if with_published else None,
        credits=[published.CREDIT] if with_published or borrows else [],
    )
    # The record goes first: it marks the folder as an analysis, which may be written again.
    write_again(out, record, analysis)
    write_table(results, out / _RESULTS_FILE)
    write_table(
        (published.fid() if with_published else pd.DataFrame()).reindex(columns=FID_COLUMNS), out / _FID_FILE
    )


def write_again(out: Path, record: Record, analysis: Analysis) -> None:
    """Replace the analysis and its warnings, and keep the rest of the record."""
    earlier = record.analysis.get("warnings", [])
    kept = [warning for warning in record.warnings if warning not in earlier]
    record.warnings = list(dict.fromkeys([*kept, *analysis.warnings]))
    record.analysis |= {**analysis.settings, "warnings": analysis.warnings}
    analysis.write(out)
    write_record(record, out)


def _describe(source: Source) -> dict[str, str]:
    if isinstance(source, pd.DataFrame):
        return {
            "name": "DataFrame",
            "sha256": hashlib.sha256(source.to_csv(index=False).encode()).hexdigest(),
        }
    return {"name": Path(source).name, "sha256": hashlib.sha256(Path(source).read_bytes()).hexdigest()}
