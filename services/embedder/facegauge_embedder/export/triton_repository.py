"""Writes a model into a Triton model repository: ONNX that takes uint8 pixels, and its configuration."""

import tempfile
from pathlib import Path

from facegauge_common.errors import InvalidInputError, ModelError
from facegauge_common.files import atomic_path, write_text
from facegauge_embedder.backends.onnx_file import declared_shape
from facegauge_embedder.backends.onnx_graph import EMBEDDINGS, PIXELS
from facegauge_embedder.backends.onnx_network import PreparedModel, prepare
from facegauge_embedder.backends.triton_names import triton_name
from facegauge_embedder.card import ModelCard
from facegauge_embedder.export.onnx_folder import convert
from facegauge_embedder.weights import Weights, identify, is_onnx

_QUEUE_MICROSECONDS = 1000


def write_model(
    card: ModelCard, weights: Weights, repository: Path, *, tensorrt: bool, max_batch: int
) -> Path:
    """Adds the model beside what is there, so a running Triton and its clients are not disturbed."""
    if card.precision == "float16" and not tensorrt:
        raise InvalidInputError(
            f"{card.name} asks for float16, which Triton does with TensorRT. Add --tensorrt."
        )
    prepared = _prepare(card, weights)
    if identify(weights.path) != weights:
        raise ModelError(f"The weights of {card.name} changed while they were being exported. Try again.")
    folder = repository / triton_name(card)
    (folder / "1").mkdir(parents=True, exist_ok=True)
    with atomic_path(folder / "1" / "model.onnx") as partial:
        partial.write_bytes(prepared.model.SerializeToString())
    write_text(folder / "config.pbtxt", _config(card, prepared, tensorrt, max_batch))
    return folder


def _prepare(card: ModelCard, weights: Weights) -> PreparedModel:
    if is_onnx(weights.path):
        return prepare(card, weights.path)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.onnx")
        return prepare(convert(card, weights, path), path)


def _config(card: ModelCard, prepared: PreparedModel, tensorrt: bool, max_batch: int) -> str:
    """There is no `instance_group`, so Triton takes every GPU, or the CPU where there is none."""
    # Triton cannot join requests for a graph whose batch is fixed. Its shapes then include the batch.
    fixed = [prepared.fixed_batch] if prepared.fixed_batch else []
    pixels = [*fixed, *prepared.input_size, 3]
    embeddings = [*fixed, declared_shape(prepared.model.graph.output[0])[1]]
    lines = [
        f'name: "{triton_name(card)}"',
        'backend: "onnxruntime"',
        f"max_batch_size: {0 if fixed else max_batch}",
        f'input {{ name: "{PIXELS}" data_type: TYPE_UINT8 dims: {pixels} }}',
        f'output {{ name: "{EMBEDDINGS}" data_type: TYPE_FP32 dims: {embeddings} }}',
    ]
    if not fixed:
        lines.append(f"dynamic_batching {{ max_queue_delay_microseconds: {_QUEUE_MICROSECONDS} }}")
    # TensorRT builds its engine again for a batch outside the range that it has seen.
    for batch in sorted({1, max_batch if tensorrt and not fixed else 1}):
        lines.append(
            f'model_warmup {{ name: "batch of {batch}" batch_size: {batch} inputs {{ key: "{PIXELS}" '
            f"value {{ data_type: TYPE_UINT8 dims: {pixels} random_data: true }} }} }}"
        )
    if tensorrt:
        precision = "FP16" if card.precision == "float16" else "FP32"
        lines.append(
            'optimization { execution_accelerators { gpu_execution_accelerator { name: "tensorrt" '
            f'parameters {{ key: "precision_mode" value: "{precision}" }} }} }} }}'
        )
    return "\n".join(lines) + "\n"
