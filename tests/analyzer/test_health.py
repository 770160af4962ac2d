import pytest

from facegauge import published
from facegauge.analysis.calls import screen
from tests.analyzer.studies import BROKEN, results_frame


def with_status(analyzer, results, status="near_chance"):
    return set(screen(analyzer, results).query("status == @status")["model"])


@pytest.mark.parametrize(
    "rows",
    [
        "kind == 'synthetic'",
        "dataset in ['IJB-B', 'IJB-C']",
        "dataset == 'LFW'",
        "dataset == 'MorphFace'",
        "dataset == 'Langevin-DisCo'",
        "metric == 'eer'",
        "metric == 'fmr100' and kind == 'real'",
        "model.str.startswith('hsface') or model.str.contains('R100')",
    ],
)
def test_the_broken_models_are_found_in_any_part_of_the_published_results(analyzer, rows):
    assert with_status(analyzer, published.results().query(rows)) == BROKEN


@pytest.mark.parametrize("dataset", ["ControlFace10k", "SynFace"])
def test_a_dataset_that_is_hard_for_all_condemns_nobody(analyzer, dataset):
    results = published.results()
    assert with_status(analyzer, results[results["dataset"] == dataset]) == set()


def test_a_model_that_solves_its_own_training_set_condemns_nobody(analyzer):
    results = results_frame({"drawn": [0.99, 0.62, 0.64, 0.66]})
    assert with_status(analyzer, results) == {"m001", "m002", "m003"}
    assert with_status(analyzer, results.assign(trained_on=["drawn", "", "", ""])) == set()


def test_working_on_one_real_set_clears_a_model(analyzer):
    results = results_frame(
        {"real easy": [0.99, 0.95], "real hard": [0.9, 0.55], "real harder": [0.85, 0.52]}
    )
    assert with_status(analyzer, results, "healthy") == {"m000", "m001"}


def test_a_lone_model_at_chance_is_not_called_healthy(analyzer):
    (health,) = screen(analyzer, results_frame({"real": [0.51]})).to_dict("records")
    assert health["status"] == "unchecked"
    assert "near chance on every dataset" in health["reason"]


@pytest.mark.parametrize(
    ("metric", "scores"),
    [("tar@1e-4", [0.96, 0.2, 0.001]), ("auc", [0.999, 0.93, 0.6]), ("rank1", [0.7, 0.25, 0.01])],
)
def test_other_metrics_tell_a_weak_model_from_a_broken_one(analyzer, metric, scores):
    assert with_status(analyzer, results_frame({"real": scores}, metric)) == {"m002"}
