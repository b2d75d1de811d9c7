"""The Python Array API, version 2025.12, on any GPU."""

from math import e, inf, nan, pi

from xgpu import _interop as _interop
from xgpu import ext, fft, lib, linalg, random, special
from xgpu._api.arithmetic import names as _arithmetic
from xgpu._api.arithmetic.names import *
from xgpu._api.array import Array
from xgpu._api.linalg import names as _linalg
from xgpu._api.linalg.names import *
from xgpu._api.making import names as _making
from xgpu._api.making.names import *
from xgpu._api.ordering import names as _ordering
from xgpu._api.ordering.names import *
from xgpu._api.polynomials import names as _polynomials
from xgpu._api.polynomials.names import *
from xgpu._api.shaping import names as _shaping
from xgpu._api.shaping.names import *
from xgpu._api.signal import names as _signal
from xgpu._api.signal.names import *
from xgpu._api.statistics import names as _statistics
from xgpu._api.statistics.names import *
from xgpu._runtime import dtypes as _dtypes
from xgpu._version import __version__

__array_api_version__ = "2025.12"

newaxis = None

bool = _dtypes.BOOL
int8 = _dtypes.INT8
int16 = _dtypes.INT16
int32 = _dtypes.INT32
int64 = _dtypes.INT64
uint8 = _dtypes.UINT8
uint16 = _dtypes.UINT16
uint32 = _dtypes.UINT32
uint64 = _dtypes.UINT64
float32 = _dtypes.FLOAT32
float64 = _dtypes.FLOAT64
complex64 = _dtypes.COMPLEX64
complex128 = _dtypes.COMPLEX128

__all__ = [
    "Array",
    "__array_api_version__",
    "__version__",
    "bool",
    "complex64",
    "complex128",
    "e",
    "ext",
    "fft",
    "float32",
    "float64",
    "inf",
    "int8",
    "int16",
    "int32",
    "int64",
    "lib",
    "linalg",
    "nan",
    "newaxis",
    "pi",
    "random",
    "special",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
]
__all__ += _arithmetic.__all__
__all__ += _linalg.__all__
__all__ += _making.__all__
__all__ += _ordering.__all__
__all__ += _polynomials.__all__
__all__ += _shaping.__all__
__all__ += _signal.__all__
__all__ += _statistics.__all__
