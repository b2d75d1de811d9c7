"""NumPy's settings for floating-point errors, which arithmetic on xgpu arrays never reports."""

from collections.abc import Mapping
from typing import Any, Literal, TypedDict, Unpack

import numpy as np

from xgpu._engine.ledger import warn_at_caller

_Action = Literal["ignore", "warn", "raise", "call", "print", "log"] | None


class _Settings(TypedDict, total=False):
    all: _Action
    divide: _Action
    over: _Action
    under: _Action
    invalid: _Action
    call: Any


def _warn_if_strict(op: str, settings: Any) -> None:
    if any(setting in ("raise", "call", "log", "print") for setting in settings):
        message = f"{op}: arithmetic on xgpu arrays reports no floating-point error; test isfinite"
        warn_at_caller(RuntimeWarning(message))


def seterr(
    all: _Action = None,
    divide: _Action = None,
    over: _Action = None,
    under: _Action = None,
    invalid: _Action = None,
) -> Mapping[str, object]:
    """Set how NumPy treats floating-point errors on the host, and give the old settings.

    Arithmetic on xgpu arrays is always silent, so a setting such as "raise" gives a warning.
    """
    _warn_if_strict("seterr", (all, divide, over, under, invalid))
    return np.seterr(all, divide, over, under, invalid)


def errstate(**settings: Unpack[_Settings]) -> np.errstate:
    """A context manager for the settings of `seterr`."""
    _warn_if_strict("errstate", settings.values())
    return np.errstate(**settings)
