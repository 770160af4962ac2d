import json
import shutil

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import facegauge
from facegauge.report import write_report
from facegauge.report.study import study_page
from facegauge.tables import read_table
from tests.processes import facegauge as command
from tests.report import pages
from tests.report.pages import cells, exhibit, words


def test_the_published_study_opens_with_its_answer_and_limits(published):
    answer = study_page(published).sections[0]
    assert answer.blocks[0].text.startswith("No synthetic dataset is shown to stand in")
    assert "led by Vec2Face and MorphFace" in answer.blocks[0].text
    limits = words(answer.blocks[-1].blocks)
    assert "21 models" in limits
    assert "IJB-B and IJB-C have no accuracy" in limits
    assert all(name in limits for name in ("IResNet_R100_MS1MV2", "hsface10k", "hsface300k"))


def test_shipped_figures_are_credited(published_blocks):
    assert "Pawel Borsukiewicz, MIT licence" in words(published_blocks)


@pytest.mark.parametrize(
    ("view", "row", "column", "printed"),
    [
        (("mean-agreement", "Pearson's r", "All"), "MorphFace", "FMR100", "0.93"),
        (("mean-agreement", "Pearson's r", "All"), "Vec2Face", "Mean of four", "0.90"),
        (("mean-agreement", "Spearman's \N{GREEK SMALL LETTER RHO}", "All"), "DCFace", "FMR1000", "0.86"),
        (
            ("mean-agreement", "Spearman's \N{GREEK SMALL LETTER RHO}", "All"),
            "ControlFace10k",
            "Mean of four",
            "\N{MINUS SIGN}0.52",
        ),
        (("fid",), "Digi2Real", "CALFW", "93.0"),
        (("mean-absolute-error", "Accuracy", "All"), "MorphFace", "LFW", "4.5"),
        (("mean-absolute-error", "ZeroFMR", "All"), "Vec2Face", "Mean", "23.8"),
    ],
)
def test_tables_show_what_the_paper_prints(published_blocks, view, row, column, printed):
    assert cells(exhibit(published_blocks, *view))[row][column].text == printed


def test_heatmaps_and_rank_plots_agree_with_scipy(published, published_blocks):
    results = pd.read_csv(published / "results.csv").query("metric == 'eer'")
    eer = results.pivot(index="model", columns="dataset", values="value")
    eer = eer.drop(["IResNet_R100_MS1MV2", "hsface10k", "hsface300k"])
    for name, reference in (("spearman", stats.spearmanr), ("pearson", stats.pearsonr)):
        cell = cells(exhibit(published_blocks, name, "EER", "Healthy"))["HyperFace"]["LFW"]
        assert cell.value == pytest.approx(reference(eer["HyperFace"], eer["LFW"]).statistic)
        assert cell.low < cell.value < cell.high

    plot = exhibit(published_blocks, "ranks", "HyperFace", "EER").plots[-1]
    drawn = {
        name: (x, y) for each in plot.series for name, x, y in zip(each.labels, each.x, each.y, strict=False)
    }
    assert drawn == {name: (row["LFW"], row["HyperFace"]) for name, row in eer.rank().iterrows()}
    assert plot.series[-1].labels == ["hyperface_50k_stylegan"]


def test_near_chance_models_and_home_scores_are_marked(published_blocks):
    table = cells(exhibit(published_blocks, "scores"))
    assert table["hsface10k"]["Model"].marks
    assert not table["SwinFace"]["Model"].marks
    assert [name for name, cell in table["IDiffFace_CF50"].items() if cell.marks] == ["IDiff-Face"]


def test_the_best_error_rate_is_the_lowest(published_blocks):
    column = [row["CPLFW"] for row in cells(exhibit(published_blocks, "scores", "EER")).values()]
    assert {cell.value for cell in column if cell.bold} == {min(cell.value for cell in column)}


def test_failed_cells_are_in_the_answer_and_the_table(run_blocks):
    assert "6 cells failed" in words(run_blocks)
    for row in cells(exhibit(run_blocks, "scores")).values():
        assert row["damaged"].text == "failed"
        assert "id0000_0001.jpg" in row["damaged"].hover
        assert row["plain"].low <= row["plain"].value <= row["plain"].high


def test_differences_have_the_right_sign_and_significance(run, run_blocks):
    scores = cells(exhibit(run_blocks, "leaderboard", "plain"))
    table = cells(exhibit(run_blocks, "differences", "plain"))
    tests = read_table(run / "comparisons.csv", ["first", "second"])
    rows = zip(*map(tests.text, ("dataset", "metric", "first", "second", "significant")), strict=True)
    pairs = [(a, b, real == "True") for *cell, a, b, real in rows if cell == ["plain", "accuracy"]]
    assert len(pairs) == 15
    assert {significant for *_, significant in pairs} == {True, False}
    for first, second, significant in pairs:
        for a, b in ((first, second), (second, first)):
            expected = scores[a]["Accuracy (%)"].value - scores[b]["Accuracy (%)"].value
            assert table[a][b].value == pytest.approx(expected)
            assert table[a][b].bold == significant


