from pathlib import Path

import pytest

from facegauge import published
from facegauge.study.spec import parse_study
from facegauge_common.documents import read_yaml
from facegauge_common.errors import InvalidInputError, NotFoundError
from facegauge_common.hub import is_hub_source
from facegauge_embedder.architectures import ARCHITECTURES
from facegauge_embedder.catalogue import cards
from facegauge_embedder.library import Library

EXAMPLES = Path(__file__).parents[2] / "examples"
IN_THE_PAPER = {card.published_name: card for card in cards().values() if card.published_name}
NEAR_CHANCE = {"IResNet_R100_MS1MV2", "hsface10k", "hsface300k"}


def example(name):
    return parse_study(read_yaml(EXAMPLES / name), EXAMPLES, name)


def test_the_cards_describe_the_shipped_models():
    shipped = published.results()[["model", "family", "trained_on"]].drop_duplicates()
    described = {(name, card.family, card.trained_on) for name, card in IN_THE_PAPER.items()}
    assert described == set(shipped.itertuples(index=False, name=None))
    assert len(described) == len(cards()) - 2 == 24


@pytest.mark.parametrize("card", cards().values(), ids=cards())
def test_a_card_says_what_it_is_and_where_it_comes_from(card):
    assert card.licence and card.family
    if card.weights.endswith(".onnx"):
        assert not card.architecture
    else:
        assert card.architecture in ARCHITECTURES
        assert card.name.startswith(f"{card.architecture}.")
    if is_hub_source(card.weights):
        assert not card.source
    else:
        assert "https://" in card.source
        assert Path(card.weights).stem == card.name


def test_no_two_cards_share_a_file_name_or_a_source():
    assert len({Path(card.weights).name for card in cards().values()}) == len(cards())
    assert len({card.source or card.weights for card in cards().values()}) == len(cards())


def test_the_authors_lfw_scores_are_near_the_shipped_ones_for_working_models():
    shipped = published.results().query("dataset == 'LFW' and metric == 'accuracy'").set_index("model").value
    gaps = {
        name: card.published_scores["LFW"] - shipped[name]
        for name, card in IN_THE_PAPER.items()
        if "LFW" in card.published_scores
    }
    assert {name for name, gap in gaps.items() if abs(gap) > 0.008} == NEAR_CHANCE & gaps.keys()


def test_missing_weights_are_explained(tmp_path):
    with pytest.raises(NotFoundError) as caught:
        Library(tmp_path).by_name("iresnet50.glint360k")
    for part in ("glint360k_cosface_r50_fp16_0.1/backbone.pth", "iresnet50.glint360k.pth", str(tmp_path)):
        assert part in str(caught.value)


def test_insightfaces_file_of_the_same_name_is_not_taken_for_auraface(tmp_path):
    (tmp_path / "glintr100.onnx").write_bytes(b"another model")
    with pytest.raises(InvalidInputError, match="not the file"):
        Library(tmp_path).by_name("auraface")


def test_the_papers_study_has_all_its_models_and_datasets():
    study = example("paper.yaml")
    assert sorted(study.models) == sorted(card.name for card in IN_THE_PAPER.values())
    assert {(dataset.name, dataset.kind) for dataset in study.datasets} == set(
        published.results()[["dataset", "kind"]].itertuples(index=False, name=None)
    )
    assert (study.convention, cards()[study.fid.model].published_name) == (
        published.CONVENTION,
        published.FID_MODEL,
    )


def test_the_open_study_needs_nothing_by_hand():
    study = example("open.yaml")
    assert all(cards()[name].licence == "Apache-2.0" for name in study.models)
    assert all(is_hub_source(cards()[name].weights) for name in study.models)
    assert all(is_hub_source(dataset.path) for dataset in study.datasets)
