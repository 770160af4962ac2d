"""Small seeded samples of a benchmark, for checks that must be quick."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from facegauge.datasets.protocol import IdentificationProtocol, PairProtocol, Protocol, TemplateProtocol
from facegauge.embedding.calls import Indices
from facegauge.embedding.faces import Faces


@dataclass(frozen=True)
class ImagePairs:
    left: Indices
    right: Indices
    mated: NDArray[np.bool_]

    @property
    def images(self) -> Indices:
        return np.concatenate([self.left, self.right])


def spread_images(faces: Faces, count: int) -> Indices:
    """Distinct images from all over the set."""
    return np.unique(faces.distinct[np.linspace(0, len(faces.distinct) - 1, count).astype(int)])


def sample_pairs(protocol: Protocol, count: int) -> ImagePairs:
    """Up to `count` pairs, half of them mated. A smaller sample is part of a larger one."""
    pairs = _all_pairs(protocol)
    kinds = (np.flatnonzero(pairs.mated), np.flatnonzero(~pairs.mated))
    chosen = np.concatenate([np.random.default_rng(0).permutation(kind)[: count // 2] for kind in kinds])
    return ImagePairs(pairs.left[chosen], pairs.right[chosen], pairs.mated[chosen])


def _all_pairs(protocol: Protocol) -> ImagePairs:
    if isinstance(protocol, PairProtocol):
        return ImagePairs(protocol.left, protocol.right, protocol.mated)
    if isinstance(protocol, TemplateProtocol):
        one_image = protocol.images[np.unique(protocol.templates, return_index=True)[1]]
        return ImagePairs(one_image[protocol.left], one_image[protocol.right], protocol.mated)
    return _probe_pairs(protocol)


def _probe_pairs(protocol: IdentificationProtocol) -> ImagePairs:
    """Each probe with a mate, and with the gallery image half the gallery further on."""
    order = np.argsort(protocol.gallery_identities, kind="stable")
    mates = np.searchsorted(protocol.gallery_identities[order], protocol.probe_identities)
    partners = order[np.concatenate([mates, mates + len(order) // 2]) % len(order)]
    mated = np.tile(protocol.probe_identities, 2) == protocol.gallery_identities[partners]
    return ImagePairs(np.tile(protocol.probes, 2), protocol.gallery[partners], mated)
