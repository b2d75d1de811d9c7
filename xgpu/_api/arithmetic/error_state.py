"""NumPy's settings for floating-point errors, which arithmetic on xgpu arrays never reports."""

from typing import Any

import numpy as np

from xgpu._engine.ledger import warn_at_caller


def _warn_if_strict(op: str, settings: Any) -> None:
    if any(setting in ("raise", "call", "log", "print") for setting in settings):
        message = f"{op}: arithmetic on xgpu arrays reports no floating-point error; test isfinite"
        warn_at_caller(RuntimeWarning(message))


def seterr(*arguments: Any, **settings: Any) -> Any:
    """Set how NumPy treats floating-point errors on the host, and give the old settings.

    Arithmetic on xgpu arrays is always silent, so a setting such as "raise" gives a warning.
    """
    _warn_if_strict("seterr", (*arguments, *settings.values()))
    return np.seterr(*arguments, **settings)


def errstate(**settings: Any) -> np.errstate:
    """A context manager for the settings of `seterr`."""
    _warn_if_strict("errstate", settings.values())
    return np.errstate(**settings)
