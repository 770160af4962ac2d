from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from facegauge import connect
from facegauge.scoring.embeddings import fuse_views, pool_templates, score_pairs, score_template_pairs
from facegauge_common.errors import InvalidInputError, NotFoundError, UnavailableError
from facegauge_scorer import similarity
from tests.scorer import brute_force

EMBEDDED = connect.scorer()


@pytest.mark.parametrize("pairs", [0, 50, 300_000])
def test_short_and_dense_lists_give_cosines(scorer, pairs):
    random = np.random.default_rng(0)
    embeddings = random.normal(0, 20, (900, 512))
    first, second = random.integers(100, 400, pairs), random.integers(300, 900, pairs)
    expected = (brute_force.unit(embeddings) @ brute_force.unit(embeddings).T)[first, second]
    np.testing.assert_allclose(score_pairs(scorer, embeddings, first, second).scores, expected, atol=2e-6)


@pytest.mark.parametrize("is_grouped", [False, True])
def test_a_product_too_large_for_one_block_gives_the_same_scores(monkeypatch, is_grouped):
    monkeypatch.setattr(similarity, "_PRODUCT_CELLS", 20_000)
    monkeypatch.setattr(similarity, "_LOOKUP_PAIRS", 1000)
    random = np.random.default_rng(0)
    embeddings = brute_force.unit(random.normal(size=(300, 8)))
    first, second = random.integers(0, 300, (2, 70_000))
    if is_grouped:
        first.sort()
    expected = (embeddings[first] * embeddings[second]).sum(axis=1)
    with threadpool_limits(2, "blas"), ThreadPoolExecutor(4) as callers:
        for found in callers.map(lambda _: score_pairs(EMBEDDED, embeddings, first, second), range(8)):
            np.testing.assert_allclose(found.scores, expected, atol=1e-6)
        assert {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"} == {2}


@pytest.mark.parametrize("missing", [-1, 1, 4, 5, 10**12])
def test_a_template_id_beside_the_known_ones_is_refused(missing):
    pooled = pool_templates(EMBEDDED, np.eye(2), [0, 3])
    with pytest.raises(InvalidInputError, match=f"Template {missing} has no images"):
        score_template_pairs(EMBEDDED, pooled, [0], [missing])


def test_half_precision_does_not_overflow(scorer):
    twenties = np.full((2, 512), 20, np.float16)
    assert score_pairs(scorer, twenties, [0], [1]).scores == pytest.approx([1])
    assert np.linalg.norm(
        pool_templates(scorer, twenties, [0, 0], normalize=True).embeddings
    ) == pytest.approx(1)
    assert np.linalg.norm(fuse_views(twenties, twenties, normalize_first=True)[0]) == pytest.approx(2)


def test_only_marked_rows_may_be_unusable(scorer):
    embeddings = np.array([[1, 0], [np.nan, 0], [3, 4]])
    result = score_pairs(scorer, embeddings, [0, 0, 1], [2, 1, 2], failed=[False, True, False])
    np.testing.assert_allclose(result.scores, [0.6, np.nan, np.nan])
    assert result.failed.tolist() == [False, True, True]
    with pytest.raises(InvalidInputError, match=r"Row 1 .* NaN"):
        score_pairs(scorer, embeddings, [0], [2])
    with pytest.raises(InvalidInputError, match=r"Row 1 .* zeros"):
        pool_templates(scorer, np.nan_to_num(embeddings), [0, 0, 0])


@pytest.mark.parametrize("row", [-1, 2])
def test_a_row_that_is_not_there_is_refused(scorer, row):
    with pytest.raises(InvalidInputError, match=f"row {row}"):
        score_pairs(scorer, np.eye(2), [0], [row])


def test_views_are_fused_raw_or_at_unit_length():
    plain, mirrored = np.array([[3, 0], [0, 0]]), np.array([[0, 4], [0, 0]])
    assert fuse_views(plain, mirrored).tolist() == [[3, 4], [0, 0]]
    assert fuse_views(plain, mirrored, normalize_first=True).tolist() == [[1, 1], [0, 0]]


@pytest.mark.parametrize(
    ("normalize", "faceness", "expected"),
    [
        (False, [1, 0.5, 1], [0.8944, 0.4472]),
        (False, None, [0.9487, 0.3162]),
        (True, [1, 0.5, 1], [0.6, 0.8]),
        (True, None, [0.7071, 0.7071]),
    ],
    ids=["N1D1", "N1D0", "N0D1", "N0D0"],
)
def test_the_four_poolings(scorer, normalize, faceness, expected):
    embeddings = np.array([[2, 0], [4, 0], [0, 1]])
    pooled = pool_templates(
        scorer, embeddings, [7, 7, 7], media=[1, 1, 2], faceness=faceness, normalize=normalize
    )
    assert pooled.embeddings[0] == pytest.approx(expected, abs=5e-5)


@pytest.mark.parametrize("seed", range(12))
def test_pooling_agrees_with_brute_force_in_any_order_and_block_size(seed):
    random = np.random.default_rng(seed)
    embeddings, faceness = random.normal(size=(200, 16)), random.uniform(0.1, 1, 200)
    templates, media = random.integers(0, 20, 200) * 37, random.integers(0, 4, 200)
    pooled = pool_templates(
        EMBEDDED,
        lambda: np.array_split(embeddings, [1, 7, 250][seed % 3]),
        templates,
        media=media,
        faceness=faceness,
        normalize=seed % 2 == 0,
    )
    assert pooled.ids.tolist() == sorted(set(templates))
    expected = brute_force.pool(embeddings, templates, media, faceness, seed % 2 == 0)
    np.testing.assert_allclose(pooled.embeddings, expected, atol=1e-5)


def test_templates_larger_than_a_message_come_back_whole(scorer):
    embeddings = np.random.default_rng(0).normal(size=(3000, 512))
    pooled = pool_templates(scorer, embeddings, np.arange(3000)[::-1])
    np.testing.assert_allclose(pooled.embeddings, brute_force.unit(embeddings)[::-1], atol=1e-6)


@pytest.mark.parametrize("ids", [[3, 50, 900], [-5, 7, 10**12], ["ann", "bo", "cy"]])
def test_failed_images_leave_their_medium_and_empty_templates_fail(scorer, ids):
    a, b, c = ids
    embeddings = np.array([[3, 0], [np.nan, np.nan], [0, 4], [0, 0], [1, 0]])
    pooled = pool_templates(
        scorer, embeddings, [a, a, a, b, c], media=[1, 1, 2, 3, 4], failed=[0, 1, 0, 1, 0]
    )
    result = score_template_pairs(scorer, pooled, [a, a], [c, b])
    np.testing.assert_allclose(result.scores, [0.6, np.nan])
    assert result.failed.tolist() == [False, True]
    with pytest.raises(InvalidInputError, match="has no images"):
        score_template_pairs(scorer, pooled, [a], [c + c])


@pytest.mark.parametrize(
    ("templates", "options", "message"),
    [
        ([0], {}, "more than 1 embeddings"),
        ([0] * 3, {}, "2 embeddings for 3"),
        ([0, 0], {"faceness": [1, -1]}, "faceness"),
    ],
)
def test_pooling_refuses_arrays_that_do_not_fit(scorer, templates, options, message):
    with pytest.raises(InvalidInputError, match=message):
        pool_templates(scorer, np.eye(2), templates, **options)


def test_an_error_in_the_callers_blocks_reaches_the_caller(scorer):
    def blocks():
        yield np.eye(2)
        raise NotFoundError("The cache is gone.")

    with pytest.raises(NotFoundError, match="cache is gone"):
        pool_templates(scorer, blocks, [0, 0, 1, 1])


def test_a_stream_that_breaks_is_sent_again_from_its_start():
    class DownOnce:
        def PoolTemplates(self, requests):
            self.PoolTemplates = EMBEDDED.PoolTemplates
            list(requests)
            raise UnavailableError("The scorer went away.")

    pooled = pool_templates(DownOnce(), lambda: iter([np.array([[3, 0]]), np.array([[0, 4]])]), [0, 0])
    assert pooled.embeddings[0] == pytest.approx([0.6, 0.8])
