"""Cuts an array into views along one axis."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from xgpu._api.array import Array
from xgpu._api.checks import integers, normalize_axis, require_rank
from xgpu._api.manipulation.reshaping import part
from xgpu._api.operands import as_array

__all__ = ["array_split", "dsplit", "hsplit", "split", "vsplit"]


def _split(op: str, x: Array, where: Any, axis: int, evenly: bool) -> list[Array]:
    axis, given = normalize_axis(op, axis, x.ndim), np.asarray(where)
    if given.ndim:
        cuts = integers(op, "each index", given.tolist())
    else:
        sections = int(given)
        if sections <= 0:
            raise ValueError(f"{op}: the number of sections must be positive, not {sections}")
        length, longer = divmod(x.shape[axis], sections)
        if evenly and longer:
            raise ValueError(f"{op}: shape {x.shape} has no {sections} equal parts on axis {axis}")
        cuts = tuple([index * length + min(index, longer) for index in range(1, sections)])
    bounds = zip([0, *cuts], [*cuts, None], strict=True)
    return [part(x, axis, start, stop) for start, stop in bounds]


def split(ary: ArrayLike, indices_or_sections: ArrayLike, axis: int = 0) -> list[Array]:
    """A list of views of `ary`, cut along `axis`.

    `indices_or_sections` is a number of equal parts, or the indices at which each new part starts.

    >>> [part.tolist() for part in xp.split(xp.arange(5), [1, 3])]
    [[0], [1, 2], [3, 4]]
    """
    return _split("split", as_array("split", ary), indices_or_sections, axis, True)


def array_split(ary: ArrayLike, indices_or_sections: ArrayLike, axis: int = 0) -> list[Array]:
    """As `split`, but a number of parts need not divide the axis: the first are one longer.

    >>> [part.tolist() for part in xp.array_split(xp.arange(5), 2)]
    [[0, 1, 2], [3, 4]]
    """
    return _split("array_split", as_array("array_split", ary), indices_or_sections, axis, False)


def _split_fixed(op: str, ary: Any, where: Any, axis: int, least_rank: int) -> list[Array]:
    x = as_array(op, ary)
    require_rank(op, x.shape, least_rank)
    return _split(op, x, where, min(axis, x.ndim - 1), True)


def vsplit(ary: ArrayLike, indices_or_sections: ArrayLike) -> list[Array]:
    """The views that `split(ary, indices_or_sections)` gives, of an array of two axes or more."""
    return _split_fixed("vsplit", ary, indices_or_sections, 0, 2)


def hsplit(ary: ArrayLike, indices_or_sections: ArrayLike) -> list[Array]:
    """The views that `split(ary, indices_or_sections)` gives along axis 1, or along a vector."""
    return _split_fixed("hsplit", ary, indices_or_sections, 1, 1)


def dsplit(ary: ArrayLike, indices_or_sections: ArrayLike) -> list[Array]:
    """The views that `split(ary, indices_or_sections)` gives along axis 2."""
    return _split_fixed("dsplit", ary, indices_or_sections, 2, 3)
