"""A whole sweep, its comparison and its report."""

import shutil
from pathlib import Path
from statistics import fmean

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import facegauge
from facegauge.demo.faces import write_faces
from facegauge.record import DatasetRecord
from facegauge.report.content import Figure, Table, Views
from facegauge.report.export import export_page
from facegauge.report.rows import where
from facegauge.tables import write_table
from facegauge.training import comparison, records
from facegauge.training.recipe import Method
from facegauge.training.records import PartRecord, RunRecord, SetRecord, SweepRecord
from facegauge.training.reference import reference_rows
from facegauge.training.report.page import training_page
from facegauge_embedder.card import read_card
from tests.deploy.tools import ROOT


def run_sweep(folder, identities, unseen, epochs):
    write_faces(folder / "rich", seed=1, identities=identities, images_each=8)
    write_faces(folder / "poor", seed=2, identities=identities, images_each=8, diversity=0.1)
    write_faces(folder / "unseen", seed=3, identities=unseen, images_each=4)
    (folder / "judged").mkdir()
    (folder / "judged/verdicts.csv").write_text("dataset,spearman\nPoor,0.4\n")
    recipe = {
        "backbone": "small",
        "embedding_size": 64,
        "batch_size": 32,
        "scale": 16,
        "learning_rate": 0.05,
        "augment": ["flip"],
        "epochs": epochs,
        "seeds": [0, 1],
        "datasets": [
            {"name": "poor", "kind": "synthetic", "path": str(folder / "poor")},
            {"name": "rich", "kind": "real", "path": str(folder / "rich")},
        ],
        "benchmarks": [
            {"name": "unseen", "kind": "real", "path": str(folder / "unseen"), "sample": 12 * unseen}
        ],
        "judged_in": [str(folder / "judged")],
    }
    return facegauge.train(recipe, folder / "out", progress=False)


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sweep")
    return run_sweep(folder, identities=32, unseen=50, epochs=3), folder / "out"


def exhibits(out):
    found = {}
    for block in (block for section in training_page(out).sections for block in section.blocks):
        exhibit = next(iter(block.exhibits.values())) if isinstance(block, Views) else block
        if isinstance(exhibit, Table | Figure):
            found[exhibit.name] = exhibit
    return found


def assert_the_richer_set_wins(result):
    averages = result.scores.query("metric == 'average'").set_index("training_set")
    assert averages["seeds"].tolist() == [2, 2]
    assert averages.loc["rich", "min"] > averages.loc["poor", "max"]


def test_the_richer_set_ranks_higher_with_every_seed(sweep):
    assert_the_richer_set_wins(sweep[0])


def test_the_report_has_every_part(sweep, tmp_path):
    _, out = sweep
    found = exhibits(out)
    assert [row[0].text for row in found["pairs"].rows] == ["rich", "poor"]
    assert all(row[-1].detail.startswith("±") for row in found["pairs"].rows)
    ((name, gap),) = found["gaps-pairs"].rows
    assert name.text == "poor"
    assert gap.low < gap.value < min(gap.high, 0)
    assert [len(plot.series) for plot in (*found["roc"].plots, *found["training"].plots)] == [2, 2, 2]
    assert [len(found[name].rows) for name in ("paper-pairs", "paper-templates")] == [16, 12]
    here, in_the_paper = (plot.series[0] for plot in found["two-uses"].plots)
    assert (here.labels, here.x) == (("poor",), (0.4,))
    assert dict(zip(in_the_paper.labels, in_the_paper.x, strict=True))["Vec2Face"] == pytest.approx(
        0.85, abs=0.01
    )
    assert "rich trains the best model" in (out / "report.html").read_text()


def test_validation_ends_at_the_study_runners_figure(sweep):
    result, out = sweep
    for row in result.results.query("metric == 'accuracy'").itertuples():
        history = pd.read_csv(out / "runs" / row.model / "history.csv").query("metric == 'accuracy'")
        assert history["epoch"].tolist() == [0, 1, 2, 3]
        assert history["value"].iloc[-1] == pytest.approx(row.value, abs=0.005)


def test_a_card_records_its_data_and_recipe_and_seeds_differ(sweep):
    result, out = sweep
    first, second = (read_card(out / f"models/rich.seed{seed}.yaml") for seed in (0, 1))
    assert (first.trained_on, int(second.training["seed"])) == ("rich", 1)
    assert Method(**first.training["recipe"]).settings == result.record.settings
    (data,) = first.training["data"]
    assert (int(data["identities"]), int(data["images"])) == (32, 256)
    assert first.sha256 != second.sha256


