"""What the images' bytes show: a fingerprint, repeats, and the sizes in their headers."""

import hashlib
import io
import warnings
from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from facegauge.datasets.images import DIGEST_BYTES, Digests, ImageSet, content_digest
from facegauge.datasets.protocol import IdentificationProtocol, PairProtocol, Protocol, TemplateProtocol
from facegauge.datasets.remarks import Remarks

_FINGERPRINT_VERSION = b"facegauge dataset 1"


def digests_of(images: ImageSet) -> Digests:
    digests = (content_digest(images.read([index])[0]) for index in range(len(images)))
    return np.fromiter(digests, f"V{DIGEST_BYTES}", len(images))


def fingerprint(protocol: Protocol, digests: Digests, landmarks: NDArray[np.float32] | None) -> str:
    """Images count by their bytes, so names, their order and the container do not matter."""
    parts: list[Any]
    if isinstance(protocol, PairProtocol):
        parts = [
            digests[protocol.left],
            digests[protocol.right],
            protocol.mated,
            protocol.folds,
            protocol.fit_and_test,
        ]
    elif isinstance(protocol, TemplateProtocol):
        parts = [digests[protocol.images], protocol.templates, protocol.media, protocol.faceness]
        parts += [
            protocol.left,
            protocol.right,
            protocol.mated,
            [] if landmarks is None else landmarks[protocol.images],
        ]
        for search in filter(None, [*protocol.galleries, protocol.probes]):
            parts += [search.templates, search.subjects]
    else:
        parts = [digests[protocol.probes], protocol.probe_identities, digests[protocol.gallery]]
        parts += [protocol.gallery_identities, digests[protocol.distractors]]
    hasher = hashlib.sha256(_FINGERPRINT_VERSION)
    for part in map(np.ascontiguousarray, parts):
        hasher.update(part.nbytes.to_bytes(8, "little"))
        hasher.update(part.data)
    return hasher.hexdigest()


def check_repeats(protocol: Protocol, digests: Digests, remarks: Remarks) -> None:
    if isinstance(protocol, TemplateProtocol):
        return
    if isinstance(protocol, IdentificationProtocol):
        content = np.unique(digests, return_inverse=True)[1]
        if copies := int(np.isin(content[protocol.probes], content[protocol.gallery]).sum()):
            remarks.warn(
                f"{copies:,} probes are the same file as a gallery image, which flatters every model."
            )
        return
    pairs = pair_keys(protocol, digests)
    if repeats := len(pairs) - len(np.unique(pairs)):
        remarks.warn(
            f"{repeats:,} of the {len(pairs):,} pairs repeat an earlier pair. They are counted each time."
        )
    if both := len(np.intersect1d(pairs[protocol.mated], pairs[~protocol.mated])):
        remarks.warn(f"{both:,} pairs are listed both as mated and as non-mated.")
    if same := int((digests[protocol.left] == digests[protocol.right]).sum()):
        remarks.warn(f"{same:,} pairs have the same image on both sides.")


def pair_keys(protocol: PairProtocol, digests: Digests) -> NDArray[np.intp]:
    """A number for each pair, which is the same for the same two files in either order."""
    content = np.unique(digests, return_inverse=True)[1]
    left, right = content[protocol.left], content[protocol.right]
    return np.asarray(np.minimum(left, right) * len(content) + np.maximum(left, right))


def pixel_sizes(images: ImageSet, most: int) -> Counter[tuple[int, int] | None]:
    """Width and height from the headers of evenly spread images. None counts those with no usable header."""
    indices = np.unique(np.linspace(0, len(images) - 1, most).astype(int))
    return Counter(_pixel_size(images.read([index])[0]) for index in indices)


def _pixel_size(data: bytes) -> tuple[int, int] | None:
    from PIL import Image

    try:
        with warnings.catch_warnings(action="ignore"), Image.open(io.BytesIO(data)) as image:
            return image.size
    except Exception:  # Pillow raises many types. The embedder reports such an image by name.
        return None
