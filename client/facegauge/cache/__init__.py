"""The cache, keyed by content. It holds biometric data, so only its owner can read it."""
