"""From a study's entry to an open benchmark or training set."""

from facegauge.datasets.benchmark import Benchmark
from facegauge.datasets.images import ImageSet
from facegauge.datasets.spec import DatasetSpec


def open_benchmark(spec: DatasetSpec, seed: int = 0) -> Benchmark:
    """Reads the protocol, or samples one, and checks and hashes every image that it uses."""
    raise NotImplementedError


def open_images(
    spec: DatasetSpec,
    *,
    max_identities: int | None = None,
    max_per_identity: int | None = None,
    seed: int = 0,
) -> ImageSet:
    """Every image of a dataset with its identity, or a seeded choice within the caps."""
    raise NotImplementedError
