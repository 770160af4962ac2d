import pytest

import facegauge
from facegauge import connect, published
from facegauge.analysis.borrow import borrow_real_results, check_borrowing
from facegauge.analysis.findings import analyze_results
from facegauge_common.errors import InvalidInputError
from tests.analyzer.studies import BROKEN

SHIPPED = published.results()
NAMES = {f"my {name}": name for name in SHIPPED["model"]}


def own_run(dataset="Vec2Face"):
    """As if every shipped model had been run on a new set, and on nothing else."""
    rows = SHIPPED[(SHIPPED["dataset"] == dataset) & (SHIPPED["metric"] == "accuracy")].drop(columns="source")
    return rows.assign(model="my " + rows["model"], dataset="New", family="", trained_on="")


def with_real_scores(results):
    return set(results.loc[results["kind"] == "real", "model"].map(NAMES))


def test_a_verdict_without_real_faces(analyzer):
    joined, _ = borrow_real_results(own_run(), NAMES, analyzer)
    assert set(joined.loc[joined["source"] == "published", "kind"]) == {"real"}
    (verdict,) = analyze_results(joined[joined["metric"] == "accuracy"], analyzer).verdicts.to_dict("records")
    assert (verdict["verdict"], verdict["models"], verdict["families"]) == ("inconclusive", 21, 8)
    assert (verdict["spearman"], verdict["real_spearman"]) == pytest.approx((0.85, 0.91), abs=0.005)


def test_broken_and_working_scores_are_never_paired(analyzer):
    own = own_run()
    own.loc[own["model"] == "my hsface10k", "value"] = 0.97
    own.loc[own["model"] == "my SwinFace", "value"] = 0.53
    joined, warnings = borrow_real_results(own, NAMES, analyzer)
    assert with_real_scores(joined) == set(NAMES.values()) - BROKEN - {"SwinFace"}
    assert any("published scores of hsface10k are near chance" in warning for warning in warnings)
    assert any("Your scores of my SwinFace are near chance" in warning for warning in warnings)


def test_the_shipped_models_show_that_a_lone_model_is_broken():
    own = own_run().query("model == 'my SwinFace'").assign(dataset="morphface", value=0.53)
    assert with_real_scores(borrow_real_results(own, NAMES, connect.analyzer())[0]) == set()


def test_a_set_that_is_hard_for_all_still_gets_real_scores():
    joined, warnings = borrow_real_results(own_run("SynFace"), NAMES, connect.analyzer())
    assert with_real_scores(joined) == set(NAMES.values()) - BROKEN
    assert "on trust" in warnings[-1]


def test_own_real_scores_replace_the_shipped_ones():
    own = own_run().query("model == 'my SwinFace'").assign(dataset="lfw", kind="real", value=0.9)
    joined, _ = borrow_real_results(own, NAMES, connect.analyzer())
    assert joined.loc[joined["dataset"].str.lower() == "lfw", "value"].tolist() == [0.9]


@pytest.mark.parametrize(
    ("convention", "names", "message"),
    [
        ("exact", NAMES, "convention: borsukiewicz"),
        ("borsukiewicz", {"a": "SwinFase"}, "Did you mean 'SwinFace'"),
        ("borsukiewicz", {"a": "SwinFace", "b": "SwinFace"}, "one model twice"),
        ("borsukiewicz", {"a": ""}, "none of the study's models"),
    ],
)
def test_refusals(convention, names, message):
    with pytest.raises(InvalidInputError, match=message):
        check_borrowing(convention, names)


def test_tables_added_to_the_published_ones_follow_the_same_rules():
    own = own_run().assign(model=lambda rows: rows["model"].map(NAMES))
    with pytest.raises(InvalidInputError, match="different conventions"):
        facegauge.analyze(own.assign(convention="exact"), published=True)
    own.loc[own["model"].isin(BROKEN), "value"] = 0.97
    new = facegauge.analyze(own, published=True).verdicts.set_index("dataset").loc["New"]
    assert (new["models"], new["models_all"], round(new["spearman"], 2)) == (21, 21, 0.85)
