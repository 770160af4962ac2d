"""Which images each step sees, and how they are augmented.

Both follow from the seed, the epoch and the image's index alone, so a run can start again at any step, with
any number of workers or processes.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torchvision import transforms

from facegauge.datasets.containers.reading import Reader
from facegauge.datasets.names import Positions
from facegauge_common.errors import InvalidInputError
from facegauge_embedder.decode import Pixels, decode
from facegauge_embedder.failures import UnreadableError
from facegauge_embedder.geometry import FACE_SIZE

# The images' indices, and a seed for the augmentation of each.
Draw = tuple[Positions, Positions]

_FLIP = transforms.RandomHorizontalFlip()
_RANDAUGMENT = transforms.RandAugment()
_ERASE = transforms.RandomErasing(inplace=True)


@dataclass(frozen=True)
class Schedule:
    images: int
    batch_size: int
    epochs: int
    seed: int

    @property
    def steps_per_epoch(self) -> int:
        """The images that do not fill a batch are left out, and they are others in each epoch."""
        return self.images // self.batch_size

    @property
    def steps(self) -> int:
        return self.steps_per_epoch * self.epochs

    def draws(self, start: int, rank: int = 0, processes: int = 1) -> Iterator[Draw]:
        """One process's share of each batch, after `start` finished steps."""
        first_epoch, skipped = divmod(start, self.steps_per_epoch)
        for epoch in range(first_epoch, self.epochs):
            random = np.random.default_rng([self.seed, epoch])
            seeds = random.integers(2**32, size=self.images)
            order = random.permutation(self.images)[: self.steps_per_epoch * self.batch_size]
            shares = order.reshape(self.steps_per_epoch, processes, -1)[:, rank]
            for indices in shares[skipped if epoch == first_epoch else 0 :]:
                yield indices, seeds[indices]


@dataclass(frozen=True, eq=False)
class Batcher:
    """Turns a draw into augmented images and their labels."""

    read: Reader
    labels: Positions
    augment: Collection[str]

    def __call__(self, draw: Draw) -> tuple[Tensor, Tensor]:
        indices, seeds = draw
        images = torch.empty((len(indices), 3, *FACE_SIZE), memory_format=torch.channels_last)
        # torchvision draws from the global generator.
        with torch.random.fork_rng(devices=[]):
            for image, index, seed in zip(images, indices.tolist(), seeds.tolist(), strict=True):
                torch.default_generator.manual_seed(seed)
                image.copy_(self._augmented(read_face(self.read, index)))
        return images, torch.from_numpy(self.labels[indices].astype(np.int64))

    def _augmented(self, face: Pixels) -> Tensor:
        image = Image.fromarray(face)
        if "flip" in self.augment:
            image = _FLIP(image)
        if "randaugment" in self.augment:
            image = _RANDAUGMENT(image)
        scaled = as_input([np.asarray(image)])[0]
        if "erase" in self.augment:
            _ERASE(scaled)
        return scaled


def read_face(read: Reader, index: int) -> Pixels:
    try:
        return decode(read(index))
    except UnreadableError as error:
        raise InvalidInputError(
            f"An image changed while it was in use, and now {error}. Run again."
        ) from None


def as_input(faces: Sequence[Pixels]) -> Tensor:
    """RGB from -1 to 1, as [faces, 3, height, width]. In memory the channels stay last, which is faster."""
    return torch.from_numpy(np.stack(faces)).float().sub_(127.5).div_(127.5).permute(0, 3, 1, 2)
