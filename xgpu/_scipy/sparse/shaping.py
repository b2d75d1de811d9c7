"""Methods that change how a matrix is stored: its dtype, its shape, and its order."""

from math import prod
from operator import methodcaller
from typing import Any, Self

import numpy as np

from xgpu._api.on_host import run_on_host
from xgpu._api.operands import converted
from xgpu._runtime.dtypes import INT32, INT64, Shape
from xgpu._scipy.sparse.base import Sparse
from xgpu._scipy.sparse.checks import checked_dtype, checked_shape, grid_of
from xgpu._scipy.sparse.host import with_matrices
from xgpu._scipy.sparse.patterns import Coordinates, Order, entries_where


def _given_shape(extents: tuple[Any, ...]) -> Any:
    """A shape may be one argument, or several."""
    return extents[0] if len(extents) == 1 and np.iterable(extents[0]) else extents


class Shaping(Sparse):
    def _in_scipy(self, method: str, *arguments: Any, **options: Any) -> Any:
        """One of SciPy's own methods, as a fallback."""

        def call(theirs: Any, *arguments: Any, **options: Any) -> Any:
            return methodcaller(method, *arguments, **options)(theirs)

        return with_matrices(run_on_host, method, call, (self, *arguments), options, [])

    def tolil(self, copy: bool = False) -> Any:
        """SciPy's own LIL matrix, on the host. This is a fallback."""
        return self._in_scipy("tolil")

    def todok(self, copy: bool = False) -> Any:
        """SciPy's own DOK matrix, on the host. This is a fallback."""
        return self._in_scipy("todok")

    def tobsr(self, blocksize: tuple[int, int] | None = None, copy: bool = False) -> Any:
        """SciPy's own BSR matrix, on the host. This is a fallback."""
        return self._in_scipy("tobsr", blocksize)

    def astype(self, dtype: Any, casting: Any = "unsafe", copy: bool = True) -> Self:
        """In another dtype, in which duplicates are then summed."""
        dtype = checked_dtype("astype", dtype, self.device)
        if dtype == self.dtype:
            return self.copy() if copy else self
        result = self._with_data(self._stored()[0].astype(dtype, casting=casting))
        result.sum_duplicates()
        return result

    def _cast(self, dtype: Any) -> Self:
        """`astype` with the same structure, and so with no wait."""
        dtype = checked_dtype(self._op, dtype, self.device)
        if dtype == self.dtype:
            return self
        return self._with_data(converted(self._op, self._stored()[0], dtype))

    def _change(self, data: Any, structure: Any, is_flipped: bool) -> None:
        """Takes other arrays, if they are others. Writing the old ones could spoil a view."""
        if structure is not self._stored()[1]:
            self._become(self._of(data, structure, is_flipped, self.ndim))

    def sum_duplicates(self) -> None:
        """Sorts the entries, and sums those at one place, in place."""
        if self.format == "coo":
            data, entries = self._entries()
            if entries.known_order is not Order.CANONICAL:
                merged, regrouping = entries.merged()
                self._change(regrouping(data), merged, False)
        else:
            self._change(*self._summed(), self._is_flipped)

    def eliminate_zeros(self) -> None:
        """Removes the stored zeros, in place. DIA has to keep them."""
        data, structure = self._stored()
        if self.format == "coo":
            self._change(*entries_where(data, structure, data != 0), self._is_flipped)
        elif self.format != "dia":
            self._change(*self._lines().without_zeros(), self._is_flipped)

    @property
    def has_canonical_format(self) -> bool:
        """Whether the entries are in order, with no place twice. Setting it has no effect."""
        if self.format == "dia":
            return True
        structure = self._entries()[1] if self.format == "coo" else self._stored()[1]
        return structure.order is Order.CANONICAL

    @has_canonical_format.setter
    def has_canonical_format(self, value: bool) -> None:
        """A wrong promise would give wrong results, so none is taken."""

    def _ranks(self) -> Shape:
        return (1, 2) if self._is_array else (2,)

    def reshape(self, *shape: Any, order: str = "C", copy: bool = False) -> Any:
        """With the same elements in another shape, as COO. One extent may be -1."""
        given, size = list(_given_shape(shape)), prod(self._shape)
        unknown = [axis for axis, extent in enumerate(given) if extent < 0]
        if len(unknown) > 1:
            raise ValueError("reshape: only one extent can be unknown")
        if unknown:
            given[unknown[0]] = 1
            given[unknown[0]] = size // max(prod(map(int, given)), 1)
        new = checked_shape("reshape", given, self._ranks())
        if prod(new) != size:
            raise ValueError(f"reshape: cannot reshape {self._shape} into {_given_shape(shape)}")
        if order not in ("C", "F"):
            raise ValueError(f"reshape: order must be 'C' or 'F', not {order!r}")
        if new == self._shape:
            return self.copy() if copy else self
        (data, entries), grid = self._entries(), grid_of(new)
        step = 1 if order == "C" else -1
        slow, fast = entries.arrays[::step]
        old_pitch, pitch = entries.shape[::step][1], max(grid[::step][1], 1)
        flat = slow.astype(INT32 if size < 2**31 else INT64, copy=False) * old_pitch + fast
        rows, cols = [x.astype(INT32, copy=False) for x in (flat // pitch, flat % pitch)][::step]
        moved = Coordinates(grid, rows, cols, entries.known_order if order == "C" else None)
        return self._of(data.copy(), moved, ndim=len(new))

    def resize(self, *shape: Any) -> None:
        """Changes the shape in place. Entries keep their places, and those outside are dropped."""
        new = checked_shape(
            "resize", _given_shape(shape), self._ranks() if self.format in ("csr", "coo") else (2,)
        )
        (data, entries), grid = self._entries(), grid_of(new)
        data, kept = entries_where(
            data, entries, (entries.rows < grid[0]) & (entries.cols < grid[1])
        )
        moved = Coordinates(grid, kept.rows, kept.cols, kept.known_order)
        self._become(self._of(data.copy(), moved, ndim=len(new)).asformat(self.format))
