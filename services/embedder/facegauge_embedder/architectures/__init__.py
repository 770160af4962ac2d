"""The networks that checkpoints load into, by name. Only `build` imports torch.

Every network takes float32 [faces, 3, height, width] and returns the raw embeddings [faces, dimension].
Its parameter names are those of the published checkpoints.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib import import_module
from typing import TYPE_CHECKING

from facegauge_common.errors import InvalidInputError, did_you_mean

if TYPE_CHECKING:
    from torch import nn

TIMM_PREFIX = "timm:"
# What a card gives as its architecture to load a file that holds its own program.
TORCHSCRIPT, TORCH_EXPORT = "torchscript", "torch.export"


@dataclass(frozen=True)
class Architecture:
    constructor: str
    """MODULE.NAME in this package."""
    arguments: Mapping[str, object] = field(default_factory=dict)
    size: tuple[int, int] = (112, 112)
    """Height and width of the input."""
    unused: tuple[str, ...] = ()
    """The starts of keys that published checkpoints hold, but that have no part in the embedding."""


_BLOCKS = {18: (2, 2, 2, 2), 34: (3, 4, 6, 3), 50: (3, 4, 14, 3), 100: (3, 13, 30, 3)}


def _transface(width: int, depth: int) -> Architecture:
    return Architecture("transface.TransFace", {"width": width, "depth": depth}, unused=("mask_token",))


def _edgeface(edgenext: str, rank_ratio: float | None = None) -> Architecture:
    return Architecture("edgeface.EdgeFace", {"edgenext": edgenext, "rank_ratio": rank_ratio})


ARCHITECTURES: Mapping[str, Architecture] = {
    **{f"iresnet{depth}": Architecture("iresnet.IResNet", {"blocks": _BLOCKS[depth]}) for depth in _BLOCKS},
    "iresnet50_se": Architecture("iresnet.IResNet", {"blocks": _BLOCKS[50], "gated": True}),
    "adaface_ir18": Architecture("adaface.AdaFaceIR", {"blocks": _BLOCKS[18]}),
    "adaface_ir34": Architecture("adaface.AdaFaceIR", {"blocks": _BLOCKS[34]}),
    "adaface_ir50": Architecture("adaface.AdaFaceIR", {"blocks": _BLOCKS[50]}),
    "adaface_ir101": Architecture("adaface.AdaFaceIR", {"blocks": _BLOCKS[100]}),
    "mobilefacenet": Architecture("mobilefacenet.MobileFaceNet"),
    "facenet": Architecture("facenet.InceptionResNet", size=(160, 160), unused=("logits.",)),
    "transface_s": _transface(512, 12),
    "transface_b": _transface(512, 24),
    "transface_l": _transface(768, 24),
    "swinface": Architecture("swinface.SwinFace", unused=("head.",)),
    "edgeface_base": _edgeface("edgenext_base"),
    "edgeface_s_gamma_05": _edgeface("edgenext_small", 0.5),
    "edgeface_xs": _edgeface("edgenext_x_small"),
    "edgeface_xs_gamma_06": _edgeface("edgenext_x_small", 0.6),
    "edgeface_xxs": _edgeface("edgenext_xx_small"),
}


def find(name: str) -> Architecture:
    if name.startswith(TIMM_PREFIX):
        return Architecture("timm_model.create", {"name": name.removeprefix(TIMM_PREFIX)})
    if name not in ARCHITECTURES:
        raise InvalidInputError(
            f"There is no architecture '{name}'.{did_you_mean(name, ARCHITECTURES)} "
            f"Use one of {', '.join(ARCHITECTURES)}, {TIMM_PREFIX}NAME, {TORCHSCRIPT} or {TORCH_EXPORT}."
        )
    return ARCHITECTURES[name]


def build(name: str, **options: object) -> nn.Module:
    """A newly initialised network. IResNet and MobileFaceNet take `embedding_size` and `dropout`."""
    architecture = find(name)
    module, constructor = architecture.constructor.split(".")
    network: nn.Module = getattr(import_module(f"{__name__}.{module}"), constructor)(
        **{**architecture.arguments, **options}
    )
    return network
