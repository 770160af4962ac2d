"""The `meta` files of IJB-B and IJB-C in insightface's packaging."""

import re

import numpy as np

from facegauge.datasets import names as bulk
from facegauge.datasets.containers.collection import Collection
from facegauge.datasets.containers.reading import Source
from facegauge.datasets.containers.tree import Tree
from facegauge.datasets.draft import Draft
from facegauge.datasets.formats.columns import parsed, read_columns, rows, text_of, whole_number
from facegauge.datasets.formats.members import LANDMARK_COLUMNS, Members, Search
from facegauge.datasets.formats.templates import template_draft
from facegauge.datasets.remarks import Remarks
from facegauge_common.errors import InvalidInputError

MEMBERS = r"[^/]*_face_tid_mid\.txt"
FILES = r"[^/]*_(face_tid_mid|name_5pts_score|template_pair_label)\.txt|[^/]*_1N_[^/]*\.csv"


def read_ijb(tree: Tree, images: Collection, pairs: Source | None, remarks: Remarks) -> Draft:
    members = tree.require(MEMBERS, "meta/ijb*_face_tid_mid.txt")
    path = tree.name(tree.find(MEMBERS)[0])
    prefix = path[: -len("face_tid_mid.txt")]

    def beside(name: str) -> Source:
        return tree.require(re.escape(prefix + name), prefix + name)

    names, templates, media = read_columns(members, {"image": str, "template": np.int64, "media": np.int64})
    faces = beside("name_5pts_score.txt")
    face_names, *numbers = read_columns(
        faces, {"image": str, **dict.fromkeys([*LANDMARK_COLUMNS, "faceness"], np.float32)}
    )
    values = np.column_stack(numbers)
    if not names.equals(face_names):
        at = bulk.positions_in(names, face_names)
        unclear = names.filter(at < 0) if (at < 0).any() else bulk.repeated(face_names)
        if len(unclear) or len(unclear := face_names.filter(bulk.positions_in(face_names, names) < 0)):
            raise InvalidInputError(
                f"{faces.name} and {members.file_name} must have one line each for {bulk.listing(unclear)}. "
                "Download them again."
            )
        remarks.note(
            f"{faces.file_name} and {members.file_name} are in different orders, and are joined by name."
        )
        values = values[at]

    galleries = tuple(
        _search(tree.source(i)) for i in tree.find(rf"{re.escape(prefix)}1N_gallery_[GS]\d\.csv")
    )
    probes = tree.find_one(rf"{re.escape(prefix)}1N_probe_mixed\.csv")
    if bool(galleries) != (probes is not None):
        remarks.warn("The 1:N search is left out: it needs both the gallery files and *_1N_probe_mixed.csv.")
    listed = Members(
        members.name,
        names,
        bulk.as_strings(templates),
        bulk.as_strings(media),
        values[:, -1].copy(),
        values[:, :-1],
        galleries=galleries,
        probes=_search(tree.source(probes)) if galleries and probes is not None else None,
    )
    crops = re.sub(r"(?i)(meta/)?[^/]*$", "", path, count=1) + "loose_crop/"
    return template_draft("ijb", images, listed, pairs or beside("template_pair_label.txt"), [crops])


def _search(source: Source) -> Search:
    def parse(cells: list[str]) -> tuple[str, str]:
        template, subject, *_ = cells
        return str(whole_number(template)), str(whole_number(subject))

    templates, subjects = zip(
        *set(parsed(source, rows(text_of(source)), parse, "template,subject")), strict=True
    )
    name = re.sub(r"(?i).*_1N_(gallery_)?|\.csv$", "", source.file_name)
    return Search(name, bulk.strings(templates), bulk.strings(subjects))
