"""Elements that are chosen by conditions or by numbers."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from xgpu._api.array import Array
from xgpu._api.checks import broadcast, named_mode, require_kind, require_vector
from xgpu._api.creation import from_shape
from xgpu._api.dtypes.attributes import ndim
from xgpu._api.indexing import advanced
from xgpu._api.indexing.advanced import masked
from xgpu._api.manipulation import reshaping
from xgpu._api.manipulation.concatenation import in_common_dtype, stack
from xgpu._api.manipulation.reshaping import flattened, lines, with_rank
from xgpu._api.operands import as_array, as_arrays, as_scalar, bounded, common_device, converted
from xgpu._api.ordering import searching
from xgpu._api.outputs import into
from xgpu._runtime.dtypes import BOOL, INT64

__all__ = ["choose", "compress", "extract", "piecewise", "select"]


def _table_of(op: str, choices: Any) -> Array:
    """The choices along the first axis of one array."""
    if len(choices) == 0:
        raise ValueError(f"{op}: there are no choices")
    if isinstance(choices, Array | np.ndarray) or {*map(type, choices)} <= {int, float, complex}:
        return as_array(op, choices)
    arrays = in_common_dtype(op, choices)
    shape = broadcast(op, *[x.shape for x in arrays])
    return stack([reshaping.broadcast_to(x, shape) for x in arrays])


def choose(a: Any, choices: Any, out: Any = None, mode: str = "raise") -> Array:
    """A new array whose element `i` is that of `choices[a[i]]`, with all of them broadcast.

    Args:
        choices: A sequence of arrays, or an array whose first axis counts them. Unlike NumPy, it
            takes any number.
        out: An array of any dtype to write the result to, and to return.
        mode: As in `take`, but "raise" is a `ValueError`, also for a negative number.

    >>> xp.choose([1, 0, 1], [[1, 2, 3], 9]).tolist()
    [9, 2, 9]
    """
    op = "choose"
    mode = named_mode(op, mode, advanced.MODES)
    with common_device(op, a, *(choices if isinstance(choices, list | tuple) else [choices])):
        numbers, table = as_array(op, a), _table_of(op, choices)
    require_kind(op, numbers.dtype, "biu")
    count, shape = len(table), broadcast(op, numbers.shape, table.shape[1:])
    if mode != "raise":
        numbers = advanced.confined(numbers, count, mode)
    elif advanced.all_within([numbers], [(0, count)]):
        numbers = bounded(converted(op, numbers, INT64, copy=True), 0, count - 1)
    else:
        raise ValueError(f"{op}: a holds a number that is not from 0 to {count - 1}")
    table = reshaping.expand_dims(table, tuple(range(1, len(shape) + 2 - table.ndim)))
    chosen = advanced.take_along_axis(table, with_rank(numbers, table.ndim), 0)
    return into(op, out, as_scalar(reshaping.reshape(chosen, shape)), "unsafe")


def _kept(op: str, condition: Array, x: Array, axis: int) -> Array:
    extent = x.shape[axis]
    if condition.size > extent and condition[extent:].any():
        raise IndexError(f"{op}: the condition holds past the end of axis {axis} of {x.shape}")
    count = min(condition.size, extent)
    mask = converted(op, condition[:count], BOOL)
    return masked(op, reshaping.part(x, axis, 0, count), axis, mask)


def compress(condition: Any, a: Any, axis: int | None = None, out: Any = None) -> Array:
    """A new array of the slices of `a` along `axis` for which the vector `condition` holds.

    By default `a` is flattened. Slices past the end of the condition are left out. `out` is an
    array to write the result to, and to return.
    """
    op = "compress"
    flags, x = as_arrays(op, condition, a)
    require_vector(op, "the condition", flags.shape)
    return into(op, out, _kept(op, flags, *lines(op, x, axis)))


def extract(condition: Any, arr: Any) -> Array:
    """A vector of the elements of `arr` where `condition` is not zero, with both flattened."""
    flags, x = (flattened("extract", x) for x in as_arrays("extract", condition, arr))
    return _kept("extract", flags, x, 0)


def select(condlist: Sequence[Any], choicelist: Sequence[Any], default: Any = 0) -> Array:
    """A new array that takes each element from the choice whose condition is the first to hold.

    `condlist` has a mask for each array or scalar of `choicelist`, and all are broadcast. Where
    none holds, the element is that of `default`.

    >>> x = xp.arange(4)
    >>> xp.select([x < 1, x < 3], [10, -x], 99).tolist()
    [10, -1, -2, 99]
    """
    op = "select"
    if len(condlist) != len(choicelist) or not len(condlist):
        raise ValueError(f"{op}: {len(condlist)} conditions for {len(choicelist)} choices")
    with common_device(op, *condlist, *choicelist, default):
        conditions = as_arrays(op, *condlist)
        *choices, result = in_common_dtype(op, [*choicelist, default])
    broadcast(op, *[x.shape for x in (*conditions, *choices, result)])
    for condition, choice in zip(conditions[::-1], choices[::-1], strict=True):
        require_kind(op, condition.dtype, "b")
        result = searching.where(condition, choice, result)
    return result


def piecewise(x: Any, condlist: Any, funclist: Sequence[Any], *args: Any, **kw: Any) -> Array:
    """A new array like `x`, with a function for each part of it that a condition selects.

    Args:
        condlist: A mask, or a sequence of them. Where several hold, the last wins.
        funclist: For each, a scalar, or a function that gets the selected elements as a vector,
            and then `args` and `kw`. One more is for where no condition holds, which is otherwise
            zero. Each function costs two small reads, and a scalar none.

    >>> x = xp.asarray([-2, 0, 3])
    >>> xp.piecewise(x, [x < 0], [lambda v: -v, 1]).tolist()
    [2, 1, 1]
    """
    op = "piecewise"
    nested = isinstance(condlist, list | tuple)
    x = as_array(op, x, common_device(op, x, *(condlist if nested else [condlist])))
    rank = 1 + ndim(condlist[0]) if nested and condlist else ndim(condlist)
    given = [condlist] if rank == 0 or (rank == 1 and x.ndim) else condlist
    masks = [converted(op, as_array(op, mask, x.device), BOOL) for mask in given]
    if len(funclist) == len(masks) + 1:
        masks.append(~(masks[0] if len(masks) == 1 else stack(masks).any(0)))
    elif len(funclist) != len(masks):
        raise ValueError(f"{op}: {len(funclist)} functions for {len(masks)} conditions")
    result = from_shape.zeros_like(x)
    for mask, piece in zip(masks, funclist, strict=True):
        if not callable(piece):
            result[mask] = piece
        elif (selected := x[mask]).size:
            result[mask] = piece(selected, *args, **kw)
    return result
