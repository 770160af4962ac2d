"""The published ways to fuse the mirror image and to choose a ten-fold threshold."""

from enum import StrEnum


class Convention(StrEnum):
    EXACT = "exact"
    INSIGHTFACE = "insightface"
    BORSUKIEWICZ = "borsukiewicz"

    @property
    def mirrors_pairs(self) -> bool:
        return self is not Convention.BORSUKIEWICZ
