"""Reads the tensors of a checkpoint file, and runs nothing that the file names."""

import threading
import warnings
import zipfile
from collections import OrderedDict
from collections.abc import Iterator, Mapping
from pathlib import Path
from pickle import UnpicklingError

import safetensors.torch
import torch
from torch import Tensor

from facegauge_common.errors import ModelError

State = dict[str, Tensor]

_DEEPEST = 4
_PACKED = "_packed_params._packed_params"
_QUANTISATION_RECORDS = ("scale", "zero_point")

# The list of allowed classes and the warning filters belong to the whole process.
_loading = threading.Lock()


class _InertRecord:
    """Stands in for a class that the file names. torch lets a file fill only real dicts."""

    def __new__(cls, *arguments: object) -> OrderedDict[object, object]:  # type: ignore[misc]
        return OrderedDict()


class _InertValue:
    """Stands in for NumPy's values, whose state is a tuple that a dict cannot take."""

    def __init__(self, *arguments: object) -> None:
        pass

    def __setstate__(self, state: object) -> None:
        pass


def read_states(path: Path) -> dict[str, State]:
    """Every dict of tensors in the file, by the dotted path that leads to it."""
    return dict(_states(_read(path), "", _DEEPEST))


def _read(path: Path) -> object:
    with path.open("rb") as file:
        is_safetensors = file.read(9).endswith(b"{")
    try:
        return safetensors.torch.load_file(path) if is_safetensors else _unpickle(path)
    except UnpicklingError:
        raise ModelError(
            f"{path.name} is not a checkpoint, or holds objects that cannot be read without running code. "
            "If you trust it, open it yourself and save its state_dict() with torch.save's defaults."
        ) from None
    except Exception as error:  # A damaged file can raise nearly anything.
        raise ModelError(
            f"{path.name} is damaged or is not a checkpoint ({type(error).__name__}). Download it again."
        ) from error


def _unpickle(path: Path) -> object:
    with _loading, warnings.catch_warnings(action="ignore"), path.open("rb") as file:
        named = torch.serialization.get_unsafe_globals_in_checkpoint(path) if zipfile.is_zipfile(path) else []
        stand_ins = [(_InertValue if name.startswith("numpy.") else _InertRecord, name) for name in named]
        with torch.serialization.safe_globals([*stand_ins]):
            return torch.load(file, map_location="cpu", weights_only=True)


def _states(content: object, place: str, depth: int) -> Iterator[tuple[str, State]]:
    if not isinstance(content, Mapping) or depth == 0:
        return
    entries = {key: value for key, value in content.items() if isinstance(key, str)}
    if state := _float_tensors(entries):
        yield place, state
    for key, value in entries.items():
        yield from _states(value, f"{place}{key}.", depth - 1)


def _float_tensors(entries: Mapping[str, object]) -> State:
    """The tensors, with each dynamically quantised linear layer as a plain one."""
    state = {key: value for key, value in entries.items() if isinstance(value, Tensor)}
    for key, value in entries.items():
        match value:
            case (Tensor() as weight, Tensor() | None as bias) if key.endswith(_PACKED):
                layer = key.removesuffix(_PACKED)
                state[f"{layer}weight"] = weight.dequantize()
                if bias is not None:
                    state[f"{layer}bias"] = bias
                for record in _QUANTISATION_RECORDS:
                    state.pop(layer + record, None)
    return state
