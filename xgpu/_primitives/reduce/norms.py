"""Vector norms that neither overflow nor underflow on the way."""

from contextvars import Context
from math import inf
from typing import Any

import numpy as np

from xgpu._compiler.expression import Node, call, cast, compare
from xgpu._compiler.sweeps import stored
from xgpu._compiler.view import View
from xgpu._engine.primitive import cast_host, primitive
from xgpu._primitives.half import in_float32
from xgpu._primitives.reduce.folds import host_sum, reduce, with_axes
from xgpu._runtime.dtypes import BOOL, INT64, DType, NDArray, Shape, complex_dtype, real_dtype

_in_range = Context()
_in_range.run(np.seterr, all="ignore", over="raise", under="raise")


def _norm(x: View, axes: Shape, order: float, dtype: DType) -> View:
    values, real = cast(x, dtype), real_dtype(dtype)

    def over_axes(operation: str, node: Node, *finish: Any) -> View:
        return reduce(x.target, operation, node, x.shape, axes, x.strides, *finish)

    if order == 0:
        return over_axes("add", cast(cast(values, BOOL), INT64), lambda count: cast(count, real))
    if order == 2:
        squares = call("scaled_square", values, dtype=complex_dtype(real))
        return over_axes("scaled_add", squares, lambda s: call("scaled_root", s, dtype=real))
    sizes: Node = call("abs", values, dtype=real)
    if order == 1:
        return over_axes("add", sizes)

    # Powers below 1 in magnitude stay in range. Others are taken relative to the leading term.
    unit: Node = real.type(1)
    if abs(order) >= 1:
        leading = over_axes("maximum" if order > 0 else "minimum", sizes)
        if abs(order) == inf:
            return leading
        unit = call("where", compare("isregular", leading), leading, unit)
        leading = with_axes(leading, axes)
        divisor = call("where", compare("isregular", leading), leading, real.type(1))
        sizes = call("divide", sizes, divisor)
    with np.errstate(over="ignore"):
        power, root = real.type(order), real.type(1 / order)
    powers = over_axes("add", call("pow", sizes, power))
    return stored(x.target, call("multiply", unit, call("pow", powers, root)), powers.shape)


def _host_length(x: NDArray, axes: Shape, keepdims: bool) -> Any:
    squares = x * x if x.dtype.kind == "f" else x.real * x.real + x.imag * x.imag
    return np.sqrt(host_sum(squares, axes, keepdims, squares.dtype))


def _host_norm(x: NDArray, axes: Shape, keepdims: bool, order: float, dtype: DType) -> Any:
    """NumPy's norm, of magnitudes scaled so that their powers stay in range."""
    x = cast_host(x, dtype)
    if order == 1:
        return host_sum(np.abs(x), axes, keepdims, real_dtype(dtype))
    if order == 2:
        try:
            return _in_range.copy().run(_host_length, x, axes, keepdims)
        except FloatingPointError:
            pass
    sizes = np.abs(x)
    unit, dropped = sizes.dtype.type(1), () if keepdims else axes
    if abs(order) >= 1:
        extreme, start = (np.max, 0) if order > 0 else (np.min, inf)
        leading = extreme(sizes, axes, keepdims=True, initial=start)
        if abs(order) == inf:
            return leading.squeeze(dropped)
        unit = np.where(np.isfinite(leading), np.ldexp(unit / 2, np.frexp(leading)[1]), unit)
    norms = np.linalg.vector_norm(np.asarray(sizes / unit), axis=axes, ord=order, keepdims=True)
    return np.squeeze(norms * unit, dropped)


@in_float32
@primitive(_host_norm)
def norm(x: View, axes: Shape, keepdims: bool, order: float, dtype: DType) -> View:
    return with_axes(_norm(x, axes, order, dtype), axes, keepdims)
