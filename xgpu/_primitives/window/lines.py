"""Filters along one axis."""

from math import prod
from typing import Any

from xgpu._compiler.expression import Scalar
from xgpu._compiler.sweeps import contiguous, reshape
from xgpu._compiler.view import View, ceil_div
from xgpu._engine.primitive import primitive
from xgpu._primitives.window.geometry import by_scipy, launch_windows, narrowed, word_dtype
from xgpu._runtime.dtypes import DType, NDArray

# The windows that a thread folds, and the longest for which it reads the whole of their core.
_SPAN = 8
_MAX_DIRECT = 64


def _host_correlate(
    x: NDArray,
    weights: NDArray,
    cval: Any,
    mode: str,
    axis: int,
    lead: int,
    pairing: str,
    dtype: DType,
) -> NDArray:
    origin = lead - weights.size // 2
    return by_scipy(
        "correlate1d", x, dtype, cval, weights=weights, axis=axis, mode=mode, origin=origin
    )


@primitive(_host_correlate)
def correlate_line(
    x: View,
    weights: View,
    cval: Scalar,
    mode: str,
    axis: int,
    lead: int,
    pairing: str,
    dtype: DType,
) -> View:
    """Weighted sums of at most `MAX_TAPS` taps.

    `pairing` is "add" for symmetric weights, "subtract" for antisymmetric ones, or else empty.
    """
    out = View.empty(x.target, x.shape, dtype)
    line = {"extent": x.shape[axis], "step": prod(x.shape[axis + 1 :])}
    launch_windows(
        "correlate_line",
        x,
        cval,
        mode,
        out,
        {"pairing": pairing},
        {"weights": contiguous(weights)},
        {**line, "taps": weights.size, "lead": lead},
        taps=weights.size,
    )
    return out


def folded(
    x: View,
    cval: Scalar,
    mode: str,
    operation: str,
    taps: int,
    lead: int,
    count: int,
    dtype: DType,
    hop: int = 1,
) -> View:
    """`count` windows, `hop` apart, along the middle one of three axes.

    The cores of long windows are themselves windows, over the folds of whole blocks. Each such
    level is an eighth of the one before, so the work does not grow with the length.
    """
    lines, extent, step = x.shape
    span = 1 if hop > 1 or taps < 2 else 2 if taps < 4 else 4 if taps < _SPAN else _SPAN
    spans, joins = ceil_div(count, span), "add" if operation == "uniform" else operation
    tables, known = {}, 1
    if taps > _MAX_DIRECT:
        whole, words = (taps - span + 1) // span, word_dtype(cval.dtype)
        blocks = folded(x, cval, mode, joins, span, lead - span + 1, spans + whole - 1, words, span)
        tables["cores"] = folded(blocks, cval, "nearest", joins, whole, 0, spans, words)
        known = whole * span
    out = View.empty(x.target, (lines, count, step), dtype)
    constants = {
        "operation": joins,
        "is_mean": operation == "uniform",
        "span": span,
        "has_cores": bool(tables),
        "wide": span >= 4 and step == 1 and count % 4 == 0,
    }
    places = {"extent": extent, "step": step, "count": count, "spans": spans, "hop": hop}
    launch_windows(
        "fold_line",
        x,
        cval,
        mode,
        out,
        constants,
        tables,
        {**places, "taps": taps, "lead": lead, "folded": known},
        taps=taps - known + span,
        items=lines * spans * step,
    )
    return out


def _host_fold(
    x: NDArray, cval: Any, mode: str, operation: str, axis: int, taps: int, lead: int, dtype: DType
) -> NDArray:
    name, origin = f"{operation}_filter1d", lead - taps // 2
    return by_scipy(name, x, dtype, cval, size=taps, axis=axis, mode=mode, origin=origin)


@primitive(_host_fold)
def fold_line(
    x: View, cval: Scalar, mode: str, operation: str, axis: int, taps: int, lead: int, dtype: DType
) -> View:
    """The "minimum", the "maximum" or the mean ("uniform") of each window."""
    extent = x.shape[axis]
    shape = prod(x.shape[:axis]), extent, prod(x.shape[axis + 1 :])
    lines = reshape(x, shape)
    out = folded(lines, cval, mode, operation, taps, lead, extent, word_dtype(dtype))
    return narrowed(reshape(out, x.shape), dtype)
