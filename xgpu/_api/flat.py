"""`Array.flat`."""

from __future__ import annotations

from typing import Any

import numpy as np

from xgpu._api.array import Array
from xgpu._api.operands import as_array
from xgpu._runtime.dtypes import NDArray


def _comparison(name: str) -> Any:
    return lambda self, other: getattr(self.base.reshape(-1), name)(other)


class flatiter:
    """The elements of the array `base` in C order, as `base.flat` gives them.

    Indexing it gives a copy. Assigning to it writes to `base`, repeating the values if need be.
    """

    __module__ = "xgpu"

    __eq__, __ne__, __lt__ = map(_comparison, ("__eq__", "__ne__", "__lt__"))
    __le__, __gt__, __ge__ = map(_comparison, ("__le__", "__gt__", "__ge__"))

    def __init__(self, base: Array) -> None:
        self.base = base
        self.index = 0

    @property
    def coords(self) -> tuple[int, ...]:
        """The position of the next element."""
        return tuple(map(int, np.unravel_index(self.index, self.base.shape)))

    def copy(self) -> Array:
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

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray:
        return self.base.__array__(dtype, copy).ravel()

    def __getitem__(self, key: Any) -> Array:
        chosen = self.base.reshape(-1)[key]
        return chosen.copy() if chosen._contents is self.base._contents else chosen

    def __setitem__(self, key: Any, values: Any) -> None:
        base = self.base
        line = base.reshape(-1)
        if np.ndim(values):
            shape, values = line[key].shape, as_array("flat", values, base.device).reshape(-1)
            if not values.size:
                return
            if not shape and values.size > 1:
                raise ValueError(f"flat: cannot assign {values.size} values to one element")
            count = int(np.prod(shape))
            turns = values._view.broadcast_to((-(-count // values.size), values.size))
            values = values._viewing(turns).reshape(-1)[:count].reshape(shape)
        line[key] = values
        if line._contents is not base._contents:
            base[...] = line.reshape(base.shape)
