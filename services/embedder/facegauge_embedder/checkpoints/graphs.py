"""TorchScript and torch.export files. They hold a program as well as weights, so a card must ask for them."""

import warnings
import zipfile
from pathlib import Path, PurePosixPath

import torch
from torch import Tensor, nn
from torch.export.passes import move_to_device_pass

from facegauge_common.errors import ModelError
from facegauge_embedder.architectures import TORCH_EXPORT, TORCHSCRIPT
from facegauge_embedder.backends.onnx_graph import choose_output, find_length_output
from facegauge_embedder.card import ModelCard

_MARKERS = {"constants.pkl": TORCHSCRIPT, "archive_format": TORCH_EXPORT}


def graph_kind(path: Path) -> str | None:
    try:
        with zipfile.ZipFile(path) as archive:
            names = {PurePosixPath(name).name for name in archive.namelist()}
    except zipfile.BadZipFile:
        return None
    return next((kind for marker, kind in _MARKERS.items() if marker in names), None)


def load_graph(kind: str, path: Path, device: torch.device) -> tuple[nn.Module, list[int | None]]:
    """The program, and the shape of its input with None for each size that is left open."""
    if kind == TORCHSCRIPT:
        with warnings.catch_warnings(action="ignore"):  # torch.jit is deprecated; the files are still about.
            return torch.jit.load(path, map_location=device).eval(), [None] * 4  # type: ignore[no-untyped-call]
    with path.open("rb") as file:
        program = move_to_device_pass(torch.export.load(file), device)
    inputs = program.graph_signature.user_inputs
    shapes = [node.meta["val"].shape for node in program.graph.nodes if node.name in inputs]
    if len(shapes) != 1 or len(shapes[0]) != 4 or shapes[0][1] != 3:
        raise ModelError(f"{path.name} must take one tensor of [faces, 3, height, width]. Export it again.")
    return program.module(), [length if isinstance(length, int) else None for length in shapes[0]]


class EmbeddingOutput(nn.Module):
    """Takes the embedding from among a program's outputs, by the rules for ONNX files."""

    def __init__(self, program: nn.Module, trial: Tensor, card: ModelCard) -> None:
        super().__init__()
        self.program, self.training = program, False
        with torch.no_grad():
            outputs = {name: value.numpy(force=True) for name, value in self._outputs(trial).items()}
        self._embedding = choose_output(outputs, card)
        self._length = None if card.output else find_length_output(outputs, self._embedding)

    def _outputs(self, x: Tensor) -> dict[str, Tensor]:
        # Other people's code often calls view(), which fails on channels-last memory.
        found = self.program(x.contiguous())
        if isinstance(found, Tensor):
            found = [found]
        named = found.items() if isinstance(found, dict) else enumerate(found)
        return {str(name): value for name, value in named if isinstance(value, Tensor)}

    def forward(self, x: Tensor) -> Tensor:
        outputs = self._outputs(x)
        embeddings = torch.atleast_2d(outputs[self._embedding]).flatten(1)  # type: ignore[no-untyped-call]
        raw: Tensor = embeddings * outputs[self._length].reshape(-1, 1) if self._length else embeddings
        return raw
