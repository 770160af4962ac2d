"""Remembers whether a rewrite was faster on this kind of machine, so that every run chooses alike."""

import platform
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

from facegauge_common.files import make_private_folder, write_text
from facegauge_common.fingerprints import fingerprint
from facegauge_common.folders import cache_folder
from facegauge_embedder.backends.onnx_session import RUNTIME_VERSION


class Verdict:
    """A server with no writable disk simply measures again after each restart."""

    def __init__(self, model_fingerprint: str, rewrite: str) -> None:
        machine = (platform.node(), platform.machine(), RUNTIME_VERSION, version("facegauge"))
        self._path: Path = (
            cache_folder() / "v1" / "rewrites" / fingerprint(model_fingerprint, rewrite, machine)
        )

    def recall(self) -> bool | None:
        with suppress(OSError, KeyError):
            return {b"faster": True, b"slower": False}[self._path.read_bytes()]
        return None

    def keep(self, is_faster: bool) -> None:
        with suppress(OSError):
            make_private_folder(self._path.parent)
            write_text(self._path, "faster" if is_faster else "slower")
