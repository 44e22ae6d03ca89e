"""Calibrated redshift PDFs from survey fluxes, images and light curves."""

from importlib import import_module
from typing import TYPE_CHECKING

from zcast.core.errors import InputError

if TYPE_CHECKING:
    from zcast.api import compare, evaluate, fit_model, predict, train
    from zcast.models.model import Model, load_model
    from zcast.pdf.predictions import Predictions

__version__ = "0.4.0"
__all__ = [
    "InputError",
    "Model",
    "Predictions",
    "__version__",
    "compare",
    "evaluate",
    "fit_model",
    "load_model",
    "predict",
    "train",
]

_LAZY_MODULES = {
    **dict.fromkeys(("compare", "evaluate", "fit_model", "predict", "train"), "zcast.api"),
    **dict.fromkeys(("Model", "load_model"), "zcast.models.model"),
    "Predictions": "zcast.pdf.predictions",
}


def __getattr__(name: str) -> object:
    """Import the API on first use, so that `zcast --help` and the Snakefile start at once."""
    if name not in _LAZY_MODULES:
        raise AttributeError(f"module 'zcast' has no attribute {name!r}")
    return getattr(import_module(_LAZY_MODULES[name]), name)


def __dir__() -> list[str]:
    return __all__
