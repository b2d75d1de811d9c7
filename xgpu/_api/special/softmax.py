"""Sums of exponentials that do not overflow. They are composed, and so fuse."""

from math import inf, nan
from typing import Any

from xgpu._api import namespace as xp
from xgpu._api.array import Array
from xgpu._api.checks import Axes
from xgpu._api.operands import as_arrays, as_floats, as_scalar, converted
from xgpu._api.promotion import floating


def softmax(x: Any, axis: Axes = None) -> Array:
    """`exp(x)` over its sum along `axis`, which by default is all axes."""
    x = as_floats("softmax", x)
    powers = xp.exp(x - xp.max(x, axis=axis, keepdims=True))
    return powers / xp.sum(powers, axis=axis, keepdims=True)


def log_softmax(x: Any, axis: Axes = None) -> Array:
    """The logarithm of `softmax`, which stays accurate where that underflows."""
    x = as_floats("log_softmax", x)
    top = xp.max(x, axis=axis, keepdims=True)
    shifted = x - xp.where(xp.isfinite(top), top, 0)
    return shifted - xp.log(xp.sum(xp.exp(shifted), axis=axis, keepdims=True))


def _log_sum(a: Array, b: Array | None, axis: Axes) -> tuple[Array, Array]:
    """The logarithm of the sum's magnitude, and a positive multiple of the sum."""
    if b is not None:
        a = xp.where(b == 0, -inf, a)
    top = xp.max(a.real, axis=axis, keepdims=True)
    shift = xp.where(xp.isfinite(top), top, 0)
    terms = xp.exp(a - shift) if b is None else b * xp.exp(a - shift)
    # The largest terms are summed apart, so that `log1p` keeps the digits of the others.
    is_top = a.real == top
    leading = xp.sum(xp.where(is_top, terms, 0), axis=axis, keepdims=True)
    rest = xp.sum(xp.where(is_top, 0, terms), axis=axis, keepdims=True)
    total, size, ratio = leading + rest, xp.abs(leading), rest / leading
    apart = xp.log(size) + xp.log1p(ratio).real
    logarithm = xp.where(xp.abs(ratio) < 0.5, apart, xp.log(xp.abs(total)))
    return logarithm + shift, total


def logsumexp(
    a: Any, axis: Axes = None, b: Any = None, keepdims: bool = False, return_sign: bool = False
) -> Array | tuple[Array, Array]:
    """`log(sum(b * exp(a)))` along `axis`, which by default is all axes.

    With `return_sign`, it gives the logarithm of the sum's magnitude, and the sum's sign. Without,
    a negative sum gives NaN.
    """
    op = "logsumexp"
    given = [a] if b is None else [a, b]
    arrays = as_arrays(op, *given)
    weak = [
        x if type(x) in (int, float, complex) else y for x, y in zip(given, arrays, strict=True)
    ]
    dtype = floating(arrays[0].device, xp.result_type(*weak))
    a, *weights = xp.broadcast_arrays(*[xp.atleast_1d(converted(op, x, dtype)) for x in arrays])
    if a.size:
        result, total = _log_sum(a, weights[0] if weights else None, axis)
    else:
        result = total = xp.full_like(xp.sum(a.real, axis=axis, keepdims=True), -inf)
    if dtype.kind == "c" and not return_sign:
        result = xp.where(xp.isfinite(result), result + 1j * xp.angle(total), xp.log(total))
    elif weights and a.size and not return_sign:
        result = xp.where(total < 0, nan, result)

    def finished(x: Array) -> Array:
        x = x if keepdims else xp.squeeze(x, axis=axis)
        return x if x.ndim else as_scalar(x.copy())

    return (finished(result), finished(xp.sign(total))) if return_sign else finished(result)
