"""Reads and writes parts of a matrix."""

import operator
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import scipy

import xgpu as xp
from xgpu._api.array import Array
from xgpu._api.operands import converted
from xgpu._compiler.view import checked_size
from xgpu._runtime.dtypes import Shape
from xgpu._scipy.sparse.arguments import as_operand
from xgpu._scipy.sparse.base import Sparse
from xgpu._scipy.sparse.indices import put, ramp, take, take_found, true_positions, zeros
from xgpu._scipy.sparse.keys import Key, as_vector, parsed
from xgpu._scipy.sparse.merging import disjoint_union
from xgpu._scipy.sparse.patterns import Coordinates, Csr, Order, entries_of_dense
from xgpu._scipy.sparse.selection import chosen_cols, chosen_rows, elements, is_among
from xgpu._scipy.sparse.shaping import Shaping


def _fitted(values: Array, shape: Shape) -> Array:
    """As SciPy does, this ignores axes of extent 1 where the others agree."""
    if values.squeeze().shape == tuple([extent for extent in shape if extent != 1]):
        return values.reshape(shape)
    try:
        return xp.broadcast_to(values, shape)
    except ValueError:
        raise ValueError(f"setitem: cannot write shape {values.shape} to shape {shape}") from None


class Indexing(Shaping):
    def _oriented(self, rows: Any, cols: Any) -> tuple[Any, Any]:
        """In the order of `_lines`."""
        return (cols, rows) if self.format == "csc" else (rows, cols)

    def _elements(self, rows: Array, cols: Array) -> Array:
        return elements(self._csr(self.format == "csc"), *self._oriented(rows, cols))

    def _block(self, key: Key) -> Any:
        """Each chosen row with each chosen column, as CSR or CSC."""
        whole, (major, minor) = self._csr(self.format == "csc"), self._oriented(*key[:2])
        data, pattern = chosen_cols(chosen_rows(whole, major), minor)
        return self._of(data.copy() if data is whole.data else data, pattern, self.format == "csc")

    def __getitem__(self, key: Any) -> Any:
        found, device = parsed(self, key), self.device
        rows, cols, shape = found
        if not shape:
            return self._elements(as_vector(rows, device), as_vector(cols, device))[0]
        shape_2d = (1, *shape)[-2:]
        if found.is_pointwise:
            values = self._elements(*xp.broadcast_arrays(rows, cols))
            if len(shape) == 1 and not (self._is_array and self.format == "coo"):
                return values if self._is_array else values.reshape(shape_2d)
            result = self._of(*entries_of_dense(values.reshape(shape_2d)))
        else:
            result = self._block(found)
        if self._is_array or len(shape) == 2:
            result = result.reshape(shape)
        if len(shape) == 1 and self.ndim == 2 and self._is_array:
            return result
        return result.asformat("csr" if self.format == "dia" else self.format)

    def __iter__(self) -> Iterator[Any]:
        if self.ndim == 1:
            return iter(self.toarray())
        rows, format = self.tocsr(), "coo" if self.format == "coo" else "csr"
        return (rows[row].asformat(format) for row in range(self._shape[0]))

    def __len__(self) -> int:
        raise TypeError("the length of a sparse matrix is ambiguous; use nnz or shape[0]")

    def _write(self, rows: Array, cols: Array, values: Array, is_distinct: bool = False) -> bool:
        """Of values at one place, the last wins. Says whether it had to add entries."""
        is_csc, device = self.format == "csc", self.device
        data, pattern = self._lines().canonical()
        order = Order.CANONICAL if is_distinct else None
        places, regrouping = Coordinates(pattern.shape, *self._oriented(rows, cols), order).merged()
        values = converted("setitem", regrouping.last(values), self.dtype)
        at = pattern.locate(*places.arrays)
        absent = true_positions(at < 0)
        if absent.size:
            new = Coordinates(pattern.shape, take(places.rows, absent), take(places.cols, absent))
            data, pattern = disjoint_union(
                Csr(data, pattern), Csr(take(values, absent), new.compressed())
            )
            at = pattern.locate(*places.arrays)
        stored, structure = self._stored()
        if absent.size or self.format == "dia" or pattern.nnz != stored.size:
            self._become(
                self._of(put(data, values, at), pattern, is_csc, self.ndim).asformat(self.format)
            )
        elif pattern is structure:
            put(stored, values, at)
        else:
            # Views share the stored values, so the write goes to those.
            sources = self._with_data(ramp(stored.size, device))._lines().canonical().data
            put(stored, values, take(sources, at))
        return bool(absent.size)

    def _clear(self, key: Key) -> None:
        """Sets the stored values of a block to zero."""
        if self.format == "dia":
            rows = self.tocsr()
            rows._clear(key)
            self._become(rows.todia())
            return
        (data, entries), (height, width) = self._entries(), self._grid
        is_chosen = is_among(entries.rows, key.rows, height) & is_among(
            entries.cols, key.cols, width
        )
        data[...] = xp.where(is_chosen, self.dtype.type(0), data)

    def _write_sparse(self, key: Key, value: Sparse) -> bool:
        rows, cols = as_vector(key.rows, self.device), as_vector(key.cols, self.device)
        block, (data, entries) = (rows.size, cols.size), value._distinct_entries()
        if len(key.shape) == 1 and entries.shape == block[::-1]:
            entries = entries.transposed
        if any(
            extent not in (1, wanted) for extent, wanted in zip(entries.shape, block, strict=True)
        ):
            raise ValueError(f"setitem: cannot write shape {value.shape} to shape {block}")
        # The copy comes first, since the value may be this very matrix.
        data, entries = entries.spread(data.astype(self.dtype), block)
        self._clear(key)
        return self._write(take(rows, entries.rows), take(cols, entries.cols), data)

    def _write_dense(self, key: Key, values: Array) -> bool:
        rows: Any = key.rows
        cols: Any = key.cols
        if not key.is_pointwise:
            rows, cols = as_vector(rows, self.device)[:, None], as_vector(cols, self.device)
        checked_size(key.shape)
        places = [x.flatten() for x in xp.broadcast_arrays(rows, cols)]
        return self._write(places[0], places[1], _fitted(values, key.shape).flatten())

    def __setitem__(self, key: Any, value: Any) -> None:
        found = parsed(self, key)
        is_block = bool(found.shape) and not found.is_pointwise
        if is_block and np.isscalar(value) and value == 0:
            return self._clear(found)
        given = as_operand("setitem", value, self.device, self.dtype)
        if given is NotImplemented:
            raise TypeError(f"setitem: cannot write a {type(value).__name__} to a sparse matrix")
        if not isinstance(given, Sparse):
            has_grown = self._write_dense(found, given)
        elif is_block:
            has_grown = self._write_sparse(found, given)
        else:
            has_grown = self._write_dense(found, given.toarray())
        if has_grown and self.format != "coo":
            message = f"adding entries to a {self._op} rebuilds it; build it from triplets instead"
            warnings.warn(message, scipy.sparse.SparseEfficiencyWarning, stacklevel=2)

    def _diagonal_places(self, op: str, k: int, most: int | None = None) -> tuple[Array, Array]:
        self._require_2d(op)
        row, col = max(-operator.index(k), 0), max(operator.index(k), 0)
        length = min(self._shape[0] - row, self._shape[1] - col)
        if length <= 0:
            return zeros(0, self.device), zeros(0, self.device)
        steps = ramp(length if most is None else min(length, most), self.device)
        return steps + row, steps + col

    def diagonal(self, k: int = 0) -> Array:
        """The diagonal that lies `k` above the main one, as a dense vector."""
        self._require_2d("diagonal")
        data, pattern = self._csr(self.format == "csc").canonical()

        def located() -> Array:
            return pattern.locate(*self._oriented(*self._diagonal_places("diagonal", k)))

        # A preconditioner takes the main diagonal again whenever the values have changed.
        return take_found(
            data, located() if operator.index(k) else pattern.derived("diagonal", located)
        )

    def trace(self, offset: int = 0) -> Array:
        """The sum of a diagonal."""
        return self.diagonal(offset).sum()

    def setdiag(self, values: Any, k: int = 0) -> None:
        """Writes a number to all of a diagonal, or a vector to as much of it as that covers."""
        self._require_2d("setdiag")
        if k and not -self._shape[0] < k < self._shape[1]:
            raise ValueError(f"setdiag: k = {k} exceeds the shape {self._shape}")
        given = as_operand("setdiag", values, self.device, self.dtype)
        if type(given) is not Array:
            raise TypeError(f"setdiag: values must be dense, not a {type(values).__name__}")
        rows, cols = self._diagonal_places("setdiag", k, len(given) if given.ndim else None)
        given = given[: rows.size] if given.ndim else given
        self._write(rows, cols, _fitted(given, rows.shape).copy(), is_distinct=True)
