"""The protocols that come as MATLAB files: AgeDB's pairs and TinyFace's identities."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from facegauge.datasets import names as bulk
from facegauge.datasets.containers.reading import Source
from facegauge.datasets.formats.pair_list import PairList
from facegauge.datasets.names import Strings
from facegauge_common.errors import InvalidInputError


@contextmanager
def _variables(source: Source, what: str) -> Iterator[dict[str, Any]]:
    from scipy.io import loadmat

    data = source.read()
    try:
        with warnings.catch_warnings(action="ignore"):
            variables = loadmat(io.BytesIO(data), squeeze_me=True, struct_as_record=False)  # type: ignore[arg-type]
        yield dict(variables)
    except Exception as error:  # SciPy raises many types for a damaged file, and so does a wrong layout.
        raise InvalidInputError(f"{source.name} is not {what} ({error!r:.80}). Download it again.") from error


def read_agedb(source: Source) -> PairList:
    """Each of `splits` is a fold: 2 x n records that start with an image's name, and labels of +1 or -1."""
    left, right, mated, folds = [], [], [], []
    with _variables(source, "AgeDB's protocol") as variables:
        for fold, split in enumerate(np.atleast_1d(variables["splits"]), 1):
            for first, second, label in zip(*split.pairs, split.annot, strict=True):
                left.append(_first_field(first))
                right.append(_first_field(second))
                mated.append(label > 0)
                folds.append(fold)
    return PairList(
        source.name,
        "agedb-30",
        bulk.strings(left),
        bulk.strings(right),
        np.array(mated, bool),
        np.array(folds),
        not_identity="_.*",
    )


def _first_field(record: Any) -> str:
    return str(getattr(record, record._fieldnames[0]))


def read_tinyface_list(source: Source, role: str) -> tuple[Strings, Strings]:
    """The names and identities of the probes or of the gallery."""
    with _variables(source, f"TinyFace's {role} list") as variables:
        rows = list(
            zip(np.atleast_1d(variables[f"{role}_set"]), np.atleast_1d(variables[f"{role}_ids"]), strict=True)
        )
        return bulk.strings(str(name).strip() for name, _ in rows), bulk.strings(
            str(int(number)) for _, number in rows
        )
