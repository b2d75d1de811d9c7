"""Two-dimensional convolution as a matrix product, and the pieces of its gradient."""

from collections.abc import Sequence
from typing import Any, Literal, TypeAlias

import numpy as np

from xgpu._api.array import Array
from xgpu._api.checks import integer, integers, normalize_shape, one_of, require_kind
from xgpu._api.manipulation import reshaping
from xgpu._api.operands import as_arrays, compute, promoted
from xgpu._api.promotion import promote
from xgpu._compiler.view import MAX_ELEMENTS
from xgpu._primitives.product import activations
from xgpu._primitives.product.convolution import convolution
from xgpu._primitives.product.windows import Windows, col2im, im2col
from xgpu._runtime.dtypes import FLOAT16, Shape

Pair: TypeAlias = int | Sequence[int]
ActivationName: TypeAlias = Literal["identity", "relu", "tanh", "sigmoid"]


def _activation(op: str, name: Any) -> str:
    one_of(op, "activation", name, list(activations.ACTIVATIONS))
    return name


def _real_arrays(op: str, *values: Any) -> list[Array]:
    """Floating-point arrays on one device. A bias of None is left out."""
    arrays = as_arrays(op, values[0], *[value for value in values[1:] if value is not None])
    for x in arrays:
        require_kind(op, x.dtype, "f")
        if x.dtype == FLOAT16:
            raise TypeError(f"{op}: expected float32 or float64, not float16")
    return arrays


def _require_axes(op: str, name: str, shape: Shape, axes: str) -> None:
    if len(shape) != len(axes.split()):
        raise ValueError(f"{op}: {name} must have the axes [{axes}], not shape {shape}")


def _require_bias(op: str, biases: Sequence[Array], filters: int) -> None:
    if biases and biases[0].shape != (filters,):
        raise ValueError(f"{op}: a bias of shape {biases[0].shape} for {filters} filters")


def _pair(op: str, name: str, value: Pair, least: int) -> Shape:
    numbers = integers(op, name, value)
    if len(numbers) != 2 and np.ndim(value):
        raise ValueError(f"{op}: {name} must be an integer or a pair, not {value!r}")
    if min(numbers) < least:
        raise ValueError(f"{op}: {name} must be at least {least}, not {value!r}")
    return numbers[0], numbers[-1]


def _windows(op: str, shape: Shape, kernel_size: Pair, stride: Pair, pad: Pair) -> Windows:
    kernel = _pair(op, "the kernel size", kernel_size, 1)
    strides, pads = _pair(op, "stride", stride, 1), _pair(op, "pad", pad, 0)
    padded = [extent + 2 * margin for extent, margin in zip(shape[2:], pads, strict=True)]
    if max(*padded, *strides) > MAX_ELEMENTS:
        raise ValueError(f"{op}: stride {strides} or pad {pads} is too large")
    places = tuple((n - k) // s + 1 for n, k, s in zip(padded, kernel, strides, strict=True))
    if min(places) < 1:
        raise ValueError(
            f"{op}: a kernel of size {kernel} does not fit images of shape {shape} with pad {pads}"
        )
    return Windows(shape[2:], kernel, strides, pads, places)


def im2col2d(x: Array, kernel_size: Pair, *, stride: Pair = 1, pad: Pair = 0) -> Array:
    """The windows of zero-padded images [B, C, H, W], as the columns of [C KH KW, B OH OW].

    OH is `(H + 2 * pad - KH) // stride + 1`, and OW likewise. A pair is (down, across).
    """
    op = "im2col2d"
    (x,) = _real_arrays(op, x)
    _require_axes(op, "x", x.shape, "B, C, H, W")
    return compute(op, im2col, x, _windows(op, x.shape, kernel_size, stride, pad))


def col2im2d(
    dcol: Array, input_shape: Sequence[int], kernel_size: Pair, *, stride: Pair = 1, pad: Pair = 0
) -> Array:
    """The adjoint of `im2col2d`: each pixel is the sum of the entries that were copied from it."""
    op = "col2im2d"
    (dcol,), shape = _real_arrays(op, dcol), normalize_shape(op, input_shape)
    _require_axes(op, "input_shape", shape, "B, C, H, W")
    windows = _windows(op, shape, kernel_size, stride, pad)
    if dcol.shape != (expected := windows.matrix_shape(*shape[:2])):
        raise ValueError(f"{op}: images of shape {shape} unfold to {expected}, not {dcol.shape}")
    return compute(op, col2im, dcol, shape, windows)


def conv_bias_act(yc: Array, bias: Array | None, batch: int, activation: ActivationName) -> Array:
    """`activation(yc + bias[:, None])`, rearranged from [F, B OO] to [B, F, OO]."""
    op = "conv_bias_act"
    function, batch = _activation(op, activation), integer(op, "batch", batch)
    yc, *biases = _real_arrays(op, yc, bias)
    _require_axes(op, "yc", yc.shape, "F, B*OO")
    filters, columns = yc.shape
    _require_bias(op, biases, filters)
    places = columns // batch if batch > 0 else 0
    if batch < 0 or batch * places != columns:
        raise ValueError(f"{op}: the columns of shape {yc.shape} are not a batch of {batch}")
    z = reshaping.reshape(yc, (filters, batch, places))
    dtype = promote(z.device, z.dtype, *[bias.dtype for bias in biases])
    return compute(op, activations.activated, z, function, dtype, *biases)


def conv_act_grad(d: Array, a: Array, activation: ActivationName) -> Array:
    """`d` times the derivative of the activation whose output was `a`, as [F, B OO].

    Both are [B, F, OO], or [B, F, OH, OW]. The derivative of "relu" at 0 is 0.
    """
    op = "conv_act_grad"
    function = _activation(op, activation)
    d, a = _real_arrays(op, *as_arrays(op, d, a))
    if d.shape != a.shape or d.ndim not in (3, 4):
        raise ValueError(
            f"{op}: d and a must both be [B, F, OO] or [B, F, OH, OW], not {d.shape} and {a.shape}"
        )
    return compute(op, activations.gradient, d, a, function, promote(d.device, d.dtype, a.dtype))


def conv2d(
    x: Array,
    w: Array,
    bias: Array | None = None,
    *,
    stride: Pair = 1,
    pad: Pair = 0,
    activation: ActivationName = "identity",
    method: Literal["auto", "direct"] = "auto",
) -> Array:
    """Images `x` [B, C, H, W] through filters `w` [F, C, KH, KW], giving [B, F, OH, OW].

    As in neural networks, the filters are not flipped: this is a cross-correlation. The windows are
    `stride` apart, over images with `pad` zeros on each side. `bias` [F] is added before the
    `activation`.

    Unless `method` is "direct", 3 x 3 filters over 128 channels or more may take Winograd's method.
    That rounds as if all nine weights were as large as the largest, and may give NaN for infinity.
    """
    op = "conv2d"
    one_of(op, "method", method, ("auto", "direct"))
    function = _activation(op, activation)
    x, w, *biases = _real_arrays(op, *as_arrays(op, x, w), bias)
    _require_axes(op, "x", x.shape, "B, C, H, W")
    _require_axes(op, "w", w.shape, "F, C, KH, KW")
    if w.shape[1] != x.shape[1]:
        raise ValueError(f"{op}: images {x.shape} and filters {w.shape} differ in their channels")
    _require_bias(op, biases, w.shape[0])
    windows = _windows(op, x.shape, w.shape[2:], stride, pad)
    x, w = promoted(op, x, w)
    dtype = promote(x.device, x.dtype, *[bias.dtype for bias in biases])
    return compute(op, convolution, x, w, windows, method, function, dtype, *biases)
