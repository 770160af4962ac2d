"""One network on other runtimes, at float32 and on every core. Each maps [n, 3, height, width] to [n, d]."""

import contextlib
import subprocess
from pathlib import Path

import numpy as np

from facegauge_common.cores import usable_cores
from facegauge_embedder.backends.onnx_session import Session

BATCH = 32


def scaled(pixels: np.ndarray, std: float = 127.5) -> np.ndarray:
    return np.ascontiguousarray(((pixels.astype(np.float32) - 127.5) / std).transpose(0, 3, 1, 2))


def _batched(run):
    return lambda faces: np.concatenate([run(faces[i : i + BATCH]) for i in range(0, len(faces), BATCH)])


def onnx_runtime(path: Path):
    session = Session(path, providers=["CPUExecutionProvider"])
    return _batched(lambda batch: session.run(None, {session.get_inputs()[0].name: batch})[0])


def torch_eager(network):
    import torch

    return _batched(torch.inference_mode()(lambda batch: network(torch.from_numpy(batch)).numpy()))


def open_vino(path: Path):
    import openvino

    model = openvino.Core().compile_model(path, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    return _batched(lambda batch: model(batch)[0].copy())


def tencent_ncnn(path: Path):
    import ncnn
    import pnnx

    with contextlib.chdir(path.parent):
        convert = [pnnx.EXEC_PATH, path.name, "inputshape=[1,3,112,112]", "fp16=0"]
        subprocess.run(convert, check=True, capture_output=True)
    net = ncnn.Net()
    net.opt.num_threads = usable_cores()
    for lower in ("fp16_packed", "fp16_storage", "fp16_arithmetic", "bf16_storage"):
        setattr(net.opt, f"use_{lower}", False)
    net.load_param(str(path.with_suffix(".ncnn.param")))
    net.load_model(str(path.with_suffix(".ncnn.bin")))

    def run(face):
        with net.create_extractor() as extractor:
            extractor.input("in0", ncnn.Mat(face).clone())
            return np.array(extractor.extract("out0")[1])

    return lambda faces: np.array([run(face) for face in faces])
