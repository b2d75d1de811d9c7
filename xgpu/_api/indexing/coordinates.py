"""Arrays of indices, and the way between coordinates and flat positions."""

from collections.abc import Iterator, Sequence
from math import prod
from typing import Any, Literal, overload

import numpy as np
from numpy.typing import ArrayLike

from xgpu._api import checks
from xgpu._api.array import Array
from xgpu._api.checks import named_mode, normalize_shape, one_of, require_kind, require_rank_limit
from xgpu._api.creation import from_shape
from xgpu._api.creation.ranges import arange
from xgpu._api.indexing import advanced
from xgpu._api.manipulation import reshaping
from xgpu._api.manipulation.concatenation import stack
from xgpu._api.operands import as_array, as_arrays, bounded, compute, converted
from xgpu._api.ordering import searching
from xgpu._engine.devices import default_device, narrow
from xgpu._primitives.elementwise import ramps
from xgpu._runtime.dtypes import INT64, UINT32, Shape, canonical_dtype

__all__ = ["broadcast", "indices", "ix_", "ndenumerate", "ravel_multi_index", "unravel_index"]


def open_grid(op: str, vectors: Sequence[Array]) -> tuple[Array, ...]:
    """Views in which each vector lies along an axis of its own."""
    require_rank_limit(op, len(vectors))
    return tuple([reshaping.with_rank(x, len(vectors), axis) for axis, x in enumerate(vectors)])


def dense_grid(op: str, vectors: Sequence[Array]) -> Array:
    """The arrays of `open_grid`, broadcast and stacked."""
    return stack(reshaping.broadcast_arrays(*open_grid(op, vectors)))


@overload
def indices(dimensions: Sequence[int], dtype: Any = ..., sparse: Literal[False] = ...) -> Array: ...
@overload
def indices(
    dimensions: Sequence[int], dtype: Any = ..., *, sparse: Literal[True]
) -> tuple[Array, ...]: ...
@overload
def indices(
    dimensions: Sequence[int], dtype: Any = ..., sparse: bool = ...
) -> Array | tuple[Array, ...]: ...
def indices(dimensions: Sequence[int], dtype: Any = int, sparse: bool = False) -> Any:
    """An array of `dtype` whose slice `i` has each element's index along axis `i` of a grid.

    The grid has the shape `dimensions`. With `sparse`, the result is a tuple of those slices, each
    with extent 1 along the other axes.

    >>> xp.indices((2, 2)).tolist()
    [[[0, 0], [1, 1]], [[0, 1], [0, 1]]]
    """
    op = "indices"
    shape = normalize_shape(op, dimensions)
    if sparse:
        return open_grid(op, [arange(extent).astype(dtype, copy=False) for extent in shape])
    if not shape:
        return from_shape.empty((0,), dtype=dtype)
    require_rank_limit(op, len(shape) + 1)
    device, last = default_device(), max(shape) - 1
    wanted = narrow(device, canonical_dtype(op, dtype))
    grid: Array = compute(op, ramps.grid_indices, device, shape, wanted)
    fits = wanted.kind in "iu" and 0 <= last <= np.iinfo(wanted).max
    return bounded(grid, 0, last) if fits else grid


def ix_(*args: Any) -> tuple[Array, ...]:
    """A tuple of index arrays that selects every combination of the vectors `args`.

    Each holds integers, or is a mask.

    >>> xp.reshape(xp.arange(9), (3, 3))[xp.ix_([0, 2], [1, 2])].tolist()
    [[1, 2], [7, 8]]
    """
    vectors = []
    for given, x in zip(args, as_arrays("ix_", *args), strict=True):
        if x.ndim != 1:
            raise ValueError(f"ix_: expected vectors, not shape {x.shape}")
        if x.dtype.kind == "b":
            x = searching.flatnonzero(x)
        vectors.append(x if x.size or hasattr(given, "dtype") else converted("ix_", x, INT64))
    return open_grid("ix_", vectors)


def _pitches(op: str, shape: Shape, order: str) -> list[int]:
    """How far the flat position moves with each coordinate."""
    one_of(op, "order", order, ("C", "F"))
    if prod(shape) >= 2**63:
        raise ValueError(f"{op}: the positions of shape {shape} do not fit int64")
    return [prod(shape[n + 1 :] if order == "C" else shape[:n]) for n in range(len(shape))]


