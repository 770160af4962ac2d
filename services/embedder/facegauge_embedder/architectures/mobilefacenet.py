"""MobileFaceNet (Chen et al., 2018) at the widths of insightface's `mbf`."""

import torch
from torch import Tensor, nn


class _Chain(nn.Module):
    """The checkpoints keep every group of layers under the name `layers`."""

    def __init__(self, *layers: nn.Module) -> None:
        super().__init__()
        self.layers = nn.Sequential(*layers)

    def forward(self, x: Tensor) -> Tensor:
        return self.layers(x)


class _Residual(_Chain):
    def forward(self, x: Tensor) -> Tensor:
        return x + super().forward(x)


def _activated(inputs: int, outputs: int, kernel: int = 1, stride: int = 1, groups: int = 1) -> _Chain:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, groups=groups, bias=False)
    return _Chain(convolution, nn.BatchNorm2d(outputs), nn.PReLU(outputs))


def _linear(inputs: int, outputs: int, kernel: int = 1, groups: int = 1) -> _Chain:
    return _Chain(nn.Conv2d(inputs, outputs, kernel, groups=groups, bias=False), nn.BatchNorm2d(outputs))


def _bottleneck(inputs: int, hidden: int, outputs: int, stride: int) -> list[nn.Module]:
    depthwise = _activated(hidden, hidden, 3, stride, groups=hidden)
    return [_activated(inputs, hidden), depthwise, _linear(hidden, outputs)]


def _residuals(channels: int, count: int) -> _Chain:
    return _Chain(*(_Residual(*_bottleneck(channels, channels, channels, 1)) for _ in range(count)))


class MobileFaceNet(nn.Module):
    """Initialised for training as insightface does it."""

    def __init__(self, embedding_size: int = 512, dropout: float = 0.0) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            _activated(3, 128, 3, stride=2),
            _activated(128, 128, 3, groups=64),
            _Chain(*_bottleneck(128, 128, 128, stride=2)),
            _residuals(128, 4),
            _Chain(*_bottleneck(128, 256, 256, stride=2)),
            _residuals(256, 6),
            _Chain(*_bottleneck(256, 512, 256, stride=2)),
            _residuals(256, 2),
        )
        self.conv_sep = _activated(256, 512)
        self.features = _Chain(
            _linear(512, 512, 7, groups=512),
            nn.Sequential(nn.Flatten(), nn.Dropout(dropout)),
            nn.Linear(512, embedding_size, bias=False),
            nn.BatchNorm1d(embedding_size),
        )
        for module in self.modules():
            if isinstance(module, nn.Conv2d | nn.Linear):
                nn.init.kaiming_normal_(module.weight, mode="fan_out", nonlinearity="relu")

    def forward(self, x: Tensor) -> Tensor:
        x = self.layers(x)
        with torch.autocast(x.device.type, enabled=False):
            return self.features(self.conv_sep(x.float()))
