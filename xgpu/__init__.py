"""The Python Array API, version 2025.12, and NumPy's numeric functions, on any GPU."""

import importlib as _importlib
import sys as _sys
import typing as _typing

from xgpu import _interop as _interop
from xgpu import ext, fft, lib, linalg, polynomial, random, special
from xgpu._api.arithmetic import names as _arithmetic
from xgpu._api.arithmetic.names import *
from xgpu._api.array import Array
from xgpu._api.linalg import names as _linalg
from xgpu._api.linalg.names import *
from xgpu._api.making import names as _making
from xgpu._api.making import type_names as _types
from xgpu._api.making.names import *
from xgpu._api.making.type_names import *
from xgpu._api.methods import attach_methods as _attach_methods
from xgpu._api.ordering import names as _ordering
from xgpu._api.ordering.names import *
from xgpu._api.polynomials import names as _polynomials
from xgpu._api.polynomials.names import *
from xgpu._api.publishing import publish as _publish
from xgpu._api.shaping import names as _shaping
from xgpu._api.shaping.names import *
from xgpu._api.signal import names as _signal
from xgpu._api.signal.names import *
from xgpu._api.statistics import names as _statistics
from xgpu._api.statistics.names import *
from xgpu._version import __version__

__array_api_version__ = "2025.12"

ndarray = Array
_attach_methods()

# NumPy's own modules, which work on xgpu arrays, and which take long to import.
_BORROWED = ("testing", "typing")
_OUT_OF_SCOPE = {
    "text": "bytes_ char fromregex str_ strings",
    "dates and times": "busday_count busday_offset busdaycalendar datetime64 datetime_as_string "
    "datetime_data is_busday isnat timedelta64",
    "Python objects": "frompyfunc object_",
    "records": "rec recarray record void",
    "masked arrays": "ma",
}
_REMEDIES = {
    "use a 2-d array, and @ for products": "asmatrix bmat matrix",
    "convert the operand to a complex dtype": "emath",
    "its widest dtypes are float64 and complex128": "clongdouble complex256 float128 longdouble",
    "work on whole arrays, or loop over ndindex or x.flat": "nditer nested_iters",
    "python -m xgpu describes the devices": "show_config show_runtime",
    "map the file with NumPy, and give asarray a part at a time": "memmap",
}


def __getattr__(name: str) -> _typing.Any:
    if name in _BORROWED:
        return _importlib.import_module(f"numpy.{name}")
    for kind, names in _OUT_OF_SCOPE.items():
        if name in names.split():
            raise AttributeError(f"xgpu has no {name}: it holds only numbers; use NumPy for {kind}")
    for remedy, names in _REMEDIES.items():
        if name in names.split():
            raise AttributeError(f"xgpu has no {name}: {remedy}")
    raise AttributeError(f"module 'xgpu' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*globals(), *_BORROWED]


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

_publish(_sys.modules[__name__], linalg, fft, random, lib.stride_tricks, ext, ext.conv)
_publish(polynomial.polynomial, polynomial.polyutils)
