"""Measure face recognition models, and test whether a synthetic dataset can replace real faces."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from facegauge_common.errors import FacegaugeError as FacegaugeError

if TYPE_CHECKING:
    from facegauge.analysis.api import analyze as analyze
    from facegauge.analysis.api import estimate as estimate
    from facegauge.scoring.api import verification_metrics as verification_metrics
    from facegauge.study.api import run_study as run_study
    from facegauge.training.api import train as train

# Imported on first use, so that the command line starts without NumPy or pandas.
_MODULES = {
    "analyze": "facegauge.analysis.api",
    "estimate": "facegauge.analysis.api",
    "run_study": "facegauge.study.api",
    "train": "facegauge.training.api",
    "verification_metrics": "facegauge.scoring.api",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'facegauge' has no attribute '{name}'")
    return getattr(import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return ["FacegaugeError", *_MODULES]
