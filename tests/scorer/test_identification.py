import numpy as np
import pytest

from facegauge import connect
from facegauge.scoring.identification import Faces, identify
from facegauge_common.errors import InvalidInputError
from tests.scorer import brute_force

EMBEDDED = connect.scorer()


def at_angles(*degrees):
    return np.column_stack([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])


def people(seed, identities, probes, gallery, dimensions=12):
    random = np.random.default_rng(seed)
    centres = random.normal(size=(identities, dimensions))
    ids = [random.integers(0, identities, count) for count in (probes, gallery)]
    return [Faces(random.normal(centres[each], 0.8), each) for each in ids]


def test_mates_at_ranks_one_and_three_have_the_trapezoid_precision(scorer):
    result = identify(
        scorer, Faces(at_angles(0), ["ann"]), Faces(at_angles(10, 20, 30), ["ann", "bo", "ann"])
    )
    assert result.metrics["map"] == pytest.approx(0.7917, abs=5e-5)
    assert "open-set" in result.undefined["fnir@1e-1"]


def test_a_copy_of_the_mate_among_the_distractors_goes_first(scorer):
    random = np.random.default_rng(0)
    mates = random.normal(size=(300, 512))
    probes, ids = random.normal(mates, 0.3), np.arange(300)
    result = identify(scorer, Faces(probes, ids), Faces(mates, ids), distractors=mates[::-1])
    assert result.cmc.rates[:2] == (0, 1)


def test_a_model_with_one_answer_for_everything_ranks_last():
    result = identify(
        EMBEDDED, Faces(np.ones((30, 64)), np.arange(30)), Faces(np.ones((30, 64)), np.arange(30))
    )
    assert (result.metrics["rank20"], result.cmc.rates[-2:]) == (0, (0, 1))


@pytest.mark.parametrize("seed", range(9))
def test_ranks_agree_with_brute_force(seed):
    # From 60 identities to 3, each probe goes from few mates to many, which are counted in another way.
    probes, gallery = people(seed, [60, 20, 3][seed % 3], 40, 90)
    distractors = np.random.default_rng(seed + 100).normal(size=(70, 12))
    result = identify(EMBEDDED, probes, gallery, distractors=distractors)
    ranks = brute_force.mate_ranks(
        probes.embeddings,
        probes.identities,
        [*gallery.embeddings, *distractors],
        np.append(gallery.identities, [-1] * 70),
    )
    best = np.array([each[0] for each in ranks])
    assert (result.mated_probes, result.non_mated_probes) == (len(ranks), 40 - len(ranks))
    assert list(result.cmc.rates) == [np.mean(best <= rank) for rank in result.cmc.ranks]
    assert [result.metrics[f"rank{rank}"] for rank in (1, 5, 20)] == [
        np.mean(best <= rank) for rank in (1, 5, 20)
    ]
    assert result.metrics["map"] == pytest.approx(
        np.mean([brute_force.average_precision(each) for each in ranks])
    )


def test_sets_larger_than_a_block_agree_with_one_product():
    probes, _ = people(0, 2500, 1500, 0)
    gallery = Faces(np.random.default_rng(0).normal(size=(2500, 12)), np.arange(2500))
    distractors = np.random.default_rng(1).normal(size=(4500, 12))
    scores = brute_force.unit(probes.embeddings) @ brute_force.unit([*gallery.embeddings, *distractors]).T
    best = (scores >= scores[np.arange(1500), probes.identities, None]).sum(axis=1)
    cmc = identify(EMBEDDED, probes, gallery, distractors=distractors).cmc
    assert cmc.rates == pytest.approx([np.mean(best <= rank) for rank in cmc.ranks], abs=1e-3)
    assert cmc.ranks[-1] == 7000


def test_block_sizes_one_seven_and_all_give_one_result(scorer):
    probes, gallery = people(0, 30, 40, 60)
    rows = np.random.default_rng(1).normal(size=(2100, 12))
    one, seven, whole = (
        identify(
            scorer, probes, gallery, distractors=lambda size=size: np.split(rows, range(size, 2100, size))
        )
        for size in (1, 7, 2100)
    )
    assert one == seven == whole
    assert whole.distractors == 2100


@pytest.mark.parametrize("seed", range(3))
def test_two_galleries_are_merged_for_ranks_and_averaged_for_fnir(scorer, seed):
    probes, gallery = people(seed, 100, 500, 150, dimensions=24)
    parts = gallery.identities % 2
    result = identify(scorer, probes, gallery, gallery_parts=np.array(["G1", "G2"])[parts])
    assert result.cmc == identify(scorer, probes, gallery).cmc
    for name, fpir in (("fnir@1e-1", 0.1), ("fnir@1e-2", 0.01)):
        by_part = [
            brute_force.fnir(
                probes.embeddings, probes.identities, gallery.embeddings[rows], gallery.identities[rows], fpir
            )
            for rows in (parts == 0, parts == 1)
        ]
        assert result.metrics[name] == pytest.approx(np.mean(by_part))
        assert result.intervals[name][0] < np.mean(by_part) < result.intervals[name][1]


def test_failed_probes_are_misses_and_failed_mates_are_never_found(scorer):
    probes = Faces(
        at_angles(0, np.nan, 180, *range(200, 210)), [0, 1, 2, *[9] * 10], failed=[0, 1] + [0] * 11
    )
    gallery = Faces(at_angles(0, 90, 180, 0), [0, 1, 2, 0], failed=[0, 0, 1, 1])
    result = identify(scorer, probes, gallery)
    assert result.cmc.rates == (1 / 3,) * 4
    assert result.metrics["map"] == pytest.approx(0.5 / 3)
    assert result.metrics["fnir@1e-1"] == pytest.approx(2 / 3)
    assert "cannot be resolved" in result.undefined["fnir@1e-2"]
    assert result.failed_probes == 1


@pytest.mark.parametrize(
    ("gallery", "distractors", "message"),
    [
        (Faces(at_angles(0), [5]), None, "No probe's identity is in the gallery"),
        (Faces(np.ones((1, 3)), [0]), None, "3 dimensions"),
        (Faces(at_angles(0), [0, 1]), None, "one element for each embedding"),
        (Faces(at_angles(0), [0]), at_angles(5, np.nan), "Row 1 of the distractors"),
        (Faces(at_angles(0), [0]), np.ones(2), "rows of numbers"),
    ],
)
def test_bad_input_names_its_cause(scorer, gallery, distractors, message):
    with pytest.raises(InvalidInputError, match=message):
        identify(scorer, Faces(at_angles(0), [0]), gallery, distractors=distractors)
