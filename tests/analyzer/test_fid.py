import numpy as np
import pytest
from scipy import linalg

from facegauge.analysis.fid import FID_COLUMNS, fid_table, fid_warnings
from facegauge_common import tensors
from facegauge_common.errors import InvalidInputError, NotFoundError
from facegauge_common.v1 import analyzer_pb2 as pb


def fid(analyzer, seed=0, **features):
    return fid_table(
        {name: lambda rows=rows: np.asarray(rows) for name, rows in features.items()}, analyzer, seed
    )


def by_singular_values(a, b):
    """Real for any number of rows, and independent of how the analyzer factors covariances."""
    a_centred, b_centred = ((rows - rows.mean(axis=0)) / np.sqrt(len(rows) - 1) for rows in (a, b))
    root_trace = np.linalg.svd(a_centred @ b_centred.T, compute_uv=False).sum()
    return np.sum((a.mean(0) - b.mean(0)) ** 2) + np.sum(a_centred**2) + np.sum(b_centred**2) - 2 * root_trace


def test_the_worked_example(analyzer):
    assert fid(analyzer, a=[[0.0], [2.0]], b=[[1.0], [5.0]])["fid"].item() == pytest.approx(6)


def test_a_small_set_against_itself_is_zero_with_a_warning(analyzer):
    rows = np.random.default_rng(0).standard_normal((100, 512)).astype(np.float32)
    table = fid(analyzer, a=rows, b=rows)
    assert 0 <= table["fid"].item() < 1e-8
    assert "only 100 samples for 512 dimensions" in fid_warnings(table)[0]


def test_equals_the_matrix_root_across_chunks(analyzer):
    random = np.random.default_rng(1)
    a, b = (
        1e4 + random.standard_normal((rows, 48)) @ random.standard_normal((48, 48)) for rows in (9_000, 4_000)
    )
    cov_a, cov_b = np.cov(a.T), np.cov(b.T)
    expected = np.sum((a.mean(0) - b.mean(0)) ** 2) + np.trace(
        cov_a + cov_b - 2 * linalg.sqrtm(cov_a @ cov_b).real
    )
    table = fid(analyzer, a=a, b=b)
    assert table["fid"].item() == pytest.approx(expected, rel=1e-7)
    assert fid_warnings(table) == []


@pytest.mark.parametrize("seed", range(8))
def test_singular_covariances(analyzer, seed):
    random = np.random.default_rng(seed)
    a, b = (
        random.standard_normal((random.integers(2, 80), rank)) @ random.standard_normal((rank, 40))
        for rank in random.integers(0, 60, size=2)
    )
    assert fid(analyzer, a=a, b=b)["fid"].item() == pytest.approx(by_singular_values(a, b), rel=1e-6)


def test_equal_sizes_remove_the_bias_that_the_floor_shows(analyzer):
    random = np.random.default_rng(2)
    large, small = (random.standard_normal((rows, 512)).astype(np.float32) for rows in (3_000, 2_000))
    (row,) = fid(analyzer, large=large, small=small).to_dict("records")
    assert (row["samples_a"], row["samples_b"], row["equal_size"]) == (3_000, 2_000, 1_000)
    # Two samples of 1,000 from one 512-dimensional standard normal are 133 apart.
    assert [row["fid_equal"], row["floor_a"], row["floor_b"]] == pytest.approx([133] * 3, rel=0.02)


def test_samples_are_uniform_whatever_the_chunks(analyzer):
    ramp = np.linspace(0, 1, 30_000)[:, None]

    def compare(step):
        return analyzer.CompareFeatures(
            pb.CompareFeaturesRequest(dataset=name, features=tensors.encode(rows[start : start + step]))
            for start in range(0, len(ramp), step)
            for name, rows in (("up", ramp), ("down", ramp[::-1]))
        )

    whole, cut = compare(30_000), compare(777)
    assert whole.equal_size == 5_000
    assert 0 < whole.distances[0].fid_equal < 1e-3
    assert cut.distances[0].fid_equal == whole.distances[0].fid_equal


def test_a_set_of_one_row_is_undefined_and_spoils_no_other(analyzer):
    rows = np.random.default_rng(3).standard_normal((50, 2))
    table = fid(analyzer, a=rows, b=rows + 1, lone=rows[:1])
    assert table["fid"].tolist() == pytest.approx([2, np.nan, np.nan], nan_ok=True)
    assert table["equal_size"].tolist() == [25] * 3
    assert fid_warnings(table) == ["FID is undefined for lone, which has fewer than 2 samples."]


def test_one_set_gives_the_header(analyzer):
    table = fid(analyzer, a=[[0.0], [1.0]])
    assert (list(table), len(table)) == (FID_COLUMNS, 0)


def test_a_failure_to_load_keeps_its_message(analyzer):
    def missing():
        raise NotFoundError("The cache entry is gone.")

    with pytest.raises(NotFoundError, match="cache entry is gone"):
        fid_table({"a": lambda: np.eye(3), "b": missing}, analyzer)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (np.eye(4), "4 dimensions"),
        (np.full((3, 3), np.nan), "NaN"),
        (np.full((3, 3), np.inf, np.float16), "infinity"),
    ],
)
def test_unusable_features_are_refused(analyzer, rows, message):
    with pytest.raises(InvalidInputError, match=message):
        fid(analyzer, a=np.eye(3), b=rows)
