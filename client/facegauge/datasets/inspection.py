"""What `facegauge datasets inspect` says about a benchmark."""

from typing import Any

import numpy as np

from facegauge.datasets import names as bulk
from facegauge.datasets.benchmark import Benchmark
from facegauge.datasets.containers.locating import file_kind, local_path
from facegauge.datasets.containers.pickled import read_bin
from facegauge.datasets.containers.reading import Source
from facegauge.datasets.contents import pixel_sizes
from facegauge.datasets.lists import read_list
from facegauge.datasets.official import counts
from facegauge.datasets.pairs import own_pairs
from facegauge.datasets.spec import DatasetSpec
from facegauge_common.errors import FacegaugeError, some_of

_SIZES_READ = 500


def describe(benchmark: Benchmark) -> dict[str, Any]:
    images = benchmark.images
    sizes = pixel_sizes(images, _SIZES_READ)
    return {
        "format": benchmark.format,
        "container": benchmark.container,
        "images_stored": benchmark.stored_images,
        "images": len(images),
        "distinct_images": len(np.unique(benchmark.digests)),
        "identities": None if images.identities is None else len(images.identity_names),
        **{name.replace(" ", "_"): count for name, count in counts(benchmark.protocol).items()},
        "sizes": {
            "{}x{}".format(*size) if size else "unreadable": count for size, count in sizes.most_common()
        },
        "align": benchmark.align,
        "fingerprint": benchmark.fingerprint,
        "comparable": benchmark.comparable,
        "notes": list(benchmark.notes),
        "warnings": list(benchmark.warnings),
    }


def describe_pairs(spec: DatasetSpec) -> dict[str, Any] | None:
    """What a list or a `.bin` holds by itself, for one that cannot be opened as a benchmark."""
    try:
        path = local_path(spec.pairs or spec.path)
        kind = file_kind(path) if path.is_file() else None
        if kind == "list":
            listed = read_list(Source.on_disk(path), spec.format)
        elif kind == "bin" and (pack := read_bin(Source.on_disk(path))).mated is not None:
            listed = own_pairs(pack, pack.mated)
        else:
            return None
    except FacegaugeError:
        return None
    return {
        "format": listed.format,
        "images": len(bulk.joined([listed.left, listed.right]).unique()),
        "pairs": len(listed.mated),
        "mated_pairs": int(listed.mated.sum()),
        "folds": None if listed.folds is None else len(np.unique(listed.folds)),
    }


def as_text(description: dict[str, Any]) -> str:
    lines = []
    for name, value in description.items():
        if name in ("notes", "warnings"):
            lines += [(name.removesuffix("s"), remark) for remark in value]
        elif name != "comparable":
            lines.append((name.replace("_", " "), _sizes(value) if name == "sizes" else _fact(value)))
    width = max(len(name) for name, _ in lines)
    return "\n".join(f"{name:<{width}}  {value}" for name, value in lines)


def _fact(value: object) -> str:
    return "unknown" if value is None else f"{value:,}" if isinstance(value, int) else str(value)


def _sizes(sizes: dict[str, int]) -> str:
    shown = some_of([f"{size} ({count:,})" for size, count in sizes.items()], 4)
    return f"{shown}, among {sum(sizes.values()):,} images"
