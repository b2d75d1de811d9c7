"""The dtype in which operands of different types meet."""

from functools import lru_cache
from typing import Any

import numpy as np

from xgpu._api.checks import Casting
from xgpu._engine.devices import Device, narrow
from xgpu._runtime.dtypes import FLOAT32, FLOAT64, DType, canonical_dtype

# Python scalars take the precision of the arrays they meet. NumPy's scalars keep their own.
_WEAK: dict[type, bool | int | float | complex] = {bool: False, int: 0, float: 0.0, complex: 0j}


def dtype_or_weak(value: Any) -> Any:
    """The dtype of an array or a NumPy scalar, or the type of a Python scalar."""
    if hasattr(value, "dtype"):
        return value.dtype
    return next(kind for kind in _WEAK if isinstance(value, kind))


@lru_cache(maxsize=4096, typed=True)
def promote(device: Device, *types: Any) -> DType:
    """The common dtype of dtypes and of Python scalar types, as NumPy 2 finds it."""
    promoted = np.result_type(*[_WEAK[t] if isinstance(t, type) else t for t in types])
    return narrow(device, canonical_dtype("result_type", promoted))


def number_as(op: str, number: complex, dtype: DType, casting: Casting) -> np.generic:
    """One of Python's numbers in a dtype, if NumPy's rule `casting` lets it be written there."""
    cell = np.empty((), dtype)
    drops_imaginary = casting == "unsafe" and dtype.kind not in "bc"
    try:
        with np.errstate(all="ignore"):
            np.copyto(cell, number.real if drops_imaginary else number, casting)
    except (TypeError, OverflowError) as error:
        raise type(error)(f"{op}: cannot write {number!r} into {dtype}: {error}") from None
    return cell.flat[0]


def floating(device: Device, dtype: DType) -> DType:
    """A floating-point dtype as it is; the device's default for any other."""
    return dtype if dtype.kind in "fc" else narrow(device, FLOAT64)


def smallest_floating(device: Device, dtype: DType) -> DType:
    """The dtype in which NumPy applies a floating-point function, but no less than float32."""
    return FLOAT32 if dtype.kind in "biu" and dtype.itemsize <= 2 else floating(device, dtype)


def widest_float(device: Device) -> DType:
    """For work that the caller never sees."""
    return narrow(device, FLOAT64)
