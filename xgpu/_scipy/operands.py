"""The arguments of SciPy's functions: data on one device, coefficients, and `output=`."""

import warnings
from functools import lru_cache
from typing import Any

import numpy as np

from xgpu._api.array import Array
from xgpu._api.conversion import downloaded
from xgpu._api.foreign import is_foreign
from xgpu._api.on_host import mapped
from xgpu._api.operands import as_array, common_device, host_array, uploaded
from xgpu._api.outputs import into
from xgpu._engine.devices import Device, narrow
from xgpu._runtime.dtypes import DType, NDArray, Shape, canonical_dtype

_MAX_CACHED_BYTES = 1 << 20


def operands(op: str, *values: Any, beside: Any = None) -> list[Any]:
    """Arrays on one device, which is that of `beside` too if it is an array. None stays None."""
    device = common_device(op, *values, beside)
    return [x if x is None or type(x) is Array else as_array(op, x, device) for x in values]


def numbers(op: str, value: Any, beside: Any = None) -> Array:
    """One operand. Data that only NumPy holds becomes floats, as SciPy's classes make it."""
    if is_foreign(value):
        value = np.asarray(value, complex if np.iscomplexobj(value) else float)
    return operands(op, value, beside=beside)[0]


def host_values(value: Any, dtype: Any = None) -> NDArray:
    """Coefficients as an ndarray, which must not be written. Only those on a device are read."""
    return np.asarray(value if type(value) is np.ndarray else mapped(downloaded, value), dtype)


@lru_cache(maxsize=128)
def _cached(device: Device, gpu: object, dtype: DType, shape: Shape, data: bytes) -> Array:
    """`gpu` is in the key since a device that was lost and opened again has lost its arrays."""
    return uploaded(np.frombuffer(data, dtype).reshape(shape).copy(), device)


def constant_array(op: str, values: Any, device: Device, dtype: Any = None) -> Array:
    """Host values on a device, uploaded once for equal values. Never write it or give it out."""
    array = host_array(op, values, device, dtype)
    if array.nbytes > _MAX_CACHED_BYTES:
        return as_array(op, array, device)
    return _cached(device, device._gpu, array.dtype, array.shape, array.tobytes())


def output_dtype(op: str, output: Any, x: Array, shape: Shape, is_complex: bool = False) -> DType:
    """The dtype that an `output=` asks for. It is a dtype, an array, or None for that of `x`."""
    if isinstance(output, Array | np.ndarray):
        if output.shape != shape:
            raise RuntimeError(f"{op}: output shape not correct: {output.shape}, not {shape}")
        if is_complex and output.dtype.kind != "c":
            raise RuntimeError(f"{op}: output must have complex dtype, not {output.dtype}")
        common_device(op, x, output)
        return narrow(x.device, canonical_dtype(op, output.dtype))
    dtype = x.dtype if output is None else np.dtype(output)
    if is_complex and dtype.kind != "c":
        if isinstance(output, str):
            raise RuntimeError(f"{op}: output must have complex dtype, not {dtype}")
        if output is not None:
            warnings.warn(f"{op}: promoting specified output dtype to complex", stacklevel=4)
        dtype = np.promote_types(dtype, np.complex64)
    return narrow(x.device, canonical_dtype(op, dtype))


def into_output(op: str, output: Any, result: Array) -> Array:
    """`output`, now holding the result, if it is an array or an ndarray; else the result."""
    return into(op, output, result, "unsafe") if isinstance(output, Array | np.ndarray) else result
