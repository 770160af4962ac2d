"""What runs a model: ONNX Runtime, torch or Triton."""
