"""Reads results tables, and joins several into one without contradictions."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from facegauge.tables import Table, parse_table, read_table
from facegauge_common.analyzer_api import name_key
from facegauge_common.conventions import Convention
from facegauge_common.errors import InvalidInputError, did_you_mean
from facegauge_common.metric_names import METRICS

Source = str | Path | pd.DataFrame

REQUIRED = ["model", "dataset", "kind", "metric", "value"]
_TEXT = ["family", "trained_on", "convention"]
_CELL = ["model", "dataset", "metric"]
_ALIASES = {"training_data": "trained_on", "score": "value", "benchmark": "dataset"}
_METRIC_SPELLINGS = {
    "acc": "accuracy",
    **{name_key(metric.label): name for name, metric in METRICS.items()},
    **{name_key(name.replace("@", "@far")): name for name in METRICS},
    **{name_key(name): name for name in METRICS},
}
_KINDS = {"real": "real", "synthetic": "synthetic", "synth": "synthetic"}
# Two tables that print one score to different numbers of digits do not contradict each other.
_SAME_SCORE = 1e-6


def read_results(source: Source, warnings: list[str]) -> pd.DataFrame:
    """The columns of results.csv with rates as fractions, and `origin`, which says where each row is from."""
    if isinstance(source, pd.DataFrame):
        table = parse_table(source.to_csv(index=False), "The DataFrame", REQUIRED, _ALIASES)
    else:
        table = read_table(Path(source), REQUIRED, _ALIASES)
    results = pd.DataFrame({name: table.text(name).str.normalize("NFC") for name in ("model", "dataset")})
    results["kind"] = _choice(table, "kind", _KINDS)
    results["metric"] = _choice(table, "metric", _METRIC_SPELLINGS)
    results["value"] = table.numbers("value", allow_missing=True)
    for name in _TEXT:
        results[name] = table.text(name, allow_missing=True) if name in table else ""
    if "convention" in table:
        results["convention"] = _choice(
            table, "convention", {"": "", **{each: each.value for each in Convention}}
        )
    rates = ["value"]
    for name in ("low", "high"):
        if name in table:
            results[name] = table.numbers(name, allow_missing=True)
            rates.append(name)
    if "source" in table:
        results["source"] = table.text("source", allow_missing=True)

    if _in_percent(table, results):
        warnings.append(f"{table.source} has values above 1, so all of its values were read as percent.")
        for name in rates:
            results.loc[~table.cells[name].str.endswith("%"), name] /= 100
    if (wrong := (results["value"] < 0) | (results["value"] > 1)).any():
        raise table.error("value", wrong, "is not a rate. Write a fraction from 0 to 1, or a percentage.")
    results[rates] = results[rates].round(12)
    results["origin"] = [f"{table.source}, line {line}" for line in results.index]
    if results["value"].isna().all():
        raise InvalidInputError(
            f"{table.source} has no scores. Add a row for each model, dataset and metric."
        )
    return results.dropna(subset="value")


def _choice(table: Table, column: str, spellings: dict[str, str]) -> "pd.Series[str]":
    cells = table.cells[column]
    # Spreadsheets and printf write 1e-4 as 1E-04.
    chosen = cells.map(
        {cell: spellings.get(re.sub(r"e0(?=\d)", "e", name_key(cell))) for cell in cells.unique()}
    )
    if (wrong := chosen.isna()).any():
        choices = list(dict.fromkeys(filter(None, spellings.values())))
        hint = did_you_mean(cells[wrong].iloc[0], choices) or f" Use one of: {', '.join(choices)}."
        raise table.error(column, wrong, f"is not known.{hint}")
    return chosen


def _in_percent(table: Table, results: pd.DataFrame) -> bool:
    """Whether values with no percent sign are percentages. A table that may mix the two units is refused."""
    bare = results["value"].where(~table.cells["value"].str.endswith("%"))
    if not (bare > 1).any():
        return False
    if (bare > 100).any():
        raise table.error(
            "value", bare > 100, "is not a rate. Write a fraction from 0 to 1, or a percentage."
        )
    metrics = results["metric"]
    ranks_models = metrics.map({name: metric.ranks_models for name, metric in METRICS.items()})
    doubtful = metrics.isin(["accuracy", "auc"]) & (bare <= 1)
    for column in _CELL:
        doubtful |= ranks_models & (bare > 0) & (bare.groupby(results[column]).transform("max") <= 1)
    if doubtful.any():
        percent = bare[bare > 1]
        raise table.error(
            "value",
            doubtful,
            f"may be a fraction, but {percent.iloc[0]:g} on line {percent.index[0]} is a percentage. "
            "Use fractions throughout, or put % after each percentage.",
        )
    return True


def same_spellings(tables: Sequence[pd.DataFrame], warnings: list[str]) -> list[pd.DataFrame]:
    """The tables with one spelling for each model and dataset: that of the first table that has it."""
    rows = pd.concat([table[_CELL].assign(table=number) for number, table in enumerate(tables)])
    spellings = {
        "model": _spellings(rows, "model", str.casefold, warnings),
        "dataset": _spellings(rows, "dataset", name_key, warnings),
    }
    return [table.replace(spellings) for table in tables]


def _spellings(
    rows: pd.DataFrame, column: str, key: Callable[[str], str], warnings: list[str]
) -> dict[str, str]:
    others = [name for name in _CELL if name != column]
    spellings = {}
    for _, alike in rows.groupby(rows[column].map(key).to_numpy()):
        if alike[column].nunique() == 1:
            continue
        # A table that scores both names on the same thing means two different things by them.
        if alike.drop_duplicates().duplicated([*others, "table"]).any():
            continue
        counts = alike.groupby(["table", column]).size().reset_index(name="rows")
        kept, *dropped = counts.sort_values(["table", "rows", column], ascending=[True, False, True])[
            column
        ].unique()
        spellings.update(dict.fromkeys(dropped, kept))
        warnings += [f"The {column} '{name}' was taken to be '{kept}'." for name in dropped]
    return spellings


def combine(tables: Sequence[pd.DataFrame], warnings: list[str]) -> pd.DataFrame:
    """One sorted table with each score once, and one convention."""
    results = pd.concat(tables, ignore_index=True)
    conventions = results[results["convention"] != ""].drop_duplicates("convention")
    if len(conventions) > 1:
        raise InvalidInputError(
            f"Scores under different conventions cannot be compared: {_both(conventions, 'convention')}. "
            "Measure them all under one, with `facegauge run --convention` or the study's `convention:`."
        )
    if len(conventions) and (unstated := results["convention"] == "").any():
        warnings.append(
            f"{unstated.sum():,} scores state no convention, and were taken to follow the others' "
            f"({conventions['convention'].iloc[0]}). They are comparable only if they do."
        )
    for owner, column in (("dataset", "kind"), ("model", "family"), ("model", "trained_on")):
        results[column] = _one_for_each(results, owner, column)

    scores = results.groupby(_CELL)["value"]
    if (differs := scores.transform("max") - scores.transform("min") > _SAME_SCORE).any():
        model, dataset, metric = cell = results.loc[differs, _CELL].iloc[0]
        rows = results[(results[_CELL] == cell).all(axis=1)].drop_duplicates("value")
        raise InvalidInputError(
            f"{model} has two values of {metric} on {dataset}: {_both(rows, 'value')}. "
            "Remove one, or give the models different names."
        )
    return (
        results.sort_values([*_CELL, "value"])
        .drop_duplicates(_CELL, ignore_index=True)
        .drop(columns="origin")
    )


def _one_for_each(results: pd.DataFrame, owner: str, column: str) -> "pd.Series[str]":
    stated = results[results[column] != ""].sort_values(column)
    stated = stated[~pd.concat([stated[owner], stated[column].map(name_key)], axis=1).duplicated()]
    if (twice := stated.duplicated(owner)).any():
        name = stated[owner].iloc[int(np.argmax(twice))]
        both = _both(stated[stated[owner] == name], column)
        raise InvalidInputError(f"The {owner} {name} has two values of {column}: {both}. Use one.")
    values = dict(zip(stated[owner], stated[column], strict=True))
    return results[owner].map(lambda name: values.get(name, ""))


def _both(rows: pd.DataFrame, column: str) -> str:
    return " and ".join(
        f"{value} ({origin})" for value, origin in rows[[column, "origin"]].head(2).to_numpy()
    )
