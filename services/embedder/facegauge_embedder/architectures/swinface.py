"""The recognition path of SwinFace (Qin et al., 2023): Swin-T on 2 x 2 patches, without the other tasks.

Feature maps are [faces, rows, columns, width] throughout.
"""

from collections import OrderedDict

import torch
from torch import Tensor, nn

from facegauge_embedder.architectures.transformer import Attention, embedding_head, perceptron

_WINDOW = 7
_MASKED = -100.0


def _tiles(x: Tensor, tile: int) -> Tensor:
    """To [faces, tile's row, tile's column, row, column, width]."""
    across = x.shape[1] // tile
    return x.reshape(-1, across, tile, across, tile, x.shape[3]).transpose(2, 3)


def _to_windows(x: Tensor) -> Tensor:
    """To [faces x windows, tokens, width]."""
    return _tiles(x, _WINDOW).reshape(-1, _WINDOW**2, x.shape[3])


def _from_windows(windows: Tensor, side: int) -> Tensor:
    across, width = side // _WINDOW, windows.shape[2]
    tiles = windows.reshape(-1, across, across, _WINDOW, _WINDOW, width)
    return tiles.transpose(2, 3).reshape(-1, side, side, width)


def _shift_mask(side: int, shift: int) -> Tensor:
    """Keeps apart the tokens that share a window only because the shift wrapped them around."""
    wrapped = (torch.arange(side) >= side - shift).float()
    regions = _to_windows((2 * wrapped[:, None] + wrapped)[None, :, :, None])
    return torch.where(regions == regions.transpose(1, 2), 0.0, _MASKED)


class _WindowAttention(Attention):
    relative_position_index: Tensor

    def __init__(self, width: int, heads: int) -> None:
        super().__init__(width, heads, qkv_bias=True)
        offsets = 2 * _WINDOW - 1
        token = torch.arange(_WINDOW**2)
        position = token // _WINDOW * offsets + token % _WINDOW
        self.register_buffer("relative_position_index", position[:, None] - position + offsets**2 // 2)
        self.relative_position_bias_table = nn.Parameter(torch.zeros(offsets**2, heads))

    def position_bias(self) -> Tensor:
        """[1, heads, tokens, tokens]."""
        return self.relative_position_bias_table[self.relative_position_index].permute(2, 0, 1).unsqueeze(0)


class _Block(nn.Module):
    attn_mask: Tensor | None

    def __init__(self, width: int, heads: int, side: int, shifted: bool) -> None:
        super().__init__()
        self.side = side
        self.shift = _WINDOW // 2 if shifted and side > _WINDOW else 0
        self.norm1 = nn.LayerNorm(width)
        self.attn = _WindowAttention(width, heads)
        self.norm2 = nn.LayerNorm(width)
        self.mlp = perceptron(width, nn.GELU())
        self.register_buffer("attn_mask", _shift_mask(side, self.shift) if self.shift else None)

    def forward(self, x: Tensor) -> Tensor:
        tokens, bias = self.norm1(x), self.attn.position_bias()
        if self.attn_mask is not None:
            tokens = tokens.roll((-self.shift, -self.shift), dims=(1, 2))
            bias = (bias + self.attn_mask.unsqueeze(1)).repeat(x.shape[0], 1, 1, 1)
        mixed = _from_windows(self.attn(_to_windows(tokens), bias), self.side)
        x = x + (mixed.roll((self.shift, self.shift), dims=(1, 2)) if self.shift else mixed)
        return x + self.mlp(self.norm2(x))


class _Merge(nn.Module):
    """Joins each 2 x 2 group of tokens into one, column by column."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(4 * width)
        self.reduction = nn.Linear(4 * width, 2 * width, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        groups = _tiles(x, 2).transpose(3, 4)
        return self.reduction(self.norm(groups.flatten(3)))


def _stage(width: int, side: int, depth: int) -> nn.Module:
    blocks = (_Block(width, width // 32, side, shifted=number % 2 == 1) for number in range(depth))
    merge = _Merge(width) if side > _WINDOW else nn.Identity()
    return nn.Sequential(OrderedDict(blocks=nn.Sequential(*blocks), downsample=merge))


class SwinFace(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.patch_embed = nn.ModuleDict({"proj": nn.Conv2d(3, 96, 2, stride=2), "norm": nn.LayerNorm(96)})
        self.layers = nn.Sequential(
            _stage(96, 56, 2), _stage(192, 28, 2), _stage(384, 14, 6), _stage(768, 7, 2)
        )
        self.norm = nn.LayerNorm(768)
        self.feature = embedding_head(768, 768)

    def forward(self, x: Tensor) -> Tensor:
        x = self.patch_embed["norm"](self.patch_embed["proj"](x).permute(0, 2, 3, 1))
        return self.feature(self.norm(self.layers(x)).mean((1, 2)))
