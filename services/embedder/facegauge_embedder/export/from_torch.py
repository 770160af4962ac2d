"""Converts torch networks to ONNX, and keeps only what computes the same."""

import functools
import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from facegauge_common.errors import ModelError
from facegauge_common.files import atomic_path
from facegauge_embedder.backends import onnx_file
from facegauge_embedder.backends.base import relative_error, trial_images
from facegauge_embedder.backends.onnx_session import explained, open_session
from facegauge_embedder.backends.torch_backend import explained as torch_explained
from facegauge_embedder.card import ModelCard
from facegauge_embedder.checkpoints.loading import load_network

# The ONNX Runtime inside a Triton image is often a year or two old.
_OPSET = 18
_INPUT, _OUTPUT = "input", "embedding"
# A cosine of 0.9999995 or more.
_TOLERANCE = 1e-3


def convert(card: ModelCard, source: Path, target: Path) -> None:
    """The ONNX file takes the same scaled input as the torch file, so the card's `input` still holds."""
    with torch_explained(card.name):
        loaded = load_network(card.model_copy(update={"precision": "float32"}), source, torch.device("cpu"))
    to_onnx(loaded.module, loaded.input_size, target, name=card.name, fixed_batch=loaded.fixed_batch)


def to_onnx(
    network: nn.Module, size: tuple[int, int], path: Path, *, name: str, fixed_batch: int | None = None
) -> None:
    """`network` is on the CPU and in evaluation mode. It takes float32 [faces, 3, height, width]."""
    # Another batch size than the exporter sees.
    example, trial = _trial_input(fixed_batch or 2, size), _trial_input(fixed_batch or 3, size)
    with torch_explained(name), torch.no_grad():
        expected = network(trial).numpy()
    with atomic_path(path) as partial:
        try:
            with _quiet():
                _export(network, example, partial, open_batch=fixed_batch is None)
        except Exception as error:  # The exporters' errors share no base class.
            cause = str(error.__cause__ or error).strip().partition("\n")[0][:300]
            raise ModelError(f"{name} cannot be converted to ONNX ({cause}). Run it with torch.") from error
        with explained(name):
            session = open_session(onnx_file.read(partial), allow_gpu=False, optimise=False)
            (found,) = session.run(None, {_INPUT: trial.numpy()})
        if (difference := relative_error(found, expected)) > _TOLERANCE:
            raise ModelError(f"As ONNX, {name} is off by {difference:.2g} of its length. Run it with torch.")


def _trial_input(count: int, size: tuple[int, int]) -> Tensor:
    return torch.from_numpy(np.ascontiguousarray(trial_images(count, size).transpose(0, 3, 1, 2))) / 127.5 - 1


def _export(network: nn.Module, example: Tensor, path: Path, *, open_batch: bool) -> None:
    """The tracing exporter is several times faster, but only the newer one reads torch.export programs."""
    export = functools.partial(
        torch.onnx.export,
        args=(example,),
        f=str(path),
        input_names=[_INPUT],
        opset_version=_OPSET,
        verbose=False,
    )
    batch = {0: "batch"} if open_batch else {}
    modules = list(network.modules())
    if any(isinstance(module, torch.fx.GraphModule) for module in modules):
        export(network, dynamo=True, dynamic_shapes=(batch,), external_data=False)
        return
    if any(isinstance(module, torch.jit.ScriptModule) for module in modules):
        network = torch.jit.trace(network, example)  # type: ignore[no-untyped-call]
    with torch.no_grad():
        export(network, dynamo=False, output_names=[_OUTPUT], dynamic_axes={_INPUT: batch, _OUTPUT: batch})


@contextmanager
def _quiet() -> Iterator[None]:
    """The exporters warn about their own insides, which users can do nothing about."""
    loggers = [logging.getLogger(name) for name in ("torch.onnx", "onnxscript", "onnx_ir")]
    levels = [logger.level for logger in loggers]
    try:
        for logger in loggers:
            logger.setLevel(logging.CRITICAL)
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)
