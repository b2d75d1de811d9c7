"""Matrices from diagonals, from random numbers and from files, and tests of a matrix's class."""

import operator
from collections.abc import Callable
from math import prod
from typing import Any

import numpy as np
import scipy.sparse

import xgpu as xp
from xgpu._api.array import Array
from xgpu._api.on_host import leaves
from xgpu._api.operands import as_array, common_device, converted
from xgpu._api.promotion import promote
from xgpu._compiler.view import checked_size
from xgpu._engine.devices import default_device
from xgpu._runtime.dtypes import FLOAT32, FLOAT64, INT32, DType
from xgpu._scipy.operands import host_values
from xgpu._scipy.sparse.arguments import from_scipy, is_scipys
from xgpu._scipy.sparse.base import FORMATS, Sparse
from xgpu._scipy.sparse.checks import checked_diagonals, checked_dtype, checked_shape, grid_of
from xgpu._scipy.sparse.classes import coo_array, coo_matrix, dia_array, dia_matrix, spmatrix
from xgpu._scipy.sparse.diagonals import identity_diagonals
from xgpu._scipy.sparse.patterns import Coordinates

_FLOATING: Any = object()
"""The default dtype of `diags`, which is not that of None."""


def issparse(x: object) -> bool:
    """Whether it is a sparse array or matrix, of xgpu or of SciPy."""
    return isinstance(x, Sparse) or is_scipys(x)


def isspmatrix(x: object) -> bool:
    """Whether it is a sparse matrix, and not a sparse array."""
    return isinstance(x, spmatrix)


def _format_test(format: str) -> Callable[[object], bool]:
    def test(x: Any) -> bool:
        return isspmatrix(x) and x.format == format

    test.__name__ = test.__qualname__ = f"isspmatrix_{format}"
    test.__doc__ = f"Whether it is a `{format}_matrix`."
    return test


isspmatrix_csr, isspmatrix_csc, isspmatrix_coo, isspmatrix_dia = map(_format_test, FORMATS)
isspmatrix_bsr, isspmatrix_dok, isspmatrix_lil = map(_format_test, ("bsr", "dok", "lil"))


def _eye(kind: type[Sparse], m: Any, n: Any, k: int, dtype: Any, format: str | None) -> Any:
    shape, device = checked_shape("eye", (int(m), int(m if n is None else n))), default_device()
    if not -shape[0] <= operator.index(k) <= shape[1]:
        raise ValueError(f"eye: offset {k} is out of bounds for shape {shape}")
    dtype = checked_dtype("eye", dtype, device)
    ones = kind._of(*identity_diagonals(grid_of(shape), int(k), dtype, device))
    # No value is zero, so a conversion need not wait to count them.
    is_converted = format in ("csr", "csc", "coo")
    return (kind._of(*ones._lines()) if is_converted else ones).asformat(format)


def eye_array(
    m: int, n: int | None = None, *, k: int = 0, dtype: Any = float, format: str | None = None
) -> Any:
    """An array of shape `(m, n)` with ones on the diagonal `k`, as DIA unless `format` is given."""
    return _eye(dia_array, m, n, k, dtype, format)


def eye(
    m: int, n: int | None = None, k: int = 0, dtype: Any = float, format: str | None = None
) -> Any:
    """`eye_array`, as a matrix."""
    return _eye(dia_matrix, m, n, k, dtype, format)


def identity(n: int, dtype: Any = "d", format: str | None = None) -> Any:
    """The identity matrix of order `n`."""
    return _eye(dia_matrix, n, n, 0, dtype, format)


def _diagonals_dtype(diagonals: list[Array], dtype: Any) -> DType:
    device = diagonals[0].device
    if dtype is not None and dtype is not _FLOATING:
        return checked_dtype("diags", dtype, device)
    own = promote(device, *[x.dtype for x in diagonals])
    if dtype is None:
        return checked_dtype("diags", own, device)
    floats = [x.dtype if x.dtype.kind in "fc" else FLOAT64 for x in diagonals]
    return promote(device, FLOAT32, *floats)


def _diags(kind: type[Sparse], diagonals: Any, offsets: Any, shape: Any, dtype: Any) -> Any:
    op, device = "diags", common_device("diags", *leaves(diagonals))
    offsets = host_values(offsets)
    if not offsets.ndim:
        diagonals = [diagonals]
    lines = [xp.atleast_1d(as_array(op, x, device)) for x in diagonals]
    if len(lines) != offsets.size or not lines or any(x.ndim > 1 for x in lines):
        raise ValueError(f"{op}: there must be one vector or number for each of the offsets")
    if shape is None:
        shape = (len(lines[0]) + abs(int(offsets.flat[0])),) * 2
    height, width = grid = grid_of(checked_shape(op, shape))
    structure = checked_diagonals(op, grid, np.atleast_1d(offsets), device)
    places = structure.offsets.tolist()
    block = len(lines), max(0, min(height + max(places), width))
    checked_size(block)
    data = xp.zeros(block, dtype=_diagonals_dtype(lines, dtype), device=device)
    for row, (line, offset) in enumerate(zip(lines, places, strict=True)):
        start, stop = max(offset, 0), min(height + offset, width)
        if stop < start:
            raise ValueError(f"{op}: offset {offset} is out of bounds for shape {grid}")
        if 1 != len(line) < stop - start:
            raise ValueError(
                f"{op}: the diagonal at {offset} has {len(line)} of {stop - start} values"
            )
        data[row, start:stop] = converted(op, line[: stop - start], data.dtype)
    return kind._of(data, structure)


