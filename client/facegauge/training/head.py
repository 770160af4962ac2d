"""The combined-margin head, with the conventions of insightface."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from facegauge.training.recipe import Margins


def margin_loss(
    embeddings: Tensor, centres: Tensor, labels: Tensor, margins: Margins, scale: float
) -> Tensor:
    """The training paper's equation 2, for embeddings [faces, d], centres [classes, d] and labels [faces].

    The margin is a constant to autograd, and there is no fallback where the angle with its margin passes pi.
    """
    cosines = functional.linear(functional.normalize(embeddings), functional.normalize(centres)).clamp(-1, 1)
    with torch.no_grad():
        own = cosines.gather(1, labels[:, None])
        offset = (margins.m1 * own.acos() + margins.m2).cos() - margins.m3 - own
    return functional.cross_entropy(scale * cosines.scatter_add(1, labels[:, None], offset), labels)


def sample_classes(labels: Tensor, classes: int, count: int, seed: int) -> Tensor:
    """`count` classes in rising order: all of those in `labels`, and others at random."""
    generator = torch.Generator(labels.device).manual_seed(seed)
    priority = torch.rand(classes, generator=generator, device=labels.device).index_fill_(0, labels, 2)
    return priority.topk(count, sorted=False).indices.sort().values


class MarginHead(nn.Module):
    def __init__(self, classes: int, size: int, margins: Margins, scale: float, sample_rate: float) -> None:
        super().__init__()
        self.centres = nn.Parameter(torch.normal(0, 0.01, (classes, size)))
        self._margins, self._scale, self._sample_rate = margins, scale, sample_rate

    def forward(self, embeddings: Tensor, labels: Tensor, seed: int) -> Tensor:
        """`seed` chooses the centres, where they are sampled."""
        centres: Tensor = self.centres
        count = max(int(self._sample_rate * len(centres)), len(labels))
        if count < len(centres):
            chosen = sample_classes(labels, len(centres), count, seed)
            centres, labels = centres.index_select(0, chosen), torch.searchsorted(chosen, labels)
        return margin_loss(embeddings, centres, labels, self._margins, self._scale)
