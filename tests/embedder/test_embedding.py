import hashlib
import urllib.request

import numpy as np
import pytest
from numpy.testing import assert_allclose

from facegauge import connect
from facegauge_common.errors import InvalidInputError, LimitError, NotFoundError
from facegauge_common.v1 import embedder_pb2 as pb
from tests import toys

FACES = [toys.blocks(seed) for seed in range(5)]


@pytest.mark.parametrize(
    ("card", "expected"),
    [
        ({}, [1, -1, -1]),
        ({"color": "BGR"}, [-1, -1, 1]),
        ({"mean": 0, "std": 1}, [255, 0, 0]),
        ({"color": "bgr", "mean": [1, 2, 3], "std": [1, 2, 4]}, [-1, -1, 63]),
    ],
)
def test_a_red_image_is_fed_as_the_card_says(serve, embed, card, expected):
    rows, _ = embed(serve(toys.channel_means, {"input": card}), [toys.flat((255, 0, 0))])
    assert_allclose(rows, [expected], atol=1e-4)


def test_views_are_raw_and_fused_by_their_sum(serve, embed):
    fused, mirrored, original, _ = embed(
        serve(), FACES, views=[pb.VIEW_FUSED, pb.VIEW_MIRRORED, pb.VIEW_ORIGINAL]
    )
    assert_allclose(original, toys.projected(FACES), atol=1e-3)
    assert_allclose(mirrored, toys.projected([face[:, ::-1] for face in FACES]), atol=1e-3)
    assert_allclose(fused, original + mirrored)


@pytest.mark.parametrize("card", [{}, {"input": {"fit": "crop"}}])
def test_a_narrow_model_gets_the_centre_columns(serve, embed, card):
    name = serve(card=card, size=(112, 96))
    centres = [face[:, 8:104] for face in FACES]
    assert_allclose(embed(name, FACES)[0], toys.projected(centres), atol=1e-3)
    assert_allclose(embed(name, centres)[0], toys.projected(centres), atol=1e-3)


def test_a_larger_model_gets_the_whole_face(serve, embed):
    rows, _ = embed(serve(size=(160, 160)), FACES)
    assert_allclose(rows, toys.projected(FACES), atol=0.3)


def test_a_photo_of_another_size_is_never_squeezed_unless_asked(serve, embed):
    name, photo = serve(), toys.blocks(0, (224, 224))
    rows, failures = embed(name, [FACES[1], photo])
    assert list(failures) == [1]
    assert failures[1].kind == pb.FAILURE_KIND_NOT_ALIGNED
    assert np.isnan(rows[1]).all()
    rows, _ = embed(name, [photo], alignment=pb.Alignment(mode=pb.ALIGN_MODE_RESIZE))
    assert_allclose(rows, toys.projected(FACES[:1]), atol=1e-3)


