"""Joins a study's own scores to the shipped ones, so that a verdict needs no real faces."""

from collections.abc import Mapping

import pandas as pd

from facegauge import published
from facegauge.analysis import calls
from facegauge_common.analyzer_api import Analyzer, name_key
from facegauge_common.errors import InvalidInputError, did_you_mean, some_of

_SHIPPED = "published/"


def check_borrowing(convention: str, published_names: Mapping[str, str]) -> None:
    """What can be refused before any model runs. `published_names` maps models to their shipped names."""
    if convention != published.CONVENTION:
        raise InvalidInputError(
            f"The published results follow the convention {published.CONVENTION}, so scores under "
            f"{convention or 'an unstated one'} cannot be set beside them. "
            f"Use `convention: {published.CONVENTION}`."
        )
    known = set(published.results()["model"])
    claimed: dict[str, str] = {}
    for model, name in published_names.items():
        if name and name not in known:
            raise InvalidInputError(
                f"{model} has the published_name '{name}', which the published results lack."
                f"{did_you_mean(name, known)}"
            )
        if name and claimed.setdefault(name, model) != model:
            raise InvalidInputError(
                f"{claimed[name]} and {model} both have the published_name '{name}', which would count one "
                "model twice. Remove one of them."
            )
    if not claimed:
        raise InvalidInputError(
            "The published results have none of the study's models. Add some from `facegauge models list`."
        )


def borrow_real_results(
    results: pd.DataFrame, published_names: Mapping[str, str], analyzer: Analyzer
) -> tuple[pd.DataFrame, list[str]]:
    """The results with each model's shipped scores on the real datasets added, and warnings.

    Added rows have `source` "published". A model's own scores on a real dataset replace the shipped ones.
    """
    if results.empty:
        return results, []
    for convention in results["convention"].unique():
        check_borrowing(convention, published_names)
    shipped, models = published.results(), set(results["model"])
    names = {model: name for model, name in published_names.items() if name and model in models}
    unpaired, warnings = unpairable(results, shipped, names, analyzer)
    if strangers := sorted(models - names.keys()):
        warnings.append(f"The published results have no real scores for {some_of(strangers)}.")

    own_name = {name: model for model, name in names.items() if model not in unpaired}
    spelling = {name_key(name): name for name in results["dataset"].unique()}
    rows = shipped[(shipped["kind"] == "real") & shipped["model"].isin(own_name)]
    rows = rows.assign(
        model=rows["model"].map(own_name),
        dataset=[spelling.get(name_key(name), name) for name in rows["dataset"]],
    )
    if clash := sorted(set(rows["dataset"]) & set(results.loc[results["kind"] != "real", "dataset"])):
        raise InvalidInputError(
            f"The synthetic dataset {clash[0]} has the name of a published real one. Rename it."
        )
    cell = ["model", "dataset"]
    rows = rows[~pd.MultiIndex.from_frame(rows[cell]).isin(pd.MultiIndex.from_frame(results[cell]))]

    joined = pd.concat([results.assign(source="measured"), rows], ignore_index=True)
    for column in ("family", "trained_on"):
        joined[column] = (
            joined[column].mask(joined[column] == "").groupby(joined["model"]).transform("first").fillna("")
        )
    return joined, warnings


def unpairable(
    own: pd.DataFrame, shipped: pd.DataFrame, names: Mapping[str, str], analyzer: Analyzer
) -> tuple[set[str], list[str]]:
    """The models whose own and shipped scores cannot be of the same working model, and a warning for each."""
    # Screened together, so that the shipped models show how hard a dataset is that both have.
    spelling = {name_key(name): name for name in shipped["dataset"].unique()}
    distinct = own["dataset"].map(name_key).nunique() == own["dataset"].nunique()
    datasets = [spelling.get(name_key(name), name) if distinct else name for name in own["dataset"]]
    both = pd.concat([own.assign(dataset=datasets), shipped.assign(model=_SHIPPED + shipped["model"])])
    health = calls.screen(analyzer, both.drop_duplicates(["model", "dataset", "metric"]))
    status = dict(zip(health["model"], health["status"], strict=True))

    unpaired, warnings = set(), []
    for model, name in sorted(names.items()):
        if status[_SHIPPED + name] == "near_chance":
            unpaired.add(model)
            warnings.append(
                f"The published scores of {name} are near chance, as a wrongly loaded model's are, so they "
                f"are not joined to your scores of {model}."
            )
        elif status.get(model) == "near_chance":
            unpaired.add(model)
            warnings.append(
                f"Your scores of {model} are near chance, so they are not joined to the published scores of "
                f"{name}, which works. Check its colour order, input scaling and weights."
            )
    if doubtful := sorted(model for model in names.keys() - unpaired if status.get(model) == "unchecked"):
        warnings.append(
            f"Your datasets are too hard to show whether {some_of(doubtful)} loaded correctly. The published "
            "scores were joined to yours on trust: add an easier dataset to check."
        )
    return unpaired, warnings
