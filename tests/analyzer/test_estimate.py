import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

import facegauge
from facegauge import connect, published
from facegauge.analysis import calls
from facegauge_common.errors import InvalidInputError
from tests.analyzer.studies import BROKEN
from tests.processes import facegauge as command

WORKING = published.results().query(f"metric == 'accuracy' and model not in {sorted(BROKEN)}")


def mine(**scores):
    rows = [("mine", dataset, "synthetic", "accuracy", value) for dataset, value in scores.items()]
    return pd.DataFrame(rows, columns=["model", "dataset", "kind", "metric", "value"])


def test_held_out_families():
    """The analyzer sees only a family's synthetic scores, so it chooses inside the cross-validation."""
    analyzer, parts = connect.analyzer(), []
    for family, held_out in WORKING.groupby("family"):
        calibration = calls.result_table(WORKING[WORKING["family"] != family], "accuracy")
        targets = calls.result_table(held_out[held_out["kind"] == "synthetic"], "accuracy")
        parts.append(calls.estimate(analyzer, calibration, targets)[0])
    found = pd.concat(parts).merge(WORKING, on=["model", "dataset"])
    error = (found["estimate"] - found["value"]).abs().mean()
    assert len(found) == 21 * 5
    assert error <= 0.018
    assert 0.80 <= found["value"].between(found["low"], found["high"]).mean() <= 0.95

    everything = mine(**dict.fromkeys(WORKING.query("kind == 'synthetic'")["dataset"], 0.95))
    assert facegauge.estimate(everything).table["held_out_mae"].mean() == pytest.approx(error)


def test_the_estimate_is_a_line_in_logit_space_through_the_working_models(address_of):
    found = facegauge.estimate(mine(morphface=0.95), analyzer=address_of("analyzer")).table.set_index(
        "dataset"
    )
    scores = logit(WORKING.pivot(index="model", columns="dataset", values="value"))
    line = np.polyfit(scores["MorphFace"], scores["CPLFW"], 1)
    assert found.loc["CPLFW", "estimate"] == pytest.approx(expit(np.polyval(line, logit(0.95))))
    assert set(found["calibration_models"]) == {21}
    assert not found["outside_range"].any()


def test_a_score_outside_the_range_seen_gives_a_warning():
    estimates = facegauge.estimate(mine(MorphFace=0.6))
    assert estimates.table["outside_range"].all()
    assert any("outside the range seen" in warning for warning in estimates.warnings)


def test_a_models_own_training_set_is_no_predictor():
    scores = mine(MorphFace=0.99, DCFace=0.9)
    assert set(facegauge.estimate(scores).table["predictor"]) == {"MorphFace"}
    assert set(facegauge.estimate(scores.assign(trained_on="MorphFace")).table["predictor"]) == {"DCFace"}


def test_a_calibration_of_ones_own():
    calibration = WORKING.replace({"dataset": {"MorphFace": "Ours"}}).assign(convention="exact")
    ours = facegauge.estimate(mine(Ours=0.95).assign(convention="exact"), calibration=calibration)
    assert ours.table["estimate"].tolist() == pytest.approx(
        facegauge.estimate(mine(MorphFace=0.95)).table["estimate"].tolist()
    )


@pytest.mark.parametrize(
    ("results", "message"),
    [
        (mine(MorphFace=0.95).assign(convention="exact"), "different conventions"),
        (mine(Unknown=0.95), "Nothing can be estimated.*MorphFace"),
        (mine(MorphFace=0.95).assign(metric="auc"), "Nothing can be estimated"),
    ],
)
def test_what_cannot_be_estimated_is_refused(results, message):
    with pytest.raises(InvalidInputError, match=message):
        facegauge.estimate(results)


def test_the_command_states_its_pair_lists(tmp_path):
    mine(Vec2Face=0.97).to_csv(tmp_path / "mine.csv", index=False)
    done = command("estimate", tmp_path / "mine.csv", "--out", tmp_path / "out")
    assert "pair lists" in done.stdout
    written = pd.read_csv(tmp_path / "out" / "estimates.csv")
    assert set(written["dataset"]) == {"AgeDB-30", "CALFW", "CFP-FP", "CPLFW", "LFW"}
    assert written["estimate"].between(written["low"], written["high"]).all()
