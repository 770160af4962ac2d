"""The most that one request may hold. The README sets each beside the largest public benchmark."""

from dataclasses import dataclass

from facegauge_common.errors import LimitError


@dataclass(frozen=True)
class Limit:
    most: int
    what: str
    next_step: str

    def check(self, count: int) -> None:
        if count > self.most:
            raise LimitError(
                f"The scorer takes at most {self.most:,} {self.what} in one call. {self.next_step}"
            )


ROWS = Limit(50_000_000, "pairs or images", "Send a sample of them.")
DIMENSIONS = Limit(16_384, "dimensions in an embedding", "Check that each row is one embedding.")
HELD_VALUES = Limit(2**29, "numbers in embeddings that it must hold", "Send fewer rows at a time.")
FOLDS = Limit(100, "folds", "Check that the fold column holds folds.")
FARS = Limit(100, "FARs", "Ask for fewer.")
GROUPS = Limit(1_000, "groups", "Merge some, for example ages into ranges.")
GALLERY_PARTS = Limit(16, "gallery parts", "Merge some.")
MATES = Limit(50_000_000, "pairs of a probe and a mate", "Send fewer probes.")
COMPARISONS = Limit(10**12, "comparisons of a probe with a gallery row", "Send fewer probes.")
RESAMPLES = Limit(10_000, "resamples", "Ask for fewer.")
RESAMPLED_ROWS = Limit(5 * 10**10, "pairs times resamples", "Ask for fewer resamples.")
RESAMPLED_IDENTITIES = Limit(4 * 10**9, "identities times resamples", "Ask for fewer resamples.")
MODELS = Limit(150, "models", "Compare the best of them.")
NAME_BYTES = Limit(150, "bytes in a name", "Shorten it.")
