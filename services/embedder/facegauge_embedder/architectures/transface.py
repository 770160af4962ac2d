"""TransFace (Dan et al., 2023): a vision transformer whose patches are weighted before the head."""

import torch
from torch import Tensor, nn

from facegauge_embedder.architectures.transformer import Attention, embedding_head, perceptron

_PATCH = 9
_PATCHES = (112 // _PATCH) ** 2


class _Block(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.norm1 = nn.LayerNorm(width)
        self.attn = Attention(width, heads, qkv_bias=False)
        self.norm2 = nn.LayerNorm(width)
        self.mlp = perceptron(width, nn.ReLU6())

    def forward(self, x: Tensor) -> Tensor:
        x = x + self.attn(self.norm1(x))
        return x + self.mlp(self.norm2(x))


class TransFace(nn.Module):
    """Every size has 8 heads, even at width 768, where other transformers have 12. The keys do not tell."""

    def __init__(self, width: int, depth: int, heads: int = 8) -> None:
        super().__init__()
        self.patch_embed = nn.ModuleDict({"proj": nn.Conv2d(3, width, _PATCH, stride=_PATCH)})
        self.pos_embed = nn.Parameter(torch.zeros(1, _PATCHES, width))
        self.blocks = nn.Sequential(*(_Block(width, heads) for _ in range(depth)))
        self.norm = nn.LayerNorm(width)
        self.senet = nn.Sequential(
            nn.Linear(width * _PATCHES, _PATCHES, bias=False),
            nn.ReLU(),
            nn.Linear(_PATCHES, _PATCHES, bias=False),
            nn.Sigmoid(),
        )
        self.feature = embedding_head(width * _PATCHES, width)

    def forward(self, x: Tensor) -> Tensor:
        patches = self.patch_embed["proj"](x).flatten(2).transpose(1, 2)
        patches = self.norm(self.blocks(patches + self.pos_embed))
        weights = self.senet(patches.flatten(1))
        return self.feature((patches * weights.unsqueeze(2)).flatten(1))
