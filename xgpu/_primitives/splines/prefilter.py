"""The coefficients of the B-spline that passes through the elements along an axis."""

from functools import lru_cache
from math import prod

import numpy as np

from xgpu._compiler.draft import THREADS
from xgpu._compiler.expression import call, compare
from xgpu._compiler.launch import launch, reads, writes
from xgpu._compiler.sweeps import assign, contiguous
from xgpu._compiler.view import View, ceil_div
from xgpu._engine.primitive import primitive
from xgpu._primitives.reduce.folds import reduce
from xgpu._runtime.dtypes import NAMES, DType, NDArray

MAX_DENSE = 32
"""The longest axis whose two ends affect each other's boundary conditions."""

_BORDERS = {"reflect": "symmetric", "nearest": "symmetric", "grid-wrap": "wrap"}
_MAX_RADIUS = 64


def _filtered(x: NDArray, order: int, axis: int, mode: str) -> NDArray:
    from scipy import ndimage

    return np.asarray(ndimage.spline_filter1d(x, order, axis, x.dtype, mode))


@lru_cache(maxsize=256)
def prefilter_weights(order: int, mode: str, length: int, dtype: DType) -> NDArray:
    """What `prefiltered` needs for an axis. All lengths above `MAX_DENSE` have the same."""
    if length <= MAX_DENSE:
        return _filtered(np.eye(length), order, 1, mode).astype(dtype)
    response = _filtered(np.eye(1, 2 * _MAX_RADIUS)[0], order, 0, "mirror")[:_MAX_RADIUS]
    return response[abs(response) > np.finfo(dtype).eps / 8].astype(dtype)


@primitive(lambda x, _, order, axis, mode: _filtered(x, order, axis, mode))
def prefiltered(x: View, weights: View, order: int, axis: int, mode: str) -> View:
    """For a float array with elements, and weights of its dtype."""
    out, is_dense = View.empty(x.target, x.shape, x.dtype), weights.ndim == 2
    launch(
        "splines/prefilter",
        {"T": NAMES[x.dtype], "dense": is_dense, "border": _BORDERS.get(mode, "reflect")},
        {"x": reads(contiguous(x)), "weights": reads(weights), "out": writes(out)},
        {
            "size": x.size,
            "length": x.shape[axis],
            "inner": prod(x.shape[axis + 1 :]),
            "radius": weights.shape[0] - 1,
        },
        groups=ceil_div(x.size, THREADS),
        cost=x.nbytes * (2 + weights.shape[0] // 2),
    )
    if not is_dense:
        # The true filter has no end, so one element that is not finite spoils its whole line.
        finite = reduce(x.target, "minimum", compare("isfinite", x), x.shape, (axis,))
        lines = finite.reshaped((*x.shape[:axis], 1, *x.shape[axis + 1 :]))
        assert lines is not None
        spoilt, out = out, View.empty(x.target, x.shape, x.dtype)
        assign(out, call("where", lines, spoilt, x.dtype.type(np.nan)))
    return out
