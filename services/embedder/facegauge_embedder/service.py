"""The embedder's API, over its library, its loaded models and the pipeline."""

import io
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image
from prometheus_client import Counter, Histogram

from facegauge_common import tensors
from facegauge_common.errors import InvalidInputError
from facegauge_common.v1 import embedder_pb2 as pb
from facegauge_embedder import limits, pipeline
from facegauge_embedder.align import Aligner, Face
from facegauge_embedder.backends.base import Loader
from facegauge_embedder.card import ModelCard, from_message, to_message
from facegauge_embedder.detectors.detector import Detector
from facegauge_embedder.failures import ImageError
from facegauge_embedder.geometry import FACE_SIZE
from facegauge_embedder.library import Library
from facegauge_embedder.loading import LoadedModel, RecentlyUsed, load_locally, load_model

_IMAGES = Counter("facegauge_embedder_images", "Distinct images embedded", ["model"])
_FAILURES = Counter("facegauge_embedder_image_failures", "Images that gave no result", ["kind"])
_BATCH_SIZE = Histogram(
    "facegauge_embedder_batch_size", "Images in a call", buckets=[2**n for n in range(11)]
)


class EmbedderService:
    def __init__(
        self, folder: Path | None = None, files: Sequence[Path] = (), loader: Loader = load_locally
    ) -> None:
        self._library, self._loader = Library(folder, files), loader
        self._models = RecentlyUsed[LoadedModel](limits.MAX_MODELS)
        self._transient_models = RecentlyUsed[LoadedModel](1)
        self._detectors = RecentlyUsed[Detector](4)

    def ListModels(self, request: pb.ListModelsRequest) -> pb.ListModelsResponse:
        return pb.ListModelsResponse(
            models=map(to_message, self._library.cards()), detectors=self._library.detectors()
        )

    def GetModel(self, request: pb.GetModelRequest) -> pb.GetModelResponse:
        card = self._card(request.model)
        response = pb.GetModelResponse(
            card=to_message(card),
            fingerprint=card.fingerprint,
            weights_bytes=self._library.weights_of(card).size,
        )
        if not request.skip_loading:
            model = self._load(card, request.model.transient)
            response.card.input.size[:] = model.network.input_size
            response.dimension, response.backend = model.dimension, model.network.backend
        return response

    def GetAlignment(self, request: pb.GetAlignmentRequest) -> pb.GetAlignmentResponse:
        aligner = self._aligner(request.alignment)
        return pb.GetAlignmentResponse(
            fingerprint=aligner.fingerprint, detector_sha256=aligner.detector_sha256
        )

    def Embed(self, request: pb.EmbedRequest) -> pb.EmbedResponse:
        limits.check_embed(request)
        views = list(request.views) or [pb.VIEW_ORIGINAL]
        aligner = self._aligner(request.alignment)
        models = [(card := self._card(each), self._load(card, each.transient)) for each in request.models]
        limits.check_answer_size(
            8 * len(request.images) * len(views) * sum(model.dimension for _, model in models)
        )
        images, places = _distinct(request.images)
        passes = [view for view in (pb.VIEW_ORIGINAL, pb.VIEW_MIRRORED) if {view, pb.VIEW_FUSED} & set(views)]
        _BATCH_SIZE.observe(len(request.images))
        response = pb.EmbedResponse()
        for job in pipeline.embed(images, aligner, models, [view == pb.VIEW_MIRRORED for view in passes]):
            _IMAGES.labels(job.card.name).inc(len(images) - len(job.failures))
            by_view = dict(zip(passes, job.embeddings, strict=True)) | {
                pb.VIEW_FUSED: job.embeddings.sum(axis=0)
            }
            response.models.add(
                fingerprint=job.card.fingerprint,
                views=[tensors.encode(by_view[view][places], plain=request.plain) for view in views],
                failures=[
                    _counted(job.failures[place], i)
                    for i, place in enumerate(places)
                    if place in job.failures
                ],
            )
        return response

    def Align(self, request: pb.AlignRequest) -> pb.AlignResponse:
        limits.check_images(request.images, request.alignment)
        response = pb.AlignResponse()
        for index, face in enumerate(pipeline.align(request.images, self._aligner(request.alignment))):
            try:
                response.faces.append(_as_png(face))
            except ImageError as failure:
                response.faces.add()
                response.failures.append(_counted(failure, index))
        return response

    def _card(self, reference: pb.ModelRef) -> ModelCard:
        if reference.name:
            return self._library.by_name(reference.name)[0]
        if not reference.card.weights_sha256:
            raise InvalidInputError("A model needs a `name`, or a `card` with `weights_sha256`.")
        return from_message(reference.card)

    def _load(self, card: ModelCard, is_transient: bool) -> LoadedModel:
        return (self._transient_models if is_transient else self._models).get(
            card.fingerprint, lambda: load_model(self._loader, card, self._library.weights_of(card))
        )

    def _aligner(self, alignment: pb.Alignment) -> Aligner:
        if alignment.mode not in pb.AlignMode.values():
            raise InvalidInputError(f"{alignment.mode} is not an AlignMode.")
        if alignment.mode != pb.ALIGN_MODE_DETECT:
            return Aligner(alignment.mode or pb.ALIGN_MODE_NONE)
        found = self._library.detector(alignment.detector)
        return Aligner(
            alignment.mode, self._detectors.get(found.sha256, lambda: Detector(found.path)), found.sha256
        )


def _distinct(images: Sequence[pb.Image]) -> tuple[list[pb.Image], list[int]]:
    """The distinct images, and the place among them of each image given."""
    place_of: dict[tuple[object, ...], int] = {}
    places = [place_of.setdefault((image.data, *image.landmarks), len(place_of)) for image in images]
    return list(dict(zip(places, images, strict=True)).values()), places


def _counted(failure: ImageError, index: int) -> pb.ImageFailure:
    _FAILURES.labels(pb.FailureKind.Name(failure.kind).removeprefix("FAILURE_KIND_").lower()).inc()
    return failure.at(index)


def _as_png(face: Face | ImageError) -> pb.AlignedFace:
    if isinstance(face, ImageError):
        raise face
    png = io.BytesIO()
    Image.fromarray(face.for_input(FACE_SIZE, "resize")).save(png, "PNG", compress_level=1)
    return pb.AlignedFace(
        png=png.getvalue(), landmarks=[] if face.landmarks is None else np.ravel(face.landmarks)
    )
