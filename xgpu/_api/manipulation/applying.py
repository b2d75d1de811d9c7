"""Calls a Python function on the lines of an array, or for each of some axes."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from xgpu._api.array import Array
from xgpu._api.checks import integers, normalize_axis
from xgpu._api.creation import from_shape
from xgpu._api.creation.from_data import asarray
from xgpu._api.foreign import adopted
from xgpu._api.manipulation import reshaping
from xgpu._api.on_host import mapped, run_on_host
from xgpu._api.operands import as_array, unless_scalar

__all__ = ["apply_along_axis", "apply_over_axes", "vectorize"]


def apply_along_axis(
    func1d: Callable[..., Any], axis: int, arr: ArrayLike, *args: Any, **kwargs: Any
) -> Array:
    """A new array of what `func1d(line, *args, **kwargs)` gives for each line along `axis`.

    A line is a view of `arr` on the device. The axes of the results take the place of `axis`, and
    the first result decides the dtype. It is a Python loop: for many lines, a function that takes
    an axis is much faster.

    >>> xp.apply_along_axis(lambda row: row[0] - row[-1], 1, [[5, 1], [7, 4]]).tolist()
    [4, 3]
    """
    op = "apply_along_axis"
    x = as_array(op, arr)
    axis = normalize_axis(op, axis, x.ndim)
    lines = reshaping.moveaxis(x, axis, -1)
    outer = lines.shape[:-1]
    if 0 in outer:
        raise ValueError(f"{op}: shape {x.shape} has no lines along axis {axis}")
    out = None
    for index in np.ndindex(outer):
        result = func1d(lines[index], *args, **kwargs)
        result = asarray(result, device=x.device)
        if out is None:
            out = from_shape.empty(outer + result.shape, dtype=result.dtype, device=x.device)
        out[index] = result
    assert out is not None
    own = range(len(outer), out.ndim)
    return reshaping.moveaxis(out, own, range(axis, axis + len(own)))


def apply_over_axes(func: Callable[[Array, int], Any], a: ArrayLike, axes: Any) -> Array:
    """What is left of `a` after `a = func(a, axis)` for each of `axes`.

    An axis that `func` drops is put back with extent 1, so the result has the rank of `a`.
    """
    op = "apply_over_axes"
    x = unless_scalar(as_array(op, a))
    for given in integers(op, "axis", axes):
        axis = normalize_axis(op, given, x.ndim)
        result = as_array(op, func(x, axis), x.device)
        if result.ndim not in (x.ndim, x.ndim - 1):
            raise ValueError(f"{op}: func turned shape {x.shape} into {result.shape}")
        x = result if result.ndim == x.ndim else reshaping.expand_dims(result, axis)
    return x


class vectorize(np.vectorize):
    """A Python function of scalars as a function of arrays. The arguments are NumPy's.

    Python cannot run on a GPU, so each call is a fallback to the host, and enters the ledger.
    """

    __module__ = "xgpu"  # type: ignore[assignment]

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        call: Callable[..., Any] = super().__call__
        if not callable(self.pyfunc):  # It was given options, and is now a decorator.
            return call(*arguments, **options)
        if Array in map(type, (*arguments, *options.values())):
            return run_on_host("vectorize", call, arguments, options, [])
        return mapped(adopted, call(*arguments, **options))
