"""The page, and its account of how the models were made."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from facegauge import published
from facegauge.report.cells import NAN, Cell, count
from facegauge.report.content import Block, Page, Point, Points, Section, Table
from facegauge.report.page import write_page
from facegauge.report.sections.methods import provenance
from facegauge.report.study import REPORT_FILE
from facegauge.report.wording import counted
from facegauge.training import reference
from facegauge.training.recipe import Method, in_words
from facegauge.training.records import EVALUATION_FOLDER, SWEEP_FILE
from facegauge.training.report import answer, curves, paper, scores, two_uses
from facegauge.training.report.outputs import Outputs, read_outputs


def write_training_report(out: Path) -> Path:
    return write_page(training_page(out), out / REPORT_FILE)


def training_page(out: Path) -> Page:
    outputs = read_outputs(out)
    record = outputs.record
    sections = {
        "Answer": answer.blocks,
        "Warnings": answer.problems,
        "Scores": scores.blocks,
        "Gaps to real data": scores.gap_blocks,
        "ROC": curves.roc_blocks,
        "Training": curves.training_blocks,
        "Beside the paper": paper.blocks,
        "Two uses": two_uses.blocks,
        "Methods": _methods,
    }
    facts = [
        counted(len(record.sets), "training set"),
        counted(len(record.recipe["seeds"]), "seed"),
        counted(len(record.recipe["benchmarks"]), "benchmark"),
        f"{record.created:%Y-%m-%d}",
    ]
    return Page(
        title=record.title or "Face recognition training study",
        subtitle=" \N{MIDDLE DOT} ".join(facts),
        note="",
        sections=[Section(title, list(blocks(outputs))) for title, blocks in sections.items()],
    )


def _methods(outputs: Outputs) -> Iterator[Block]:
    record = outputs.record
    points = [Point("Credit.", reference.CREDIT), Point("Credit.", published.CREDIT)]
    if record.evaluated:
        measured = (
            f"Each model was measured by the study runner, under the convention {record.convention}. "
            f"{EVALUATION_FOLDER}/{REPORT_FILE} has every metric of each, with intervals."
        )
        points.insert(0, Point("Scores.", measured))
    yield Points("", points)
    yield _recipe(outputs)
    yield _sets(outputs)
    yield _runs(outputs)
    facts = provenance(record)
    yield replace(
        facts,
        caption=f"{SWEEP_FILE} holds all of this in full, with the resolved recipe.",
        # Each run has a seed of its own.
        rows=[row for row in facts.rows if row[0].text != "Seed"],
    )


def _recipe(outputs: Outputs) -> Table:
    def cell(value: object) -> Cell:
        return Cell(in_words(value))

    papers = Method().settings
    rows = [
        [Cell(key), cell(value)._replace(bold=value != papers.get(key)), cell(papers.get(key))]
        for key, value in outputs.record.settings.items()
    ]
    caption = "The defaults are the training paper's, and those of insightface where the paper is silent."
    return Table("recipe", "Recipe", caption, ["Setting", "Here", "Default"], rows)


def _sets(outputs: Outputs) -> Table:
    rows = [
        [
            Cell(data.name if part.name == data.name else f"{data.name}: {part.name}"),
            Cell(data.kind),
            count(part.identities),
            count(part.images),
            count(len(part.left_out) or NAN, hover=", ".join(list(part.left_out)[:20])),
            Cell(part.align),
            Cell(part.fingerprint[:12], hover=part.fingerprint),
        ]
        for data in outputs.record.sets
        for part in data.parts
    ]
    columns = ["Training set", "Kind", "Identities", "Images", "Left out", "Alignment", "Fingerprint"]
    return Table("training-sets", "Training sets", "After the recipe's caps.", columns, rows)


def _runs(outputs: Outputs) -> Table:
    batch_size = outputs.record.settings["batch_size"]
    rows = [
        [
            Cell(run.model),
            Cell(run.status, tone="good" if run.status == "finished" else "bad", hover=run.error),
            count(run.steps),
            Cell(f"{run.processes} x {run.device}, {run.precision}") if run.device else Cell(),
            count(run.steps * batch_size / run.seconds if run.status == "finished" else NAN),
        ]
        for run in outputs.record.runs
    ]
    columns = ["Model", "Status", "Steps", "Processes", "Images a second"]
    return Table("runs", "Runs", "The speed leaves out validation and checkpoints.", columns, rows)
