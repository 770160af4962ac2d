"""Small ONNX models of clearly different quality, fitted to drawn people."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
import yaml
from onnx import TensorProto, helper
from threadpoolctl import threadpool_limits

from facegauge.demo.canvas import SIZE
from facegauge.demo.drawing import draw
from facegauge.demo.features import Features, constant
from facegauge.demo.people import Variation, shots_of


@dataclass(frozen=True)
class Family:
    """Models that share their features and their fit, and keep a different number of its directions."""

    name: str
    features: Features
    dimensions: tuple[int, ...]
    # Linear discriminants if the fit sees who is who, and otherwise principal components.
    supervised: bool = True


FAMILIES = (
    Family("edges", Features(8, edges=True), (6, 12, 32)),
    Family("colour", Features(8), (4, 10, 32)),
    Family("inner", Features(4, rows=(32, 104), columns=(28, 84)), (8, 32)),
    Family("eyes", Features(4, edges=True, rows=(32, 66), columns=(22, 92)), (4, 16)),
    Family("coarse", Features(16), (3, 16)),
    Family("mouth", Features(4, rows=(64, 104), columns=(32, 80)), (4, 16)),
    Family("eigen", Features(8, edges=True), (48,), supervised=False),
    # It sees only the background, so it is near chance unless a set gives identities away.
    Family("corner", Features(2, rows=(0, 2), columns=(0, 4)), (3,), supervised=False),
)

_TRAINING_VARIATION = Variation(pose=0.6, light=0.6, occlusion=0.15, ageing=0.3)
_IMAGES_EACH = 6
# The share of the mean variance that is added to every direction, since there are few pictures per feature.
_SHRINKAGE = 0.05
_OPSET, _IR_VERSION = 17, 8


def write_models(
    folder: Path, *, seed: int, identities: int = 150, families: Sequence[Family] = FAMILIES
) -> list[dict[str, str]]:
    """Writes `NAME.onnx` and the card `NAME.yaml` for each model, and returns the cards.

    The models are fitted to the people of `seed`, so test them on faces of another seed.
    """
    folder.mkdir(parents=True, exist_ok=True)
    cards = []
    # Sums taken in another order would change the weights' last bits, and with them every cache key.
    with threadpool_limits(1):
        people = [_features_of_person(seed, identity, families) for identity in range(identities)]
        for family, features in zip(families, zip(*people, strict=True), strict=True):
            mean, directions = _fit(np.array(features, np.float64), family.supervised)
            for dimension in family.dimensions:
                name = f"{family.name}-{dimension}"
                onnx.save(_model(family.features, mean, directions[:, :dimension]), folder / f"{name}.onnx")
                card = {
                    "name": name,
                    "weights": f"{name}.onnx",
                    "family": family.name,
                    "trained_on": "drawn people",
                }
                (folder / f"{name}.yaml").write_text(yaml.safe_dump(card, sort_keys=False), encoding="utf-8")
                cards.append(card)
    return cards


def _features_of_person(seed: int, identity: int, families: Sequence[Family]) -> list[np.ndarray]:
    pictures = np.array(
        [draw(shot) for shot in shots_of(seed, identity, _IMAGES_EACH, _TRAINING_VARIATION, 1)]
    )
    # A card's default input: RGB, scaled to [-1, 1].
    inputs = np.ascontiguousarray(pictures.transpose(0, 3, 1, 2)[:, ::-1], np.float32) / 127.5 - 1
    return [family.features.of(inputs) for family in families]


def _fit(features: np.ndarray, supervised: bool) -> tuple[np.ndarray, np.ndarray]:
    """(people, pictures, features) to the mean and the directions, best first, as columns."""
    count = features.shape[-1]
    mean = features.mean(axis=(0, 1))
    if not supervised:
        return mean, _principal_axes((features - mean).reshape(-1, count))
    centres = features.mean(axis=1)
    within = np.cov((features - centres[:, None]).reshape(-1, count), rowvar=False)
    within += _SHRINKAGE * np.trace(within) / count * np.eye(count)
    whitening = np.linalg.inv(np.linalg.cholesky(within)).T
    return mean, whitening @ _principal_axes((centres - mean) @ whitening)


def _principal_axes(centred: np.ndarray) -> np.ndarray:
    return np.linalg.eigh(centred.T @ centred).eigenvectors[:, ::-1]


def _model(features: Features, mean: np.ndarray, directions: np.ndarray) -> onnx.ModelProto:
    nodes = [
        *features.nodes("images", "features"),
        constant("directions", directions.astype(np.float32)),
        constant("offset", (-mean @ directions).astype(np.float32)),
        helper.make_node("Gemm", ["features", "directions", "offset"], ["embeddings"]),
    ]
    graph = helper.make_graph(
        nodes,
        "demo",
        [helper.make_tensor_value_info("images", TensorProto.FLOAT, ["batch", 3, SIZE, SIZE])],
        [helper.make_tensor_value_info("embeddings", TensorProto.FLOAT, ["batch", directions.shape[1]])],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", _OPSET)], ir_version=_IR_VERSION)
