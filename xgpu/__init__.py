"""The Python Array API, version 2025.12, and NumPy's numeric functions, on any GPU."""

import importlib as _importlib
import sys as _sys
import typing as _typing

import numpy as _numpy
from numpy import asmatrix as asmatrix
from numpy import bmat as bmat
from numpy import busday_count as busday_count
from numpy import busday_offset as busday_offset
from numpy import busdaycalendar as busdaycalendar
from numpy import bytes_ as bytes_
from numpy import clongdouble as clongdouble
from numpy import datetime64 as datetime64
from numpy import datetime_as_string as datetime_as_string
from numpy import datetime_data as datetime_data
from numpy import frompyfunc as frompyfunc
from numpy import fromregex as fromregex
from numpy import is_busday as is_busday
from numpy import isnat as isnat
from numpy import longdouble as longdouble
from numpy import matrix as matrix
from numpy import memmap as memmap
from numpy import object_ as object_
from numpy import recarray as recarray
from numpy import record as record
from numpy import sctypeDict as sctypeDict
from numpy import str_ as str_
from numpy import timedelta64 as timedelta64
from numpy import void as void

from xgpu import _interop as _interop
from xgpu import ext as ext
from xgpu import fft as fft
from xgpu import lib as lib
from xgpu import linalg as linalg
from xgpu._api import namespace as _namespace
from xgpu._api import old_pickles as _old_pickles  # noqa: F401
from xgpu._api.dtypes import type_names as _types
from xgpu._api.dtypes.inspection import __array_namespace_info__ as __array_namespace_info__
from xgpu._api.dtypes.type_names import *
from xgpu._api.namespace import *
from xgpu._api.publishing import back_with as _back_with
from xgpu._api.publishing import publish as _publish
from xgpu._version import __version__ as __version__
from xgpu.array_object import Array as Array

__array_api_version__ = "2025.12"

ndarray = Array

# Imported at their first use, as in NumPy.
_LAZY = ("polynomial", "random", "special")
# NumPy's own, as are those above: these take long to import, or some platforms lack them.
_BORROWED = ("char", "complex256", "float128", "ma", "rec", "strings", "testing", "typing")
_REMEDIES = {
    "convert the operand to a complex dtype": "emath",
    "work on whole arrays, or loop over ndindex or x.flat": "nditer nested_iters",
    "python -m xgpu describes the devices": "show_config show_runtime",
}


def _missing(name: str) -> _typing.Any:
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


if _typing.TYPE_CHECKING:
    from numpy import char as char
    from numpy import complex256 as complex256
    from numpy import float128 as float128
    from numpy import ma as ma
    from numpy import rec as rec
    from numpy import strings as strings
    from numpy import testing as testing
    from numpy import typing as typing

    from xgpu import polynomial as polynomial
    from xgpu import random as random
    from xgpu import special as special
else:
    # A type checker that saw this would accept any misspelt name.
    __getattr__ = _missing
    __all__ = ["Array", "ndarray", "ext", "fft", "lib", "linalg", *_LAZY]
    __all__ += ["__array_api_version__", "__array_namespace_info__", "__version__"]
    __all__ += [name for name in vars(_namespace) | vars(_types) if name[0] != "_"]

_back_with("numpy", _sys.modules[__name__], linalg, fft, lib.stride_tricks)
_publish(_sys.modules[__name__], linalg, fft, lib.stride_tricks, ext, ext.conv)
