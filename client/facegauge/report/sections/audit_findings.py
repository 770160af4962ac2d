"""The plainest of the audit's single findings, by name."""

from collections.abc import Callable, Iterator
from functools import partial

from facegauge.report.cells import Cell, count, number, percent
from facegauge.report.content import Block, Table, views
from facegauge.report.outputs import Outputs
from facegauge.report.rows import Row, read_rows, where

_SHOWN = 10


def blocks(outputs: Outputs) -> Iterator[Block]:
    menu = {name: name for name in outputs.datasets}

    def by_dataset(table: Callable[[list[Row]], Table], rows: list[Row]) -> Iterator[Block]:
        return views(partial(_of_dataset, table, rows), dataset=menu)

    folder, figures = outputs.folder, "similarity threshold"
    yield from _leakage(outputs)
    yield from by_dataset(
        _nearest,
        read_rows(
            folder / "audit_nearest.csv",
            "dataset identity reference nearest",
            numbers=figures,
            flags="leaked",
        ),
    )
    yield from by_dataset(
        _duplicates,
        read_rows(folder / "audit_duplicates.csv", "dataset identity_a identity_b", numbers=figures),
    )
    yield from by_dataset(
        _suspects,
        read_rows(
            folder / "audit_label_errors.csv", "dataset left right", numbers="pair margin", flags="mated"
        ),
    )


def _of_dataset(table: Callable[[list[Row]], Table], rows: list[Row], dataset: str) -> Table | None:
    return table(own) if (own := where(rows, dataset=dataset)) else None


def _leakage(outputs: Outputs) -> Iterator[Table]:
    rows = read_rows(
        outputs.folder / "audit_leakage.csv",
        "dataset reference",
        numbers="leaked threshold sensitivity max_similarity",
    )
    references = list(dict.fromkeys(row.reference for row in rows))
    cells = {(row.dataset, row.reference): _leaked(row) for row in rows}
    if len(references) > 1:
        yield Table(
            "audit-leakage",
            "Leaked identities, by reference set",
            "The highest similarity, and the threshold above which two identities count as one person.",
            ["Dataset", *references],
            [
                [Cell(name), *(cells.get((name, reference), Cell()) for reference in references)]
                for name in outputs.datasets
                if where(rows, dataset=name)
            ],
        )


def _leaked(row: Row) -> Cell:
    cell = count(row.leaked, tone="doubtful" if row.leaked > 0 else "")
    return cell._replace(
        detail=f"{number(row.max_similarity).text} against {number(row.threshold).text}",
        hover=f"Finds about {percent(row.sensitivity, digits=0).text}% of true cases",
    )


def _nearest(rows: list[Row]) -> Table:
    return Table(
        "audit-nearest",
        f"The identities of {rows[0].dataset} that are nearest to a reference set",
        _all_in(rows, "audit_nearest.csv"),
        ["Identity", "Reference set", "Nearest identity", "Similarity", "Threshold", "Leaked"],
        [
            [
                *map(Cell, (row.identity, row.reference, row.nearest)),
                number(row.similarity),
                number(row.threshold),
                {True: Cell("yes", tone="doubtful"), False: Cell("no"), None: Cell()}[row.leaked],
            ]
            for row in rows[:_SHOWN]
        ],
    )


def _duplicates(rows: list[Row]) -> Table:
    return Table(
        "audit-duplicates",
        f"Near-duplicate identities in {rows[0].dataset}",
        f"Strangers rarely pass a similarity of {rows[0].threshold:.2f} in a set of this size, though twins "
        f"and close kin do. {_all_in(rows, 'audit_duplicates.csv')}",
        ["Identity", "Other identity", "Similarity"],
        [[Cell(row.identity_a), Cell(row.identity_b), number(row.similarity)] for row in rows[:_SHOWN]],
    )


def _suspects(rows: list[Row]) -> Table:
    return Table(
        "audit-label-errors",
        f"Likely label errors in {rows[0].dataset}",
        "At a margin of 0, some model nearly agrees with the label. At 1, every model scores the pair like a "
        f"typical one of the other class. {_all_in(rows, 'audit_label_errors.csv')}",
        ["Pair", "First image", "Second image", "Label", "Margin"],
        [
            [
                count(row.pair),
                *map(Cell, (row.left, row.right, "mated" if row.mated else "non-mated")),
                number(row.margin),
            ]
            for row in rows[:_SHOWN]
        ],
    )


def _all_in(rows: list[Row], file: str) -> str:
    return f"These are the first {_SHOWN} of the {len(rows):,} in {file}." if len(rows) > _SHOWN else ""