def unravel_index(
    indices: ArrayLike, shape: int | Sequence[int], order: str = "C"
) -> tuple[Array, ...]:
    """For each axis of `shape`, the coordinates of the flat positions `indices`.

    `order` is "C" or "F", as in `reshape`. Checking the positions may cost a small read.

    >>> [along.tolist() for along in xp.unravel_index([1, 5], (2, 3))]
    [[0, 1], [1, 2]]
    """
    op = "unravel_index"
    given, extents = as_array(op, indices), normalize_shape(op, shape)
    require_kind(op, given.dtype, "biu")
    pitches = _pitches(op, extents, order)
    if not advanced.all_within([given], [(0, prod(extents))]):
        lowest = int(given.min())
        index = lowest if lowest < 0 else int(given.max())
        raise ValueError(f"{op}: index {index} is out of bounds for shape {extents}")
    if given.ndim and not extents:
        raise ValueError(f"{op}: a 0d array has one position, and indices have shape {given.shape}")
    # Narrow integers with no sign divide several times as fast.
    flat = converted(op, given, UINT32 if 0 < prod(extents) < 2**32 else INT64)
    return tuple(
        bounded(converted(op, flat // pitch % extent, INT64), 0, extent - 1)
        for pitch, extent in zip(pitches, extents, strict=True)
    )


def ravel_multi_index(
    multi_index: Sequence[ArrayLike] | Array,
    dims: Sequence[int],
    mode: str | int | Sequence[str | int] = "raise",
    order: str = "C",
) -> Array:
    """The int64 flat positions, in an array of shape `dims`, of some coordinates.

    Args:
        multi_index: An array of integers for each axis. They are broadcast.
        mode: As in `take`, or one such for each axis. "raise" is a `ValueError`, also for a
            negative coordinate.
        order: "C" or "F", as in `reshape`.

    >>> xp.ravel_multi_index(([0, 1], [1, 2]), (2, 3)).tolist()
    [1, 5]
    """
    op = "ravel_multi_index"
    given, shape = as_arrays(op, *multi_index), normalize_shape(op, dims)
    modes = [mode] * len(shape) if isinstance(mode, str | int) else list(mode)
    names = [named_mode(op, own, advanced.MODES) for own in modes]
    if not len(given) == len(modes) == len(shape):
        raise ValueError(f"{op}: {len(given)} coordinates and {len(modes)} modes for shape {shape}")
    pitches, common = _pitches(op, shape, order), checks.broadcast(op, *[x.shape for x in given])
    for x in given:
        require_kind(op, x.dtype, "biu")
    if 0 in common:  # Nothing is selected, so no coordinate can be outside.
        return from_shape.zeros(common, dtype=INT64, device=given[0].device)
    checked = [axis for axis, own in enumerate(names) if own == "raise" or not shape[axis]]
    if not advanced.all_within([given[n] for n in checked], [(0, shape[n]) for n in checked]):
        raise ValueError(f"{op}: a coordinate is outside shape {shape}")
    flat = from_shape.zeros(common, dtype=INT64, device=given[0].device if given else None)
    for axis, x in enumerate(given):
        inside = x if axis in checked else advanced.confined(x, shape[axis], names[axis])
        flat = flat + converted(op, inside, INT64) * pitches[axis]
    return bounded(flat, 0, prod(shape) - 1)


def ndenumerate(arr: ArrayLike) -> Iterator[tuple[Shape, Any]]:
    """An iterator over the index and the value of each element of `arr`, in C order.

    The array is downloaded once, at the start, and the values are NumPy's scalars.
    """
    return np.ndenumerate(np.asarray(arr))


class broadcast:
    """What some arrays broadcast to, and an iterator over the tuples of their elements.

    `shape`, `ndim` and `size` describe the result, and `numiter` counts the arrays. Iterating
    downloads them, once, and gives NumPy's scalars.

    >>> xp.broadcast([[1], [2]], [3, 4, 5]).shape
    (2, 3)
    """

    __module__ = "xgpu"

    def __init__(self, *arrays: Any) -> None:
        given = [y for x in arrays for y in (x._arrays if isinstance(x, broadcast) else [x])]
        self._arrays: list[Array] = as_arrays("broadcast", *given)
        self._on_host: Any = None
        self.shape = checks.broadcast("broadcast", *[x.shape for x in self._arrays])
        self.ndim = self.nd = len(self.shape)
        self.size = prod(self.shape)
        self.numiter = len(given)

    def _iterator(self) -> Any:
        if self._on_host is None:
            self._on_host = np.broadcast(*map(np.asarray, self._arrays))
        return self._on_host

    @property
    def index(self) -> int:
        """How many tuples have been given."""
        return 0 if self._on_host is None else self._on_host.index

    @property
    def iters(self) -> tuple[Any, ...]:
        """An iterator over the broadcast elements of each array."""
        return self._iterator().iters

    def reset(self, /) -> None:
        """Start again from the first tuple."""
        self._on_host = None

    def __iter__(self) -> "broadcast":
        return self

    def __next__(self) -> tuple[Any, ...]:
        return next(self._iterator())
