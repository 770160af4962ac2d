"""The benchmark paper's study, with every name changed so that no rule can depend on one.

printed_tables.csv has the cells of the paper's Tables 3, 4 and 7.
"""

from pathlib import Path

import pandas as pd
import pytest

from facegauge import connect, published
from facegauge.analysis.findings import analyze_results
from tests.analyzer.studies import BROKEN

PRINTED = pd.read_csv(Path(__file__).with_name("printed_tables.csv"))
NAMED = ["model", "dataset", "family", "trained_on"]


@pytest.fixture(scope="module")
def found():
    """Each table of the analysis, by name, with the original names put back."""
    results = published.results()
    names = sorted(set(results[NAMED].to_numpy().ravel()), key=lambda name: name[::-1])
    disguise = {name: f"x{number:02}" for number, name in enumerate(names)}
    results[NAMED] = results[NAMED].map(disguise.get)
    analysis = analyze_results(results, connect.analyzer())
    tables = {name: each for name, each in vars(analysis).items() if isinstance(each, pd.DataFrame)}
    original = {alias: name for name, alias in disguise.items()}
    return {
        name: each.map(lambda cell: original.get(cell, cell) if isinstance(cell, str) else cell)
        for name, each in (tables | analysis.paper_tables).items()
    }


def cells(found, name, panel, metric="accuracy"):
    return found[name].query("panel == @panel and metric == @metric").set_index("dataset")


@pytest.mark.parametrize(("number", "name"), [(3, "table3_pearson"), (4, "table4_spearman")])
def test_tables_3_and_4_to_the_printed_digits(found, number, name):
    ours, printed = (
        found[name].query("panel == 'all'").set_index("dataset"),
        PRINTED[PRINTED["table"] == number],
    )
    assert len(printed) == 60
    assert [round(ours.loc[row, column], 2) for row, column in printed[["row", "column"]].to_numpy()] == list(
        printed["printed"]
    )


def test_table_7_to_the_printed_digits_but_for_one_cell_rounded_twice(found):
    ours = {}
    for row in found["table7_mae"].query("panel == 'all'").itertuples():
        ours[f"{row.metric} {row.dataset}", row.real_dataset] = row.mae
        ours[f"{row.metric} {row.dataset}", "mean"] = row.mean_mae
    printed = PRINTED[PRINTED["table"] == 7][["row", "column", "printed"]].to_numpy()
    misses = sorted(abs(ours[row, column] - value) for row, column, value in printed)
    assert len(misses) == 76
    assert misses[-2] <= 0.0005 + 1e-12 < misses[-1] < 0.00056


@pytest.mark.parametrize(
    ("dataset", "expected"),
    [
        ("MorphFace", [0.895, 0.788, 0.914, 0.884]),
        ("Vec2Face", [0.895, 0.775, 0.900, 0.904]),
        ("LFW", [0.935, 0.764, 0.908, 0.899]),
        ("IJB-C", [0.932, 0.740, 0.940, 0.943]),
    ],
)
def test_table_6_as_it_should_read(found, dataset, expected):
    metrics = ["eer", "zerofmr", "fmr100", "fmr1000"]
    ours = [cells(found, "table6_spearman", "all", metric).loc[dataset, "spearman"] for metric in metrics]
    assert ours == pytest.approx(expected, abs=6e-4)


def test_the_three_broken_models_are_found(found):
    assert set(found["model_health"].query("status != 'healthy'")["model"]) == BROKEN
    assert set(found["model_health"]["status"]) == {"healthy", "near_chance"}


@pytest.mark.parametrize(
    ("dataset", "prefix", "expected"),
    [
        ("Vec2Face", "real_", [0.965, 0.90, 0.94, 0.91]),
        ("Vec2Face", "", [0.98, 0.86, 0.90, 0.85]),
        ("MorphFace", "", [0.98, 0.91, 0.87, 0.81]),
        ("CemiFace", "", [0.96, 0.64, 0.61, 0.42]),
        ("SynMulti-PIE", "", [0.83, -0.73, 0.01, -0.48]),
    ],
)
def test_the_broken_models_inflate_the_agreement(found, dataset, prefix, expected):
    ours = [
        cells(found, "verdict_details", panel).loc[dataset, prefix + figure]
        for figure in ("pearson", "spearman")
        for panel in ("all", "healthy")
    ]
    assert ours == pytest.approx(expected, abs=0.005)


def test_leaving_out_one_model_does_not_show_them(found):
    without_one = cells(found, "leave_out", "all").query("unit == 'model'").loc["SynMulti-PIE", "pearson"]
    assert len(without_one) == 24
    assert without_one.min() > 0.7


def test_the_verdicts(found):
    verdicts = found["verdicts"].set_index("dataset")
    assert verdicts["verdict"].head(2).to_dict() == {"Vec2Face": "inconclusive", "MorphFace": "inconclusive"}
    assert verdicts.loc["ControlFace10k", "verdict"] == "unsuitable"
    assert verdicts["rank"].tolist() == list(range(1, 13))
    assert not verdicts["paper_criteria_met"].any()
    assert not cells(found, "agreement_summary", "all").query("kind == 'synthetic'")["high_correlation"].any()


def test_the_intervals_with_all_models(found):
    bounds = cells(found, "verdict_details", "all")[["by_model_low", "by_model_high"]]
    assert bounds.loc["Vec2Face"].tolist() == pytest.approx([-0.14, 0.01], abs=0.015)
    assert bounds.loc["MorphFace"].tolist() == pytest.approx([-0.21, 0.00], abs=0.015)
    # The paper has 0.76, from resamples that were not ranked again.
    assert cells(found, "agreement_summary", "all").loc["Vec2Face", "spearman_min_low"] == pytest.approx(
        0.66, abs=0.02
    )


def test_the_home_advantage(found):
    winners = cells(found, "home_advantage", "all").query("home_rank == 1")
    assert set(winners.index) == {"HyperFace", "IDiff-Face", "Langevin-DisCo", "SFace2"}
    assert (winners["real_rank"].min(), winners["real_rank"].max()) == (16, 21)
    verdicts = found["verdicts"].set_index("dataset").loc[winners.index]
    assert (verdicts["models_no_home"] < verdicts["models"]).all()
    assert (verdicts["spearman_no_home"] > verdicts["spearman"]).all()
