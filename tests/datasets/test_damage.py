"""Damaged input gives the clean result or a short error, and never another exception."""

import os
import random

import pytest

from facegauge_common.errors import FacegaugeError
from tests.datasets import builders as build
from tests.datasets.opened import benchmark
from tests.datasets.test_pair_lists import LIST_FILES, LISTS

PEOPLE = build.plain_people(4, 4)
TRIALS = int(os.environ.get("FACEGAUGE_DAMAGE_TRIALS", "15"))


def _victims(path):
    return (
        [path]
        if path.is_file()
        else sorted(file for file in path.rglob("*") if file.is_file() and file.suffix != ".png")
    )


def _damaged(data, chance):
    at = chance.randrange(len(data))
    return chance.choice(
        [
            data[:at],
            data[:at] + chance.randbytes(1) + data[at + 1 :],
            data[:at] + b"\xff" * 4 + data[at + 4 :],
            data[:at] + data[at + chance.randint(1, 40) :],
            data[:at] + chance.choice([b" ", b"\n", b",", b'"', b"-", b"9" * 20, b"\0"]) + data[at:],
        ]
    )


def _outcomes(path, damage, victims=None):
    """The fingerprint after each of several seeded damages, or None where it was refused."""
    chance = random.Random(0)
    for _ in range(TRIALS):
        victim = chance.choice(victims or _victims(path))
        whole = victim.read_bytes()
        victim.write_bytes(damage(whole, chance))
        try:
            yield benchmark(path).fingerprint
        except FacegaugeError as error:
            assert len(str(error)) < 1000
            yield None
        victim.write_bytes(whole)


WRITERS = {
    **{name: write for name, write in build.CONTAINERS.items() if name != "folder"},
    **{
        name: lambda folder, people, name=name: build.write_bin(
            folder / name, people, build.some_pairs(people, 10)
        )
        for name in ("a.bin", "a.bin.xz")
    },
}


@pytest.mark.parametrize("container", WRITERS)
def test_a_truncated_container_never_gives_another_result(container, tmp_path):
    path = WRITERS[container](tmp_path, PEOPLE)
    whole = benchmark(path).fingerprint
    victims = [file for file in _victims(path) if file.suffix not in (".txt", ".tsv")]
    outcomes = set(_outcomes(path, lambda data, chance: data[: chance.randrange(len(data))], victims))
    assert None in outcomes
    assert outcomes <= {None, whole}


@pytest.mark.parametrize("container", [name for name in WRITERS if name != "lmdb"])
def test_any_damage_to_a_container(container, tmp_path):
    path = WRITERS[container](tmp_path, PEOPLE)
    whole = benchmark(path).fingerprint
    outcomes = set(_outcomes(path, _damaged))
    assert None in outcomes
    if container.endswith(("gz", "bz2", "xz")):  # These have a checksum over everything.
        assert outcomes <= {None, whole}


@pytest.mark.parametrize("format", [*LISTS, "ijb"])
def test_any_damage_to_a_list(format, tmp_path):
    files = build.ijb_files(PEOPLE) if format == "ijb" else LIST_FILES | {"pairs.txt": LISTS[format]}
    assert None in set(_outcomes(build.write_folder(tmp_path, files), _damaged))
