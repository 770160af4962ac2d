"""Knowing a weights file by its contents."""

import functools
import hashlib
import mmap
from dataclasses import dataclass
from pathlib import Path

from facegauge_common.errors import ModelError, NotFoundError
from facegauge_common.fingerprints import fingerprint

SUFFIXES = (".onnx", ".pt", ".pth", ".pt2", ".ckpt", ".safetensors", ".bin", ".torchscript")

# How ONNX's protobuf spells the key that names an external data file.
_EXTERNAL_DATA_MARK = b"\n\x08location"


@dataclass(frozen=True)
class Weights:
    path: Path
    # Of the file itself or, where an ONNX file has external data, of the hashes of all its files.
    sha256: str
    size: int


def identify(path: Path) -> Weights:
    """Hashes a file again only when the file system says that it changed."""
    if not path.is_file():
        raise NotFoundError(f"The weights file {path} does not exist. Check the path.")
    files = [path, *_external_files(path, _stamp(path))]
    if absent := [file for file in files if not file.is_file()]:
        raise NotFoundError(f"{path.name} keeps its weights in {absent[0].name}. Put that file beside it.")
    hashes = [_sha256(file, _stamp(file)) for file in files]
    size = sum(file.stat().st_size for file in files)
    return Weights(path, hashes[0] if len(files) == 1 else fingerprint(*hashes), size)


def is_onnx(path: Path) -> bool:
    return path.suffix.lower() == ".onnx"


def _stamp(path: Path) -> tuple[int, ...]:
    # Copying tools restore the modification time, but cannot restore the change time.
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


@functools.lru_cache(maxsize=4096)
def _sha256(path: Path, _stamp: tuple[int, ...]) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@functools.lru_cache(maxsize=4096)
def _external_files(path: Path, _stamp: tuple[int, ...]) -> list[Path]:
    if not is_onnx(path) or not path.stat().st_size:
        return []
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        if content.find(_EXTERNAL_DATA_MARK) < 0:
            return []
    from facegauge_embedder.backends.onnx_file import external_locations

    locations = sorted(external_locations(path))
    if outside := [name for name in locations if Path(name).is_absolute() or ".." in Path(name).parts]:
        raise ModelError(
            f"{path.name} names external data outside its folder, {outside[0]}. Export it again."
        )
    return [path.parent / name for name in locations]