def diags_array(
    diagonals: Any,
    /,
    *,
    offsets: Any = 0,
    shape: tuple[int, int] | None = None,
    format: str | None = None,
    dtype: Any = _FLOATING,
) -> Any:
    """An array with a vector, or one number, on each diagonal of `offsets`.

    Integers become floats, unless `dtype` is given or is None.

    >>> from xgpu.scipy import sparse
    >>> sparse.diags_array([1, -2], offsets=[1, 0], shape=(2, 3)).toarray().tolist()
    [[-2.0, 1.0, 0.0], [0.0, -2.0, 1.0]]
    """
    return _diags(dia_array, diagonals, offsets, shape, dtype).asformat(format)


def diags(
    diagonals: Any,
    offsets: Any = 0,
    shape: tuple[int, int] | None = None,
    format: str | None = None,
    dtype: Any = _FLOATING,
) -> Any:
    """`diags_array`, as a matrix."""
    return _diags(dia_matrix, diagonals, offsets, shape, dtype).asformat(format)


def spdiags(
    data: Any, diags: Any, m: Any = None, n: int | None = None, format: str | None = None
) -> Any:
    """A matrix whose diagonals are the rows of `data`, aligned by column as DIA stores them."""
    shape = (m, n) if n is not None else (len(data[0]),) * 2 if m is None else m
    return dia_matrix((data, diags), shape=shape).asformat(format)


def _uniform(generator: Any, count: int, dtype: DType) -> Array:
    if dtype.kind in "iu":
        return generator.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, count, dtype=dtype)
    if dtype.kind == "b":
        return xp.ones(count, dtype=dtype)
    parts = generator.random((1 + (dtype.kind == "c"), count), dtype=np.finfo(dtype).dtype)
    return parts[0] + 1j * parts[1] if dtype.kind == "c" else parts[0]


def _random(
    kind: type[Sparse], shape: Any, density: float, dtype: Any, rng: Any, old: Any, sampler: Any
) -> Any:
    op, device = "random", default_device()
    if rng is not None and old is not None:
        raise TypeError(f"{op}: rng and random_state are the same option; give only one")
    if not 0 <= density <= 1:
        raise ValueError(f"{op}: density must be between 0 and 1, not {density}")
    rng, shape = old if rng is None else rng, checked_shape(op, shape, (1, 2))
    count, dtype = round(density * prod(shape)), checked_dtype(op, dtype, device)
    checked_size((count,))
    if isinstance(rng, np.random.Generator | np.random.RandomState):
        # Such a generator is on the host, so the draws are too.
        on_host = sampler and (lambda size: host_values(sampler(size)))
        options = {"density": density, "dtype": dtype, "data_sampler": on_host}
        theirs = scipy.sparse.random_array(shape, rng=rng, **options)
        data, entries = from_scipy(theirs)._stored()
        return kind._of(data, entries, ndim=len(shape))
    generator = xp.random.default_rng(xp.random._shared._generator if rng is None else rng)
    places, width = generator.choice(prod(shape), count, replace=False), max(shape[-1], 1)
    entries = Coordinates(
        grid_of(shape), (places // width).astype(INT32), (places % width).astype(INT32)
    )
    if sampler is None:
        return kind._of(_uniform(generator, count, dtype), entries, ndim=len(shape))
    result = kind._of(as_array(op, sampler(count), device).astype(dtype), entries, ndim=len(shape))
    result._stored()
    return result


def random_array(
    shape: tuple[int, ...],
    *,
    density: float = 0.01,
    format: str | None = "coo",
    dtype: Any = None,
    rng: Any = None,
    data_sampler: Any = None,
    random_state: Any = None,
) -> Any:
    """An array with values at a share `density` of its places, which are chosen at random.

    The values are uniform, unless `data_sampler(size=count)` gives them. A seed, or a generator of
    xgpu, draws on the device. Only one of NumPy's generators gives SciPy's values.
    """
    sampler = data_sampler and (lambda count: data_sampler(size=count))
    return _random(coo_array, shape, density, dtype, rng, random_state, sampler).asformat(format)


def random(
    m: int,
    n: int | None,
    density: float = 0.01,
    format: str | None = "coo",
    dtype: Any = None,
    rng: Any = None,
    data_rvs: Any = None,
    *,
    random_state: Any = None,
) -> Any:
    """`random_array`, as a matrix of shape `(m, n)`. `data_rvs(count)` may give the values."""
    shape = int(m), int(m if n is None else n)
    return _random(coo_matrix, shape, density, dtype, rng, random_state, data_rvs).asformat(format)


def rand(
    m: int,
    n: int,
    density: float = 0.01,
    format: str | None = "coo",
    dtype: Any = None,
    rng: Any = None,
    *,
    random_state: Any = None,
) -> Any:
    """`random`, with uniform values."""
    return random(m, n, density, format, dtype, rng, random_state=random_state)


def save_npz(file: Any, matrix: Any, compressed: bool = True) -> None:
    """Writes a matrix to a file in SciPy's format."""
    scipy.sparse.save_npz(file, matrix.get() if isinstance(matrix, Sparse) else matrix, compressed)


def load_npz(file: Any) -> Any:
    """The matrix in a file of SciPy's format, on the default device. BSR becomes CSR."""
    return from_scipy(scipy.sparse.load_npz(file))
