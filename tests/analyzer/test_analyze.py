import pandas as pd
import pytest

import facegauge
from facegauge import connect
from facegauge.analysis.findings import analyze_results
from facegauge.record import Record, read_record, write_record
from facegauge_common.errors import InvalidInputError
from tests.analyzer.studies import noisy_columns, results_frame
from tests.processes import facegauge as command

STUDY = results_frame(noisy_columns(20, {"real 1": 0.1, "real 2": 0.1, "=close": 0.02, "far": 3}))


def written(analysis, out):
    analysis.write(out)
    return {path.name: path.read_text() for path in out.iterdir()}


def test_the_files_depend_on_neither_the_transport_nor_the_row_order(analyzer_server, tmp_path):
    embedded = analyze_results(STUDY, connect.analyzer())
    remote = analyze_results(STUDY.sample(frac=1, random_state=0), connect.analyzer(analyzer_server.address))
    assert written(embedded, tmp_path / "a") == written(remote, tmp_path / "b")
    assert embedded.verdicts["verdict"].tolist() == ["substitute", "unsuitable"]
    assert "\n'=close,substitute," in (tmp_path / "a" / "verdicts.csv").read_text()


@pytest.mark.parametrize(
    "rows", ["value < 0", "model == 'm000'", "dataset == 'far'", "kind == 'real'", "kind == 'synthetic'"]
)
def test_a_thin_study_writes_every_file_and_claims_nothing(rows, tmp_path):
    whole = written(analyze_results(STUDY, connect.analyzer()), tmp_path / "whole")
    thin = analyze_results(STUDY.query(rows), connect.analyzer())
    headers = {name: text.split("\n")[0] for name, text in written(thin, tmp_path / "thin").items()}
    assert headers == {name: text.split("\n")[0] for name, text in whole.items()}
    assert set(thin.verdicts["verdict"]) <= {"inconclusive"}
    assert thin.summary().startswith("No ")


def test_without_accuracy_on_real_sets_the_verdict_rests_on_another_metric():
    errors = STUDY.assign(metric="eer", value=1 - STUDY["value"])
    analysis = facegauge.analyze(pd.concat([errors, STUDY.query("kind == 'synthetic'")]))
    best = analysis.verdicts.iloc[0]
    assert (best["metric"], best["verdict"], best["verdict_accuracy"]) == (
        "eer",
        "substitute",
        "inconclusive",
    )
    assert any("rest on eer" in warning for warning in analysis.warnings)


def test_a_missing_score_is_named_and_counted():
    analysis = facegauge.analyze(STUDY.iloc[:-1])
    assert analysis.verdicts["models"].tolist() == [20, 19]
    assert any("far (19 of 20)" in warning for warning in analysis.warnings)


def test_a_model_listed_twice_is_named():
    study = results_frame(noisy_columns(6, {f"real {number}": 0.1 for number in range(5)}))
    twice = pd.concat([study, study.query("model == 'm001'").assign(model="copy")])
    assert any("another: copy, m001." in warning for warning in facegauge.analyze(twice).warnings)


def test_the_published_study_from_the_command_line(tmp_path):
    done = command("analyze", "--published", "--out", tmp_path)
    assert "Vec2Face" in done.stdout
    assert "hsface300k is left out" in done.stderr
    agreement = pd.read_csv(tmp_path / "agreement.csv")
    assert agreement.groupby(["panel", "metric"]).size().to_dict() == {
        (panel, metric): 136 if metric == "accuracy" else 171
        for panel in ("all", "healthy")
        for metric in ("accuracy", "eer", "fmr100", "fmr1000", "zerofmr")
    }
    assert len(pd.read_csv(tmp_path / "fid.csv")) == 136
    assert "MIT" in read_record(tmp_path).credits[0]
    assert "Vec2Face" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_the_command_needs_input(tmp_path):
    assert "--published" in command("analyze", "--out", tmp_path, expect=2).stderr
    assert "does not exist" in command("analyze", tmp_path / "no.csv", "--out", tmp_path, expect=2).stderr


@pytest.fixture
def run_folder(tmp_path):
    STUDY.to_csv(tmp_path / "results.csv", index=False)
    (tmp_path / "fid.csv").write_text("dataset_a,dataset_b,fid\nreal 1,far,12.5\n")
    record = Record(
        seed=5, study={"seed": 5}, warnings=["The run's.", "Old."], analysis={"warnings": ["Old."]}
    )
    write_record(record, tmp_path)
    return tmp_path


def test_analysing_a_run_in_its_own_folder_keeps_the_run(run_folder):
    kept = {name: (run_folder / name).read_bytes() for name in ("results.csv", "fid.csv")}
    facegauge.analyze(run_folder / "results.csv", out=run_folder, margin=0.1)
    assert {name: (run_folder / name).read_bytes() for name in kept} == kept
    record = read_record(run_folder)
    assert (record.study, record.warnings) == ({"seed": 5}, ["The run's."])
    assert (record.analysis["seed"], record.analysis["margin"]) == (5, 0.1)
    assert set(pd.read_csv(run_folder / "verdicts.csv")["margin"]) == {0.1}


def test_results_that_cannot_be_made_again_are_never_overwritten(run_folder):
    before = (run_folder / "results.csv").read_bytes()
    for sources in ([STUDY.iloc[:30]], [run_folder / "results.csv", STUDY]):
        with pytest.raises(InvalidInputError, match="would overwrite"):
            facegauge.analyze(*sources, out=run_folder)
    (run_folder / "study.json").unlink()
    with pytest.raises(InvalidInputError, match="would overwrite"):
        facegauge.analyze(STUDY.iloc[:30], out=run_folder)
    assert (run_folder / "results.csv").read_bytes() == before


def test_a_second_analysis_leaves_nothing_of_the_first(tmp_path):
    facegauge.analyze(STUDY, out=tmp_path)
    facegauge.analyze(STUDY.query("kind == 'real'"), out=tmp_path)
    assert [path.name for path in tmp_path.glob("*.csv") if "close" in path.read_text()] == []
