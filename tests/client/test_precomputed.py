import numpy as np
import pytest
from PIL import Image

from facegauge import FacegaugeError
from tests import toys


@pytest.fixture
def arrays(people):
    """What the model d48 gives for the easy set, in a shuffled order."""
    paths = np.random.default_rng(0).permutation(sorted(people["easy"].rglob("*.png")))
    images = [np.asarray(Image.open(path)) for path in paths]
    return {
        "names": np.array([str(path.relative_to(people["easy"])) for path in paths]),
        "embeddings": toys.projected(images, 48, 48),
        "mirrored": toys.projected([image[:, ::-1] for image in images], 48, 48),
    }


@pytest.mark.parametrize(
    "rename",
    [
        str,
        lambda name: f"/data/easy/{name}",
        lambda name: name.replace("/", "\\"),
        lambda name: name.removesuffix(".png"),
    ],
)
def test_a_file_stands_in_for_its_model(run, small_study, arrays, tmp_path, rename):
    np.savez(tmp_path / "elsewhere.npz", **arrays | {"names": [rename(name) for name in arrays["names"]]})
    values = run(small_study, models=[tmp_path / "elsewhere.npz"]).results.pivot(
        index="metric", columns="model", values="value"
    )
    np.testing.assert_allclose(values["elsewhere"], values["d48"])


def test_an_npy_takes_its_names_from_a_list(run, small_study, arrays, tmp_path):
    np.save(tmp_path / "rows.npy", arrays["embeddings"] + arrays["mirrored"])
    (tmp_path / "rows.txt").write_text("\r\n".join(arrays["names"]) + "\r\n\r\n")
    values = run(small_study, models=[tmp_path / "rows.npy"]).results.pivot(
        index="metric", columns="model", values="value"
    )
    np.testing.assert_allclose(values["rows"], values["d48"])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            lambda a: {key: value[1:] for key, value in a.items()},
            "no single row for these images of easy: p0",
        ),
        (lambda a: a | {"names": [name.split("/")[1] for name in a["names"]]}, "no single row"),
        (lambda a: a | {"names": a["names"][1:]}, "95 names"),
        (lambda a: a | {"names": a["names"].astype(object)}, "plain NumPy arrays"),
        (
            lambda a: a | {"embeddings": a["embeddings"] * (np.arange(96) != 5)[:, None]},
            "NaN, infinite or zero",
        ),
        (lambda a: {"x": a["embeddings"]}, "needs the arrays"),
    ],
)
def test_a_file_that_does_not_fit_fails_with_its_cause(run, small_study, arrays, tmp_path, change, message):
    np.savez(tmp_path / "bad.npz", **change(arrays))
    (cell,) = run(small_study, models=[tmp_path / "bad.npz"]).failed_cells
    assert message in cell.error


def test_one_row_never_serves_two_datasets_with_the_same_file_names(run, study, arrays, tmp_path):
    np.savez(tmp_path / "easy.npz", **arrays)
    study["datasets"] = study["datasets"][1::-1]
    with pytest.raises(FacegaugeError, match="fits two different images"):
        run(study | {"models": [str(tmp_path / "easy.npz")]})

    result = run(study | {"models": [{"name": "mine", "embeddings": {"easy": str(tmp_path / "easy.npz")}}]})
    assert (set(result.results["dataset"]), result.failed_cells) == ({"easy"}, [])
