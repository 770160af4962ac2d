"""The scorer: similarities, error rates and ranks."""
