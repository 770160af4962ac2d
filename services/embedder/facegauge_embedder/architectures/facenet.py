"""Inception-ResNet-v1 (Szegedy et al., 2017) as FaceNet's released models use it."""

from collections import OrderedDict

import torch
from torch import Tensor, nn

_EPSILON = 1e-3  # TensorFlow's, where these models were trained

_Kernel = int | tuple[int, int]


def _conv(inputs: int, outputs: int, kernel: _Kernel = 1, stride: int = 1, padding: _Kernel = 0) -> nn.Module:
    return nn.Sequential(
        OrderedDict(
            conv=nn.Conv2d(inputs, outputs, kernel, stride, padding, bias=False),
            bn=nn.BatchNorm2d(outputs, eps=_EPSILON),
            relu=nn.ReLU(),
        )
    )


def _tower(inputs: int, width: int, kernels: list[tuple[int, int]]) -> nn.Module:
    """A 1 x 1 convolution, then the given ones. All keep the size."""
    rest = (_conv(width, width, kernel, padding=(kernel[0] // 2, kernel[1] // 2)) for kernel in kernels)
    return nn.Sequential(_conv(inputs, width), *rest) if kernels else _conv(inputs, width)


class _Branches(nn.Module):
    def __init__(self, *branches: nn.Module) -> None:
        super().__init__()
        self._branches = branches
        for number, branch in enumerate(branches):
            self.add_module(f"branch{number}", branch)

    def forward(self, x: Tensor) -> Tensor:
        return torch.cat([branch(x) for branch in self._branches], dim=1)


class _Residual(_Branches):
    def __init__(
        self, channels: int, width: int, towers: list[list[tuple[int, int]]], scale: float, relu: bool = True
    ) -> None:
        super().__init__(*(_tower(channels, width, kernels) for kernels in towers))
        self.conv2d = nn.Conv2d(width * len(towers), channels, 1)
        self.activation = nn.ReLU() if relu else nn.Identity()
        self.scale = scale

    def forward(self, x: Tensor) -> Tensor:
        return self.activation(x + self.scale * self.conv2d(super().forward(x)))


class InceptionResNet(nn.Sequential):
    """Stops before FaceNet's last step, which scales the embedding to unit length."""

    def __init__(self) -> None:
        towers_35: list[list[tuple[int, int]]] = [[], [(3, 3)], [(3, 3), (3, 3)]]
        towers_17: list[list[tuple[int, int]]] = [[], [(1, 7), (7, 1)]]
        towers_8: list[list[tuple[int, int]]] = [[], [(1, 3), (3, 1)]]
        layers: OrderedDict[str, nn.Module] = OrderedDict(
            conv2d_1a=_conv(3, 32, 3, stride=2),
            conv2d_2a=_conv(32, 32, 3),
            conv2d_2b=_conv(32, 64, 3, padding=1),
            maxpool_3a=nn.MaxPool2d(3, stride=2),
            conv2d_3b=_conv(64, 80),
            conv2d_4a=_conv(80, 192, 3),
            conv2d_4b=_conv(192, 256, 3, stride=2),
            repeat_1=nn.Sequential(*(_Residual(256, 32, towers_35, 0.17) for _ in range(5))),
            mixed_6a=_Branches(
                _conv(256, 384, 3, stride=2),
                nn.Sequential(*_tower(256, 192, [(3, 3)]).children(), _conv(192, 256, 3, stride=2)),
                nn.MaxPool2d(3, stride=2),
            ),
            repeat_2=nn.Sequential(*(_Residual(896, 128, towers_17, 0.1) for _ in range(10))),
            mixed_7a=_Branches(
                nn.Sequential(_conv(896, 256), _conv(256, 384, 3, stride=2)),
                nn.Sequential(_conv(896, 256), _conv(256, 256, 3, stride=2)),
                nn.Sequential(*_tower(896, 256, [(3, 3)]).children(), _conv(256, 256, 3, stride=2)),
                nn.MaxPool2d(3, stride=2),
            ),
            repeat_3=nn.Sequential(*(_Residual(1792, 192, towers_8, 0.2) for _ in range(5))),
            block8=_Residual(1792, 192, towers_8, 1.0, relu=False),
            avgpool_1a=nn.AdaptiveAvgPool2d(1),
            flatten=nn.Flatten(),
            last_linear=nn.Linear(1792, 512, bias=False),
            last_bn=nn.BatchNorm1d(512, eps=_EPSILON),
        )
        super().__init__(layers)
