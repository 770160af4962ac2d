"""What one request to the embedder may hold."""

from collections.abc import Sequence

from facegauge_common.errors import InvalidInputError, LimitError
from facegauge_common.v1 import embedder_pb2 as pb

MAX_IMAGES = 1024
MAX_MODELS = 8
MAX_IMAGE_BYTES = 48 << 20
MAX_ANSWER_BYTES = 64 << 20


def check_images(images: Sequence[pb.Image], alignment: pb.Alignment) -> None:
    if len(images) > MAX_IMAGES:
        raise LimitError(
            f"{len(images):,} images is past the limit of {MAX_IMAGES:,} a call. Send several calls."
        )
    expected = 10 if alignment.mode == pb.ALIGN_MODE_LANDMARKS else 0
    for index, image in enumerate(images):
        if len(image.landmarks) != expected:
            raise InvalidInputError(
                f"Image {index} has {len(image.landmarks)} landmark values. ALIGN_MODE_LANDMARKS needs 10, "
                "and the other modes take none."
            )


def check_embed(request: pb.EmbedRequest) -> None:
    check_images(request.images, request.alignment)
    if not request.models:
        raise InvalidInputError("The request names no model. Add one to `models`.")
    if len(request.models) > MAX_MODELS:
        raise LimitError(f"{len(request.models)} models is past the limit of {MAX_MODELS} a call.")
    views = set(request.views)
    if len(views) < len(request.views) or views - {pb.VIEW_ORIGINAL, pb.VIEW_MIRRORED, pb.VIEW_FUSED}:
        raise InvalidInputError(
            "`views` takes VIEW_ORIGINAL, VIEW_MIRRORED and VIEW_FUSED, each at most once."
        )


def check_answer_size(size: int) -> None:
    if size > MAX_ANSWER_BYTES:
        raise LimitError(
            f"The answer would be past the limit of {MAX_ANSWER_BYTES >> 20} MiB. Send fewer images."
        )
