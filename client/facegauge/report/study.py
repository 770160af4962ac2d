"""The report of a benchmark study."""

from pathlib import Path

from facegauge.report.content import Page, Section
from facegauge.report.outputs import Outputs, read_outputs
from facegauge.report.page import write_page
from facegauge.report.sections import (
    agreement,
    answer,
    audit,
    curves,
    domain_gap,
    fragility,
    groups,
    methods,
    problems,
    rankings,
    scores,
    verdicts,
)
from facegauge.report.wording import counted

REPORT_FILE = "report.html"

_SECTIONS = (
    ("Answer", answer.blocks),
    ("Warnings", problems.blocks),
    ("Verdicts", verdicts.blocks),
    ("Fragility", fragility.blocks),
    ("Scores", scores.blocks),
    ("Agreement", agreement.blocks),
    ("Rankings", rankings.blocks),
    ("Curves", curves.blocks),
    ("Domain gap", domain_gap.blocks),
    ("Audit", audit.blocks),
    ("Groups", groups.blocks),
    ("Methods", methods.blocks),
)


def write_report(out: Path) -> Path:
    """Writes report.html from the other files of an output folder, and from nothing else."""
    return write_page(study_page(out), out / REPORT_FILE)


def study_page(out: Path) -> Page:
    outputs = read_outputs(out)
    return Page(
        title=outputs.record.title or "Face recognition benchmark study",
        subtitle=_subtitle(outputs),
        note=outputs.record.note,
        sections=[Section(title, list(blocks(outputs))) for title, blocks in _SECTIONS],
    )


def _subtitle(outputs: Outputs) -> str:
    parts = [
        counted(len(outputs.models), "model"),
        counted(len(outputs.real), "real dataset"),
        counted(len(outputs.synthetic), "synthetic dataset"),
        f"{outputs.record.created:%Y-%m-%d}",
    ]
    return " \N{MIDDLE DOT} ".join(parts)
