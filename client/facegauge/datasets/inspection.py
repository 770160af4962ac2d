"""What `facegauge datasets inspect` says about a benchmark."""

from typing import Any

import numpy as np

from facegauge.datasets.benchmark import Benchmark
from facegauge.datasets.contents import pixel_sizes
from facegauge.datasets.official import counts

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


def as_text(description: dict[str, Any]) -> str:
    sizes = description["sizes"]
    shown = [f"{size} ({count:,})" for size, count in list(sizes.items())[:4]]
    others = f" and {len(sizes) - len(shown):,} others" if len(sizes) > len(shown) else ""
    facts = {**description, "sizes": f"{', '.join(shown)}{others}, among {sum(sizes.values()):,} images"}
    lines = [
        (
            name.replace("_", " "),
            "unknown" if value is None else f"{value:,}" if isinstance(value, int) else value,
        )
        for name, value in facts.items()
        if name not in ("comparable", "notes", "warnings")
    ]
    lines += [("note", note) for note in description["notes"]]
    lines += [("warning", warning) for warning in description["warnings"]]
    width = max(len(name) for name, _ in lines)
    return "\n".join(f"{name:<{width}}  {value}" for name, value in lines)
