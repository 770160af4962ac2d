"""How a rewritten graph holds an image: as strips of [pixels, channels, BATCH], in the order of its tiles.

With the batch last, every product has the weights on the left, where the runtime reads them without
repacking, and a pixel is one contiguous block, so any reordering is a cheap Gather. A strip stays in the
processor's cache from one step to the next.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from facegauge_embedder.rewriting import winograd

Places = NDArray[np.int64]

_SIMD = np.show_config("dicts")["SIMD Extensions"]
# NumPy 2.4 renamed it.
_HAS_AVX512 = not {"AVX512_SKX", "X86_V4"}.isdisjoint([*_SIMD.get("baseline", ()), *_SIMD.get("found", ())])
# The width of the runtime's matrix kernel.
BATCH = 32 if _HAS_AVX512 else 16
_STRIP_BYTES = 1 << 20
# A matrix of weights comes from main memory, and a narrow batch needs several tiles to repay that.
_FEWEST_TILES = 1 if _HAS_AVX512 else 4


@dataclass(frozen=True)
class Layout:
    """The same for all images of one shape, so that they can be added strip by strip."""

    channels: int
    size: tuple[int, int]
    largest_tile: int

    @property
    def tile(self) -> int:
        """The Winograd tile that needs the fewest products."""
        sizes = [size for size in winograd.TILE_SIZES if size <= self.largest_tile]
        return min(sizes, key=lambda m: math.prod(-(-side // m) * (m + 2) for side in self.size))

    def strips(self, span: int | None = None) -> list[Places]:
        """Each strip's y and x, as [2, span, span, tiles]. The last tiles may reach past the image."""
        corners = np.mgrid[: self.size[0] : self.tile, : self.size[1] : self.tile].reshape(2, 1, 1, -1)
        places = np.indices((span or self.tile,) * 2)[..., None] + corners
        step = max(_FEWEST_TILES, _STRIP_BYTES // (self.tile**2 * self.channels * BATCH * 4))
        return np.array_split(places, max(1, places.shape[-1] // step), axis=-1)

    def rows_of(self, places: Places) -> Places:
        """Where each y and x is in the joined strips. Outside the image it is -1, the row for padding."""
        y, x = np.concatenate([strip.reshape(2, -1) for strip in self.strips()], axis=1)
        rows = np.empty((y.max() + 1, x.max() + 1), np.int64)
        rows[y, x] = np.arange(len(y))
        inside = (places.min(axis=0) >= 0) & (places[0] < self.size[0]) & (places[1] < self.size[1])
        return np.where(inside, rows[places[0] * inside, places[1] * inside], -1)
