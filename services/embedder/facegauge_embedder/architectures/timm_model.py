"""Any model of timm."""

import timm
from torch import nn

from facegauge_common.errors import InvalidInputError, did_you_mean


def create(name: str, classes: int = 0, size: tuple[int, int] | None = None) -> nn.Module:
    """With no classes it gives the pooled features. `size` matters where the weights depend on it."""
    # create_model would also take `hf-hub:` and `local-dir:` names, and fetch or open what they point to.
    if ":" in name or not timm.is_model(name):
        raise InvalidInputError(
            f"timm has no model '{name}'.{did_you_mean(name, timm.list_models())} "
            "`timm.list_models()` gives the names."
        )
    if size and fixed_size(name):
        return timm.create_model(name, num_classes=classes, img_size=size)
    return timm.create_model(name, num_classes=classes)


def _defaults(name: str) -> timm.models.PretrainedCfg:
    return timm.get_pretrained_cfg(timm.models.get_arch_name(name)) or timm.models.PretrainedCfg()


def fixed_size(name: str) -> tuple[int, int] | None:
    defaults = _defaults(name)
    return defaults.input_size[1:] if defaults.fixed_input_size else None


def classifier_keys(name: str) -> tuple[str, ...]:
    """The starts of the last layer's keys."""
    layers = _defaults(name).classifier or ()
    return tuple(f"{layer}." for layer in ([layers] if isinstance(layers, str) else layers))