def test_a_gap_has_welchs_interval():
    first, second = np.array([0.91, 0.93, 0.925]), np.array([0.95, 0.951])
    interval = stats.ttest_ind(first, second, equal_var=False).confidence_interval()
    assert comparison.difference(first, second) == pytest.approx((first.mean() - 0.9505, *interval))
    assert np.isnan(comparison.difference(first, second[:1])[1:]).all()


@pytest.fixture
def as_in_the_paper(tmp_path):
    """A folder with the paper's own figures for two sets, and a third whose model failed on CFP-FP."""
    names = {"DCFace": "mine", "CASIA-WebFace": "casia", "SynFace": "partial"}
    rows = [
        (f"{names[row.training_set]}.seed0", row.benchmark, row.metric, row.value)
        for row in reference_rows()
        if row.training_set in names and (row.training_set, row.benchmark) != ("SynFace", "CFP-FP")
    ]
    # IJB has ranks too, which the paper's table leaves out.
    results = pd.DataFrame([*rows, ("mine.seed0", "IJB-C", "rank1", 0.9)])
    results.columns = ["model", "dataset", "metric", "value"]
    part = PartRecord(name="", images=9, identities=3, align="none", fingerprint="")
    same = {"seed": 0, "settings": {}, "data_fingerprint": "", "status": "finished", "seconds": 1}
    benchmarks = results["dataset"].unique()
    record = SweepRecord(
        recipe={"seeds": [0], "benchmarks": [{"name": name} for name in benchmarks]},
        settings=Method().settings,
        sets=[
            SetRecord(name=n, kind="real" if n == "casia" else "synthetic", parts=[part])
            for n in names.values()
        ],
        runs=[RunRecord(model=f"{name}.seed0", training_set=name, **same) for name in names.values()],
        datasets=[
            DatasetRecord(
                name=name, kind="real", format="", fingerprint="", align="", comparable=name != "IJB-B"
            )
            for name in benchmarks
        ],
        evaluated=True,
    )
    values = comparison.headline_values(results, record)
    write_table(comparison.scores_over_seeds(values, record), tmp_path / "scores.csv")
    write_table(comparison.gaps_to_real(values, record), tmp_path / "gaps.csv")
    records.store(record, tmp_path / records.SWEEP_FILE)
    return tmp_path


def test_the_papers_figures_give_its_printed_averages_and_gaps(as_in_the_paper):
    def last_column(name):
        return {row[0].text: row[-1].text for row in exhibits(as_in_the_paper)[name].rows}

    assert last_column("pairs") == {"casia": "94.74", "mine": "92.89", "partial": "\N{EN DASH}"}
    assert last_column("templates")["mine"] == "69.34"
    assert last_column("gaps-pairs")["mine"] == "\N{MINUS SIGN}1.85"
    assert last_column("gaps-templates")["mine"] == "\N{MINUS SIGN}3.27"
    beside = last_column("paper-pairs")
    assert (beside["WebFace4M"], beside["VariFace"], beside["SynFace"]) == ("97.28", "94.91", "66.75")
    assert list(beside).index("mine") == list(beside).index("DCFace") + 1
    assert "partial" not in beside


def test_a_benchmark_that_is_not_official_is_not_set_beside_the_paper(as_in_the_paper):
    table = exhibits(as_in_the_paper)["paper-templates"]
    assert not any("IJB-B" in column for column in table.columns)
    rest = where(reference_rows(), table="templates", training_set="WebFace4M")[1:]
    assert table.rows[0][-1].value == pytest.approx(fmean(row.value for row in rest))


@pytest.mark.slow
def test_the_richer_set_wins_a_larger_sweep_clearly(tmp_path):
    result = run_sweep(tmp_path, identities=120, unseen=150, epochs=6)
    print(result.summary(), result.gaps, sep="\n")
    assert_the_richer_set_wins(result)
    assert result.gaps["gap"].max() < -0.05
    assert export_page(training_page(tmp_path / "out"), tmp_path / "export")


@pytest.mark.slow
def test_a_small_network_learns_real_faces_that_it_has_not_seen(test_data, tmp_path):
    (tmp_path / "data").mkdir()
    for name in ("faces/lfw_112.zip", "protocols/lfw_pairs.txt"):
        (tmp_path / "data" / Path(name).name).symlink_to(test_data / name)
    facegauge.train(shutil.copy(ROOT / "examples/training_cpu.yaml", tmp_path), tmp_path / "out")
    accuracy = pd.read_csv(tmp_path / "out/runs/LFW-train.seed0/history.csv").query("metric == 'accuracy'")
    assert accuracy["value"].iloc[-1] > accuracy["value"].iloc[0] + 0.08
