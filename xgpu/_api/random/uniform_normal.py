"""Uniform and normal values, integers, and the other distributions that take a dtype."""

from functools import cache
from math import nextafter
from typing import Any

import numpy as np

from xgpu._api import checks
from xgpu._api.arithmetic import elementwise
from xgpu._api.array import Array
from xgpu._api.conversion import to_numpy
from xgpu._api.operands import as_array, bounded, converted, host_array
from xgpu._api.outputs import into
from xgpu._api.random.parameters import (
    NOT_NEGATIVE,
    Size,
    device_of,
    distribution,
    everywhere,
    parameter,
    shape_of,
)
from xgpu._api.random.singles import Singles, are_moderate, as_single
from xgpu._api.random.source import Draws
from xgpu._engine.devices import Device, DeviceLike, narrow, resolve_device
from xgpu._runtime.dtypes import FLOAT16, FLOAT64, INT64, UINT8, DType, Shape, canonical_dtype

# No standard normal value is this large: the radius comes from a fraction of at least 2^-65.
_NORMAL_BOUND = 10.0


def _real_parameters(op: str, device: Device, *values: Any) -> tuple[list[Any], bool]:
    """The values in the default dtype, and whether they are on the device or NumPy's scalars."""
    parameters = [v if isinstance(v, Array) else host_array(op, v, device) for v in values]
    for given in parameters:
        checks.require_kind(op, given.dtype, "biuf")
    dtype = narrow(device, FLOAT64)
    if all(isinstance(p, np.ndarray) and p.ndim == 0 for p in parameters):
        return [dtype.type(p) for p in parameters], False
    return [converted(op, as_array(op, p, device), dtype) for p in parameters], True


def _interval(
    device: Device, low: Any, high: Any, size: Size, either_order: bool
) -> tuple[Shape, Any, Any, Any]:
    """The shape of uniform values, and the start, the width and the last value of their range."""
    (start, stop), on_device = _real_parameters("uniform", device, low, high)
    shape = shape_of("uniform", size, start.shape, stop.shape)
    functions: Any = elementwise if on_device else np
    with np.errstate(all="ignore"):
        if either_order:
            start, stop = functions.minimum(start, stop), functions.maximum(start, stop)
        width = stop - start
        if not everywhere(NOT_NEGATIVE.holds(width)):
            raise ValueError(
                f"uniform: high - low must be finite and not negative in {width.dtype}, "
                f"but low is {low!r} and high is {high!r}"
            )
        return shape, start, width, functions.nextafter(stop, start)


def _exact_integers(op: str, name: str, value: Any) -> Any:
    """One of Python's integers or an ndarray of them, as a bound or a width may pass 64 bits."""
    if type(value) is int:
        return value
    array = np.asarray(value if hasattr(value, "dtype") else np.array(value, object))
    exact = [checks.integer(op, name, item) for item in array.ravel().tolist()]
    return np.array(exact, object).reshape(array.shape) if array.ndim else exact[0]


@cache
def _limits(dtype: DType) -> tuple[int, int]:
    return (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)


