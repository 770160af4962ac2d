import shutil
import zipfile

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import least_squares

from facegauge_common.errors import ModelError, NotFoundError
from facegauge_common.v1 import embedder_pb2 as pb
from facegauge_embedder.decode import decode
from facegauge_embedder.detectors.detector import Detector
from facegauge_embedder.geometry import TEMPLATE, similarity_to_template
from tests import toys

BY_LANDMARKS = pb.Alignment(mode=pb.ALIGN_MODE_LANDMARKS)
YUNETS = ["yunet_n_dynamic", "face_detection_yunet_2023mar"]


def test_a_scaled_and_shifted_template_is_undone():
    assert_allclose(
        similarity_to_template(2 * TEMPLATE + (10, 20)), [[0.5, 0, -5], [0, 0.5, -10]], atol=1e-12
    )


@pytest.mark.parametrize("seed", range(10))
def test_the_fit_is_the_least_squares_similarity(seed):
    points = np.random.default_rng(seed).uniform(0, 250, (5, 2))

    def matrix(p):
        return np.array([[p[0], -p[1], p[2]], [p[1], p[0], p[3]]])

    best = least_squares(lambda p: (np.c_[points, np.ones(5)] @ matrix(p).T - TEMPLATE).ravel(), [1, 0, 0, 0])
    assert_allclose(similarity_to_template(points), matrix(best.x), atol=1e-4)


def test_landmarks_recover_a_face_from_a_turned_photo(embedder):
    face, photo = toys.blocks(0), toys.flat(9, (200, 300))
    photo[30:142, 50:162] = face
    x, y = (TEMPLATE + np.array([50, 30])).T
    turned = pb.Image(data=toys.encoded(np.rot90(photo)), landmarks=np.c_[y, 299 - x].ravel())
    (aligned,) = embedder.Align(pb.AlignRequest(images=[turned], alignment=BY_LANDMARKS)).faces
    np.testing.assert_array_equal(decode(aligned.png), face)


@pytest.mark.parametrize("value", [5, np.nan])
def test_landmarks_that_fit_no_face_are_a_failure_to_enrol(serve, embed, value):
    image = pb.Image(data=toys.encoded(toys.blocks(0)), landmarks=[value] * 10)
    _, failures = embed(serve(), [image], alignment=BY_LANDMARKS)
    assert failures[0].kind == pb.FAILURE_KIND_NO_FACE


def test_an_unknown_detector_is_refused(embedder, tmp_path):
    with pytest.raises(NotFoundError, match="No detector is named 'absent'"):
        embedder.Align(pb.AlignRequest(alignment=pb.Alignment(mode=pb.ALIGN_MODE_DETECT, detector="absent")))
    with pytest.raises(ModelError, match="not a known face detector"):
        Detector(toys.projection(tmp_path / "embedder.onnx"))


def test_retinafaces_anchors_are_decoded(tmp_path):
    """One sure anchor: the second, of 128 pixels, in row 4 and column 6 of the stride-16 map of 192 x 192."""
    count = 2 * (24**2 + 12**2 + 6**2)
    anchor = 2 * (24**2 + 4 * 12 + 6) + 1
    classes = np.tile(np.float32([1, 0]), (1, count, 1))
    classes[0, anchor] = 0.1, 0.9
    points = np.zeros((1, count, 10), np.float32)
    points[0, anchor] = np.arange(10) - 5
    weights = {"b": np.zeros((1, count, 4), np.float32), "c": classes, "p": points}
    nodes = [toys.node("Identity", name, f"out_{name}") for name in weights]
    path = toys.save_model(
        tmp_path / "r.onnx", nodes, shape=(1, 3, 192, 192), outputs=[n.output[0] for n in nodes], **weights
    )

    on_canvas = np.array([6.5 * 16, 4.5 * 16]) + 0.1 * 128 * (np.arange(10) - 5).reshape(5, 2)
    assert_allclose(
        Detector(path).landmarks(toys.flat(0, (256, 256))), (on_canvas - 32) * 256 / 160, atol=1e-3
    )


@pytest.fixture
def real_face(test_data):
    with zipfile.ZipFile(test_data / "faces/lfw_112.zip") as archive:
        return decode(archive.read("lfw_112/Aaron_Eckhart/Aaron_Eckhart_0001.jpg"))


@pytest.mark.parametrize("name", YUNETS)
def test_a_tight_crop_is_found_and_a_blank_image_is_not(embedder, models_folder, test_data, real_face, name):
    shutil.copyfile(test_data / f"models/{name}.onnx", models_folder / f"{name}.onnx")
    images = [pb.Image(data=toys.encoded(image)) for image in (real_face[25:110, 20:92], toys.flat(128))]
    answer = embedder.Align(
        pb.AlignRequest(images=images, alignment=pb.Alignment(mode=pb.ALIGN_MODE_DETECT, detector=name))
    )
    assert_allclose(np.reshape(answer.faces[0].landmarks, (5, 2)), TEMPLATE - (20, 25), atol=10)
    assert [(failure.index, failure.kind) for failure in answer.failures] == [(1, pb.FAILURE_KIND_NO_FACE)]


@pytest.mark.parametrize("name", YUNETS)
def test_the_centred_face_of_a_large_photo_is_chosen(test_data, real_face, name):
    photo = toys.flat(90, (900, 1200))
    for top, left in ((20, 30), (400, 540), (760, 1050)):
        photo[top : top + 112, left : left + 112] = real_face
    assert_allclose(
        Detector(test_data / f"models/{name}.onnx").landmarks(photo), TEMPLATE + np.array([540, 400]), atol=8
    )
