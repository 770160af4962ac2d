"""The recipe as a plain PyTorch loop, which shares only the network and the order of the images."""

import torch
from PIL import Image
from torch import nn
from torch.nn import functional
from torch.utils.data import DataLoader, Dataset
from torchvision import transforms

from facegauge.training.backbones import build_backbone
from facegauge.training.batches import Schedule

AUGMENT = transforms.Compose(
    [
        transforms.RandomHorizontalFlip(),
        transforms.RandAugment(),
        transforms.ToTensor(),
        transforms.Normalize([0.5] * 3, [0.5] * 3),
        transforms.RandomErasing(),
    ]
)


class Folders(Dataset):
    def __init__(self, folder):
        self.paths = sorted(folder.glob("*/*.jpg"))
        self.labels = {name: label for label, name in enumerate(sorted({p.parent for p in self.paths}))}

    def __getitem__(self, item):
        index, seed = item
        torch.default_generator.manual_seed(int(seed))
        return AUGMENT(Image.open(self.paths[index]).convert("RGB")), self.labels[self.paths[index].parent]


def train_plainly(folder, method, seed=0, shares=1, workers=0, device="cpu", checkpoint=None):
    """ArcFace. `shares` cuts each batch as that many processes would. Returns the network and each loss."""
    data = Folders(folder)
    torch.manual_seed(seed)
    backbone = build_backbone(method).to(device)
    centres = nn.Parameter(torch.normal(0, 0.01, (len(data.labels), method.embedding_size)).to(device))
    optimiser = torch.optim.SGD(
        [*backbone.parameters(), centres], method.learning_rate, momentum=0.9, weight_decay=5e-4
    )
    order = Schedule(len(data.paths), method.batch_size, method.epochs, seed)
    batches = [list(zip(*draw, strict=True)) for draw in order.draws(0)]
    decay = torch.optim.lr_scheduler.PolynomialLR(optimiser, len(batches))
    losses = []
    for images, labels in DataLoader(data, batch_sampler=batches, num_workers=workers):
        images, labels = images.to(device), labels.to(device)
        embeddings = torch.cat([backbone(share) for share in images.chunk(shares)])
        cosines = (functional.normalize(embeddings) @ functional.normalize(centres).T).clamp(-1, 1)
        is_own = functional.one_hot(labels, len(centres))
        offsets = ((cosines.acos() + 0.5).cos() - cosines).detach()
        loss = functional.cross_entropy(method.scale * (cosines + is_own * offsets), labels)
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(backbone.parameters(), 5)
        optimiser.step()
        decay.step()
        losses.append(loss.item())
    if checkpoint:
        torch.save([backbone.state_dict(), centres, optimiser.state_dict()], checkpoint)
    return backbone, losses
