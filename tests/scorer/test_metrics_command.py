import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from typer.testing import CliRunner

from facegauge import connect, verification_metrics
from facegauge.cli.main import app
from facegauge.scoring.verification import verify
from facegauge_common.errors import InvalidInputError
from tests.processes import facegauge
from tests.scorer import brute_force

MATED = np.tile(np.repeat([True, False], 20), 10)
SCORES = np.random.default_rng(0).normal(0.3 * MATED, 0.12).round(4)
FRAME = pd.DataFrame({"label": MATED.astype(int), "score": SCORES})


@pytest.fixture
def metrics(tmp_path):
    def run(table, *options):
        path = tmp_path / "scores.csv"
        path.write_text(table if isinstance(table, str) else table.to_csv(index=False), encoding="utf-8")
        result = CliRunner().invoke(app, ["metrics", str(path), "--json", *options], catch_exceptions=False)
        return json.loads(result.stdout)

    return run


def test_the_command_prints_json_or_a_table(tmp_path, address_of):
    FRAME.to_csv(path := tmp_path / "scores.csv", index=False)
    remote = ["--scorer", address] if (address := address_of("scorer")) else []
    found = json.loads(facegauge("metrics", path, "--json", "--far", 0.05, *remote).stdout)
    assert found["auc"] == pytest.approx(roc_auc_score(MATED, SCORES))
    assert found["tar@5e-2"] == pytest.approx(1 - brute_force.fnmr_at(SCORES, MATED, 0.05))
    assert found["operating_points"]["fmr100"]["false_matches"] <= 2
    assert found["fmr1000"] is None
    text = facegauge("metrics", path, *remote).stdout
    assert all(part in text for part in (f"{found['eer']:.6f}", "cannot be resolved", "10 balanced folds"))


def test_distances_are_refused_with_their_cause(tmp_path):
    FRAME.assign(score=2 - 2 * SCORES).to_csv(path := tmp_path / "scores.csv", index=False)
    assert "distances" in facegauge("metrics", path, expect=2).stderr


def test_a_model_near_chance_gets_its_figures():
    scores = np.random.default_rng(0).normal(-0.25 * MATED)
    assert "below chance" in verification_metrics(MATED, scores).notes[-1]
    assert verify(connect.scorer(), -SCORES, MATED).metrics["auc"] < 0.1


def test_row_order_changes_nothing_not_even_the_intervals(metrics):
    assert metrics(FRAME.sample(frac=1, random_state=0)) == metrics(FRAME)


@pytest.mark.parametrize("convention", ["insightface", "borsukiewicz"])
def test_the_usual_blocks_match_the_published_tools(metrics, convention):
    expected = brute_force.fold_accuracies(SCORES, MATED, np.arange(400) // 40, convention)
    found = metrics(FRAME, "--convention", convention)
    assert (found["accuracy"], found["accuracy_std"]) == pytest.approx((np.mean(expected), np.std(expected)))


@pytest.mark.parametrize(
    "words",
    [
        ("TRUE", "False"),
        ("1.0", "0.0"),
        ("+1", "-1"),
        ("Genuine", "impostor"),
        ("mated", "Non-mated"),
        ("match", "no match"),
    ],
)
def test_labels_as_people_type_them(metrics, words):
    labels = np.where(MATED, *words)
    assert metrics(FRAME.assign(label=labels)) == metrics(FRAME)
    assert verification_metrics(labels, SCORES).metrics == verification_metrics(MATED, SCORES).metrics


def test_a_spreadsheets_file_reads_as_the_clean_one(metrics):
    saved = FRAME.set_axis(["Label", "Similarity"], axis=1).to_csv(index=False, sep=";", decimal=",")
    assert metrics(f"\N{BYTE ORDER MARK}My scores;\n;\n{saved};\n") == metrics(FRAME)


def test_folds_by_number_or_by_name_and_a_test_fold(metrics):
    folds = np.arange(400) // 200
    expected = brute_force.fold_accuracies(SCORES, MATED, folds, "exact")
    assert metrics(FRAME.assign(fold=np.array(["a", "b"])[folds]))["accuracy"] == pytest.approx(
        np.mean(expected)
    )
    found = metrics(FRAME.assign(fold=folds + 1.0, group="all"), "--test-fold", "2")
    assert found["accuracy"] == pytest.approx(expected[1])
    assert found["groups"]["rates"]["all"]["mated"] == 100


def test_identities_groups_and_failures(metrics):
    person, failed = np.arange(400) % 20, np.arange(400) == 0
    table = FRAME.assign(
        score=np.where(failed, np.nan, SCORES),
        failed=np.where(failed, "yes", ""),
        identity_a=person,
        identity_b=np.where(MATED, person, (person + 1) % 20),
        group=np.where(person < 5, "young", "old"),
    )
    found = metrics(table, "--group-fmr", "0.1")
    assert (found["interval_method"]["units"], found["pairs"]["failed_mated"]) == (20, 1)
    rows, young = (person < 5) & ~failed, found["groups"]["rates"]["young"]
    assert (young["fmr"], young["fnmr"]) == brute_force.rates(
        SCORES[rows], MATED[rows], found["groups"]["overall"]["threshold"]
    )


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("label,score\n1,0.9\nmaybe,0.1\n", "line 3: label 'maybe'"),
        ("label,score\n1,0.9\n,0.1\n", "line 3: label ''"),
        ("label,score\n1,0.9\n0,0.1\n-1,0.2\n", "line 4: label '-1' is ambiguous"),
        ("label,score\n1,0.9\n0,nan\n", "line 3: score 'nan'"),
        ("label,score,fold\n1,0.9,1\n0,0.1,\n", "line 3: fold"),
        ("label,score,identity_a\n1,0.9,ann\n0,0.1,bo\n", "one side only"),
        ("label,score\n1,0.9\n1,0.8\n", "no non-mated pairs"),
        ("label,score\n", "no pairs"),
        ("label,value\n1,0.9\n", "no column named score"),
        ("label,distance\n1,0.1\n0,0.9\n", "similarities"),
    ],
)
def test_a_bad_table_names_the_line_and_the_cause(metrics, table, message):
    with pytest.raises(InvalidInputError, match=message):
        metrics(table)
