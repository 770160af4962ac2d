"""The matrices of Winograd's minimal filtering, F(m, 3) (Lavin and Gray, 2016).

m outputs of a three-tap filter g on m + 2 inputs d are `output @ ((kernel @ g) * (input @ d))`, which takes
m + 2 products in place of 3m. In two dimensions a 7 x 7 tile takes 81 in place of 441.
"""

import functools
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

# Rounding error grows with the tile. These interpolation points minimise it, by a numerical search: for
# m = 4 it is under half that of the usual small integers.
_POINTS = {
    4: (-3.095, -1, -0.323, 0.323, 1, 3.095),
    5: (-3.509, -1.179, -0.566, 0, 0.566, 1.179, 3.509),
    7: (-4.3, -1.479, -0.888, -0.459, 0, 0.459, 0.888, 1.479, 4.3),
}
TILE_SIZES = tuple(_POINTS)


@dataclass(frozen=True)
class Transforms:
    input: NDArray[np.float64]  # [m + 2, m + 2]
    kernel: NDArray[np.float64]  # [m + 2, 3]
    output: NDArray[np.float64]  # [m, m + 2]


@functools.cache
def transforms(tile: int) -> Transforms:
    angles = np.arctan(_POINTS[tile])[:, None]

    def evaluation(terms: int) -> NDArray[np.float64]:
        """The Vandermonde matrix in homogeneous form, whose entries stay within 1."""
        powers = np.arange(terms)
        matrix: NDArray[np.float64] = np.sin(angles) ** powers * np.cos(angles) ** powers[::-1]
        return matrix

    return Transforms(
        np.linalg.inv(evaluation(tile + 2)).T.astype(np.float64), evaluation(3), evaluation(tile).T
    )
