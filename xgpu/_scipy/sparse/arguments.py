"""What a constructor can be given, as a matrix in the nearest format."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy

import xgpu as xp
from xgpu._api.array import Array
from xgpu._api.foreign import wraps_arrays
from xgpu._api.operands import as_array, common_device, converted, leading_array, require_plain
from xgpu._engine.devices import Device, default_device
from xgpu._runtime.dtypes import FLOAT64, INT32, INT64, Shape
from xgpu._scipy.sparse.base import FORMATS, Sparse, class_of
from xgpu._scipy.sparse.checks import (
    Watched,
    as_indices,
    checked_diagonals,
    checked_dtype,
    checked_shape,
    grid_of,
)
from xgpu._scipy.sparse.diagonals import Diagonals
from xgpu._scipy.sparse.indices import zeros
from xgpu._scipy.sparse.patterns import Coordinates, Order, Pattern, entries_of_dense


def is_scipys(x: object) -> bool:
    """Whether it is one of SciPy's own sparse matrices or arrays."""
    return scipy.sparse.issparse(x)


def _shape(kind: type[Sparse], shape: Any) -> Shape:
    has_vectors = kind._is_array and kind.format in ("csr", "coo")
    return checked_shape(kind.__name__, shape, (1, 2) if has_vectors else (2,))


def _values(op: str, data: Any, dtype: Any, device: Device, copy: bool = False) -> Array:
    """Host data takes its dtype there, since the device's default might round it."""
    if type(leading_array(data)) is not Array:
        if isinstance(data, np.ndarray):
            require_plain(op, data)
        data = np.asarray(data, None if dtype is None else checked_dtype(op, dtype, device))
        checked_dtype(op, data.dtype, device)
    x = as_array(op, data, device)
    wanted = checked_dtype(op, x.dtype if dtype is None else dtype, x.device)
    return converted(op, x, wanted, copy=copy and x is data)


def _extent(op: str, indices: Array) -> int:
    if not indices.size:
        raise ValueError(f"{op}: cannot infer the shape from empty index arrays")
    return max(int(indices.max()) + 1, 0)


def _from_arrays(
    kind: type[Sparse], format: str, data: Any, given: Any, shape: Any, dtype: Any, copy: bool
) -> Sparse:
    """CSR, CSC or COO. Index arrays that are the user's own xgpu arrays stay the matrix's."""
    op, is_flipped = kind.__name__, format == "csc"
    device = common_device(op, data, *given)
    values = _values(op, data, dtype, device, copy)
    arrays = [as_indices(op, x, device) for x in given]
    if shape is None and format == "coo":
        shape = [_extent(op, x) for x in arrays]
    elif shape is None:
        shape = (max(arrays[1].size - 1, 0), _extent(op, arrays[0]))[:: -1 if is_flipped else 1]
    shape = _shape(kind, shape)
    if format == "coo" and len(arrays) != len(shape):
        raise ValueError(f"{op}: {len(arrays)} index arrays do not fit shape {shape}")
    grid = grid_of(shape[::-1] if is_flipped else shape)
    index = Watched.of(op, Coordinates if format == "coo" else Pattern, grid, arrays)
    result: Sparse = kind._new(format, values, index, shape, is_flipped)
    stored, structure = result._stored()
    is_shared = Array in map(type, given) and all(x.dtype in (INT32, INT64) for x in arrays)
    if copy or not is_shared or stored is not values:
        result._hold(stored, Watched(structure), shape, is_flipped)
    return result


def _from_diagonals(
    kind: type[Sparse], data: Any, offsets: Any, shape: Any, dtype: Any, copy: bool
) -> Sparse:
    op = kind.__name__
    if shape is None:
        raise ValueError(f"{op}: diagonals need a shape")
    device, shape = common_device(op, data, offsets), checked_shape(op, shape)
    values = _values(op, data, dtype, device, copy)
    if type(offsets) is Array and offsets.ndim and not copy:
        index = Watched.of(op, Diagonals, grid_of(shape), [offsets])
    else:
        index = Watched(checked_diagonals(op, grid_of(shape), np.atleast_1d(offsets), device))
    values = values if values.ndim > 1 else xp.atleast_2d(values)
    result: Sparse = kind._new("dia", values, index, shape, False)
    result._stored()
    return result


