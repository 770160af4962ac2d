"""Checkpoints: tensors and plain values alone, written whole or not at all."""

import os
import zipfile
from pathlib import Path
from typing import Any

import torch

from facegauge_common.errors import InvalidInputError
from facegauge_common.files import atomic_path

_FORMAT_VERSION = 1


def save_tensors(content: dict[str, Any], path: Path) -> None:
    with atomic_path(path) as partial, partial.open("wb") as file:
        try:
            torch.save(content, file)
        except RuntimeError as error:
            raise OSError(f"Cannot write {path}. Free some space, and run again to resume.") from error
        # After a power cut, the new name must not point at a file that never reached the disk.
        file.flush()
        os.fsync(file.fileno())


def load_tensors(path: Path) -> dict[str, Any]:
    try:
        # torch does not look at the checksums that it writes.
        with zipfile.ZipFile(path) as archive:
            if archive.testzip():
                raise zipfile.BadZipFile
        content: dict[str, Any] = dict(torch.load(path, map_location="cpu", weights_only=True))
    except (PermissionError, MemoryError):
        raise
    except Exception:  # The zip and pickle readers raise many kinds of error on damaged bytes.
        raise InvalidInputError(
            f"{path} is damaged, or holds more than tensors. Remove it to train that model from the start."
        ) from None
    return content


def save_checkpoint(content: dict[str, Any], path: Path) -> None:
    save_tensors({"format_version": _FORMAT_VERSION, **content}, path)


def load_checkpoint(path: Path) -> dict[str, Any]:
    content = load_tensors(path)
    if content.get("format_version") != _FORMAT_VERSION:
        raise InvalidInputError(
            f"{path} is in a format that this facegauge cannot read. Upgrade it, or remove it."
        )
    return content
