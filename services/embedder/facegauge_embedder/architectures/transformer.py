"""The layers that TransFace and SwinFace share."""

from collections import OrderedDict

from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention


class Attention(nn.Module):
    def __init__(self, width: int, heads: int, qkv_bias: bool) -> None:
        super().__init__()
        self.heads = heads
        self.qkv = nn.Linear(width, 3 * width, bias=qkv_bias)
        self.proj = nn.Linear(width, width)

    def forward(self, x: Tensor, bias: Tensor | None = None) -> Tensor:
        """`x` is [groups, tokens, width], and `bias` broadcasts to [groups, heads, tokens, tokens]."""
        # unflatten would fix the batch size in an ONNX export.
        split = self.qkv(x).reshape(x.shape[0], x.shape[1], 3, self.heads, -1)
        query, key, value = split.permute(2, 0, 3, 1, 4).unbind()
        mixed = scaled_dot_product_attention(query, key, value, attn_mask=bias)
        return self.proj(mixed.transpose(1, 2).flatten(2))


def perceptron(width: int, activation: nn.Module) -> nn.Module:
    return nn.Sequential(
        OrderedDict(fc1=nn.Linear(width, 4 * width), act=activation, fc2=nn.Linear(4 * width, width))
    )


def embedding_head(inputs: int, width: int) -> nn.Module:
    return nn.Sequential(
        nn.Linear(inputs, width, bias=False),
        nn.BatchNorm1d(width, eps=2e-5),
        nn.Linear(width, 512, bias=False),
        nn.BatchNorm1d(512, eps=2e-5),
    )
