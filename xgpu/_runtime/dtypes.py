"""The element types: the standard's 13, and float16."""

from typing import Any, TypeAlias

import numpy as np

DType: TypeAlias = np.dtype[Any]
NDArray: TypeAlias = np.ndarray[Any, Any]
Shape: TypeAlias = tuple[int, ...]

BOOL: DType = np.dtype("bool")
INT8: DType = np.dtype("int8")
INT16: DType = np.dtype("int16")
INT32: DType = np.dtype("int32")
INT64: DType = np.dtype("int64")
UINT8: DType = np.dtype("uint8")
UINT16: DType = np.dtype("uint16")
UINT32: DType = np.dtype("uint32")
UINT64: DType = np.dtype("uint64")
FLOAT16: DType = np.dtype("float16")
FLOAT32: DType = np.dtype("float32")
FLOAT64: DType = np.dtype("float64")
COMPLEX64: DType = np.dtype("complex64")
COMPLEX128: DType = np.dtype("complex128")

DTYPES = (
    *(BOOL, INT8, INT16, INT32, INT64, UINT8, UINT16, UINT32, UINT64),
    *(FLOAT32, FLOAT64, COMPLEX64, COMPLEX128),
)
"""The standard's, each of which has its own arithmetic in WGSL."""
ALL_DTYPES = (*DTYPES, FLOAT16)
DOUBLES = frozenset({FLOAT64, COMPLEX128})

# np.dtype.name is recomputed in Python on every access.
NAMES = {dtype: dtype.name for dtype in ALL_DTYPES}

NOT_NUMBERS = {
    **dict.fromkeys("STU", "text"),
    **dict.fromkeys("Mm", "dates or times"),
    **{"O": "Python objects", "V": "records"},
}

_CANONICAL = {dtype: dtype for dtype in ALL_DTYPES}


class NumPyOnly(TypeError):
    """Data that no device can hold. A public function catches it, and hands the call to NumPy."""


def canonical_dtype(op: str, dtype: Any) -> DType:
    """One of `ALL_DTYPES`, from anything that NumPy takes for it."""
    try:
        # NumPy would read None as float64.
        named = None if dtype is None else np.dtype(dtype)
    except TypeError:
        named = None
    found = None if named is None else _CANONICAL.get(named)
    if found is not None:
        return found
    if isinstance(dtype, type) and issubclass(dtype, np.dtype) and dtype is not np.dtype:
        # `np.dtype` takes a class of `np.dtypes` for any other Python class.
        return canonical_dtype(op, dtype.type)
    reason = f"has {', '.join(NAMES.values())}"
    if named is not None and named.kind in NOT_NUMBERS:
        reason = f"holds only numbers, not {NOT_NUMBERS[named.kind]}"
    elif named is not None and not named.isnative:
        reason = "holds only this machine's byte order"
    kind = TypeError if named is None else NumPyOnly
    raise kind(f"{op}: unsupported dtype {dtype!r}; xgpu {reason}")


def native(dtype: DType) -> DType:
    """The dtype in this machine's byte order."""
    return dtype if dtype.isnative else dtype.newbyteorder("=")


def real_dtype(dtype: DType) -> DType:
    """The dtype of the real part."""
    if dtype.kind != "c":
        return dtype
    return FLOAT32 if dtype.itemsize == 8 else FLOAT64


def complex_dtype(dtype: DType) -> DType:
    """The complex dtype with the precision of a floating-point dtype."""
    return COMPLEX128 if dtype in DOUBLES else COMPLEX64
