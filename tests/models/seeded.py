"""Weights and faces that anyone can make again, from nothing but a tensor's key and shape."""

import math
import zlib

import numpy as np
import torch

# Buffers that a network computes from its own layout. Seeding them would leave that untested.
_STRUCTURAL = ("num_batches_tracked", "relative_position_index", "attn_mask")


def noise(key, shape):
    """Uniform in [-1, 1). NumPy promises that PCG64's raw stream never changes."""
    count = math.prod(shape)
    bits = np.random.PCG64(zlib.crc32(key.encode())).random_raw((count + 3) // 4)
    return torch.from_numpy(bits.view("<i2")[:count].astype(np.float32)).div_(2**15).reshape(shape)


def seeded_tensor(key, shape, gain):
    values = noise(key, shape)
    if key.endswith("weight") and len(shape) > 1:
        return values.mul_(gain * math.sqrt(3 / math.prod(shape[1:])))
    if key.endswith(("weight", "gamma", "gamma_xca")):
        return 0.7 + 0.2 * values
    if key.endswith(("running_var", "temperature")):
        return 1 + 0.2 * values
    return values if key.endswith(("bias_table", "pos_embed")) else 0.05 * values


def seeded_state(network, gain):
    """`gain` is chosen so that what tells two faces apart neither dies nor explodes on the way through."""
    return {
        key: value if key.endswith(_STRUCTURAL) else seeded_tensor(key, tuple(value.shape), gain)
        for key, value in network.state_dict().items()
    }


def seeded_input(size, count=2):
    """Coarse blocks of colour under fine noise, in [-1, 1]: pooling would average noise alone away."""
    blocks = noise("blocks", (count, 3, 2, 2))
    return 0.7 * torch.nn.functional.interpolate(blocks, size) + 0.3 * noise("grain", (count, 3, *size))
