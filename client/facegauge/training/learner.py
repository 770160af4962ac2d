"""A backbone, its head and their optimiser: one step of training, and the state that a resume needs."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from facegauge.training.backbones import build_backbone
from facegauge.training.head import MarginHead
from facegauge.training.recipe import Method
from facegauge.training.team import Team

_LARGEST_GRADIENT_NORM = 5
_OLDEST_COMPILED_GPU = (7, 0)


def learning_rate(initial: float, step: int, total: int) -> float:
    """Of the step that follows `step` finished ones: the product of the training paper's equation 24."""
    return initial * (1 - step / total)


class Learner:
    """Each process holds the whole head, and applies it to the whole batch.

    So the processes exchange embeddings, and never the head's gradient, which can be gigabytes.
    """

    def __init__(self, method: Method, classes: int, seed: int, team: Team, compiled: bool | None) -> None:
        self._seed, self._team = seed, team
        device, on_gpu = team.device, team.device.type == "cuda"
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            self.backbone = build_backbone(method)
            self.head = MarginHead(
                classes, method.embedding_size, method.loss, method.scale, method.sample_rate
            )
        self.backbone.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.head.to(device)
        self.precision: str = method.precision
        if method.precision == "auto":
            self.precision = "float16" if on_gpu else "float32"
        self._trained = [weights for weights in self.backbone.parameters() if weights.requires_grad]
        self._optimiser = torch.optim.SGD(
            [*self._trained, self.head.centres],
            momentum=method.momentum,
            weight_decay=method.weight_decay,
            fused=True,
        )
        if method.momentum:
            # Fused SGD would leave these uninitialised if loss scaling skipped its first step.
            for weights in (*self._trained, self.head.centres):
                self._optimiser.state[weights]["momentum_buffer"] = torch.zeros_like(weights)
        self._scaler = torch.GradScaler(device.type, growth_interval=100, enabled=self.precision == "float16")
        self._network: Any = self.backbone
        if team.size > 1:
            self._network = DistributedDataParallel(self.backbone, gradient_as_bucket_view=True)
        if compiled is None:
            compiled = on_gpu and torch.cuda.get_device_capability(device) >= _OLDEST_COMPILED_GPU
        if compiled:
            # torch stops compiling a function that it has compiled a few times, as for earlier runs.
            torch.compiler.reset()
            self._network = torch.compile(self._network, dynamic=False)

    def step(self, images: Tensor, labels: Tensor, number: int, rate: float) -> Tensor:
        """Learns from this process's share of batch `number`, and returns the whole batch's loss."""
        device = self._team.device
        images, labels = images.to(device, non_blocking=True), labels.to(device, non_blocking=True)
        with torch.autocast(device.type, getattr(torch, self.precision), self.precision != "float32"):
            embeddings = self._network(images)
        # A generator on the CPU reads only 32 bits of its seed.
        sampling_seed = (self._seed * 0x9E3779B1 + number) % 2**32
        loss: Tensor = self.head(self._team.joined(embeddings), self._team.joined(labels), sampling_seed)
        self._scaler.scale(loss).backward()  # type: ignore[no-untyped-call]
        self._scaler.unscale_(self._optimiser)
        nn.utils.clip_grad_norm_(self._trained, _LARGEST_GRADIENT_NORM)
        self._optimiser.param_groups[0]["lr"] = rate
        self._scaler.step(self._optimiser)
        self._scaler.update()
        self._optimiser.zero_grad()
        return loss.detach()

    def is_finite(self) -> bool:
        tensors = [*self.backbone.state_dict().values(), self.head.centres]
        return bool(torch.stack([tensor.isfinite().all() for tensor in tensors]).all())

    def state(self) -> dict[str, Any]:
        return {name: part.state_dict() for name, part in self._parts().items()}

    def restore(self, state: dict[str, Any]) -> None:
        for name, part in self._parts().items():
            # A run that began on a CPU has no loss scale.
            if state[name]:
                part.load_state_dict(state[name])

    def _parts(self) -> dict[str, Any]:
        return {
            "backbone": self.backbone,
            "head": self.head,
            "optimiser": self._optimiser,
            "scaler": self._scaler,
        }
