"""The networks that a recipe can train."""

import torch
from torch import Tensor, nn

from facegauge.training.recipe import Method
from facegauge_embedder import architectures
from facegauge_embedder.architectures.iresnet import Block


class SmallNetwork(nn.Module):
    """A stem and one narrow IResNet block on the face at half size, for trials on a CPU."""

    def __init__(self, embedding_size: int) -> None:
        super().__init__()
        self.body = nn.Sequential(
            nn.AvgPool2d(2),
            nn.Conv2d(3, 16, 3, stride=2, padding=1, bias=False),
            nn.BatchNorm2d(16),
            nn.PReLU(16),
            nn.Conv2d(16, 32, 3, stride=2, padding=1, bias=False),
            nn.BatchNorm2d(32),
            nn.PReLU(32),
            Block(32, 64, halves=True),
            nn.BatchNorm2d(64),
            nn.Flatten(),
        )
        self.fc = nn.Linear(64 * 7 * 7, embedding_size)
        self.features = nn.BatchNorm1d(embedding_size)
        self.features.weight.requires_grad = False

    def forward(self, x: Tensor) -> Tensor:
        x = self.body(x)
        with torch.autocast(x.device.type, enabled=False):
            embeddings: Tensor = self.features(self.fc(x.float()))
        return embeddings


def build_backbone(method: Method) -> nn.Module:
    if method.backbone == "small":
        return SmallNetwork(method.embedding_size)
    return architectures.build(method.backbone, embedding_size=method.embedding_size)
