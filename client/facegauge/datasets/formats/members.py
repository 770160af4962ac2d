"""Which images make each template, and the table in which users say so."""

import dataclasses
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from facegauge.datasets import names as bulk
from facegauge.datasets.containers.reading import Source
from facegauge.datasets.formats.columns import text_of
from facegauge.datasets.names import Strings
from facegauge.tables import Table, parse_table
from facegauge_common.errors import InvalidInputError

LANDMARK_COLUMNS = [f"{axis}{point}" for point in range(1, 6) for axis in "xy"]
_ALIASES = {
    **dict.fromkeys(("file", "filename", "path", "name", "img"), "image"),
    **dict.fromkeys(("template_id", "tid"), "template"),
    **dict.fromkeys(("media_id", "mid"), "media"),
    **dict.fromkeys(("subject_id", "identity"), "subject"),
}


@dataclass(frozen=True, eq=False)
class Search:
    """A gallery or the probes, by the ids in the files. A template may be listed several times."""

    name: str
    templates: Strings
    subjects: Strings


@dataclass(frozen=True, eq=False)
class Members:
    """One entry for each image of each template."""

    source: str
    images: Strings
    templates: Strings
    media: Strings
    faceness: NDArray[np.float32]
    landmarks: NDArray[np.float32] | None
    subjects: Strings | None = None
    galleries: tuple[Search, ...] = ()
    probes: Search | None = None


def read_members(source: Source) -> Members:
    """A table of image and template, and optionally media, faceness, x1 to y5, subject and role."""
    table = parse_table(text_of(source), source.name, ("image", "template"), _ALIASES)
    text = {
        name: bulk.strings(table.text(name))
        for name in ("image", "template", "media", "subject")
        if name in table
    }
    landmarks = None
    if any(name in table for name in LANDMARK_COLUMNS):
        if absent := [name for name in LANDMARK_COLUMNS if name not in table]:
            raise InvalidInputError(
                f"{source.name} has landmarks, but no column {absent[0]}. Give x1, y1 to x5, y5."
            )
        landmarks = np.column_stack([table.numbers(name) for name in LANDMARK_COLUMNS]).astype(np.float32)
    faceness = (table.numbers("faceness") if "faceness" in table else np.ones(len(table))).astype(np.float32)
    members = Members(
        source.name,
        text["image"],
        template_ids(text["template"]),
        text.get("media", text["image"]),
        faceness,
        landmarks,
        text.get("subject"),
    )
    return _with_roles(members, table) if "role" in table else members


def template_ids(cells: Strings) -> Strings:
    """pandas writes whole numbers as 7.0 once their column has been of floats."""
    return bulk.replaced(cells, r"^(\d+)\.0$", r"\1")


def _with_roles(members: Members, table: Table) -> Members:
    roles = table.text("role", allow_missing=True).str.lower()
    if (wrong := ~roles.str.fullmatch("|probe|gallery.*")).any():
        raise table.error(
            "role", wrong, "is not probe, gallery or a gallery's name such as gallery2. Correct it."
        )
    if members.subjects is None or "probe" not in set(roles) or not roles.str.startswith("gallery").any():
        raise InvalidInputError(
            f"{table.source}: a 1:N search needs a subject column, probes and a gallery. "
            "Add them, or remove `role`."
        )
    masks = {role: (roles == role).to_numpy() for role in sorted(set(roles) - {""})}
    searches = {
        role: Search(role, members.templates.filter(mask), members.subjects.filter(mask))
        for role, mask in masks.items()
    }
    probes = searches.pop("probe")
    return dataclasses.replace(members, galleries=tuple(searches.values()), probes=probes)
