"""How the figures were made, from what, and whose they are."""

import math
from collections import defaultdict
from collections.abc import Iterator

from facegauge.record import Record
from facegauge.report.cells import MISSING, NAN, Cell, Tone, count
from facegauge.report.content import Block, Point, Points, Table
from facegauge.report.outputs import Outputs
from facegauge.report.rows import distinct, where
from facegauge.report.wording import RHO, listed

_CONVENTIONS = {
    "exact": "Each embedding is summed with that of the mirror image. Each fold's threshold is the best "
    "midpoint between the scores of the other folds.",
    "insightface": "Each embedding is summed with that of the mirror image. Each fold's threshold comes from "
    "insightface's grid and tie rule.",
    "borsukiewicz": "Pair sets use no mirror image. Each fold's threshold comes from the benchmark "
    "paper's grid and tie rule.",
}
_HEALTH_TONES: dict[str, Tone] = {"near_chance": "bad", "unchecked": "doubtful"}
_SHORT_HASH = 12


def blocks(outputs: Outputs) -> Iterator[Block]:
    yield Points("", list(_methods(outputs)))
    if outputs.models:
        yield _models(outputs)
    if outputs.datasets:
        yield _datasets(outputs)
    yield from _notes(outputs.record)
    yield provenance(outputs.record)


def _methods(outputs: Outputs) -> Iterator[Point]:
    record = outputs.record
    yield Point(
        "Scores.",
        "Faces are compared by cosine similarity. Accuracy is the mean over folds. FMR100, FMR1000 and "
        "ZeroFMR are the FNMR where the FMR is at most 1%, 0.1% and 0, and the EER is where the two rates "
        "meet.",
    )
    if any(not math.isnan(row.low) for row in outputs.results):
        yield Point(
            "Intervals on scores.",
            "These resample identities where the dataset names them, and otherwise pairs. Paired tests "
            "between models share the same resamples.",
        )
    if record.convention in _CONVENTIONS:
        yield Point(f"Convention: {record.convention}.", _CONVENTIONS[record.convention])
    if outputs.agreement and (resamples := record.analysis.get("resamples")):
        yield Point(
            "Agreement.",
            f"Pearson's r and Spearman's {RHO} are taken over models. Intervals are percentiles of "
            f"{resamples:,} paired resamples of the models, ranked again each time. A correlation is weak "
            "below 0.5, moderate to 0.75, semi-strong to 0.85 and strong above.",
        )
    if outputs.verdicts:
        yield Point(
            "Verdicts.",
            f"A paired non-inferiority test, with a margin of {outputs.verdicts[0].margin:g}, of a set's "
            f"mean {RHO} with the real sets against theirs with each other. Models and whole families are "
            "both resampled, and the more cautious bounds count. A substitute also needs 15 healthy "
            "models, and real sets that agree at 0.8 or more.",
        )
    if outputs.agreement:
        yield Point("The benchmark paper", 'is "Benchmarking Face Recognition without Real Faces".')
    for credit in record.credits:
        yield Point("Credit.", credit)


def _models(outputs: Outputs) -> Table:
    results = {row.model: row for row in outputs.results}
    health = {row.model: row for row in outputs.health}
    records = {each.name: each for each in outputs.record.models}
    rows = []
    for name in outputs.models:
        row = {"Model": Cell(name)}
        if result := results.get(name):
            row |= {"Family": _text(result.family), "Trained on": _text(result.trained_on)}
        if check := health.get(name):
            tone = _HEALTH_TONES.get(check.status, "")
            row["Health"] = Cell(check.status.replace("_", " "), tone=tone, hover=check.reason)
        if record := records.get(name):
            row |= {
                "Dimensions": count(record.dimension),
                "Backend": _text(record.backend),
                "Licence": _text(record.card.get("licence")),
                "Weights (SHA-256)": _hash(record.weights_sha256),
            }
        rows.append(row)
    return _table("Models", "The counterpart of the benchmark paper's Table 2.", rows)


def _datasets(outputs: Outputs) -> Table:
    records = {each.name: each for each in outputs.record.datasets}
    counted = dict.fromkeys(key for each in records.values() for key in each.counts)
    rows = []
    for name in outputs.datasets:
        scored = distinct(where(outputs.results, dataset=name), "model")
        row = {"Dataset": Cell(name), "Kind": _text(outputs.kinds[name]), "Models": count(len(scored))}
        if record := records.get(name):
            lost = record.failed_to_enrol
            row |= {_heading(key): count(record.counts.get(key, NAN)) for key in counted}
            row |= {
                "No face found": count(len(lost) or NAN, hover=listed(lost, 20)),
                "Format": _text(record.format),
                "Alignment": _text(record.align),
                "Fingerprint": _hash(record.fingerprint),
            }
        rows.append(row)
    return _table("Datasets", "The counterpart of the benchmark paper's Table 1.", rows)


def _notes(record: Record) -> Iterator[Table]:
    datasets = defaultdict(list)
    for dataset in record.datasets:
        for note in dataset.notes:
            datasets[note].append(dataset.name)
    if datasets:
        rows = [[Cell(", ".join(names)), Cell(note)] for note, names in datasets.items()]
        yield Table("dataset-notes", "How the datasets were read and scored", "", ["Datasets", "Note"], rows)


def provenance(record: Record) -> Table:
    facts = {"Made": f"{record.created:%Y-%m-%d %H:%M %Z}", "Seed": str(record.seed)}
    if record.models:
        facts["Embeddings"] = (
            f"{record.images_embedded:,} computed in this run. Any others came from the cache."
        )
    for number, table in enumerate(record.analysis.get("tables", []), start=1):
        facts[f"Input table {number}"] = f"{table['name']}, SHA-256 {table['sha256']}"
    facts["Software"] = ", ".join(f"{package} {version}" for package, version in record.versions.items())
    return Table(
        "provenance",
        "Provenance",
        "study.json holds all of this in full, with the resolved study.",
        ["Item", "Value"],
        [[Cell(item), Cell(value)] for item, value in facts.items()],
    )


def _table(title: str, caption: str, rows: list[dict[str, Cell]]) -> Table:
    """Without the columns that would be empty."""
    headings = dict.fromkeys(name for row in rows for name in row)
    columns = [name for name in headings if any(row.get(name, Cell()).text != MISSING for row in rows)]
    return Table(
        title.lower(), title, caption, columns, [[row.get(name, Cell()) for name in columns] for row in rows]
    )


def _heading(key: str) -> str:
    return key.replace("non_", "non-").replace("_", " ").capitalize()


def _text(text: str | None) -> Cell:
    return Cell(text) if text else Cell()


def _hash(digest: str) -> Cell:
    return _text(digest[:_SHORT_HASH])._replace(hover=digest)
