"""NumPy's ways to join arrays, each of which ends in `concat`."""

from collections.abc import Sequence
from typing import Any

from numpy.typing import ArrayLike, DTypeLike

from xgpu._api.array import Array
from xgpu._api.checks import Casting
from xgpu._api.manipulation.concatenation import joined, joined_along, parts_of
from xgpu._api.manipulation.rearranging import as_volume
from xgpu._api.manipulation.reshaping import with_rank
from xgpu._api.operands import as_array, as_arrays, common_device, converted

__all__ = [
    "append", "block", "column_stack", "concatenate", "dstack", "hstack", "row_stack", "vstack",
]  # fmt: skip


def concatenate(
    arrays: Sequence[ArrayLike],
    /,
    axis: int | None = 0,
    out: Array | None = None,
    *,
    dtype: DTypeLike | None = None,
    casting: Casting = "same_kind",
) -> Array:
    """A new array of the `arrays`, one after another along `axis`. It is `concat` by another name.

    >>> xp.concatenate([[[1], [2]], [[3], [4]]], axis=1).tolist()
    [[1, 3], [2, 4]]
    """
    return joined("concatenate", arrays, axis, out, dtype, casting)


def vstack(
    tup: Sequence[ArrayLike], *, dtype: DTypeLike | None = None, casting: Casting = "same_kind"
) -> Array:
    """A new array of those in `tup`, joined along axis 0. A vector counts as one row.

    `dtype` and `casting` are as in `concat`.

    >>> xp.vstack([[1, 2], [3, 4]]).tolist()
    [[1, 2], [3, 4]]
    """
    parts = parts_of("vstack", tup)
    if len(shapes := {x._layout.shape for x in parts}) == 1 == len(shapes.pop()):
        return joined_along("vstack", parts, 0, True, None, dtype, casting)
    return joined("vstack", [with_rank(x, 2) for x in parts], 0, None, dtype, casting)


def row_stack(
    tup: Sequence[ArrayLike], *, dtype: DTypeLike | None = None, casting: Casting = "same_kind"
) -> Array:
    """The arrays in `tup` joined as rows. It is an older name of `vstack`, with its arguments."""
    return vstack(tup, dtype=dtype, casting=casting)


def hstack(
    tup: Sequence[ArrayLike], *, dtype: DTypeLike | None = None, casting: Casting = "same_kind"
) -> Array:
    """A new array of those in `tup`, joined along axis 1; vectors are joined end to end.

    `dtype` and `casting` are as in `concat`.

    >>> xp.hstack([[1, 2], 3]).tolist()
    [1, 2, 3]
    """
    parts = [with_rank(x, 1) for x in parts_of("hstack", tup)]
    return joined("hstack", parts, min(1, parts[0].ndim - 1), None, dtype, casting)


def dstack(tup: Sequence[ArrayLike]) -> Array:
    """A new array of those in `tup`, each as `atleast_3d` views it, joined along axis 2."""
    return joined("dstack", [as_volume(x) for x in parts_of("dstack", tup)], 2)


def column_stack(tup: Sequence[ArrayLike]) -> Array:
    """A new array of those in `tup`, joined along axis 1. A vector counts as one column.

    >>> xp.column_stack([[1, 2], [3, 4]]).tolist()
    [[1, 3], [2, 4]]
    """
    return joined("column_stack", [with_rank(x, 2, 0) for x in parts_of("column_stack", tup)], 1)


def append(arr: ArrayLike, values: ArrayLike, axis: int | None = None) -> Array:
    """A new array of `arr` and then `values`, along `axis`. By default both are flattened.

    >>> xp.append([1, 2], 3).tolist()
    [1, 2, 3]
    """
    return joined("append", as_arrays("append", arr, values), axis)


def _blocks(nested: Any, depth: int = 0) -> list[tuple[Any, int]]:
    """Each block, with the number of lists around it."""
    if isinstance(nested, tuple):
        raise TypeError("block: blocks are arranged by lists, not tuples")
    if not isinstance(nested, list):
        return [(nested, depth)]
    if not nested:
        raise ValueError("block: a list of blocks is empty")
    return [found for inner in nested for found in _blocks(inner, depth + 1)]


def block(arrays: Any) -> Array:
    """A new array that is assembled from `arrays`, nested lists of blocks.

    The innermost lists are joined along the last axis, those around them along the one before,
    and so on. A block with too few axes gets new ones in front.

    >>> xp.block([[xp.asarray([1, 2]), 3], [4, 5, 6]]).tolist()
    [[1, 2, 3], [4, 5, 6]]
    """
    op = "block"
    given, depths = zip(*_blocks(arrays), strict=True)
    if len(set(depths)) > 1:
        raise ValueError(f"{op}: the blocks lie at different depths, {sorted(set(depths))}")
    device = common_device(op, *given)
    blocks = [as_array(op, x, device) for x in given]
    if depths[0] == 0:
        return converted(op, blocks[0], blocks[0].dtype, copy=True)
    ndim, remaining = max(depths[0], *[x.ndim for x in blocks]), iter(blocks)

    def assembled(nested: Any, axis: int) -> Array:
        if axis == 0:
            return with_rank(next(remaining), ndim)
        return joined(op, [assembled(inner, axis + 1) for inner in nested], axis)

    return assembled(arrays, -depths[0])
