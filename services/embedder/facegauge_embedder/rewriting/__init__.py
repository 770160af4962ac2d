"""Rewrites ONNX graphs into faster ones that give the same float32 embeddings."""
