"""File names in bulk. They are kept in Arrow arrays, which hold millions with no object for each."""

import posixpath
import re
import unicodedata
from collections.abc import Iterable
from itertools import islice
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from facegauge_common.errors import InvalidInputError

Strings: TypeAlias = Any  # An Arrow array of large_string. Arrow ships no type stubs.
Positions = NDArray[np.int64]

IMAGE_SUFFIX = r"(?i)\.(jpe?g|jpe|jfif|png|bmp|p[bgpn]m|tiff?|webp|gif|jp2)$"
_HIDDEN = re.compile(r"(^|/)(\.|(__MACOSX|@eaDir|\$RECYCLE\.BIN|System Volume Information)(/|$))")
_CHUNK = 1 << 16


def strings(values: Iterable[str]) -> Strings:
    remaining = iter(values)
    chunks = iter(lambda: list(islice(remaining, _CHUNK)), [])
    return joined([pa.array(chunk, pa.large_string()) for chunk in chunks])


def joined(arrays: list[Strings]) -> Strings:
    return pa.chunked_array(arrays, pa.large_string()).combine_chunks()


def concatenated(*parts: Strings | str) -> Strings:
    """Element by element. A plain string is repeated."""
    typed = [pa.scalar(part, pa.large_string()) if isinstance(part, str) else part for part in (*parts, "")]
    return pc.binary_join_element_wise(*typed)


def as_strings(values: Any) -> Strings:
    """Numbers, or any kind of text, from a NumPy or Arrow array."""
    arrow = pa.array(values) if isinstance(values, np.ndarray) else values
    return joined(pa.chunked_array([arrow]).cast(pa.large_string()).chunks)


def to_numpy(names: Strings) -> np.ndarray[Any, np.dtypes.StringDType]:
    result = np.empty(len(names), np.dtypes.StringDType())
    for start in range(0, len(names), _CHUNK):
        result[start : start + _CHUNK] = names[start : start + _CHUNK].to_pylist()
    return result


def tidy(name: str) -> str:
    """One spelling for a path, whichever system wrote it."""
    return posixpath.normpath(unicodedata.normalize("NFC", name).replace("\\", "/"))


def printable(name: str) -> str:
    """Bytes of a file name that are not UTF-8 are written as %xx."""
    return name.encode(errors="backslashreplace").replace(b"\\udc", b"%").decode()


def member_name(name: str, archive: str) -> str:
    """The tidy name of an archive's entry, which must stay inside the archive."""
    name = tidy(name if name.isascii() else printable(name))
    if name.startswith(("/", "../")) or name == ".." or name[1:3] == ":/":
        raise InvalidInputError(
            f"{archive} has an entry that points outside it: '{name}'. Pack it again with relative paths."
        )
    return name


def is_hidden(name: str) -> bool:
    return _HIDDEN.search(name) is not None


def matches(names: Strings, regex: str) -> NDArray[np.bool_]:
    return np.asarray(pc.match_substring_regex(names, regex), dtype=np.bool_)


def replaced(names: Strings, regex: str, by: str = "") -> Strings:
    return pc.replace_substring_regex(names, regex, by)


def parents(names: Strings) -> Strings:
    return replaced(names, r"(?s)^(?:(.*)/)?[^/]*$", r"\1")


def base_names(names: Strings) -> Strings:
    return replaced(names, r"^.*/")


def stems(names: Strings) -> Strings:
    """The names without an image's suffix."""
    return replaced(names, IMAGE_SUFFIX)


def common_folder(names: Strings) -> str:
    """The folder that holds all of them, with a closing slash, or nothing."""
    ends = pc.min_max(names).as_py()
    shared = posixpath.commonprefix([ends["min"] or "", ends["max"] or ""])
    return shared[: shared.rfind("/") + 1]


def without_folder(names: Strings, folder: str) -> Strings:
    return pc.utf8_slice_codeunits(names, len(folder))


def positions_in(names: Strings, among: Strings) -> Positions:
    """Where each name first occurs in `among`, or -1."""
    return np.array(pc.index_in(names, value_set=among).fill_null(-1), dtype=np.int64)


def repeated(names: Strings) -> Strings:
    counts = pc.value_counts(names)
    return counts.field("values").filter(pc.greater(counts.field("counts"), 1))


def numbered(labels: Strings) -> tuple[NDArray[np.int32], Strings]:
    """Each label's number, and the distinct labels in order: by value if all are numbers, else as text."""
    distinct = pc.unique(labels)
    keys = {"text": distinct}
    if matches(distinct, r"^\d{1,18}$").all():
        keys = {"value": distinct.cast(pa.int64()), **keys}
    distinct = distinct.take(pc.sort_indices(pa.table(keys), [(key, "ascending") for key in keys]))
    return positions_in(labels, distinct).astype(np.int32), distinct


def sort_order(names: Strings) -> Positions:
    return np.asarray(pc.sort_indices(names), dtype=np.int64)


def listing(names: Strings, most: int = 5) -> str:
    """The first few names for a message, and how many more there are."""
    shown = ", ".join(names[:most].to_pylist())
    return f"{shown} and {len(names) - most:,} more" if len(names) > most else shown