class UniformAndNormal(Singles):
    def _typed(
        self, op: str, size: Size, dtype: Any, out: Any, device: DeviceLike, *given: Any
    ) -> Draws:
        """The draws of a method that takes `dtype` and `out`, and has these parameters."""
        if out is None and dtype is None and not given:
            return self._draws(op, resolve_device(device), shape_of(op, size))
        if out is not None and not isinstance(out, Array):
            raise TypeError(f"{op}: out must be an xgpu array, not {type(out).__name__}")
        target = device_of(op, device, out, *given)
        if dtype is None:
            dtype = FLOAT64 if out is None else out.dtype
        wanted = narrow(target, canonical_dtype(op, dtype))
        checks.require_kind(op, wanted, "f")
        if wanted == FLOAT16:
            raise TypeError(f"{op}: unsupported dtype float16; draw float32 and convert it")
        shapes = [x.shape if isinstance(x, Array) else np.shape(x) for x in given]
        shape = shape_of(op, out.shape if size is None and out is not None else size, *shapes)
        if out is not None and (out.shape, out.dtype) != (shape, wanted):
            raise ValueError(f"{op}: out is {out.dtype} {out.shape}, not {wanted} {shape}")
        return Draws(self, op, target, shape, wanted)

    def random(
        self,
        size: Size = None,
        dtype: DType | None = None,
        out: Array | None = None,
        *,
        device: DeviceLike = None,
    ) -> Array:
        """Uniform values in [0, 1): multiples of 2^-53, or of 2^-24 in float32.

        The result has the shape `size` and the `dtype` float32 or float64, and is on `device`.
        If `out` is given it is filled and returned, and those three default to its own.

        >>> x = xp.random.default_rng(0).random((2, 3), dtype=xp.float32)
        >>> x.shape, bool(xp.all((x >= 0) & (x < 1)))
        ((2, 3), True)
        """
        is_plain = size is None and dtype is None and out is None and device is None
        if is_plain and (one := self._one_float("uniform")) is not None:
            return as_single(np.float64(one))
        draw = self._typed("random", size, dtype, out, device)
        return into("random", out, draw.floats("uniform"))

    def standard_normal(
        self,
        size: Size = None,
        dtype: DType | None = None,
        out: Array | None = None,
        *,
        device: DeviceLike = None,
    ) -> Array:
        """Normal values of mean 0 and standard deviation 1.

        `size`, `dtype`, `out` and `device` are as for `random`. The tails end at 9.4, or at 6.7 in
        float32.

        >>> round(xp.std(xp.random.default_rng(0).standard_normal(100_000)), 1)
        1.0
        """
        is_plain = size is None and dtype is None and out is None and device is None
        if is_plain and (one := self._one_float("normal")) is not None:
            return as_single(np.float64(one))
        draw = self._typed("standard_normal", size, dtype, out, device)
        return into("standard_normal", out, draw.floats("normal"))

    def standard_exponential(
        self,
        size: Size = None,
        dtype: DType | None = None,
        method: str = "zig",
        out: Array | None = None,
        *,
        device: DeviceLike = None,
    ) -> Array:
        """Exponential values of mean 1.

        `size`, `dtype`, `out` and `device` are as for `random`. `method` is "zig" or "inv", which
        in NumPy choose between two algorithms; here both invert the distribution function.
        """
        op = "standard_exponential"
        checks.one_of(op, "method", method, ("zig", "inv"))
        return into(op, out, self._typed(op, size, dtype, out, device).exponential())

    def standard_gamma(
        self,
        shape: Any,
        size: Size = None,
        dtype: DType | None = None,
        out: Array | None = None,
        *,
        device: DeviceLike = None,
    ) -> Array:
        """Gamma values of scale 1, and so of mean `shape`, which is finite and not negative.

        `shape` may be an array, which broadcasts to `size` and is its default. `dtype`, `out` and
        `device` are as for `random`.
        """
        op = "standard_gamma"
        draw = self._typed(op, size, dtype, out, device, shape)
        shape = parameter(op, "shape", shape, NOT_NEGATIVE, draw.device, draw.dtype)
        return into(op, out, draw.sampled("gamma", shape))

    @distribution
    def uniform(
        self, low: Any = 0.0, high: Any = 1.0, size: Size = None, *, device: DeviceLike = None
    ) -> Array:
        """Uniform values in [`low`, `high`). Rounding never gives `high`, as it may in NumPy.

        >>> x = xp.random.default_rng(0).uniform([0, 10], [1, 20], size=(1000, 2))
        >>> xp.floor(xp.max(x, axis=0)).tolist()
        [0.0, 19.0]
        """
        if size is None and device is None and (one := self._one_uniform(low, high)) is not None:
            return as_single(np.float64(one))
        return self._uniform(low, high, size, device, either_order=False)

    def _uniform(
        self, low: Any, high: Any, size: Size, device: DeviceLike, *, either_order: bool
    ) -> Array:
        target = device_of("uniform", device, low, high)
        if are_moderate(target, low, high) and low < high:
            shape, start, stop = shape_of("uniform", size), float(low), float(high)
            width, last = stop - start, nextafter(stop, start)
        else:
            shape, start, width, last = _interval(target, low, high, size, either_order)
        values = self._draws("uniform", target, shape).floats("uniform")
        # Rounding could otherwise reach the upper bound.
        return elementwise.minimum(values * width + start, last)

    @distribution
    def normal(
        self, loc: Any = 0.0, scale: Any = 1.0, size: Size = None, *, device: DeviceLike = None
    ) -> Array:
        """Normal values of mean `loc` and standard deviation `scale`, which is not negative.

        >>> round(xp.mean(xp.random.default_rng(0).normal(5, 0.1, size=1000)), 1)
        5.0
        """
        if size is None and device is None and (one := self._one_normal(loc, scale)) is not None:
            return as_single(np.float64(one))
        target = device_of("normal", device, loc, scale)
        if are_moderate(target, loc, scale) and scale >= 0:
            values = self._draws("normal", target, shape_of("normal", size)).floats("normal")
            return values if loc == 0 and scale == 1 else values * float(scale) + float(loc)
        (mean, deviation), _ = _real_parameters("normal", target, loc, scale)
        shape = shape_of("normal", size, mean.shape, deviation.shape)
        with np.errstate(all="ignore"):
            if not everywhere((deviation >= 0) & (abs(mean) + _NORMAL_BOUND * deviation < np.inf)):
                raise ValueError(
                    f"normal: scale must not be negative, and values must be finite in "
                    f"{mean.dtype}, but loc is {loc!r} and scale is {scale!r}"
                )
        return self._draws("normal", target, shape).floats("normal") * deviation + mean

    def integers(
        self,
        low: Any,
        high: Any = None,
        size: Size = None,
        dtype: Any = INT64,
        endpoint: bool = False,
        *,
        device: DeviceLike = None,
    ) -> Array:
        """Unbiased integers in [`low`, `high`), or in [0, `low`) if there is no `high`.

        `endpoint` includes the upper bound. The bounds may be arrays, which broadcast to `size`
        and are its default; they are checked on the host. The result is on `device`, in any
        integer `dtype` or bool.

        >>> dice = xp.random.default_rng(0).integers(1, 6, size=1000, endpoint=True)
        >>> xp.unique_values(dice).tolist()
        [1, 2, 3, 4, 5, 6]
        """
        is_plain = size is None and device is None and dtype is INT64 and not endpoint
        if is_plain and (one := self._one_integer(low, high)) is not None:
            return as_single(np.int64(one))
        return self._integers("integers", low, high, size, dtype, endpoint, device)

    def _integers(
        self,
        op: str,
        low: Any,
        high: Any,
        size: Size,
        dtype: Any,
        endpoint: bool,
        device: DeviceLike,
    ) -> Array:
        target = device_of(op, device, low, high)
        wanted = canonical_dtype(op, dtype)
        checks.require_kind(op, wanted, "biu")
        if high is None:
            low, high = 0, low
        first, end = _exact_integers(op, "low", low), _exact_integers(op, "high", high)
        shape = shape_of(op, size, getattr(first, "shape", ()), getattr(end, "shape", ()))
        last = end if endpoint else end - 1
        if 0 in shape:
            first = last = 0
        if not everywhere(first <= last):
            raise ValueError(f"{op}: there is no integer from low {low!r} to high {high!r}")
        least = first if type(first) is int else first.min()
        greatest = last if type(last) is int else last.max()
        if least < _limits(wanted)[0] or greatest > _limits(wanted)[1]:
            raise ValueError(f"{op}: low {low!r} or high {high!r} is out of bounds for {wanted}")
        result = self._draws(op, target, shape).integers(wanted, first % 2**64, last - first)
        return result if wanted.kind == "b" else bounded(result, least, greatest)

    def bytes(self, length: int, *, device: DeviceLike = None) -> bytes:
        """`length` random bytes, drawn on `device`. They are not fit for cryptography."""
        length = checks.integer("bytes", "length", length)
        return to_numpy(self._integers("bytes", 0, 256, length, UINT8, False, device)).tobytes()
