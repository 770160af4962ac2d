"""Any model of timm. Its embedding is the pooled features that its classifier would get."""

import timm
from torch import nn

from facegauge_common.errors import InvalidInputError, did_you_mean


def create(name: str, classes: int = 0) -> nn.Module:
    # create_model would also take `hf-hub:` and `local-dir:` names, and fetch or open what they point to.
    if ":" in name or not timm.is_model(name):
        raise InvalidInputError(
            f"timm has no model '{name}'.{did_you_mean(name, timm.list_models())} "
            "`timm.list_models()` gives the names."
        )
    return timm.create_model(name, num_classes=classes)
