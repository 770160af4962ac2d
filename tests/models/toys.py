"""Tiny torch programs, saved as users save them."""

import warnings

import torch


class ChannelMeans(torch.nn.Module):
    def forward(self, x):
        # view() is what breaks on channels-last memory.
        return x.view(x.shape[0], 3, -1).mean(2)


class UnitAndLength(ChannelMeans):
    def forward(self, x):
        raw = super().forward(x)
        length = raw.norm(dim=1, keepdim=True)
        return raw / length, length


class Named(ChannelMeans):
    def forward(self, x):
        return {"Age": x.mean((1, 2, 3))[:, None], "Other": x[:, 0, 0, :5], "Recognition": super().forward(x)}


def save_program(network, path, kind, *, size=(112, 112), fixed_batch=None):
    example = torch.rand(fixed_batch or 2, 3, *size)
    with warnings.catch_warnings(action="ignore"):
        if kind == "torchscript":
            torch.jit.trace(network, example, strict=False).save(path)
        else:
            shapes = None if fixed_batch else ({0: torch.export.Dim("batch")},)
            torch.export.save(torch.export.export(network, (example,), dynamic_shapes=shapes), path)
    return path
