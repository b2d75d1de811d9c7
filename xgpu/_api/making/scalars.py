"""NumPy's functions of text and of single elements. They read the arrays that they are given."""

from collections.abc import Callable
from typing import Any

import numpy as np

from xgpu._api.array import Array
from xgpu._api.conversion import on_host
from xgpu._api.foreign import adopted
from xgpu._api.on_host import mapped, run_on_host
from xgpu._engine.ledger import warn_at_caller


def array2string(a: Any, *arguments: Any, **options: Any) -> str:
    """The text of the values of `a`. The other arguments are those of `numpy.array2string`."""
    return on_host(np.array2string, a, *arguments, **options)


def array_str(a: Any, *arguments: Any, **options: Any) -> str:
    """`str(a)`, with the options of `numpy.array_str`."""
    return on_host(np.array_str, a, *arguments, **options)


def array_repr(arr: Any, *arguments: Any, **options: Any) -> str:
    """NumPy's `repr` of the values of `arr`, with the options of `numpy.array_repr`."""
    return on_host(np.array_repr, arr, *arguments, **options)


def _scalar(x: Any) -> Any:
    return x.get()[()] if isinstance(x, Array) else x


def format_float_positional(x: Any, *arguments: Any, **options: Any) -> str:
    """The number or 0-d array `x` as text with no exponent. The other arguments are NumPy's."""
    return np.format_float_positional(_scalar(x), *arguments, **options)


def format_float_scientific(x: Any, *arguments: Any, **options: Any) -> str:
    """The number or 0-d array `x` as text with an exponent. The other arguments are NumPy's."""
    return np.format_float_scientific(_scalar(x), *arguments, **options)


def min_scalar_type(a: Any, /) -> np.dtype[Any]:
    """The smallest dtype that holds the number or 0-d array `a`; the dtype of any other array."""
    return a.dtype if isinstance(a, Array) and a.ndim else np.min_scalar_type(_scalar(a))


class vectorize(np.vectorize):
    """A Python function of scalars as a function of arrays. The arguments are NumPy's.

    Python cannot run on a GPU, so each call is a fallback to the host, and enters the ledger.
    """

    __module__ = "xgpu"  # type: ignore[assignment]

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        call: Callable[..., Any] = super().__call__
        if not callable(self.pyfunc):  # It was given options, and is now a decorator.
            return call(*arguments, **options)
        if Array in map(type, (*arguments, *options.values())):
            return run_on_host("vectorize", call, arguments, options, [])
        return mapped(adopted, call(*arguments, **options))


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
