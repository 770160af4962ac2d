"""Where facegauge keeps things when it is not told."""

import os
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    return Path(os.environ.get("FACEGAUGE_CACHE") or platformdirs.user_cache_path("facegauge"))


def models_folder() -> Path:
    return Path(os.environ.get("FACEGAUGE_MODELS") or platformdirs.user_data_path("facegauge") / "models")


def models_folder_in_use(named: Path | None) -> Path | None:
    """The folder that was named, or the default one if it exists."""
    return named.absolute() if named else models_folder().absolute() if models_folder().is_dir() else None
