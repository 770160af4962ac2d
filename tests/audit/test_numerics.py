import itertools
import tracemalloc

import numpy as np
import pytest

from facegauge.audit.calls import Labelled, audit_pairs, match_identities
from facegauge_analyzer.identities import Identities, match, nearest_rows
from facegauge_analyzer.labels import Separation
from facegauge_analyzer.service import AnalyzerService
from facegauge_common import tensors
from facegauge_common.errors import InvalidInputError, LimitError
from facegauge_common.v1 import audit_pb2 as pb


def unit(rows):
    return (rows / np.linalg.norm(rows, axis=-1, keepdims=True)).astype(np.float32)


def photographed(centres, rng, each=3, noise=0.6, offset=0.0):
    """`offset` is a direction that all share, which bunches the scores near 1."""
    owners = np.repeat(np.arange(len(centres)), each)
    return unit(centres[owners] + noise * rng.normal(size=centres[owners].shape) + offset), owners


def summed(rows, owners):
    identities = Identities(owners.max() + 1, rows.shape[1])
    identities.add(rows, owners)
    return identities


def labelled(rows, owners, count=None):
    return Labelled(count or owners.max() + 1, lambda: [(rows[:7], owners[:7]), (rows[7:], owners[7:])])


def test_matches_equal_the_mean_over_all_image_pairs(analyzer):
    rng = np.random.default_rng(0)
    owners = rng.permutation(np.repeat(np.arange(30), rng.integers(1, 5, 30)))
    rows = unit(rng.normal(size=(30, 16))[owners] + rng.normal(size=(len(owners), 16)))
    cosines = rows.astype(float) @ rows.T
    between = np.array([[cosines[owners == a][:, owners == b].mean() for b in range(30)] for a in range(30)])
    np.fill_diagonal(between, np.nan)
    several = np.flatnonzero(np.bincount(owners) > 1)
    own = np.array(
        [np.mean([a @ b for a, b in itertools.combinations(rows[owners == who], 2)]) for who in several]
    )

    lengths = rng.uniform(1, 30, (len(rows), 1))
    summary, (nearest, similarity) = match_identities(analyzer, labelled(rows * lengths, owners, count=31))

    assert nearest.tolist() == [*np.nanargmax(between, axis=1), -1]
    np.testing.assert_allclose(similarity, [*np.nanmax(between, axis=1), np.nan], atol=1e-5)
    assert summary.diversity == pytest.approx((1 - own.mean()) / (1 - np.nanmean(between)), abs=1e-5)
    assert summary.separable_share == np.mean(own > similarity[several])
    assert summary.sensitivity == np.mean(own > summary.threshold)


@pytest.mark.parametrize("tile", [1, 7, 100])
def test_the_tile_size_changes_nothing(tile):
    rows, others = unit(np.random.default_rng(1).normal(size=(2, 40, 8)))
    assert nearest_rows(rows, others, tile)[0].tolist() == (rows @ others.T).argmax(axis=1).tolist()
    assert nearest_rows(rows, rows, tile)[0].tolist() == np.argsort(rows @ rows.T)[:, -2].tolist()


@pytest.mark.parametrize(("people", "offset"), [(12, 0), (60, 0), (400, 0), (400, 8)])
def test_strangers_rarely_raise_an_alarm_at_any_size_or_scale(people, offset):
    rng = np.random.default_rng(2)
    alarms = 0
    for _ in range(60):
        found = match(summed(*photographed(rng.normal(size=(people, 128)), rng, offset=offset)))
        alarms += (found.similarity > found.threshold).any()
    assert alarms <= 7


@pytest.mark.parametrize("offset", [0, 8])
@pytest.mark.parametrize("doubled", [5, 300])
def test_duplicates_are_found_even_if_everyone_has_one(offset, doubled):
    rng = np.random.default_rng(3)
    centres = rng.normal(size=(300, 128))
    found = match(summed(*photographed(np.vstack([centres, centres[:doubled]]), rng, offset=offset)))
    flagged = np.flatnonzero(found.similarity > found.threshold)
    assert flagged.tolist() == [*range(doubled), *range(300, 300 + doubled)]
    assert found.nearest[:doubled].tolist() == list(range(300, 300 + doubled))


def test_more_comparisons_raise_the_threshold():
    rng = np.random.default_rng(4)
    small, large = (match(summed(*photographed(rng.normal(size=(n, 128)), rng))) for n in (200, 2000))
    assert large.threshold > small.threshold + 0.03


