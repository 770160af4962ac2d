"""Short ways to open a dataset and to see what came out."""

from facegauge.datasets.opening import open_benchmark, open_images
from facegauge.datasets.spec import DatasetSpec


def entry(path, **options):
    texts = {
        key: str(value) if key.endswith(("pairs", "templates")) else value for key, value in options.items()
    }
    return DatasetSpec(**{"name": "set", "kind": "real", "path": str(path), **texts})


def benchmark(path, seed=0, **options):
    return open_benchmark(entry(path, **options), seed)


def people_in(path, **options):
    """The images of each identity, as training gets them."""
    people = {}
    with open_images(entry(path, **options)) as images:
        for identity, data in zip(images.identities, images.read(range(len(images))), strict=True):
            people.setdefault(images.identity_names[identity], []).append(data)
    return people


def pairs_of(opened):
    """(left bytes, right bytes, mated) for each pair."""
    protocol = opened.protocol
    return list(
        zip(opened.read(protocol.left), opened.read(protocol.right), protocol.mated.tolist(), strict=True)
    )


def as_bytes(people, pairs):
    return [(people[a][i], people[b][j], mated) for (a, i), (b, j), mated in pairs]


def said(opened):
    return " ".join(opened.notes + opened.warnings)
