"""What a benchmark compares with what. Every image is an index into the benchmark's images."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.int32]


@dataclass(frozen=True, eq=False)
class PairProtocol:
    """Verification of image pairs. Each array has one entry per pair.

    Folds run from 0 with no gaps, and each holds both classes. With `fit_and_test` there is no
    cross-validation: fold 0 fits the threshold, and only fold 1 is reported.
    """

    left: Indices
    right: Indices
    mated: NDArray[np.bool_]
    folds: Indices
    fit_and_test: bool = False


@dataclass(frozen=True, eq=False)
class TemplateSet:
    """A gallery or the probes of a 1:N search: template indices, and the subject of each."""

    name: str
    templates: Indices
    subjects: Indices


@dataclass(frozen=True, eq=False)
class TemplateProtocol:
    """Verification of pooled templates, and optionally their identification.

    `images`, `templates`, `media` and `faceness` have one entry per member of a template. Templates run
    from 0 with no gaps. `left`, `right` and `mated` have one entry per pair of templates.
    The galleries together are a closed set. Each one alone is an open set.
    """

    images: Indices
    templates: Indices
    media: Indices
    faceness: NDArray[np.float32]
    left: Indices
    right: Indices
    mated: NDArray[np.bool_]
    galleries: tuple[TemplateSet, ...] = ()
    probes: TemplateSet | None = None

    @property
    def template_count(self) -> int:
        return int(self.templates.max()) + 1


@dataclass(frozen=True, eq=False)
class IdentificationProtocol:
    """A search for each probe image among the gallery images and the distractors, which match nobody.

    A probe whose identity is not in the gallery makes the search open-set.
    """

    probes: Indices
    probe_identities: Indices
    gallery: Indices
    gallery_identities: Indices
    distractors: Indices


Protocol = PairProtocol | TemplateProtocol | IdentificationProtocol
