"""What a dataset's list shows without any model: how much of the set it uses, and which pairs it repeats."""

import numpy as np
import pandas as pd

from facegauge.audit.tables import Findings
from facegauge.datasets.benchmark import Benchmark
from facegauge.datasets.contents import pair_keys
from facegauge.datasets.protocol import PairProtocol
from facegauge.embedding.calls import Indices

NO_PAIRS = "The set compares templates or searches a gallery, so it has no list of image pairs."


def check_coverage(benchmark: Benchmark, findings: Findings) -> None:
    name, images = benchmark.spec.name, benchmark.images
    if benchmark.format in ("bin", "arrow-pairs"):
        findings.skip(name, "coverage", "The file holds only the images that its pairs use.")
        return
    findings.summarise(name, image_coverage=len(images) / benchmark.stored_images)
    if benchmark.identity_counts:
        covered, stored = benchmark.identity_counts
        findings.summarise(name, identity_coverage=covered / stored)
    else:
        findings.skip(
            name, "coverage", "The identities outside the list are not known, so only images count."
        )


def check_repeats(benchmark: Benchmark, findings: Findings) -> None:
    """Images count by their bytes, and the order of a pair's sides does not matter."""
    name, pairs = benchmark.spec.name, benchmark.protocol
    if not isinstance(pairs, PairProtocol):
        findings.skip(name, "repeats", NO_PAIRS)
        return
    _, firsts, which = np.unique(pair_keys(pairs, benchmark.digests), return_index=True, return_inverse=True)
    earlier = firsts[which]
    repeats = np.flatnonzero(earlier != np.arange(len(earlier)))
    conflicting = pairs.mated[repeats] != pairs.mated[earlier[repeats]]
    findings.summarise(
        name,
        pairs=len(earlier),
        repeated_pairs=len(repeats),
        conflicting_pairs=len(np.unique(earlier[repeats[conflicting]])),
        same_image_pairs=np.count_nonzero(benchmark.digests[pairs.left] == benchmark.digests[pairs.right]),
    )
    rows = pair_rows(benchmark, pairs, repeats).assign(
        first_pair=earlier[repeats] + 1, conflicting=conflicting
    )
    findings.add("audit_repeats", name, rows)


def pair_rows(benchmark: Benchmark, pairs: PairProtocol, positions: Indices) -> pd.DataFrame:
    names = benchmark.images.names
    return pd.DataFrame(
        {
            "pair": positions + 1,
            "left": names[pairs.left[positions]].tolist(),
            "right": names[pairs.right[positions]].tolist(),
            "mated": pairs.mated[positions],
        }
    )
