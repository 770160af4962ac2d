import uuid

import numpy as np
import pytest
import yaml

from facegauge_common import tensors
from facegauge_common.v1 import embedder_pb2 as pb
from tests import toys


@pytest.fixture
def serve(models_folder):
    """Builds a model in the served folder, with a card, and gives its name."""

    def serve(build=toys.projection, card=None, **options):
        name = uuid.uuid4().hex
        build(models_folder / f"{name}.onnx", **options)
        (models_folder / f"{name}.yaml").write_text(
            yaml.safe_dump({"weights": f"{name}.onnx", **(card or {})})
        )
        return name

    return serve


@pytest.fixture
def embed(embedder):
    """The views and the failures of one model, for images given as pixels, bytes or messages."""

    def as_message(image):
        if isinstance(image, pb.Image):
            return image
        return pb.Image(data=image if isinstance(image, bytes) else toys.encoded(image))

    def embed(name, images, **fields):
        request = pb.EmbedRequest(models=[pb.ModelRef(name=name)], images=map(as_message, images), **fields)
        (answer,) = embedder.Embed(request).models
        views = [tensors.decode_as(view, "view", np.float32, ndim=2) for view in answer.views]
        return (*views, {failure.index: failure for failure in answer.failures})

    return embed
