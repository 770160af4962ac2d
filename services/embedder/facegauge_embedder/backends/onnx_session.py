"""ONNX Runtime sessions. Import the runtime from here alone, because here its telemetry is switched off."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeAlias

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnx
import onnxruntime

from facegauge_common.errors import FacegaugeError, ModelError

Session: TypeAlias = onnxruntime.InferenceSession
RUNTIME_VERSION: str = onnxruntime.__version__

_CUDA = "CUDAExecutionProvider"
_FATAL = 4


def open_session(model: onnx.ModelProto, *, allow_gpu: bool = True, optimise: bool = True) -> Session:
    """A session that uses one core for each call. Several calls at once beat one call on several cores."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    # Errors arrive as exceptions as well.
    options.log_severity_level = _FATAL
    if not optimise:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    providers: list[object] = ["CPUExecutionProvider"]
    if allow_gpu and _CUDA in onnxruntime.get_available_providers():
        # TF32 is a lower precision, and is on by default.
        providers.insert(0, (_CUDA, {"use_tf32": 0}))
    return Session(model.SerializeToString(), options, providers, enable_fallback=False)


def is_on_gpu(session: Session) -> bool:
    return _CUDA in session.get_providers()


@contextmanager
def explained(name: str) -> Iterator[None]:
    """The runtime's exceptions share no base class but Exception."""
    try:
        yield
    except FacegaugeError:
        raise
    except Exception as error:
        cause = " ".join(str(error).split(" : ", 3)[-1].split())[-300:]
        raise ModelError(
            f"ONNX Runtime cannot run {name}: {cause} Check the file and the card's input size."
        ) from None
