"""NumPy's forms of what the standard spells differently, or leaves to a few operations."""

from collections.abc import Callable
from typing import Any

from xgpu._api.arithmetic import elementwise
from xgpu._api.array import Array
from xgpu._api.checks import normalize_axes
from xgpu._api.linalg import products
from xgpu._api.operands import as_array, as_arrays, converted
from xgpu._api.ordering import sorting
from xgpu._api.promotion import floating
from xgpu._api.shaping import manipulation
from xgpu._api.statistics import cumulative
from xgpu._engine.devices import narrow
from xgpu._runtime.dtypes import DType, canonical_dtype, complex_dtype


def along(op: str, x: Array, axis: int | None) -> tuple[Array, int]:
    """An array and an axis of it; with no axis, the flattened array."""
    x = as_array(op, x)
    if axis is None or x.ndim == 0:
        return manipulation.reshape(x, (-1,)), axis or 0
    return x, axis


def cumsum(x: Array, /, axis: int | None = None, dtype: DType | None = None) -> Array:
    """`cumulative_sum`; of the flattened array if `axis` is None."""
    x, axis = along("cumsum", x, axis)
    return cumulative.cumulative_sum(x, axis=axis, dtype=dtype)


def cumprod(x: Array, /, axis: int | None = None, dtype: DType | None = None) -> Array:
    """`cumulative_prod`; of the flattened array if `axis` is None."""
    x, axis = along("cumprod", x, axis)
    return cumulative.cumulative_prod(x, axis=axis, dtype=dtype)


def argsort(x: Array, /, axis: int | None = -1) -> Array:
    x, axis = along("argsort", x, axis)
    return sorting.argsort(x, axis=axis)


def in_dtype(statistic: Callable[..., Array], x: Array, dtype: Any, **options: Any) -> Array:
    """A statistic that is computed in `dtype`, if one is given."""
    if dtype is None:
        return statistic(x, **options)
    wanted = narrow(x.device, canonical_dtype(statistic.__name__, dtype))
    working = complex_dtype(wanted) if x.dtype.kind == "c" else wanted
    result = statistic(converted(statistic.__name__, x, working), **options)
    return converted(statistic.__name__, result, wanted)


def dot(a: Array, b: Array, /) -> Array:
    """The sum of products over the last axis of `a` and the last but one of `b`."""
    a, b = as_arrays("dot", a, b)
    if a.ndim == 0 or b.ndim == 0:
        return a * b
    if a.shape[-1] != b.shape[-min(2, b.ndim)]:
        raise ValueError(f"dot: inner dimensions differ: {a.shape} and {b.shape}")
    if b.ndim <= 2:
        return products.matmul(a, b)
    return products.tensordot(a, b, axes=([-1], [-2]))


def round_to(x: Array, /, decimals: int = 0) -> Array:
    """Rounded to a number of decimal places, which may be negative; a tie goes to even."""
    x = as_array("round", x)
    if decimals == 0 or (decimals > 0 and x.dtype.kind in "biu"):
        return elementwise.round(x)
    scale = 10.0 ** abs(decimals)
    if decimals > 0:
        return elementwise.round(x * scale) / scale
    return converted("round", elementwise.round(x / scale) * scale, x.dtype)


def _slopes(f: Array, steps: Array, edge_order: int) -> Array:
    """The derivative along the first axis, from the parabola through each three samples."""
    secants = (f[1:] - f[:-1]) / steps
    before, after = steps[:-1], steps[1:]
    curvatures = (secants[1:] - secants[:-1]) / (before + after)
    first, last = secants[:1], secants[-1:]
    if edge_order == 2:
        first, last = first - steps[:1] * curvatures[:1], last + steps[-1:] * curvatures[-1:]
    inner = (secants[:-1] * after + secants[1:] * before) / (before + after)
    return manipulation.concat([first, inner, last])


def gradient(
    f: Array, /, *spacings: Any, axis: int | tuple[int, ...] | None = None, edge_order: int = 1
) -> Array | tuple[Array, ...]:
    """The derivative along each axis, by central differences; one-sided at the edges.

    Each spacing is a step, or the coordinates along its axis. One axis gives one array.
    """
    op = "gradient"
    f = as_array(op, f)
    f = converted(op, f, floating(f.device, f.dtype))
    axes = normalize_axes(op, axis, f.ndim)
    if edge_order not in (1, 2):
        raise ValueError(f"{op}: edge_order must be 1 or 2, not {edge_order!r}")
    if len(spacings) not in (0, 1, len(axes)):
        raise TypeError(f"{op}: {len(spacings)} spacings for {len(axes)} axes")
    results = []
    for index, along_axis in enumerate(axes):
        count = f.shape[along_axis]
        spacing = as_array(op, spacings[index % len(spacings)] if spacings else 1, f.device)
        if count <= edge_order:
            raise ValueError(f"{op}: axis {along_axis} of {f.shape} is too short for its edges")
        if spacing.shape not in ((), (count,)):
            raise ValueError(f"{op}: coordinates of shape {spacing.shape} for {count} samples")
        spacing = converted(op, spacing, floating(f.device, spacing.dtype))
        steps = spacing[1:] - spacing[:-1] if spacing.ndim else spacing
        steps = manipulation.broadcast_to(converted(op, steps, f.real.dtype), (count - 1,))
        lines = manipulation.moveaxis(f, along_axis, 0)
        slopes = _slopes(lines, steps.reshape(-1, *[1] * (f.ndim - 1)), edge_order)
        results.append(manipulation.moveaxis(slopes, 0, along_axis))
    return results[0] if len(results) == 1 else tuple(results)
