"""A finished run as an ONNX file and a card."""

import yaml

from facegauge.training.backbones import build_backbone
from facegauge.training.checkpoints import load_tensors
from facegauge.training.recipe import Method
from facegauge.training.records import RunFiles, RunRecord, SetRecord
from facegauge_common.files import write_text
from facegauge_embedder import weights
from facegauge_embedder.export.from_torch import to_onnx
from facegauge_embedder.geometry import FACE_SIZE


def write_model(files: RunFiles, method: Method, run: RunRecord, data: SetRecord) -> None:
    """The card comes last, and marks the pair as complete."""
    if files.card.exists() and files.graph.exists():
        return
    backbone = build_backbone(method)
    backbone.load_state_dict(load_tensors(files.weights))
    files.graph.parent.mkdir(exist_ok=True)
    to_onnx(backbone.eval(), FACE_SIZE, files.graph, name=run.model)
    card = {
        "weights": files.graph.name,
        "sha256": weights.identify(files.graph).sha256,
        "input": {"color": "rgb", "mean": 127.5, "std": 127.5},
        "family": method.backbone,
        "trained_on": data.name,
        "training": {
            "recipe": run.settings,
            **run.model_dump(include={"seed", "steps", "device", "processes", "precision"}),
            "data": [
                part.model_dump(exclude={"left_out"}) | {"images_left_out": len(part.left_out)}
                for part in data.parts
            ],
        },
    }
    write_text(files.card, yaml.safe_dump(card, sort_keys=False, allow_unicode=True))
