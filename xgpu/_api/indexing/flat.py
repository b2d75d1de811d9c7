"""`Array.flat`."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from xgpu._api.array import Array
from xgpu._api.manipulation.resizing import cycled
from xgpu._api.operands import as_array
from xgpu._runtime.dtypes import NDArray


def _comparison(name: str) -> Any:
    return lambda self, other: getattr(self.base.reshape(-1), name)(other)


def _along_line(key: Any) -> Any:
    """The index of the flattened array that a key stands for. It cannot add an axis."""
    if type(key) is int:
        return key
    if isinstance(key, tuple):
        if len(key) > 1:
            raise IndexError(f"flat: takes one index, not {len(key)}")
        key = key[0] if key else ...
    if key is None:
        raise IndexError("flat: an index is an integer, a slice, ... or an array, not None")
    if isinstance(key, list | flatiter):
        given = np.asarray(key)
        if not given.size:
            return given.astype(np.int64)
        if given.dtype.kind == "b" and isinstance(key, list):
            # NumPy has read such a list as ones and zeros.
            raise IndexError("flat: a list of bools is ambiguous; give an array as the mask")
        if given.dtype.kind == "f":
            warnings.warn("flat: indices that are floats are deprecated", DeprecationWarning, 3)
            return given.astype(np.int64)
        return given
    if isinstance(key, bool) or (getattr(key, "shape", None) == () and key.dtype.kind == "b"):
        warnings.warn("flat: a single bool as the index is deprecated", DeprecationWarning, 3)
        return 0 if key else slice(0)
    return key


class flatiter:
    """The elements of the array `base` in C order, as `base.flat` gives them.

    Indexing it gives a copy. Assigning to it writes to `base`, repeating the values if need be.
    """

    __module__ = "xgpu"
    index = 0
    """How many elements it has given."""

    __eq__, __ne__, __lt__ = map(_comparison, ("__eq__", "__ne__", "__lt__"))
    __le__, __gt__, __ge__ = map(_comparison, ("__le__", "__gt__", "__ge__"))

    def __init__(self, base: Array) -> None:
        self.base = base

    @property
    def coords(self) -> tuple[int, ...]:
        """The position of the next element."""
        return tuple(map(int, np.unravel_index(self.index, self.base.shape)))

    def copy(self, /) -> Array:
        return self.base.flatten()

    def __len__(self) -> int:
        return self.base.size

    def __iter__(self) -> flatiter:
        return self

    def __next__(self) -> Array:
        if self.index >= self.base.size:
            raise StopIteration
        element = self.base[self.coords]
        self.index += 1
        return element

    def __array__(self, /, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray:
        return self.base.__array__(dtype, copy).ravel()

    def __getitem__(self, key: Any) -> Array:
        chosen = self.base.reshape(-1)[_along_line(key)]
        return chosen.copy() if chosen._contents is self.base._contents else chosen

    def __setitem__(self, key: Any, values: ArrayLike) -> None:
        if type(key) is tuple and not key:
            raise IndexError("flat: cannot assign at an empty index; give : for every element")
        base, key = self.base, _along_line(key)
        line = base.reshape(-1)
        if np.ndim(values):
            shape, values = line[key].shape, as_array("flat", values, base.device).reshape(-1)
            if not values.size:
                return
            if not shape and values.size > 1:
                raise ValueError(f"flat: cannot assign {values.size} values to one element")
            values = cycled(values, int(np.prod(shape))).reshape(shape)
        line[key] = values
        if line._contents is not base._contents:
            base[...] = line.reshape(base.shape)
