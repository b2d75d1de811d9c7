"""The Python Array API, version 2025.12, and NumPy's numeric functions, on any GPU."""

import importlib as _importlib
import sys as _sys
import typing as _typing

import numpy as _numpy

from xgpu import _interop as _interop
from xgpu import ext, fft, lib, linalg, special
from xgpu._api import old_pickles as _old_pickles  # noqa: F401
from xgpu._api.arithmetic import names as _arithmetic
from xgpu._api.arithmetic.names import *
from xgpu._api.array import Array
from xgpu._api.creation import names as _making
from xgpu._api.creation.names import *
from xgpu._api.dtypes import type_names as _types
from xgpu._api.dtypes.type_names import *
from xgpu._api.linalg import names as _linalg
from xgpu._api.linalg.names import *
from xgpu._api.manipulation import names as _shaping
from xgpu._api.manipulation.names import *
from xgpu._api.methods import attach_methods as _attach_methods
from xgpu._api.ordering import names as _ordering
from xgpu._api.ordering.names import *
from xgpu._api.polynomials import names as _polynomials
from xgpu._api.polynomials.names import *
from xgpu._api.publishing import back_with as _back_with
from xgpu._api.publishing import publish as _publish
from xgpu._api.signal import names as _signal
from xgpu._api.signal.names import *
from xgpu._api.statistics import names as _statistics
from xgpu._api.statistics.names import *
from xgpu._version import __version__

if _typing.TYPE_CHECKING:
    from xgpu import polynomial, random
    from xgpu import scipy as scipy

__array_api_version__ = "2025.12"

ndarray = Array
_attach_methods()

# Imported at their first use, as in NumPy.
_LAZY = ("polynomial", "random")
# NumPy's own: for data that only it can hold, or for any array. Some take long to import.
_BORROWED = """
    bytes_ char fromregex str_ strings frompyfunc object_ rec recarray record void ma
    busday_count busday_offset busdaycalendar datetime64 datetime_as_string datetime_data
    is_busday isnat timedelta64 clongdouble complex256 float128 longdouble
    asmatrix bmat matrix memmap sctypeDict testing typing
""".split()  # noqa: SIM905
_REMEDIES = {
    "convert the operand to a complex dtype": "emath",
    "work on whole arrays, or loop over ndindex or x.flat": "nditer nested_iters",
    "python -m xgpu describes the devices": "show_config show_runtime",
}


def __getattr__(name: str) -> _typing.Any:
    if name in _LAZY or name == "scipy":  # Not listed, since it needs an extra.
        return _importlib.import_module(f"xgpu.{name}")
    if name in _BORROWED:
        return getattr(_numpy, name)
    for remedy, names in _REMEDIES.items():
        if name in names.split():
            raise AttributeError(f"xgpu has no {name}: {remedy}")
    raise AttributeError(f"module 'xgpu' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*{*globals(), *_LAZY}, *set(_BORROWED).intersection(dir(_numpy))]


__all__ = [
    "Array",
    "__array_api_version__",
    "__version__",
    "ext",
    "fft",
    "lib",
    "linalg",
    "ndarray",
    "polynomial",
    "random",
    "special",
]
__all__ += _arithmetic.__all__
__all__ += _linalg.__all__
__all__ += _making.__all__
__all__ += _ordering.__all__
__all__ += _polynomials.__all__
__all__ += _shaping.__all__
__all__ += _signal.__all__
__all__ += _statistics.__all__
__all__ += _types.__all__

_back_with("numpy", _sys.modules[__name__], linalg, fft, lib.stride_tricks)
_back_with("scipy", special)
_publish(_sys.modules[__name__], linalg, fft, lib.stride_tricks, ext, ext.conv)
