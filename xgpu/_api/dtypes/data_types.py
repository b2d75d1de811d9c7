"""The data type functions."""

import sys
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from xgpu._api.array import Array
from xgpu._api.conversion import downloaded
from xgpu._api.creation.from_data import move
from xgpu._api.dtypes.attributes import on_stand_ins
from xgpu._api.numpy_forms import numpy_form_of
from xgpu._api.operands import Scalar, as_array, converted
from xgpu._engine.devices import DeviceLike, narrow
from xgpu._runtime.dtypes import DType, canonical_dtype, real_dtype

__all__ = ["astype", "can_cast", "finfo", "iinfo", "isdtype", "min_scalar_type", "result_type"]

KINDS = {
    "bool": "b",
    "signed integer": "i",
    "unsigned integer": "u",
    "integral": "iu",
    "real floating": "f",
    "complex floating": "c",
    "numeric": "iufc",
}


@dataclass(frozen=True)
class FloatInfo:
    bits: int
    eps: float
    max: float
    min: float
    smallest_normal: float
    smallest_subnormal: float
    tiny: float
    resolution: float
    dtype: DType

    def __reduce__(self) -> tuple[Any, ...]:
        return sys.modules["xgpu"].finfo, (self.dtype,)

    def __getattr__(self, name: str) -> Any:
        """NumPy's other limits, such as `nmant`, `precision` and `epsneg`."""
        if name.startswith("_") or name == "dtype":
            raise AttributeError(name)
        return np.asarray(getattr(np.finfo(self.dtype), name)).item()


@dataclass(frozen=True)
class IntegerInfo:
    bits: int
    max: int
    min: int
    dtype: DType

    def __reduce__(self) -> tuple[Any, ...]:
        return sys.modules["xgpu"].iinfo, (self.dtype,)

    @property
    def kind(self) -> str:
        return self.dtype.kind


def _dtype_of(op: str, value: Any) -> DType:
    return canonical_dtype(
        op, value.dtype if isinstance(value, Array | np.ndarray | np.generic) else value
    )


def astype(x: Array, dtype: DTypeLike, /, *, copy: bool = True, device: DeviceLike = None) -> Array:
    """`x` in another dtype. With `copy=False`, `x` itself if nothing changes."""
    if type(x) is Array and device is None:
        wanted = narrow(x._layout.device, canonical_dtype("astype", dtype))
        return converted("astype", x, wanted, copy=bool(copy))
    return move(
        "astype", as_array("astype", x), canonical_dtype("astype", dtype), device, copy or None
    )


def can_cast(from_: Any, to: Any, casting: Any = "safe") -> bool:
    """Whether the dtype or array `from_` can become the dtype `to` under the rule `casting`."""
    target = canonical_dtype("can_cast", to)
    if isinstance(from_, Array) and narrow(from_.device, target) != target:
        return False
    return bool(np.can_cast(_dtype_of("can_cast", from_), target, casting))


def _type_of(op: str, value: DTypeLike | Array | Scalar) -> DType:
    return _dtype_of(op, type(value) if type(value) in (bool, int, float, complex) else value)


def finfo(dtype: DTypeLike | Array | Scalar) -> FloatInfo:
    """The limits of a floating-point `dtype`, or of an array's or a number's.

    For a complex one, they are those of its parts.
    """
    real = real_dtype(_type_of("finfo", dtype))
    if real.kind != "f":
        raise ValueError(f"finfo: expected a floating-point dtype, not {real}")
    return _float_info(real)


@cache
def _float_info(dtype: DType) -> FloatInfo:
    info = np.finfo(dtype)
    limits = (info.eps, info.max, info.min, info.smallest_normal, info.smallest_subnormal)
    eps, largest, lowest, normal, subnormal = map(float, limits)
    resolution = float(info.resolution)
    return FloatInfo(info.bits, eps, largest, lowest, normal, subnormal, normal, resolution, dtype)


def iinfo(int_type: DTypeLike | Array | int) -> IntegerInfo:
    """The limits of the integer dtype `int_type`, or of an array's or a number's."""
    dtype = _type_of("iinfo", int_type)
    if dtype.kind not in "iu":
        raise ValueError(f"iinfo: expected an integer dtype, not {dtype}")
    info = np.iinfo(dtype)
    return IntegerInfo(info.bits, info.max, info.min, dtype)


def isdtype(dtype: DType, kind: DType | str | tuple[DType | str, ...]) -> bool:
    """Whether a dtype is of a kind such as "integral", is a given dtype, or is any of a tuple."""
    if isinstance(kind, tuple):
        return any(isdtype(dtype, one) for one in kind)
    if dtype is None or isinstance(dtype, str):
        raise TypeError(f"isdtype: expected a dtype, not {dtype!r}")
    if not isinstance(kind, str):
        return bool(np.dtype(dtype) == canonical_dtype("isdtype", kind))
    if kind not in KINDS:
        raise ValueError(f"isdtype: unknown kind {kind!r}; the kinds are {', '.join(KINDS)}")
    return np.dtype(dtype).kind in KINDS[kind]


def result_type(*arrays_and_dtypes: Array | Scalar | DTypeLike) -> DType:
    """The dtype that promotion gives. Python scalars take the precision of the others."""
    if not arrays_and_dtypes:
        raise ValueError("result_type: expected at least one array or dtype")
    given: list[Any] = [float if x is None else x for x in arrays_and_dtypes]
    types = [
        type(x)() if type(x) in (bool, int, float, complex) else _dtype_of("result_type", x)
        for x in given
    ]
    dtype = canonical_dtype("result_type", np.result_type(*types))
    arrays = [x for x in arrays_and_dtypes if isinstance(x, Array)]
    return narrow(arrays[0].device, dtype) if arrays else dtype


# Through NumPy, these take its other dtypes too.
numpy_form_of(can_cast)(partial(on_stand_ins, np.can_cast))
numpy_form_of(result_type)(partial(on_stand_ins, np.result_type))


def min_scalar_type(a: Any, /) -> np.dtype[Any]:
    """The smallest dtype that holds the single value `a`; the dtype of any other array."""
    return a.dtype if isinstance(a, Array) and a.ndim else np.min_scalar_type(downloaded(a))
