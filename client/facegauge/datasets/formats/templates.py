"""Template protocols: IJB-B and IJB-C as insightface packs them, and a user's own."""

import numpy as np
from numpy.typing import NDArray

from facegauge.datasets import names as bulk
from facegauge.datasets.containers.collection import Collection
from facegauge.datasets.containers.reading import Source
from facegauge.datasets.draft import Draft, distinct_images
from facegauge.datasets.formats.columns import read_columns, rows, text_of
from facegauge.datasets.formats.members import Members, Search, template_ids
from facegauge.datasets.formats.pair_list import PAIR_ALIASES, PAIR_COLUMNS, has_pair_header, labels
from facegauge.datasets.matching import find_images, require_images
from facegauge.datasets.names import Strings
from facegauge.datasets.protocol import Indices, TemplateProtocol, TemplateSet
from facegauge.datasets.spec import Format
from facegauge.tables import parse_table
from facegauge_common.errors import InvalidInputError

_MOST_LOOKUP_IDS = 1 << 24


def template_draft(
    format: Format, images: Collection, members: Members, pairs: Source, preferred: list[str]
) -> Draft:
    if not len(members.images):
        raise InvalidInputError(f"{members.source} lists no images. Check the file.")
    found = find_images(images, members.images, preferred)
    require_images(images, members.images, found, members.source)
    used, member_images, first = distinct_images(images, found)
    templates, ids = bulk.numbered(members.templates)
    landmarks = _checked_landmarks(members, member_images, first)
    left, right, mated = _template_pairs(pairs, ids, members.source)
    if mated.all() or not mated.any():
        raise InvalidInputError(
            f"{pairs.name} has pairs of only one class. A benchmark needs mated and non-mated ones."
        )
    searches = [*members.galleries, members.probes] if members.probes else []
    sets = _template_sets(searches, ids, members.source)
    order = np.lexsort((member_images, templates))
    protocol = TemplateProtocol(
        member_images[order],
        templates[order],
        bulk.numbered(members.media)[0][order],
        members.faceness[order],
        left,
        right,
        mated,
        tuple(sets[:-1]),
        sets[-1] if sets else None,
    )
    subjects = None if members.subjects is None else members.subjects.take(first)
    return Draft(format, members.source, used, protocol, subjects, landmarks)


def _checked_landmarks(
    members: Members, member_images: Indices, first: NDArray[np.int64]
) -> NDArray[np.float32] | None:
    wrong = ~np.isfinite(members.faceness) | (members.faceness < 0)
    if members.landmarks is not None:
        wrong |= (members.landmarks != members.landmarks[first][member_images]).any(axis=1)
    if wrong.any():
        raise InvalidInputError(
            f"{members.source}: {bulk.listing(members.images.filter(wrong))} must have one set of landmarks, "
            "all numbers, and a faceness of 0 or more. Correct them."
        )
    return None if members.landmarks is None else members.landmarks[first].reshape(-1, 5, 2)


def _template_pairs(source: Source, ids: Strings, members: str) -> tuple[Indices, Indices, NDArray[np.bool_]]:
    head = source.head().decode(errors="replace").removeprefix("\ufeff")
    sides: list[Strings]
    if has_pair_header([cells for _, cells in rows(head)]):
        table = parse_table(text_of(source), source.name, PAIR_COLUMNS, PAIR_ALIASES)
        sides, mated = [bulk.strings(table.text(side)) for side in ("left", "right")], labels(table)
    else:
        is_numbered = (
            bulk.matches(ids, r"^(0|[1-9]\d{0,7})$").all() and int(ids[-1].as_py()) < _MOST_LOOKUP_IDS
        )
        kind = np.int32 if is_numbered else str
        *sides, mated = read_columns(source, {"template": kind, "other_template": kind, "label": bool})
    left, right = (_template_numbers(side, ids, source.name, members) for side in sides)
    return left, right, mated


def _template_numbers(listed: Strings | Indices, ids: Strings, source: str, members: str) -> Indices:
    if isinstance(listed, np.ndarray):
        # A lookup table, since IJB-C has 31 million to translate. Both of its ends mean "unknown".
        values = np.asarray(ids.cast("int64"))
        lookup = np.full(values[-1] + 3, -1, np.int32)
        lookup[values + 1] = np.arange(len(values))
        numbers = np.empty_like(listed)
        for start in range(0, len(listed), step := 1 << 16):
            lookup.take(listed[start : start + step] + 1, mode="clip", out=numbers[start : start + step])
    else:
        numbers = bulk.positions_in(template_ids(listed), ids).astype(np.int32)
    if numbers.min(initial=0) < 0:
        raise InvalidInputError(
            f"{source} names the template {listed[int(numbers.argmin())]}, which has no images in {members}. "
            "Use files that belong together."
        )
    return numbers


def _template_sets(searches: list[Search], ids: Strings, members: str) -> list[TemplateSet]:
    subjects = bulk.numbered(bulk.joined([search.subjects for search in searches]))[1]
    sets = []
    for search in searches:
        templates = _template_numbers(search.templates, ids, search.name, members)
        distinct = np.unique(
            np.column_stack([templates, bulk.positions_in(search.subjects, subjects)]), axis=0
        ).astype(np.int32)
        if len(twice := np.flatnonzero(np.diff(distinct[:, 0]) == 0)):
            raise InvalidInputError(
                f"{search.name} gives the template {ids[distinct[twice[0], 0]]} two subjects. Keep one."
            )
        sets.append(TemplateSet(search.name, distinct[:, 0].copy(), distinct[:, 1].copy()))
    return sets
