"""The cache's files: NumPy archives that are written atomically and never changed.

Each array in an archive has a checksum, so damage shows when it is read. A damaged file is deleted, and its
contents are computed again. Nothing is locked, so runs on several machines can share one folder.
"""

import io
import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np
from numpy.typing import NDArray

from facegauge_common.errors import FacegaugeError
from facegauge_common.files import atomic_path, make_private_folder

SUFFIX = ".npz"

Arrays = Mapping[str, NDArray[Any]]

_log = logging.getLogger(__name__)


class CacheError(FacegaugeError):
    """The cache cannot be written, so no work would be kept."""


def write_entry(path: Path, arrays: Arrays) -> None:
    try:
        make_private_folder(path.parent)
        with atomic_path(path) as partial:
            partial.touch(0o600)
            with partial.open("wb") as file:
                np.savez(file, allow_pickle=False, **arrays)
    except OSError as error:
        raise CacheError(
            f"Cannot write to the cache in {path.parent} ({error.strerror}). Free some space, as with "
            "`facegauge cache prune`, or choose another --cache. Running again resumes."
        ) from error


def read_entry(path: Path, *names: str) -> Arrays | None:
    """The arrays named, or None if the file is gone or damaged."""
    try:
        with ZipFile(path) as archive:
            return {name: _read_array(archive, name) for name in names}
    except FileNotFoundError:
        return None
    except (PermissionError, MemoryError):
        raise
    except Exception:  # The zip and array parsers raise many kinds of error on damaged bytes.
        _log.warning("The cache file %s is damaged, so its contents will be computed again.", path)
        path.unlink(missing_ok=True)
        return None


def _read_array(archive: ZipFile, name: str) -> NDArray[Any]:
    # Reading the member whole checks its CRC before its header is believed.
    return np.lib.format.read_array(io.BytesIO(archive.read(f"{name}.npy")), allow_pickle=False)
