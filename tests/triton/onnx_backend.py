"""Runs inside the test Triton, in place of its native ONNX Runtime backend, which NVIDIA's wheel lacks."""

import json
from pathlib import Path

import numpy as np
import onnxruntime
import triton_python_backend_utils as triton


class TritonPythonModel:
    def initialize(self, arguments):
        config = json.loads(arguments["model_config"])
        self.input, self.output = config["input"][0]["name"], config["output"][0]["name"]
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.session = onnxruntime.InferenceSession(Path(triton.get_model_dir()) / "model.onnx", options)

    def execute(self, requests):
        parts = [triton.get_input_tensor_by_name(request, self.input).as_numpy() for request in requests]
        (rows,) = self.session.run([self.output], {self.input: np.concatenate(parts)})
        answers = np.split(rows, np.cumsum([len(part) for part in parts])[:-1])
        return [triton.InferenceResponse([triton.Tensor(self.output, answer)]) for answer in answers]
