"""The objects that build arrays from what stands in their square brackets."""

import math
from typing import Any

import numpy as np

from xgpu._api.array import Array
from xgpu._api.creation.ranges import arange, linspace
from xgpu._api.indexing.coordinates import dense_grid, open_grid
from xgpu._api.manipulation import reshaping
from xgpu._api.manipulation.concatenation import in_common_dtype, joined
from xgpu._api.operands import bounded, common_device

__all__ = ["c_", "mgrid", "ogrid", "r_"]


class _Named:
    """A single object of the namespace, which a pickle holds by its name."""

    def __init__(self, name: str, doc: str) -> None:
        self._name, self.__doc__, self.__module__ = name, doc, "xgpu"

    def __reduce__(self) -> str:
        return self._name

    def __repr__(self) -> str:
        return f"xgpu.{self._name}"

    def _numbers(self, item: Any) -> tuple[Any, Any, Any]:
        """The start, the stop and the step of a slice, on the host."""
        if not isinstance(item, slice) or item.stop is None:
            raise TypeError(f"{self._name}: expected a slice with a stop, not {item!r}")
        start, stop, step = (
            np.asarray(x)[()] if isinstance(x, Array) else x
            for x in (item.start, item.stop, item.step)
        )
        if step == 0 and not np.iscomplexobj(step):
            raise ValueError(f"{self._name}: the step of {item} is zero")
        return 0 if start is None else start, stop, 1 if step is None else step


class _Grid(_Named):
    def __getitem__(self, key: Any) -> Any:
        ranges = [self._numbers(item) for item in (key if isinstance(key, tuple) else (key,))]
        if not isinstance(key, tuple) and not np.iscomplexobj(key.step):
            return arange(*ranges[0])
        numbers = [x for start, stop, step in ranges for x in (start, stop, abs(step))]
        dtype = np.result_type(0, *numbers)
        vectors = [self._vector(*three, dtype) for three in ranges]
        if not isinstance(key, tuple):
            return vectors[0]
        if self._name == "ogrid":
            return open_grid(self._name, vectors)
        grid = dense_grid(self._name, vectors)
        ends = [end for start, stop, _ in ranges for end in (start, stop - (stop > start))]
        return (
            bounded(grid, int(min(ends)), int(max(ends)))
            if dtype.kind == "i" and grid.size
            else grid
        )

    @staticmethod
    def _vector(start: Any, stop: Any, step: Any, dtype: Any) -> Array:
        if dtype.kind in "iu":
            return arange(start, stop, step, dtype=dtype)
        if np.iscomplexobj(step):
            count = int(abs(step))
            step = (stop - start) / max(1, count - 1)
        else:
            count = max(0, math.ceil((stop - start) / step))
        return arange(count, dtype=dtype) * float(step) + float(start)


class _Joiner(_Named):
    def __init__(self, name: str, defaults: tuple[int, int, int], doc: str) -> None:
        super().__init__(name, doc)
        self._defaults = defaults

    def _settings(self, text: str) -> tuple[int, ...]:
        """The axis, the least rank, and where the axes of an item of lower rank start."""
        if text in ("r", "c"):
            raise ValueError(f"{self._name}: {text!r} asks for a numpy.matrix, which xgpu lacks")
        try:
            given = tuple(map(int, text.split(",", 2)))
        except ValueError:
            raise ValueError(f"{self._name}: {text!r} is not one to three integers") from None
        return given + self._defaults[len(given) :]

    def _range(self, item: slice) -> Array:
        start, stop, step = self._numbers(item)
        if np.iscomplexobj(step):
            return linspace(start, stop, int(abs(step)))
        return arange(start, stop, step)

    def __getitem__(self, key: Any) -> Array:
        op, items = self._name, list(key) if isinstance(key, tuple) else [key]
        has_settings = bool(items) and isinstance(items[0], str)
        axis, ndim, first = self._settings(items.pop(0)) if has_settings else self._defaults
        if not items or any(isinstance(item, str) for item in items):
            raise ValueError(f"{op}: expected arrays, numbers or slices, after at most one string")
        with common_device(op, *items):
            values = [self._range(item) if isinstance(item, slice) else item for item in items]
            arrays = in_common_dtype(op, values)
        parts = []
        for x in arrays:
            spare = ndim - x.ndim
            start = min(max(0, first if first >= 0 else first + spare + 1), spare)
            parts.append(reshaping.with_rank(x, ndim, start))
        return joined(op, parts, axis)


mgrid = _Grid(
    "mgrid",
    """The coordinates of a grid with a slice for each axis, stacked along a new first axis.

    A slice counts as `arange` does. An imaginary step, such as `5j`, is a number of points
    instead, and then the stop is included. One slice alone gives a vector.

    >>> xp.mgrid[0:2, 0:3].tolist()
    [[[0, 0, 0], [1, 1, 1]], [[0, 1, 2], [0, 1, 2]]]
    """,
)
ogrid = _Grid(
    "ogrid",
    """As `mgrid`, but a tuple of arrays that each have extent 1 along the other axes.

    >>> [along.shape for along in xp.ogrid[0:2, -1:1:5j]]
    [(2, 1), (1, 5)]
    """,
)
r_ = _Joiner(
    "r_",
    (0, 1, -1),
    """A new array of the arrays, numbers and slices in the brackets, joined along the first axis.

    A slice counts as in `mgrid`. A first string "axis,rank,start" gives another axis, the least
    rank of an item, and where the axes of one with fewer start; the last two are optional.
    NumPy's "r" and "c", which give a `matrix`, are errors.

    >>> xp.r_[0, 2:5, [9]].tolist()
    [0, 2, 3, 4, 9]
    """,
)
c_ = _Joiner(
    "c_",
    (-1, 2, 0),
    """As `r_`, but joined along the last axis, and with each vector as a column.

    >>> xp.c_[0:2, [7, 8]].tolist()
    [[0, 7], [1, 8]]
    """,
)
