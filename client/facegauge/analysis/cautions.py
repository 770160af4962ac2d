"""The warnings that go with an analysis."""

from collections.abc import Iterator

import pandas as pd

from facegauge_common.errors import some_of

_FEW_FAMILIES = 5
_SCORES_TO_TELL_APART = 5


def cautions(
    results: pd.DataFrame,
    health: pd.DataFrame,
    agreement: pd.DataFrame,
    verdicts: pd.DataFrame,
    homes: pd.DataFrame,
) -> list[str]:
    return [
        *_about_models(health, homes),
        *_about_copies(results),
        *_about_gaps(results, agreement),
        *_about_verdicts(verdicts),
    ]


def _about_models(health: pd.DataFrame, homes: pd.DataFrame) -> Iterator[str]:
    for model, status, reason in health[["model", "status", "reason"]].to_numpy():
        if status == "near_chance":
            yield (
                f"{model} is left out of the healthy panel. {reason} Check its colour order, input scaling, "
                "alignment and weights."
            )
    if len(doubtful := health[health["status"] == "unchecked"]):
        unchecked, first_reason = doubtful["model"].tolist(), doubtful["reason"].iloc[0]
        yield (
            f"Whether {some_of(unchecked)} loaded correctly could not be checked, so the healthy panel keeps "
            f"{'them' if len(unchecked) > 1 else 'it'}. {unchecked[0]}: {first_reason} "
            "Check the colour order and input scaling, or add an easier dataset."
        )
    if cells := [
        f"{model} on {name}"
        for model, name in homes[homes["panel"] == "all"][["model", "dataset"]].to_numpy()
    ]:
        yield (
            f"Some models were tested on their own training set, which flatters them: {some_of(cells, 3)}. "
            "See home_advantage.csv, and the verdicts without those scores in verdicts.csv."
        )


def _about_copies(results: pd.DataFrame) -> Iterator[str]:
    real = results[results["kind"] == "real"].pivot(
        index="model", columns=["dataset", "metric"], values="value"
    )
    # Models that are perfect, or that have few scores, can be equal by chance.
    real = real[((real > 0) & (real < 1)).sum(axis=1) >= _SCORES_TO_TELL_APART]
    if copies := real.index[real.duplicated(keep=False)].tolist():
        yield (
            f"Some models have exactly the real scores of another: {some_of(copies, 6)}. A model that is "
            "counted twice makes the intervals too narrow, so remove the copies."
        )


def _about_gaps(results: pd.DataFrame, agreement: pd.DataFrame) -> Iterator[str]:
    scored = results[results["metric"].isin(agreement["metric"].unique())]
    models = scored["model"].nunique()
    fewest = scored.groupby(["dataset", "metric"])["model"].nunique().groupby("dataset").min()
    if gaps := [f"{name} ({count} of {models})" for name, count in fewest.items() if count < models]:
        yield (
            f"Some datasets lack the scores of some models: {some_of(gaps)}. Each comparison uses the models "
            "that have all of its scores, and its `models` column counts them."
        )
    everyone = agreement[agreement["panel"] == "all"]
    if len(undefined := everyone[everyone["undefined"] != ""]):
        metric, a, b, reason = undefined[["metric", "dataset_a", "dataset_b", "undefined"]].iloc[0]
        yield (
            f"{len(undefined):,} of {len(everyone):,} correlations are undefined, such as that of {metric} "
            f"on {a} and {b}: {reason}."
        )


def _about_verdicts(verdicts: pd.DataFrame) -> Iterator[str]:
    if len(verdicts) and (metric := verdicts["metric"].iloc[0]) != "accuracy":
        yield f"The verdicts rest on {metric}, because too few datasets have accuracy."
    for row in verdicts[verdicts["verdict"] == "substitute"].to_dict("records"):
        if row["verdict_no_home"] != "substitute":
            yield (
                f"{row['dataset']} is a substitute only if scores on a model's own training set count. "
                f"Without them it is {row['verdict_no_home']}."
            )
        if row["families"] < _FEW_FAMILIES:
            yield (
                f"The verdict on {row['dataset']} rests on fewer than {_FEW_FAMILIES} model families, and "
                "may not hold for other kinds of model."
            )
