"""The options that NumPy's matmul, vecdot, matvec and vecmat have as generalized ufuncs.

Each works on the last one or two axes of its operands, its core axes, and broadcasts the others.
"""

from collections.abc import Callable, Sequence
from typing import TypeAlias, TypedDict

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from xgpu._api.arithmetic.calls import Signature, in_loop
from xgpu._api.array import Array
from xgpu._api.checks import Casting, normalize_axes
from xgpu._api.layouts import checked_order, in_order
from xgpu._api.manipulation.reshaping import moveaxis
from xgpu._api.operands import as_arrays
from xgpu._api.outputs import into

CoreAxes: TypeAlias = Sequence[int | tuple[int, ...]]


class Options(TypedDict, total=False):
    axes: CoreAxes | None
    dtype: DTypeLike | None
    signature: Signature
    casting: Casting
    order: str | None
    subok: bool


def _named_axes(op: str, named: int | tuple[int, ...], count: int, ndim: int) -> tuple[int, ...]:
    axes = normalize_axes(op, named, ndim)
    if len(axes) != count:
        raise np.exceptions.AxisError(f"{op}: expected {count} core axes, not {named}")
    return axes


def with_options(
    op: str,
    product: Callable[[Array, Array], Array],
    counts: Callable[[int, int], tuple[int, int, int]],
    x1: ArrayLike,
    x2: ArrayLike,
    out: Array | None,
    options: Options,
) -> Array:
    """`counts` gives, from the operands' ranks, how many core axes they and the result have."""
    if unknown := options.keys() - Options.__optional_keys__:
        raise TypeError(f"{op}: unexpected keyword argument {min(unknown)!r}")
    operands, order = as_arrays(op, x1, x2), checked_order(op, options.get("order"))
    dtype, signature = options.get("dtype"), options.get("signature")
    casting, axes = options.get("casting", "same_kind"), options.get("axes")
    if dtype is not None or signature is not None or casting != "same_kind":
        operands = in_loop(op, np.matmul, operands[0].device, operands, dtype, signature, casting)
    if axes is None:
        return into(op, out, in_order(op, product(*operands), order), casting)

    *taken, given = counts(operands[0].ndim, operands[1].ndim)
    if not isinstance(axes, list | tuple):
        raise TypeError(f"{op}: axes must be a list, not {axes!r}")
    if len(axes) != 3 and (len(axes) != 2 or given):
        raise ValueError(f"{op}: axes needs an entry for each operand and the result, not {axes}")
    moved = [
        moveaxis(x, _named_axes(op, named, count, x.ndim), range(-count, 0))
        for x, named, count in zip(operands, axes, taken, strict=False)
    ]
    result = product(*moved)
    if len(axes) == 3 and (places := _named_axes(op, axes[2], given, result.ndim)):
        result = moveaxis(result, range(-given, 0), places)
    return into(op, out, in_order(op, result, order), casting)
