"""Who is in a dataset, and which of their images the audit looks at."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from facegauge.datasets.images import Names
from facegauge.datasets.protocol import PairProtocol, TemplateProtocol
from facegauge.embedding.calls import Indices
from facegauge.embedding.faces import Faces

# More would barely move an identity's mean, and a video set has thousands.
MOST_IMAGES_EACH = 20


@dataclass(frozen=True, eq=False)
class People:
    faces: Faces
    # Distinct images, and the identity of each as a position in `names`.
    images: Indices
    identities: Indices
    names: Names
    # False where the set names nobody. An identity is then the images that its list links, known by the
    # first of them, and one person may be several identities.
    labelled: bool


def people_of(faces: Faces) -> People:
    known = faces.benchmark.images
    content = np.unique(faces.keys, return_inverse=True)[1]
    who = _linked(faces, content) if known.identities is None else known.identities
    # In order of content, so that no container changes which images are kept.
    images = np.unique(who.astype(np.int64) * len(content) + content, return_index=True)[1]
    images = images[who[images] >= 0]
    present, firsts, identities = np.unique(who[images], return_index=True, return_inverse=True)
    keep = np.arange(len(images)) - firsts[identities] < MOST_IMAGES_EACH
    if known.identities is None:
        names = known.names[np.unique(who, return_index=True)[1]]
    else:
        names = known.identity_names[present]
    return People(faces, images[keep], identities[keep], names, known.identities is not None)


def _linked(faces: Faces, content: Indices) -> Indices:
    """Numbers the images so that copies of one, the members of a template, and mates share a number."""
    protocol, count = faces.benchmark.protocol, len(content)
    first = second = np.empty(0, np.int64)
    if isinstance(protocol, PairProtocol):
        first, second = content[protocol.left[protocol.mated]], content[protocol.right[protocol.mated]]
    elif isinstance(protocol, TemplateProtocol):
        first = np.concatenate([content[protocol.images], count + protocol.left[protocol.mated]])
        second = count + np.concatenate([protocol.templates, protocol.right[protocol.mated]])
        count += protocol.template_count
    graph = coo_array((np.ones(len(first)), (first, second)), shape=(count, count))
    linked: Indices = connected_components(graph, directed=False)[1][content]
    return linked
