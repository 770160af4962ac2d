"""What a drawn picture is made from: a person, and the conditions of one shot."""

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace

import numpy as np

Colour = tuple[float, float, float]
OCCLUSIONS = ("sunglasses", "mask", "card")


@dataclass(frozen=True)
class Person:
    """Traits, each about standard normal."""

    skin_tone: float
    skin_warmth: float
    hair_tone: float
    hair_warmth: float
    hair_length: float
    hairline: float
    parting: float
    face_width: float
    jaw: float
    chin: float
    eye_spacing: float
    eye_width: float
    eye_opening: float
    eye_tilt: float
    iris: float
    brow_height: float
    brow_weight: float
    brow_tilt: float
    nose_width: float
    nose_length: float
    mouth_width: float
    lip_weight: float
    lip_tone: float
    cheeks: float
    beard: float


@dataclass(frozen=True)
class Variation:
    """How much the pictures of one person differ. 0 is not at all, and 1 is a lot."""

    pose: float = 0.4
    light: float = 0.4
    # The share of pictures in which something hides part of the face.
    occlusion: float = 0.1
    # How far the traits themselves move between pictures.
    ageing: float = 0.3
    # Each person keeps one background and one light, which gives the identity away.
    own_scene: bool = False


@dataclass(frozen=True)
class Scene:
    background: Colour
    clothes: Colour
    # The light's gain in each of blue, green and red.
    cast: Colour
    # The light's gain from the left edge to the right, and from top to bottom.
    slope: tuple[float, float]


@dataclass(frozen=True)
class Shot:
    """Angles are in degrees and the shift is in pixels."""

    person: Person
    scene: Scene
    yaw: float
    pitch: float
    roll: float
    shift: tuple[float, float]
    smile: float
    occlusion: str | None
    occluder_position: tuple[float, float]


def shots_of(seed: int, identity: int, count: int, variation: Variation, diversity: float) -> Iterator[Shot]:
    """Shots of one person. The person depends on `seed`, `identity` and `diversity` alone.

    Every shot takes the same random numbers whatever the variation, so one control changes one thing.
    """
    random = np.random.default_rng([seed, identity])
    traits = diversity * random.normal(size=len(fields(Person)))
    own_scene = _scene(random, variation.light)
    for _ in range(count):
        shot = _shot(random, traits, variation)
        yield replace(shot, scene=own_scene) if variation.own_scene else shot


def _shot(random: np.random.Generator, traits: np.ndarray, variation: Variation) -> Shot:
    aged = np.clip(traits + variation.ageing * random.normal(size=len(traits)), -2.5, 2.5)
    yaw, pitch, roll, x, y = (variation.pose * random.uniform(-1, 1, 5) * (45, 18, 8, 3, 3)).tolist()
    occlusion = OCCLUSIONS[random.integers(len(OCCLUSIONS))]
    return Shot(
        person=Person(*aged.tolist()),
        scene=_scene(random, variation.light),
        yaw=yaw,
        pitch=pitch,
        roll=roll,
        shift=(x, y),
        smile=random.uniform(-0.3, 1),
        occlusion=occlusion if random.random() < variation.occlusion else None,
        occluder_position=(random.uniform(25, 87), random.uniform(35, 100)),
    )


def _scene(random: np.random.Generator, light: float) -> Scene:
    def colour(values: np.ndarray) -> Colour:
        blue, green, red = values.tolist()
        return blue, green, red

    return Scene(
        background=colour(random.uniform(110, 200) + random.uniform(-35, 35, 3)),
        clothes=colour(random.uniform(40, 160, 3)),
        cast=colour(np.exp(light * (random.uniform(-0.55, 0.3) + random.uniform(-0.15, 0.15, 3)))),
        slope=(light * random.uniform(-1.1, 1.1), light * random.uniform(-0.6, 0.6)),
    )
