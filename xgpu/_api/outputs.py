"""NumPy's `out=`: checks the array that a caller gives for a result, and writes it."""

from typing import Any, TypeAlias

import numpy as np

from xgpu._api.array import Array
from xgpu._api.operands import common_device, require_plain
from xgpu._primitives.elementwise.maps import apart
from xgpu._runtime.dtypes import DType, NDArray, Shape

Out: TypeAlias = Array | NDArray | None


def check_out(op: str, out: Any, shape: Shape, dtype: DType, casting: Any = "same_kind") -> None:
    """Raises unless `out` can take a result of this shape and dtype."""
    if not isinstance(out, Array | np.ndarray):
        raise TypeError(f"{op}: out must be an array, not a {type(out).__name__}")
    if isinstance(out, np.ndarray) and type(out) is not np.ndarray:
        require_plain(op, out)
    if out.shape != shape:
        raise ValueError(f"{op}: out has shape {out.shape}, and the result {shape}")
    if dtype != out.dtype and not np.can_cast(dtype, out.dtype, casting):
        raise TypeError(f"{op}: cannot write a {dtype} result into out of {out.dtype}")


def download_into(out: NDArray, result: Array, mask: Array | None = None) -> None:
    """Writes an ndarray, with which the arrays may share memory on the `cpu` device."""
    where = True if mask is None else apart(out, np.asarray(mask))
    np.copyto(out, apart(out, np.asarray(result)), "unsafe", where)


def into(op: str, out: Any, result: Array, casting: Any = "same_kind") -> Array:
    """`result` if `out` is None; otherwise `out`, which now holds it. It may be an ndarray."""
    if type(out) is tuple and len(out) == 1:
        (out,) = out
    if out is None:
        return result
    check_out(op, out, result.shape, result.dtype, casting)
    if isinstance(out, Array):
        common_device(op, out, result)
        out[...] = result
    else:
        download_into(out, result)
    return out
