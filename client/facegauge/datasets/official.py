"""The counts of the published benchmarks, to tell a whole copy from a partial or altered one."""

import re
from pathlib import Path

import numpy as np

from facegauge.datasets.draft import Draft
from facegauge.datasets.protocol import IdentificationProtocol, PairProtocol, Protocol
from facegauge.datasets.remarks import Remarks
from facegauge.datasets.spec import DatasetSpec

_SIX_THOUSAND = {"pairs": 6000, "mated pairs": 3000, "folds": 10}
_SEVEN_THOUSAND = {"pairs": 7000, "mated pairs": 3500, "folds": 10}
_LFW_IMAGES = 7701
OFFICIAL_COUNTS = {
    "LFW": _SIX_THOUSAND,
    "CALFW": _SIX_THOUSAND,
    "CPLFW": _SIX_THOUSAND,
    "AgeDB-30": _SIX_THOUSAND,
    "CFP-FP": _SEVEN_THOUSAND,
    "CFP-FF": _SEVEN_THOUSAND,
    "IJB-B": {"template images": 227_630, "templates": 12_115, "pairs": 8_010_270, "mated pairs": 10_270},
    "IJB-C": {"template images": 469_375, "templates": 23_124, "pairs": 15_658_489, "mated pairs": 19_557},
    "TinyFace": {"probes": 3728, "gallery images": 4443, "distractors": 153_428},
}


def counts(protocol: Protocol) -> dict[str, int]:
    if isinstance(protocol, IdentificationProtocol):
        return {
            "probes": len(protocol.probes),
            "gallery images": len(protocol.gallery),
            "distractors": len(protocol.distractors),
        }
    pairs = {"pairs": len(protocol.mated), "mated pairs": int(np.count_nonzero(protocol.mated))}
    if isinstance(protocol, PairProtocol):
        return {**pairs, "folds": int(protocol.folds.max()) + 1}
    search = {f"gallery {gallery.name} templates": len(gallery.templates) for gallery in protocol.galleries}
    if protocol.probes is not None:
        search["probe templates"] = len(protocol.probes.templates)
    return {"template images": len(protocol.images), "templates": protocol.template_count, **pairs, **search}


def official_name(spec: DatasetSpec, draft: Draft) -> str | None:
    """The published benchmark that this entry claims to be, by its format, its files or its name."""
    by_letters = {_letters(name): name for name in OFFICIAL_COUNTS}
    files = (Path(file).name for file in (draft.source, spec.path))
    stems = [re.sub(r"(?i)^pairs_|(_ann|_pairs|_face_tid_mid)?\..*$", "", name) for name in files]
    # Anybody's list may have the layout of LFW's, CALFW's or CPLFW's.
    own_layout: str = draft.format if draft.format in ("cfp-fp", "cfp-ff", "tinyface") else ""
    if draft.format == "lfw" and len(draft.used) == _LFW_IMAGES:
        own_layout = "lfw"
    claims = [own_layout, spec.name, *(stems if draft.source else [])]
    return next((by_letters[claim] for claim in map(_letters, claims) if claim in by_letters), None)


def check_official(name: str, draft: Draft, remarks: Remarks) -> None:
    found = counts(draft.protocol)
    differences = [
        f"{found.get(what, 0):,} {what} in place of {count:,}"
        for what, count in OFFICIAL_COUNTS[name].items()
        if found.get(what) != count
    ]
    if not draft.source:
        remarks.not_comparable(
            f"The pairs were sampled, and are not {name}'s own. Name its list with `pairs:`."
        )
    elif differences:
        remarks.not_comparable(f"This differs from the official {name}: {', '.join(differences)}.")
    else:
        remarks.note(f"The counts match those of the official {name}.")


def _letters(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", name.lower())