def test_bad_images_fail_alone(serve, embed):
    jpeg = toys.encoded(FACES[0], "JPEG")
    rows, failures = embed(serve(), [b"", FACES[0], jpeg[: len(jpeg) // 2], b"text", b""])
    assert sorted(failures) == [0, 2, 3, 4]
    assert {failure.kind for failure in failures.values()} == {pb.FAILURE_KIND_UNREADABLE}
    assert_allclose(rows[1:2], toys.projected(FACES[:1]), atol=1e-3)


def test_a_nan_row_is_a_failure_of_that_image(serve, embed):
    def root_of_means(path):
        toys.save_model(
            path, [toys.node("ReduceMean", "x", "m", axes=[2, 3], keepdims=0), toys.node("Sqrt", "m", "y")]
        )

    _, failures = embed(serve(root_of_means), [toys.flat(200), toys.flat(10)])
    assert {index: failure.kind for index, failure in failures.items()} == {1: pb.FAILURE_KIND_BAD_OUTPUT}


def test_a_repeated_image_is_embedded_once_and_counted_in_prometheus(serve, embedder_server):
    name = serve()
    images = [pb.Image(data=toys.encoded(FACES[index])) for index in (0, 1, 0, 0)]
    request = pb.EmbedRequest(models=[pb.ModelRef(name=name)], images=images, plain=True)
    (answer,) = connect.embedder(embedder_server.address).Embed(request).models

    assert_allclose(
        np.reshape(answer.views[0].values, (4, -1)), toys.projected(FACES)[[0, 1, 0, 0]], atol=1e-3
    )
    with urllib.request.urlopen(f"http://{embedder_server.metrics}/metrics") as page:
        assert f'facegauge_embedder_images_total{{model="{name}"}} 2.0' in page.read().decode()


def test_new_weights_under_an_old_name_are_used(serve, embed, models_folder):
    name = serve(seed=1)
    embed(name, FACES)
    toys.projection(models_folder / f"{name}.onnx", seed=2)
    assert_allclose(embed(name, FACES)[0], toys.projected(FACES, seed=2), atol=1e-3)


def test_a_callers_card_finds_its_weights_by_hash(embedder, models_folder):
    weights = toys.projection(models_folder / "without-a-card.onnx", dimension=7)
    card = pb.ModelCard(name="mine", weights_sha256=hashlib.sha256(weights.read_bytes()).hexdigest())
    model = embedder.GetModel(pb.GetModelRequest(model=pb.ModelRef(card=card)))
    assert (model.dimension, list(model.card.input.size)) == (7, [112, 112])

    card.weights_sha256 = "0" * 64
    with pytest.raises(NotFoundError, match="--models folder"):
        embedder.GetModel(pb.GetModelRequest(model=pb.ModelRef(card=card)))


def test_a_caller_cannot_have_a_served_file_run_as_a_program(embedder, models_folder):
    (models_folder / "checkpoint.pt").write_bytes(b"anything")
    card = pb.ModelCard(weights_sha256=hashlib.sha256(b"anything").hexdigest(), architecture="torchscript")
    with pytest.raises(NotFoundError, match="no card that loads"):
        embedder.GetModel(pb.GetModelRequest(model=pb.ModelRef(card=card)))


def test_the_fingerprint_follows_content_and_not_names(serve, embedder):
    def fingerprint(**options):
        request = pb.GetModelRequest(model=pb.ModelRef(name=serve(**options)), skip_loading=True)
        return embedder.GetModel(request).fingerprint

    assert fingerprint() == fingerprint(card={"family": "other", "input": {"mean": [127.5] * 3}})
    changed = [{}, {"seed": 1}, {"card": {"input": {"color": "bgr"}}}, {"card": {"input": {"std": 128}}}]
    assert len({fingerprint(**options) for options in changed}) == len(changed)


def test_models_are_listed_and_a_name_is_never_a_path(serve, embedder, embed, models_folder):
    name = serve()
    assert name in [card.name for card in embedder.ListModels(pb.ListModelsRequest()).models]
    with pytest.raises(NotFoundError, match=f"Did you mean '{name}'"):
        embed(name[:-1], FACES)
    with pytest.raises(NotFoundError):
        embed(f"../{models_folder.name}/{name}", FACES)


@pytest.mark.parametrize(
    ("images", "fields", "error"),
    [
        ([b""] * 1025, {}, LimitError),
        ([b""], {"views": [pb.VIEW_UNSPECIFIED]}, InvalidInputError),
        ([b""], {"alignment": pb.Alignment(mode=9)}, InvalidInputError),
        ([b""], {"alignment": pb.Alignment(mode=pb.ALIGN_MODE_LANDMARKS)}, InvalidInputError),
        ([pb.Image(landmarks=range(10))], {}, InvalidInputError),
    ],
)
def test_a_malformed_request_is_refused(serve, embed, images, fields, error):
    with pytest.raises(error):
        embed(serve(), images, **fields)
