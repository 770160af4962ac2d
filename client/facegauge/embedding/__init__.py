"""The client's side of the embedder: finding models, sending images, and caching what comes back."""
