from dataclasses import replace

import cv2
import numpy as np
import pandas as pd
import pytest

from facegauge.demo.drawing import draw
from facegauge.demo.faces import Variation, write_faces
from facegauge.demo.people import shots_of

STILL = Variation(pose=0, light=0, occlusion=0, ageing=0)
ARCFACE_EYES = [(38.29, 51.70), (73.53, 51.50)]
INNER_FACE = np.s_[40:82, 30:82]


def pictures(variation, identity=0, count=8, diversity=1):
    return np.array([draw(shot) for shot in shots_of(0, identity, count, variation, diversity)], float)


def contents(folder, **arguments):
    return [path.read_bytes() for path in write_faces(folder, identities=3, images_each=2, **arguments)]


def test_a_seed_decides_the_bytes(tmp_path):
    first = contents(tmp_path / "a", seed=1)
    assert len(set(first)) == 6
    assert contents(tmp_path / "b", seed=1) == first
    assert not set(contents(tmp_path / "c", seed=2)) & set(first)


def test_attributes_describe_each_file(tmp_path):
    paths = write_faces(
        tmp_path / "set",
        seed=0,
        identities=4,
        images_each=3,
        variation=Variation(occlusion=1),
        attributes=tmp_path / "set.csv",
    )
    table = pd.read_csv(tmp_path / "set.csv")
    assert [tmp_path / "set" / image for image in table.image] == paths
    assert list(table.identity) == [path.parent.name for path in paths]
    assert "clear" not in set(table.occlusion)
    assert {cv2.imread(str(path)).shape for path in paths} == {(112, 112, 3)}


def test_pupils_lie_on_the_arcface_template():
    mean = np.mean([pictures(STILL, identity, 1)[0].mean(axis=2) for identity in range(40)], axis=0)
    for x, y in ARCFACE_EYES:
        left, top = round(x) - 4, round(y) - 3
        window = mean[top : top + 7, left : left + 9]
        row, column = np.unravel_index(window.argmin(), window.shape)
        assert np.hypot(left + column - x, top + row - y) < 1.5


@pytest.mark.parametrize("control", ["pose", "light", "occlusion", "ageing"])
def test_each_control_varies_the_face_by_itself(control):
    def spread(level):
        return pictures(replace(STILL, **{control: level}), count=16).std(axis=0)[INNER_FACE].mean()

    assert spread(0) < 0.1 < spread(0.3) < spread(1)


def test_low_diversity_makes_people_alike():
    def spread(diversity):
        people = [pictures(STILL, identity, 1, diversity)[0] for identity in range(12)]
        return np.std(people, axis=0)[INNER_FACE].mean()

    assert spread(0.2) < spread(1) / 2
