"""EdgeFace (George et al., 2024): timm's EdgeNeXt, with low-rank linear layers in the `gamma` models."""

from collections import OrderedDict

import timm
from torch import Tensor, nn


def _low_rank(layer: nn.Linear, ratio: float) -> nn.Module:
    rank = max(2, int(ratio * min(layer.in_features, layer.out_features)))
    return nn.Sequential(
        OrderedDict(
            linear1=nn.Linear(layer.in_features, rank, bias=False),
            linear2=nn.Linear(rank, layer.out_features, bias=layer.bias is not None),
        )
    )


class EdgeFace(nn.Module):
    def __init__(self, edgenext: str, rank_ratio: float | None) -> None:
        super().__init__()
        self.model = timm.create_model(edgenext, num_classes=512)
        if rank_ratio is not None:
            # The published checkpoints have the head's layer in two factors as well.
            for name, layer in list(self.model.named_modules()):
                if isinstance(layer, nn.Linear):
                    self.model.set_submodule(name, _low_rank(layer, rank_ratio))

    def forward(self, x: Tensor) -> Tensor:
        return self.model(x)