def test_curves_agree_with_the_scores(run_blocks):
    model = pages.ODD_MODELS[2]
    roc, det = exhibit(run_blocks, "roc-det", "plain").plots
    assert roc.x.log and det.x.log and det.y.log
    (curve,) = [each for each in roc.series if each.name == model]
    tar = max(y for x, y in zip(curve.x, curve.y, strict=True) if x <= 0.01)
    assert 1 - tar == pytest.approx(
        cells(exhibit(run_blocks, "leaderboard", "plain"))[model]["FMR100 (%)"].value, abs=1e-4
    )

    (curve,) = [each for each in exhibit(run_blocks, "cmc", "search").plots[0].series if each.name == model]
    rank1 = cells(exhibit(run_blocks, "leaderboard", "search"))[model]["Rank-1 (%)"].value
    assert (curve.x[0], curve.y[0]) == pytest.approx((1, rank1), abs=1e-4)

    for series in exhibit(run_blocks, "distributions", model).plots[0].series:
        assert np.trapezoid(series.y, series.x) == pytest.approx(1, abs=0.15)


def test_fid_stands_beside_its_floor(run, run_blocks):
    row = pd.read_csv(run / "fid.csv").query("dataset_a == 'Model' and dataset_b == 'plain'").iloc[0]
    table = cells(exhibit(run_blocks, "fid", "Equal sizes"))
    assert table["plain"]["Model"].value == pytest.approx(row.fid_equal)
    assert table["plain"]["plain"].value == pytest.approx(row.floor_b)


@pytest.mark.parametrize(("models", "answer"), [(1, "The accuracy of "), (2, "the best accuracy on Model")])
def test_one_dataset_gives_a_plain_answer(small_study, tmp_path, models, answer):
    study = {"models": small_study["models"][:models], "datasets": small_study["datasets"][1:2]}
    best = (
        facegauge.run_study(study, tmp_path, progress=False).results.query("metric == 'accuracy'").value.max()
    )
    sections = {section.title: section.blocks for section in study_page(tmp_path).sections}
    assert answer in sections["Answer"][0].text
    assert f"{100 * best:.2f}%" in sections["Answer"][0].text
    assert not sections["Verdicts"] and not sections["Agreement"]


def test_a_study_in_which_everything_failed_says_so(small_study, tmp_path):
    study = {"models": small_study["models"][:1], "datasets": small_study["datasets"][-1:]}
    facegauge.run_study(study, tmp_path, progress=False)
    html = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "There are no scores" in html
    assert "id0000_0001.jpg" in html


def test_a_model_that_lacks_the_hard_set_is_not_called_the_best(tmp_path):
    rows = [
        ("a", "easy", 0.99),
        ("b", "easy", 0.98),
        ("b", "hard", 0.8),
        ("c", "easy", 0.9),
        ("c", "hard", 0.7),
    ]
    results = pd.DataFrame(rows, columns=["model", "dataset", "value"]).assign(kind="real", metric="accuracy")
    facegauge.analyze(results, out=tmp_path)
    answer = study_page(tmp_path).sections[0].blocks[0].text
    assert answer.startswith("b has the best mean accuracy on easy and hard: 89.00%. a lacks")


def test_a_substitute_is_named_with_the_metrics_that_it_does_not_pass(tmp_path):
    quality = np.linspace(0.9, 0.99, 16)
    columns = [(name, "real", quality, 1 - quality) for name in ("A", "B")]
    columns.append(("S", "synthetic", quality, 1 - quality[::-1]))
    results = pd.concat(
        pd.DataFrame(
            {
                "model": list("abcdefghijklmnop"),
                "dataset": name,
                "kind": kind,
                "metric": metric,
                "value": values,
            }
        )
        for name, kind, accuracy, error in columns
        for metric, values in (("accuracy", accuracy), ("fmr100", error))
    )
    facegauge.analyze(results, out=tmp_path)
    text = words(pages.blocks(tmp_path))
    assert text.startswith("S can stand in for the real benchmarks for ranking models by accuracy.")
    assert "It does not pass on FMR100." in text


def test_the_report_depends_on_its_folder_alone(run, tmp_path):
    copy = shutil.copytree(run, tmp_path / "copy", ignore=shutil.ignore_patterns("report.html"))
    assert write_report(copy).read_bytes() == (run / "report.html").read_bytes()


def test_a_folder_that_is_not_a_study_is_named(tmp_path):
    assert f"{tmp_path} has no study.json" in command("report", tmp_path, expect=2).stderr


def test_a_newer_format_is_refused_and_the_old_report_kept(run, tmp_path):
    copy = shutil.copytree(run, tmp_path / "copy")
    (copy / "study.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(facegauge.FacegaugeError, match="Upgrade"):
        write_report(copy)
    assert (copy / "report.html").read_bytes() == (run / "report.html").read_bytes()
