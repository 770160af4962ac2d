"""A reference set that is not benchmarked, such as a generator's training set."""

from contextlib import ExitStack

import numpy as np

from facegauge.datasets import contents
from facegauge.datasets import names as bulk
from facegauge.datasets.benchmark import Benchmark
from facegauge.datasets.containers.locating import local_path, open_dataset
from facegauge.datasets.identities import labelled_images
from facegauge.datasets.opening import image_set, open_benchmark
from facegauge.datasets.protocol import IdentificationProtocol
from facegauge.datasets.remarks import Remarks
from facegauge.datasets.sampling import capped
from facegauge.datasets.spec import DatasetSpec

# Each one must be embedded for the audit alone.
IMAGES_EACH = 4


def open_reference(spec: DatasetSpec, seed: int, resources: ExitStack) -> Benchmark:
    """A few images of every identity, as a gallery with no probes. `resources` closes it."""
    remarks = Remarks()
    stored = open_dataset(local_path(spec.path), spec, remarks, for_training=True).images
    if stored.mated is not None:
        return resources.enter_context(open_benchmark(spec, seed))
    indices, labels = labelled_images(stored, spec.pattern, remarks)
    identities = bulk.numbered(labels)[0]
    chosen = capped(identities, None, IMAGES_EACH, seed)
    images = resources.enter_context(image_set(stored, indices[chosen], labels.take(chosen)))
    digests, nobody = contents.digests_of(images), np.empty(0, np.int32)
    gallery = np.arange(len(images), dtype=np.int32)
    protocol = IdentificationProtocol(nobody, nobody, gallery, identities[chosen], nobody)
    return Benchmark(
        spec=spec,
        format="identities",
        container=stored.kind,
        stored_images=len(stored.names),
        images=images,
        digests=digests,
        landmarks=None,
        protocol=protocol,
        fingerprint=contents.fingerprint(protocol, digests, None),
        align=spec.align or ("detect" if spec.detector else "none"),
        sampled=False,
        comparable=True,
        warnings=tuple(remarks.warnings),
        notes=tuple(remarks.notes),
    )
