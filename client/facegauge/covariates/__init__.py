"""Attributes of images and identities: pairs sampled by them, and error rates for each group."""
