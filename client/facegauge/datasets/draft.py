"""A protocol whose images are located but not yet read."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from facegauge.covariates.attributes import Attributes
from facegauge.datasets import names as bulk
from facegauge.datasets.containers.collection import Collection
from facegauge.datasets.names import Positions, Strings
from facegauge.datasets.protocol import Indices, Protocol
from facegauge.datasets.spec import Format


@dataclass(frozen=True, eq=False)
class Draft:
    format: Format
    # The file that the protocol came from, or nothing where it was sampled.
    source: str
    # Where the protocol's images are in the collection.
    used: Positions
    protocol: Protocol
    # The identity of each used image, where known. An empty one marks a distractor.
    labels: Strings | None = None
    landmarks: NDArray[np.float32] | None = None
    # How many identities the protocol uses, and how many the collection has, where that is known.
    identity_counts: tuple[int, int] | None = None
    # Of the used images, if the sampler has already read them.
    attributes: Attributes | None = None


def distinct_images(images: Collection, mentions: Positions) -> tuple[Positions, Indices, Positions]:
    """The mentioned images in order of name, which of them each mention is, and a mention of each."""
    used, first, inverse = np.unique(mentions, return_index=True, return_inverse=True)
    order = np.arange(len(used)) if images.mated is not None else bulk.sort_order(images.names.take(used))
    return used[order], np.argsort(order)[inverse].astype(np.int32), first[order]