def test_leaks_into_a_reference_set(analyzer):
    rng = np.random.default_rng(5)
    real, made = rng.normal(size=(200, 128)), rng.normal(size=(80, 128))
    made[:10] = real[50:60]
    summary, (nearest, similarity) = match_identities(
        analyzer, labelled(*photographed(made, rng)), labelled(*photographed(real, rng))
    )
    assert np.flatnonzero(similarity > summary.threshold).tolist() == list(range(10))
    assert nearest[:10].tolist() == list(range(50, 60))


def test_few_identities_get_no_threshold():
    rng = np.random.default_rng(6)
    found = match(summed(*photographed(rng.normal(size=(9, 16)), rng)))
    assert np.isnan([found.threshold, found.sensitivity]).all()
    assert (found.nearest >= 0).all()


@pytest.mark.slow
def test_memory_is_bounded_at_100_000_identities():
    rng = np.random.default_rng(7)
    centres = rng.standard_normal((100_000, 128), np.float32)
    centres[-1] = centres[0]
    tracemalloc.start()
    summary, (_, similarity) = match_identities(AnalyzerService(), labelled(centres, np.arange(100_000)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.flatnonzero(similarity > summary.threshold).tolist() == [0, 99_999]
    assert peak < 400e6


def test_suspects_are_wrong_for_every_model_whatever_its_scale(analyzer):
    rng = np.random.default_rng(8)
    truth = np.arange(400) % 2 == 0
    wide = truth * 0.7 + rng.normal(0, 0.04, 400)
    bunched = 0.99 + truth * 0.007 + rng.normal(0, 0.0004, 400)
    labels = truth ^ np.isin(np.arange(400), [10, 11, 12, *range(100, 180, 2)])
    wide[12], wide[20], bunched[31] = np.nan, 0.0, 0.998

    summary, (suspects, margins) = audit_pairs(analyzer, {"wide": wide, "bunched": bunched}, labels)

    assert {10, 11} <= set(suspects) <= {10, 11, *range(100, 180, 2)}
    assert summary.suspect_count == len(suspects) >= 38
    assert (np.diff(margins) <= 0).all()
    assert np.median(margins) == pytest.approx(1, abs=0.15)


def test_separability_is_d_prime(analyzer):
    summary, _ = audit_pairs(analyzer, {"a": np.array([5.0, 7, 0, 2])}, np.array([1, 1, 0, 0], bool))
    assert summary.models == [Separation("a", mated_mean=6, non_mated_mean=1, separability=5, threshold=3.5)]


def images(rows, owners, **fields):
    rows, owners = tensors.encode(np.array(rows, float)), tensors.encode(np.array(owners, float))
    return pb.MatchIdentitiesRequest(embeddings=rows, identities=owners, **{"identity_count": 2, **fields})


@pytest.mark.parametrize(
    ("requests", "error", "words"),
    [
        ([], InvalidInputError, "no embeddings"),
        ([images([[1, 0]], [0], identity_count=200_001)], LimitError, "200,000 identities"),
        ([images(np.ones((1, 2048)), [0], identity_count=100_000)], LimitError, "times dimensions"),
        ([images([[1, 0]], [2])], InvalidInputError, "identity_count"),
        ([images([[1, 0]], [0], reference=True)], InvalidInputError, "reference_count"),
        ([images([[1, 0]], [0, 1])], InvalidInputError, "one for each"),
        ([images([[1, 0]], [0.5])], InvalidInputError, "whole numbers"),
        ([images([[0, 0]], [0])], InvalidInputError, "zero, NaN"),
        ([images([[1e300, 0]], [0])], InvalidInputError, "zero, NaN"),
        ([images([[1, 0]], [0]), images([[1, 0, 0]], [1])], InvalidInputError, "one model"),
    ],
)
def test_bad_identity_requests(analyzer, requests, error, words):
    with pytest.raises(error, match=words):
        analyzer.MatchIdentities(iter(requests))


@pytest.mark.parametrize(
    ("scores", "words"),
    [
        ({}, "no scores"),
        ({"a": [1, 0]}, "2 scores for 3 labels"),
        ({"a": [np.inf, 0, 0]}, "infinite"),
        ({"a": [np.nan, 0, 0]}, "only one class"),
    ],
)
def test_bad_pair_requests(analyzer, scores, words):
    with pytest.raises(InvalidInputError, match=words):
        audit_pairs(analyzer, {k: np.array(v, float) for k, v in scores.items()}, np.array([1, 0, 0], bool))
