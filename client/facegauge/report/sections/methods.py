"""How the figures were made, from what, and whose they are."""

from collections.abc import Iterator
from typing import Any

from facegauge.record import Record
from facegauge.report.cells import NAN, Cell, count
from facegauge.report.content import Block, Point, Points, Table
from facegauge.report.outputs import Outputs
from facegauge.report.wording import RHO

_CONVENTIONS = {
    "exact": "Each embedding is summed with that of the mirror image. Each fold's threshold is the best "
    "midpoint between the scores of the other folds.",
    "insightface": "Each embedding is summed with that of the mirror image. Each fold's threshold comes from "
    "insightface's grid and tie rule.",
    "borsukiewicz": "Pair sets use no mirror image. Each fold's threshold comes from the benchmark "
    "paper's grid and tie rule.",
}
_SHORT_HASH = 12


def blocks(outputs: Outputs) -> Iterator[Block]:
    yield Points("", list(_methods(outputs)))
    if outputs.models:
        yield _models(outputs)
    if outputs.datasets:
        yield _datasets(outputs)
    yield provenance(outputs.record)


def _methods(outputs: Outputs) -> Iterator[Point]:
    record = outputs.record
    yield Point(
        "Scores.",
        "Faces are compared by cosine similarity. Accuracy is the mean over folds. FMR100, FMR1000 and "
        "ZeroFMR are the FNMR where the FMR is at most 1%, 0.1% and 0, and the EER is where the two rates "
        "meet.",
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
            tone: Any = {"near_chance": "bad", "unchecked": "doubtful"}.get(check.status, "")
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
    rows = []
    for name in outputs.datasets:
        scored = {row.model for row in outputs.results if row.dataset == name}
        row = {"Dataset": Cell(name), "Kind": _text(outputs.kinds[name]), "Models": count(len(scored))}
        if record := records.get(name):
            row |= {"Format": _text(record.format), "Alignment": _text(record.align)}
            row |= {_heading(key): count(value) for key, value in record.counts.items()}
            row["No face found"] = count(
                len(record.failed_to_enrol) or NAN, hover=", ".join(record.failed_to_enrol[:20])
            )
            row |= {"Fingerprint": _hash(record.fingerprint), "Notes": _text(" ".join(record.notes))}
        rows.append(row)
    return _table("Datasets", "The counterpart of the benchmark paper's Table 1.", rows)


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
    columns = list(
        dict.fromkeys(name for row in rows for name, cell in row.items() if cell.text != Cell().text)
    )
    return Table(
        title.lower(), title, caption, columns, [[row.get(name, Cell()) for name in columns] for row in rows]
    )


def _heading(key: str) -> str:
    return key.replace("non_", "non-").replace("_", " ").capitalize()


def _text(text: str | None) -> Cell:
    return Cell(text) if text else Cell()


def _hash(digest: str) -> Cell:
    return _text(digest[:_SHORT_HASH])._replace(hover=digest)
