"""What a matrix of any format holds, and the conversions between formats."""

from __future__ import annotations

import importlib
from functools import cache
from typing import Any, ClassVar, Self

import scipy

import xgpu as xp
from xgpu._api.array import Array
from xgpu._api.conversion import to_numpy
from xgpu._api.operands import as_array, common_device
from xgpu._api.outputs import into
from xgpu._compiler.view import checked_size
from xgpu._engine.devices import Device
from xgpu._runtime.dtypes import DType, NDArray, Shape
from xgpu._scipy.sparse.checks import Watched, as_indices, checked_dtype, grid_of, has_stamp, stamp
from xgpu._scipy.sparse.diagonals import Diagonals, diagonals_of
from xgpu._scipy.sparse.indices import put
from xgpu._scipy.sparse.patterns import Coordinates, Csr, Grid, Pattern, Structure

FORMATS = ("csr", "csc", "coo", "dia")


@cache
def class_of(format: str, is_array: bool) -> Any:
    """The public class, which is built on this module, and so is found by its name."""
    module = importlib.import_module("xgpu.scipy.sparse")
    return getattr(module, f"{format}_{'array' if is_array else 'matrix'}")


class Sparse:
    """Values, and a structure that says where they are."""

    format: ClassVar[str]
    _is_array: ClassVar[bool]

    _data: Array
    _index: Watched
    _shape: Shape
    _is_flipped: bool
    """Whether the structure is that of the transpose, as it always is for CSC."""
    _checked: tuple[object, Structure, Array] | None
    """The layout of `_data` and the structure that were last found to fit, and the values."""

    def _hold(self, data: Array, index: Watched, shape: Shape, is_flipped: bool = False) -> Self:
        self._data, self._index, self._shape, self._is_flipped = data, index, shape, is_flipped
        self._checked = None
        return self

    def _become(self, other: Sparse) -> Self:
        """Takes the place of a matrix of the same format."""
        return self._hold(other._data, other._index, other._shape, other._is_flipped)

    @classmethod
    def _new(cls, format: str, data: Array, index: Watched, shape: Shape, is_flipped: bool) -> Any:
        kind = cls if format == cls.format else class_of(format, cls._is_array)
        return object.__new__(kind)._hold(data, index, shape, is_flipped)

    @classmethod
    def _of(cls, data: Array, structure: Structure, is_flipped: bool = False, ndim: int = 2) -> Any:
        """An array or a matrix, as this class is, in the format of a structure. It keeps `data`.

        `_of(*csr)` is CSR, and `_of(*csr, True)` its transpose as CSC. With `ndim` 1, the
        structure has one row.
        """
        if type(structure) is Pattern:
            format = "csc" if is_flipped else "csr"
        else:
            format = "coo" if type(structure) is Coordinates else "dia"
        shape = structure.shape[::-1] if is_flipped else structure.shape[2 - ndim :]
        return cls._new(format, data, Watched(structure.unlinked()), shape, is_flipped)

    def _like(self, data: Array, structure: Structure, is_flipped: bool = False) -> Any:
        """`_of`, with the rank of this one. It copies values that are this one's own."""
        is_own = data._contents is self._data._contents
        result = self._of(data.copy() if is_own else data, structure, is_flipped, len(self._shape))
        if structure is self._index.known:
            result._index.known = structure
        return result

    def _with_data(self, data: Array) -> Self:
        """With the same structure, and other values."""
        return self._like(data, self._stored()[1], self._is_flipped)

    @property
    def _op(self) -> str:
        return type(self).__name__

    @property
    def _grid(self) -> Grid:
        return grid_of(self._shape)

    def _stored(self) -> tuple[Array, Any]:
        """The values and the structure, which are well formed. Nothing else may reach a kernel."""
        structure, checked = self._index.structure(), self._checked
        if checked is None or checked[1] is not structure or checked[0] is not self._data._layout:
            checked = self._checked = self._data._layout, structure, self._fitted(structure)
        return checked[2], structure

    def _fitted(self, structure: Any) -> Array:
        op, data, given = self._op, self._data, self._index.given
        if given:
            common_device(op, data, *given)
        checked_dtype(op, data.dtype, data.device)
        if type(structure) is Diagonals:
            if data.ndim != 2 or len(data) != len(structure.offsets):
                count = len(structure.offsets)
                raise ValueError(f"{op}: data of shape {data.shape} does not fit {count} offsets")
            return data
        count = given[0].size if given else structure.nnz
        if data.shape != (count,):
            raise ValueError(f"{op}: data has shape {data.shape}, but there are {count} indices")
        return data if count == structure.nnz else data[: structure.nnz]

    def _csr(self, transposed: bool = False, sums: bool = True) -> Csr:
        """The matrix, or its transpose, by rows. Neither write its values nor give them out.

        A conversion is kept until the values or the indices change. Without `sums`, the duplicates
        of COO stay apart, as a product in a wider dtype needs them.
        """
        data, structure = self._stored()
        transposed ^= self._is_flipped
        if type(structure) is Pattern and not transposed:
            return Csr(data, structure)
        last = self._index.converted.get((transposed, sums))
        if last and last[0] is data and last[1] is structure and has_stamp(data, last[2]):
            return last[3]
        csr: Csr = (structure.csr if sums else structure.grouped)(data, transposed)
        self._index.converted[transposed, sums] = data, structure, stamp(data), csr
        return csr

    def _lines(self, transposed: bool | None = None) -> Csr:
        """`_csr` with values that are new, or this matrix's own. By default, CSC is transposed."""
        data, structure = self._stored()
        transposed = self.format == "csc" if transposed is None else transposed
        return structure.csr(data, transposed ^ self._is_flipped)

    def _entries(self) -> tuple[Array, Coordinates]:
        """The values and their places, in the order in which they are stored."""
        data, structure = self._stored()
        data, entries = structure.entries(data)
        return data, entries.transposed if self._is_flipped else entries

    def _summed(self) -> tuple[Array, Any]:
        """`_stored`, with no place twice."""
        data, structure = self._stored()
        if type(structure) is Pattern:
            return Csr(data, structure).canonical()
        if type(structure) is Coordinates:
            merged, regrouping = structure.merged()
            return regrouping(data), merged
        return data, structure

    def _distinct_entries(self) -> tuple[Array, Coordinates]:
        """`_entries`, with no place twice."""
        data, structure = self._summed()
        if type(structure) is Diagonals:
            data, structure = structure.csr(data, False)
        data, entries = structure.entries(data)
        return data, entries.transposed if self._is_flipped else entries

    def _index_arrays(self) -> list[Array]:
        """For a user to read and write."""
        count = {"dia": 1, "coo": len(self._shape)}.get(self.format, 2)
        arrays = list(self._index.arrays(self._op, count))
        return arrays[::-1] if self.format == "coo" and self._is_flipped else arrays

    def _replace_index_array(self, place: int, value: Any) -> None:
        """It is checked at the next use, since the other arrays may be replaced too."""
        arrays = self._index_arrays()
        arrays[place] = as_indices(self._op, value, self.device)
        self._is_flipped = self.format == "csc"
        kind = {"dia": Diagonals, "coo": Coordinates}.get(self.format, Pattern)
        grid = self._grid[::-1] if self._is_flipped else self._grid
        self._index = Watched.of(self._op, kind, grid, arrays)

    def _arguments(self) -> tuple[Any, ...]:
        """The first argument of a constructor that would make it. Never give its arrays out."""
        data, structure = self._stored()
        if self.format != "coo":
            return (data, *structure.arrays)
        return data, structure.arrays[:: -1 if self._is_flipped else 1][-len(self._shape) :]

    @property
    def data(self) -> Array:
        """The stored values."""
        return self._data

    @data.setter
    def data(self, values: Any) -> None:
        values = as_array(self._op, values, self.device)
        common_device(self._op, self._data, values)
        self._data, self._checked = values, None

    @property
    def shape(self) -> Shape:
        return self._shape

    @property
    def ndim(self) -> int:
        return len(self._shape)

    @property
    def dtype(self) -> DType:
        return self._data._layout.dtype

    @property
    def device(self) -> Device:
        return self._data._layout.device

    @property
    def nnz(self) -> int:
        """The number of stored values, with duplicates and explicit zeros."""
        data, structure = self._stored()
        return structure.count(data.shape[1]) if self.format == "dia" else data.size

    @property
    def size(self) -> int:
        """The same as `nnz`."""
        return self.nnz

    def _on_host(self, values: NDArray) -> Any:
        """SciPy's matrix, given a copy of the stored values."""
        rest: Any = self._arguments()[1:]
        if self.format == "coo":
            rest = [tuple([to_numpy(x, copy=True) for x in rest[0]])]
        else:
            rest = [to_numpy(x, copy=True) for x in rest]
        kind = getattr(scipy.sparse, f"{self.format}_{'array' if self._is_array else 'matrix'}")
        return kind((values, *rest), shape=self._shape)

    def get(self) -> Any:
        """A copy on the host, in SciPy's class of the same name."""
        return self._on_host(to_numpy(self._stored()[0], copy=True))

    def copy(self) -> Self:
        """A matrix that shares nothing with this one."""
        return self._with_data(self._stored()[0])

    def _compressed(self, format: str, copy: bool) -> Any:
        if self.format == format:
            return self.copy() if copy else self
        csr = self._lines(format == "csc")
        return self._like(*(csr.without_zeros() if self.format == "dia" else csr), format == "csc")

    def _require_2d(self, op: str) -> None:
        if len(self._shape) != 2:
            raise ValueError(f"{op}: needs a 2-D sparse array, not one of shape {self._shape}")

    def tocsr(self, copy: bool = False) -> Any:
        """In CSR format. The duplicates of COO are summed, and the zeros of DIA dropped."""
        return self._compressed("csr", copy)

    def tocsc(self, copy: bool = False) -> Any:
        """In CSC format. The duplicates of COO are summed, and the zeros of DIA dropped."""
        self._require_2d("tocsc")
        return self._compressed("csc", copy)

    def tocoo(self, copy: bool = False) -> Any:
        """In COO format."""
        if self.format == "coo":
            return self.copy() if copy else self
        return self._like(*self._entries())

    def todia(self, copy: bool = False) -> Any:
        """In DIA format, which stores each diagonal that has an entry whole."""
        self._require_2d("todia")
        if self.format == "dia":
            return self.copy() if copy else self
        return self._like(*diagonals_of(*self._distinct_entries()))

    def asformat(self, format: str | None, copy: bool = False) -> Any:
        """In the format of this name. None keeps the present one."""
        convert = getattr(self, f"to{format or self.format}", None)
        if convert is None:
            raise ValueError(f"asformat: format {format!r} is unknown")
        return convert() if format in ("array", "dense") else convert(copy=copy)

    def toarray(self, order: str | None = None, out: Array | None = None) -> Array:
        """As a dense array."""
        if order is not None and out is not None:
            raise ValueError("toarray: order cannot be given with out")
        if out is not None and (out.shape, out.dtype) != (self._shape, self.dtype):
            raise ValueError(f"toarray: out must have shape {self._shape} and dtype {self.dtype}")
        if order not in (None, "C", "F", "c", "f"):
            raise ValueError(f"toarray: order must be 'C' or 'F', not {order!r}")
        checked_size(self._shape)
        data, entries = self._distinct_entries()
        is_fortran = order in ("F", "f") or (order is None and self.format == "csc")
        dense = xp.zeros(
            self._grid, self.dtype, order="F" if is_fortran else "C", device=self.device
        )
        put(dense, data, *entries.arrays)
        return into("toarray", out, dense if len(self._shape) == 2 else dense[0])

    def todense(self, order: str | None = None, out: Array | None = None) -> Array:
        """The same as `toarray`, since xgpu has no dense matrix class."""
        return self.toarray(order, out)

    def transpose(self, axes: tuple[int, ...] | None = None, copy: bool = False) -> Any:
        """The transpose, which shares the values unless it is DIA. That of CSR is CSC."""
        if axes is not None and tuple(axes) != tuple(range(self.ndim))[::-1]:
            if not self._is_array or sorted(axes) != list(range(self.ndim)):
                raise ValueError(f"transpose: axes {axes} do not fit shape {self._shape}")
            return self.copy() if copy else self
        if self.format == "dia":
            data, diagonals = self._stored()
            return self._of(*diagonals.transposed(data))
        source = self.copy() if copy else self
        if len(self._shape) == 1:
            return source
        format = {"csr": "csc", "csc": "csr"}.get(self.format, "coo")
        shape = self._shape[::-1]
        return self._new(format, source._data, source._index, shape, not self._is_flipped)

    @property
    def T(self) -> Any:
        """The transpose."""
        return self.transpose()
