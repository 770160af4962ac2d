"""insightface's `.bin`: a pickle of encoded images and pair labels, read without running any of it."""

import io
import pickle
import struct
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from facegauge.datasets import names as bulk
from facegauge.datasets.containers.collection import Collection, looks_like_image
from facegauge.datasets.containers.reading import (
    Ranges,
    Reader,
    Source,
    Spool,
    check_size,
    damaged,
    read_exactly,
    reading,
)
from facegauge.datasets.containers.tar import decompressed
from facegauge.datasets.names import Positions
from facegauge_common.errors import FacegaugeError, InvalidInputError, LimitError

MOST_BIN_BYTES = 2 << 30


def read_bin(source: Source) -> Collection:
    images, mated = _contents(source)

    def reader(own: Positions, spool: Spool) -> Reader:
        offsets = {data: spool.add(data) for data in dict.fromkeys(images[index] for index in own)}
        ranges = np.array([(offsets[images[index]], len(images[index])) for index in own], np.int64)
        return Ranges(spool, ranges[:, 0], ranges[:, 1])

    return Collection("bin", source.name, bulk.as_strings(np.arange(len(images))), reader, mated=mated)


def _contents(source: Source) -> tuple[list[bytes], NDArray[np.bool_]]:
    with reading(source.name), source.open() as file:
        stream, pickled = decompressed(file)[1], io.BytesIO()
        while chunk := stream.read(1 << 24):
            if pickled.write(chunk) and max(source.size, pickled.tell()) > MOST_BIN_BYTES:
                raise LimitError(
                    f"{source.name} is past the limit of {MOST_BIN_BYTES:,} bytes. Use a pair list."
                )
    pickled.seek(0)
    try:
        loaded = _Unpickler(pickled, source.name).load()
    except FacegaugeError:
        raise
    except Exception as error:  # A damaged pickle can raise nearly anything.
        raise damaged(source.name, f"not a whole pickle: {error}") from error
    try:
        listed, same = loaded
        images = [_encoded(image) for image in listed]
        labels = [_plain(label).item() for label in (same.values() if isinstance(same, _Array) else same)]
    except (TypeError, ValueError, AttributeError) as error:
        raise InvalidInputError(
            f"{source.name} is not an insightface .bin, which holds encoded images and their pairs' labels. "
            "Check the path."
        ) from error
    if len(images) != 2 * len(labels) or not set(labels) <= {0, 1}:
        raise InvalidInputError(
            f"{source.name} has {len(images):,} images and {len(labels):,} labels. "
            "It needs two images for each label, and labels of 0 or 1. Write it again."
        )
    if images and not any(map(looks_like_image, images)):
        raise InvalidInputError(
            f"{source.name} holds no encoded images. Write it with JPEG or PNG files, not pixels."
        )
    check_size(f"An image in {source.name}", max(map(len, images), default=0))
    return images, np.array(labels, np.bool_)


class _Dtype:
    """Stands in for `numpy.dtype`, whose own unpickling trusts its input."""

    def __init__(self, code: str | bytes, *_: object) -> None:
        self.code = code.decode() if isinstance(code, bytes) else code
        if self.code not in ("b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"):
            raise pickle.UnpicklingError(
                f"it holds an array of the type {self.code!r:.20}, which is not allowed"
            )

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.code = f">{self.code}" if state[1] in (">", b">") else self.code


class _Array:
    """Stands in for a NumPy array or scalar."""

    def __init__(self, dtype: _Dtype | None = None, data: bytes = b"") -> None:
        self.dtype, self.data = dtype, data

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        *_, self.dtype, _, self.data = state

    def values(self) -> NDArray[Any]:
        return np.frombuffer(self.data, getattr(self.dtype, "code", "invalid"))


def _plain(label: object) -> NDArray[Any]:
    if not isinstance(label, _Array | int | float | np.generic):
        raise TypeError
    return label.values() if isinstance(label, _Array) else np.asarray(label)


def _encoded(image: object) -> bytes:
    if isinstance(image, _Array) and image.values().dtype == np.uint8:
        image = image.data
    if not isinstance(image, bytes | bytearray | memoryview):
        raise TypeError
    return bytes(image)


def _bytes(data: bytes | str = b"", _encoding: object = None) -> bytes:
    """Older protocols write bytes as Latin-1 text."""
    return data.encode("latin-1") if isinstance(data, str) else memoryview(data).tobytes()


_STAND_INS: dict[str, Callable[..., object]] = {
    "_codecs.encode": _bytes,
    "builtins.bytes": _bytes,
    "builtins.bytearray": _bytes,
    "numpy.dtype": _Dtype,
    "numpy.ndarray": _Array,
    "numpy.core.multiarray._reconstruct": lambda *_: _Array(),
    "numpy.core.multiarray.scalar": _Array,
    "numpy.core.numeric._frombuffer": lambda data, dtype, *_: _Array(dtype, data),
}


class _Unpickler(pickle._Unpickler):
    """The Python unpickler, because the C one allocates whatever sizes a damaged file names."""

    dispatch: ClassVar[dict[int, Any]] = dict(pickle._Unpickler.dispatch)

    def __init__(self, file: io.BytesIO, name: str) -> None:
        super().__init__(file, encoding="bytes")
        self._name = name

    def find_class(self, module: str, name: str) -> Any:
        spelled = f"{module}.{name}".replace("._core.", ".core.").replace("__builtin__.", "builtins.")
        if (stand_in := _STAND_INS.get(spelled)) is None:
            raise InvalidInputError(
                f"{self._name} is refused: its pickle names {spelled[:80]}, which a .bin has no need of. "
                "Nothing was run. Get the file from a source that you trust."
            )
        # A wrapper of its own, since a pickle can set attributes on what it is given.
        return lambda *arguments: stand_in(*arguments)

    def _load_bytearray(self: Any) -> None:
        (size,) = struct.unpack("<Q", self.read(8))
        self.append(read_exactly(self, size))

    dispatch[pickle.BYTEARRAY8[0]] = _load_bytearray