def from_scipy(theirs: Any, device: Device | None = None) -> Any:
    """One of SciPy's matrices, in its own format if xgpu has that, and else as CSR."""
    is_array = isinstance(theirs, scipy.sparse.sparray)
    if theirs.format == "bsr":
        # Its conversion trusts the indices of the blocks, and its own check misses some faults.
        blocks = [
            extent // side for extent, side in zip(theirs.shape, theirs.blocksize, strict=True)
        ]
        corners, given = theirs.data[:, 0, 0], (theirs.indices, theirs.indptr)
        with device or default_device():
            _from_arrays(class_of("csr", is_array), "csr", corners, given, blocks, None, False)
    if theirs.format not in FORMATS:
        theirs = theirs.tocsr()
    format, shape = theirs.format, theirs.shape
    kind = class_of(format, is_array)
    with device or default_device():
        if format == "dia":
            return _from_diagonals(kind, theirs.data, theirs.offsets, shape, None, False)
        given = theirs.coords if format == "coo" else (theirs.indices, theirs.indptr)
        return _from_arrays(kind, format, theirs.data, given, shape, None, False)


def empty(kind: type[Sparse], shape: Shape, dtype: Any, device: Device) -> Any:
    """COO with no entries."""
    dtype = checked_dtype(kind.__name__, FLOAT64 if dtype is None else dtype, device)
    entries = Coordinates(grid_of(shape), zeros(0, device), zeros(0, device), Order.CANONICAL)
    return kind._of(zeros(0, device, dtype), entries, ndim=len(shape))


def from_dense(kind: type[Sparse], dense: Any, device: Device | None, dtype: Any = None) -> Any:
    """As COO."""
    op = kind.__name__
    dense = _values(op, dense, dtype, device or default_device())
    if kind._is_array and not dense.ndim:
        raise ValueError(f"{op}: cannot be made from a scalar")
    shape = _shape(kind, dense.shape if kind._is_array else (1, 1)[dense.ndim :] + dense.shape)
    return kind._of(*entries_of_dense(dense.reshape(grid_of(shape))), ndim=len(shape))


def is_scalar(x: Any) -> bool:
    """Whether it is one number, of Python, NumPy or xgpu."""
    if isinstance(x, Array | np.ndarray):
        return not x.ndim and x.dtype.kind in "biufc"
    return isinstance(x, int | float | complex | np.number | np.bool_)


def as_operand(op: str, x: Any, device: Device, dtype: Any = None) -> Any:
    """A sparse matrix or an array on a device, or NotImplemented. `dtype` is for host data."""
    if isinstance(x, Sparse | Array):
        if x.device is not device:
            common_device(op, zeros(0, device), x.data if isinstance(x, Sparse) else x)
        return x
    if is_scipys(x):
        return from_scipy(x, device)
    if type(leading_array(x)) is Array:
        return as_array(op, x, device)
    if wraps_arrays(x) or not (is_scalar(x) or isinstance(x, Sequence) or hasattr(x, "__array__")):
        return NotImplemented
    if isinstance(x, np.ndarray):
        require_plain(op, x)
    values = np.asarray(x)
    if values.dtype.kind not in "biufc":
        return NotImplemented
    return as_array(op, values if dtype is None else np.asarray(x, dtype), device)


def _is_shape(value: tuple[Any, ...]) -> bool:
    return all(hasattr(x, "__index__") and not getattr(x, "ndim", 0) for x in value)


def _from_tuple(
    kind: type[Sparse], given: tuple[Any, ...], shape: Any, dtype: Any, copy: bool
) -> Sparse:
    format = kind.format
    if _is_shape(given):
        return empty(kind, _shape(kind, given), dtype, default_device())
    if len(given) == 2 and format == "dia":
        return _from_diagonals(kind, given[0], given[1], shape, dtype, copy)
    if len(given) == 2 and hasattr(given[1], "__len__") and len(given[1]):
        is_kept = format == "coo"
        return _from_arrays(kind, "coo", given[0], tuple(given[1]), shape, dtype, copy and is_kept)
    if len(given) == 3 and format in ("csr", "csc"):
        return _from_arrays(kind, format, given[0], given[1:], shape, dtype, copy)
    raise ValueError(f"{kind.__name__}: a tuple of {len(given)} is not a form that it takes")


def constructed(kind: type[Sparse], given: Any, shape: Any, dtype: Any, copy: bool) -> Sparse:
    """The matrix that a constructor's arguments describe."""
    op, source = kind.__name__, given
    if isinstance(given, tuple):
        source = _from_tuple(kind, given, shape, dtype, copy)
    elif not isinstance(given, Sparse):
        source = from_scipy(given) if is_scipys(given) else from_dense(kind, given, None, dtype)
    if source.ndim == 1 and not kind._is_array:
        source = kind._of(*source._entries())
    if _shape(kind, source.shape) != (source.shape if shape is None else _shape(kind, shape)):
        raise ValueError(f"{op}: shape {shape} differs from that of the input, {source.shape}")
    result: Sparse = source.asformat(kind.format, copy=copy and source is given)
    wanted = checked_dtype(op, result.dtype if dtype is None else dtype, result.device)
    if wanted == result.dtype:
        return result
    return result._with_data(converted(op, result._stored()[0], wanted))
