"""Drawn faces and small fitted models, so that the whole pipeline runs with nothing to download."""
