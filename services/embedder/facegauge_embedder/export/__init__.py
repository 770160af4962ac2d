"""Models as ONNX files, and as a Triton model repository. Only the conversion of torch files needs torch."""
