"""IResNet, the ResNet of ArcFace (Deng et al., 2019), and HSFace's variant with gated shortcuts."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn


class _SqueezeExcite(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.fc1 = nn.Conv2d(channels, channels // 16, 1, bias=False)
        self.fc2 = nn.Conv2d(channels // 16, channels, 1, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        return x * torch.sigmoid(self.fc2(self.fc1(x.mean((2, 3), keepdim=True)).relu()))


class Block(nn.Module):
    def __init__(self, inputs: int, outputs: int, *, halves: bool = False, gated: bool = False) -> None:
        super().__init__()
        self.bn1 = nn.BatchNorm2d(inputs)
        self.conv1 = nn.Conv2d(inputs, outputs, 3, padding=1, bias=False)
        self.bn2 = nn.BatchNorm2d(outputs)
        self.prelu = nn.PReLU(outputs)
        self.conv2 = nn.Conv2d(outputs, outputs, 3, stride=2 if halves else 1, padding=1, bias=False)
        self.bn3 = nn.BatchNorm2d(outputs)
        self.downsample = (
            nn.Sequential(nn.Conv2d(inputs, outputs, 1, stride=2, bias=False), nn.BatchNorm2d(outputs))
            if halves
            else nn.Identity()
        )
        self.attn = _SqueezeExcite(outputs) if gated else nn.Identity()

    def residual(self, x: Tensor) -> Tensor:
        return self.bn3(self.conv2(self.prelu(self.bn2(self.conv1(self.bn1(x))))))

    def forward(self, x: Tensor) -> Tensor:
        # HSFace gates the shortcut, where SE-ResNets gate the residual. Its keys would fit either.
        shortcut: Tensor = self.attn(self.downsample(x))
        return self.residual(x) + shortcut


def _stage(inputs: int, outputs: int, blocks: int, gated: bool) -> nn.Sequential:
    first = Block(inputs, outputs, halves=True, gated=gated)
    return nn.Sequential(first, *(Block(outputs, outputs) for _ in range(blocks - 1)))


class IResNet(nn.Module):
    """Initialised for training as insightface does it."""

    def __init__(
        self, blocks: Sequence[int], gated: bool = False, embedding_size: int = 512, dropout: float = 0.0
    ) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(3, 64, 3, padding=1, bias=False)
        self.bn1 = nn.BatchNorm2d(64)
        self.prelu = nn.PReLU(64)
        self.layer1 = _stage(64, 64, blocks[0], gated)
        self.layer2 = _stage(64, 128, blocks[1], gated)
        self.layer3 = _stage(128, 256, blocks[2], gated)
        self.layer4 = _stage(256, 512, blocks[3], gated)
        self.bn2 = nn.BatchNorm2d(512)
        self.dropout = nn.Dropout(dropout)
        self.fc = nn.Linear(512 * 7 * 7, embedding_size)
        self.features = nn.BatchNorm1d(embedding_size)
        self.features.weight.requires_grad = False
        for module in self.modules():
            if isinstance(module, nn.Conv2d):
                nn.init.normal_(module.weight, std=0.1)

    def forward(self, x: Tensor) -> Tensor:
        x = self.prelu(self.bn1(self.conv1(x)))
        x = self.layer4(self.layer3(self.layer2(self.layer1(x))))
        x = self.dropout(self.bn2(x).flatten(1))
        # A sum of 25,088 terms is too long for half precision.
        with torch.autocast(x.device.type, enabled=False):
            return self.features(self.fc(x.float()))
