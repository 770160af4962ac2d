"""The embedder: encoded images in, raw embeddings out."""
