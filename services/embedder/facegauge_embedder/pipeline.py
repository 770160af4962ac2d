"""Decodes, aligns and embeds a batch on every core.

The batch is cut into pieces, and a worker takes a piece through all the steps. While one worker decodes,
the others run models, and each image is decoded once however many models want it.
"""

import functools
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import cv2
import numpy as np

from facegauge_common.cancellation import run_each, stop_if_cancelled
from facegauge_common.cores import usable_cores
from facegauge_common.v1 import embedder_pb2 as pb
from facegauge_embedder.align import Aligner, Face
from facegauge_embedder.backends.base import Embeddings
from facegauge_embedder.card import ModelCard
from facegauge_embedder.decode import Pixels
from facegauge_embedder.failures import BadOutputError, ImageError
from facegauge_embedder.loading import LoadedModel

_ALIGN_PIECE = 4


@dataclass
class ModelJob:
    """One model's share of a batch, which the workers fill in."""

    card: ModelCard
    model: LoadedModel
    # [views, images, dimension]. The rows of failed images stay NaN.
    embeddings: Embeddings
    failures: dict[int, ImageError] = field(default_factory=dict)


def embed(
    images: Sequence[pb.Image],
    aligner: Aligner,
    models: Sequence[tuple[ModelCard, LoadedModel]],
    mirrored: Sequence[bool],
) -> list[ModelJob]:
    """`mirrored` has one entry for each view to embed."""
    shape = (len(mirrored), len(images))
    jobs = [
        ModelJob(card, model, np.full((*shape, model.dimension), np.nan, np.float32))
        for card, model in models
    ]

    def embed_piece(piece: range) -> None:
        faces = {index: _face_or_failure(aligner, images[index]) for index in piece}
        for job in jobs:
            stop_if_cancelled()
            _embed_faces(job, faces, mirrored)

    batch_size = max(job.model.network.batch_size for job in jobs)
    streams = max(job.model.network.streams for job in jobs)
    _in_pieces(embed_piece, len(images), max(1, batch_size // len(mirrored)), streams)
    return jobs


def align(images: Sequence[pb.Image], aligner: Aligner) -> list[Face | ImageError]:
    faces: dict[int, Face | ImageError] = {}

    def align_piece(piece: range) -> None:
        faces.update({index: _face_or_failure(aligner, images[index]) for index in piece})

    _in_pieces(align_piece, len(images), _ALIGN_PIECE, usable_cores())
    return [faces[index] for index in range(len(images))]


def _face_or_failure(aligner: Aligner, image: pb.Image) -> Face | ImageError:
    stop_if_cancelled()
    try:
        return aligner.face(image)
    except ImageError as failure:
        return failure.with_traceback(None)


def _embed_faces(job: ModelJob, faces: dict[int, Face | ImageError], mirrored: Sequence[bool]) -> None:
    network = job.model.network
    inputs: dict[int, Pixels] = {}
    for index, face in faces.items():
        if isinstance(face, ImageError):
            job.failures[index] = face
            continue
        try:
            inputs[index] = face.for_input(network.input_size, job.card.input.fit)
        except ImageError as failure:
            job.failures[index] = failure.with_traceback(None)
    if not inputs:
        return
    batch = [cv2.flip(pixels, 1) if flip else pixels for flip in mirrored for pixels in inputs.values()]
    rows = network.embed(np.array(batch, np.uint8)).reshape(len(mirrored), len(inputs), -1)
    for index, views in zip(inputs, rows.swapaxes(0, 1), strict=True):
        if not np.isfinite(views).all():
            job.failures[index] = BadOutputError("its embedding holds NaN or infinity")
        elif not views.any(axis=1).all():
            job.failures[index] = BadOutputError("its embedding is all zeros")
        else:
            job.embeddings[:, index] = views


def _in_pieces(work: Callable[[range], None], count: int, piece_size: int, streams: int) -> None:
    if count < piece_size:
        # One batch would leave the other streams idle.
        piece_size = max(1, -(-count // streams))
    pieces = (range(start, min(start + piece_size, count)) for start in range(0, count, piece_size))
    run_each(_workers(streams), work, pieces)


@functools.cache
def _workers(count: int) -> ThreadPoolExecutor:
    """Shared by all calls, so that more clients do not mean more threads."""
    return ThreadPoolExecutor(count, thread_name_prefix="embedder")
