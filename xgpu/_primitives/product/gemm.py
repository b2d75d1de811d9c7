"""Matrix products: picks among a register-tiled kernel, one for small matrices, and a reduction."""

from collections.abc import Hashable
from math import prod
from typing import Any, NamedTuple

import numpy as np

from xgpu._compiler import splitting
from xgpu._compiler.draft import THREADS, Parameter
from xgpu._compiler.expression import Node, call, cast
from xgpu._compiler.launch import launch, reads, writes
from xgpu._compiler.sweeps import assign, copy
from xgpu._compiler.view import View, ceil_div, collapse, common_shape, next_power_of_two
from xgpu._primitives.elementwise.maps import convert
from xgpu._primitives.product import ozaki
from xgpu._primitives.product.endings import ends_of
from xgpu._primitives.reduce.folds import reduce
from xgpu._runtime.adapters import compiles_slowly, emulates, is_amd, unrolls_well
from xgpu._runtime.dtypes import BOOL, COMPLEX128, NAMES, UINT32, DType, NDArray
from xgpu._runtime.errors import Refused

# Matrices this small cannot fill a tile, and are multiplied straight from the cache.
SMALL_SIDE = 16
_SMALL_DEPTH = 64
# A side this short leaves a tile mostly empty.
_THIN = 8
_SHORT, _DEEP = 1024, 4096
_TALL, _NARROW = 256, 32
# A left factor of this many elements takes longer than a dispatch that copies the right one.
_REPAYS_COPY = 1 << 18
# A side this short is within any tile.
_ONE_TILE = 64
# The columns that 32 neighbouring threads take.
_LONG_ROW = 128
# Workgroups that keep a large GPU busy; with fewer tiles, the inner dimension is split.
TARGET_GROUPS = 256
_MIN_SPLIT_DEPTH = 256
# Bounds a thread's loop, and the rounding error of its running sums.
_MAX_SPLIT_DEPTH = 16384
# AMD's compiler spills registers when a thread fetches more of complex128.
_MAX_AMD_QUADS = 4


class Tiling(NamedTuple):
    """A workgroup is `down` x `across` threads, each with `rows` x `columns` results."""

    down: int
    across: int
    rows: int
    columns: int
    depth: int
    """The slab of the inner dimension that workgroup memory holds at once."""
    buffers: int = 1

    @property
    def threads(self) -> int:
        return self.down * self.across

    @property
    def height(self) -> int:
        return self.down * self.rows

    @property
    def width(self) -> int:
        return self.across * self.columns

    @property
    def fetched_quads(self) -> float:
        """What each thread holds of the next slab, while this one is multiplied."""
        return self.depth * (self.height + self.width) / (4 * self.threads)

    def shared_bytes(self, dtype: DType) -> int:
        return self.buffers * self.depth * (self.height + self.width + 8) * max(4, dtype.itemsize)


def product_size(a: Any, b: Any, *_: Any) -> int:
    """The most elements in an operand of `matmul`, or in its result."""
    if len(a.shape) < 2 or len(b.shape) < 2:
        return max(a.size, b.size)
    batch = prod(common_shape(a.shape[:-2], b.shape[:-2]))
    return batch * max(a.shape[-2] * b.shape[-1], prod(a.shape[-2:]), prod(b.shape[-2:]))


def host_product(a: NDArray, b: NDArray, dtype: DType) -> NDArray:
    return np.matmul(a, b, dtype=dtype)


def _factor(x: View, dtype: DType, side: int, other_side: int) -> View:
    """`x` in a dtype; or as it is, if the kernel reads it just once and can widen it meanwhile."""
    if x.dtype == dtype:
        return x
    is_narrower = dtype.kind == "f" and x.dtype.kind in "iuf" and x.dtype.itemsize < dtype.itemsize
    is_thin = 1 < other_side <= _ONE_TILE and side > 1
    return (
        x if is_narrower and is_thin and not emulates(x.target.info, dtype) else convert(x, dtype)
    )


def product(a: View, b: View, dtype: DType) -> View:
    """`matmul` in a dtype. A vector on the left is a row, and on the right a column."""
    left, right = a.expand(0) if a.ndim == 1 else a, b.expand(1) if b.ndim == 1 else b
    m, n = left.shape[-2], right.shape[-1]
    out = matmul(_factor(left, dtype, m, n), _factor(right, dtype, n, m), dtype)
    if a.ndim == 1:
        out = out.select(-2, 0)
    return out.select(-1, 0) if b.ndim == 1 else out


def matmul(a: View, b: View, dtype: DType | None = None) -> View:
    """The product of (..., m, k) and (..., k, n) views, with broadcast batches.

    They have one dtype, except as `_factor` leaves them for a `dtype`.
    """
    dtype = a.dtype if dtype is None else dtype
    batch = common_shape(a.shape[:-2], b.shape[:-2]) if a.ndim + b.ndim > 4 else ()
    m, n = a.shape[-2], b.shape[-1]
    if m == 1 or n == 1:
        return _by_reduction(a.broadcast_to((*batch, *a.shape[-2:])), b, dtype)
    out = View.empty(a.target, (*batch, m, n), dtype)
    gemm(a, b, out)
    return out


def gemm(a: View, b: View, out: View, alpha: Any = None, *, upper: bool = False) -> None:
    """`out = a @ b`, or with `alpha`, `out += alpha * (a @ b)`.

    The views share a dtype and may have any strides. They may share storage, if `out` overlaps
    neither factor. With `upper`, what `out` then holds below its diagonal is arbitrary.
    """
    if 0 in out.shape:
        return
    batch, (m, n), k = out.shape[:-2], out.shape[-2:], a.shape[-1]
    a, b = a.broadcast_to((*batch, m, k)), b.broadcast_to((*batch, k, n))
    alpha = None if alpha is None else out.dtype.type(alpha)
    if m == 1 or n == 1 or k == 0:
        _finish(out, _by_reduction(a, b, out.dtype), alpha)
        return
    try:
        if emulates(out.target.info, out.dtype):
            _in_software(a, b, out, alpha)
        elif _is_small(out, k) or _is_tall_and_narrow(a, out):
            _small_matrices(a, _in_quads(b) if m * k >= _REPAYS_COPY else b, out, alpha)
        elif _is_thin_and_deep(a, b):
            _thin_and_deep(a, b, out, alpha)
        elif _is_thin_and_deep(b.mT, a.mT):
            _thin_and_deep(b.mT, a.mT, out.mT, alpha)
        elif out.dtype == BOOL:
            # Workgroup memory cannot hold bool, so the true terms are counted.
            _finish(out, cast(matmul(copy(a, UINT32), copy(b, UINT32)), BOOL), alpha)
        else:
            _tiled(a, b, out, alpha, upper)
    except Refused as refused:
        _in_halves(refused, a, b, out, alpha)


def _in_halves(refused: Refused, a: View, b: View, out: View, alpha: np.generic | None) -> None:
    """For operands that span more buffers than a kernel can bind."""
    shape = (*a.shape, b.shape[-1])
    spread = [v.broadcast_to(shape) for v in (a.expand(-1), b.expand(-3), out.expand(-2))]
    axis, halves = splitting.halves(refused, shape, spread)
    for start, stop in halves:
        left, right, part = (view.slice(axis, start, stop) for view in spread)
        gemm(left.select(-1, 0), right.select(-3, 0), part.select(-2, 0), alpha)
        if axis == len(shape) - 2 and alpha is None:
            alpha = out.dtype.type(1)


def _finish(out: View, terms: Node, alpha: np.generic | None) -> None:
    assign(out, terms if alpha is None else call("mad", alpha, terms, out))


def _by_reduction(a: View, b: View, dtype: DType) -> View:
    """A matrix-vector product is bound by reading the matrix, as a reduction is."""
    shape = (*a.shape, b.shape[-1])
    left, right = a.expand(-1), b.expand(-3)
    matrix = (left if b.shape[-1] == 1 else right).broadcast_to(shape)
    terms = call("multiply", cast(left, dtype), cast(right, dtype))
    return reduce(a.target, "add", terms, shape, (len(shape) - 2,), matrix.strides)


def product_interface(
    a: View, b: View, out: View, alpha: np.generic | None
) -> tuple[dict[str, Hashable], dict[str, Parameter]]:
    """The constants and parameters that wgsl/product/batch.wgsl needs."""
    batch, batch_strides = collapse(out.shape[:-2], [v.strides[:-2] for v in (a, b, out)])
    constants: dict[str, Hashable] = {
        "T": NAMES[out.dtype],
        "A": NAMES[a.dtype],
        "B": NAMES[b.dtype],
        "batch_rank": len(batch),
        "accumulates": alpha is not None,
        "wide_out": _is_wide(out, -1),
    }
    parameters: dict[str, Parameter] = {
        "m": out.shape[-2],
        "n": out.shape[-1],
        "k": a.shape[-1],
        "batch_extent": batch[1:],
    }
    for name, view, strides in zip(("a", "b", "out"), (a, b, out), batch_strides, strict=True):
        parameters[f"{name}_batch"] = strides
        parameters[f"{name}_row"], parameters[f"{name}_column"] = view.strides[-2:]
    return constants, parameters


def _is_wide(view: View, axis: int) -> bool:
    """Whether every run of four along `axis` is one aligned access."""
    others = [s for s, n in zip(view.strides, view.shape, strict=True) if n > 1 and s % 4]
    return view.strides[axis] == 1 and others == [1] and view.offset % 4 == 0


def _in_quads(b: View) -> View:
    """A matrix whose rows load four at a time: itself, or a copy, as for a transposed one."""
    if _is_wide(b, -1):
        return b
    n = b.shape[-1]
    padded = View.empty(b.target, (*b.shape[:-1], 4 * ceil_div(n, 4)), b.dtype).slice(-1, 0, n)
    assign(padded, b)
    return padded


def _is_small(out: View, k: int) -> bool:
    """Whether matrices cannot fill a tile; or, with one-word elements, leave much of it empty."""
    m, n = out.shape[-2:]
    side = max(m, n)
    sparse = out.dtype.itemsize <= 4 and side <= 48 and m * n < 0.6 * next_power_of_two(side) ** 2
    return k <= _SMALL_DEPTH and (side <= SMALL_SIDE or sparse)


def _is_tall_and_narrow(a: View, out: View) -> bool:
    """Whether many short rows meet a small matrix, which stays in the cache."""
    (m, n), k = out.shape[-2:], a.shape[-1]
    is_by_rows = a.strides[-1] == out.strides[-1] == 1 and out.dtype.itemsize == 4
    return is_by_rows and m >= _TALL and max(n, k) <= _NARROW


def _in_software(a: View, b: View, out: View, alpha: np.generic | None) -> None:
    if not ozaki.repays(a, b):
        _finish(out, _dots(a, b), alpha)
    elif out.size <= ozaki.MAX_RESULTS:
        _finish(out, ozaki.product(a, b, matmul, _dots), alpha)
    else:
        axis = out.shape.index(max(out.shape)) - out.ndim
        for half in (0, out.shape[axis] // 2), (out.shape[axis] // 2, None):
            left = a if axis == -1 else a.slice(axis, *half)
            right = b if axis == -2 else b.slice(axis, *half)
            gemm(left, right, out.slice(axis, *half), alpha)


def _dots(a: View, b: View, known: View | None = None) -> View:
    """A thread to each result, or to each split of one if there are few. Known ones give zero."""
    shape, k = (*a.shape[:-1], b.shape[-1]), a.shape[-1]
    wanted = min(TARGET_GROUPS * THREADS // prod(shape), k // _SMALL_DEPTH)
    chunk = ceil_div(k, max(wanted, ceil_div(k, _MAX_SPLIT_DEPTH)))
    partials = View.empty(a.target, (ceil_div(k, chunk), *shape), a.dtype)
    first = partials.select(0, 0)
    constants, parameters = product_interface(a, b, first, None)
    mask = {} if known is None else {"known": reads(known)}
    launch(
        "product/dots",
        constants | {"masked": known is not None, "wide_out": False},
        {"a": reads(a), "b": reads(b), "out": writes(partials), **mask},
        parameters | {"items": partials.size, "results": first.size, "chunk": chunk},
        groups=ceil_div(partials.size, THREADS),
        cost=first.nbytes * k,
        trusted=True,
    )
    return first if chunk == k else reduce(a.target, "add", partials, partials.shape, (0,))


def _is_thin_and_deep(a: View, b: View) -> bool:
    (m, k), n = a.shape[-2:], b.shape[-1]
    return m <= _THIN and n >= 4 * _THIN and k >= _DEEP and b.strides[-1] == 1


def _thin_and_deep(a: View, b: View, out: View, alpha: np.generic | None) -> None:
    """A few rows against a tall matrix, which is read once, as many short products."""
    (m, k), n = a.shape[-2:], b.shape[-1]
    depth = min(_SMALL_DEPTH * 4, max(_SMALL_DEPTH, k * n >> 20)) // 4 * 4
    splits = k // depth
    # Short rows of `b` are read in order only if the products are interleaved. Otherwise each
    # takes a run, so that a thread has four steps of both factors in flight.
    in_runs = n >= _LONG_ROW and _is_wide(a, -1) and out.dtype.itemsize <= 4
    between, within = (depth, 1) if in_runs else (1, splits)
    a_step, b_step = a.strides[-1], b.strides[-2]
    left = a.restride(
        (splits, *a.shape[:-1], depth), (between * a_step, *a.strides[:-1], within * a_step)
    )
    right = b.restride(
        (splits, *b.shape[:-2], depth, n), (between * b_step, *b.strides[:-2], within * b_step, 1)
    )
    partials = View.empty(out.target, (splits, *out.shape), out.dtype)
    _small_matrices(left, right, partials, None, m)
    if splits * depth < k:
        rest = a.slice(-1, splits * depth, None), b.slice(-2, splits * depth, None)
        _small_matrices(*rest, partials.select(0, 0), out.dtype.type(1), m)
    _finish(out, reduce(out.target, "add", partials, partials.shape, (0,)), alpha)


def _small_matrices(a: View, b: View, out: View, alpha: np.generic | None, rows: int = 0) -> None:
    constants, parameters = product_interface(a, b, out, alpha)
    wide_a, wide_b = _is_wide(a, -1) and a.shape[-1] % 4 == 0, _is_wide(b, -1)
    quads = ceil_div(out.shape[-1], 4)
    rows = rows or (4 if out.shape[-2] >= SMALL_SIDE and out.dtype.itemsize <= 4 else 1)
    bands = ceil_div(out.shape[-2], rows)
    items = prod(out.shape[:-2]) * bands * quads
    launch(
        "product/small",
        constants | {"wide_a": wide_a, "wide_b": wide_b, "rows": rows},
        {
            "a": reads(a, wide=wide_a),
            "b": reads(b, wide=wide_b),
            "out": writes(out, wide=_is_wide(out, -1)),
        },
        parameters | {"quads": quads, "bands": bands, "items": items},
        scalars=None if alpha is None else {"alpha": alpha},
        groups=ceil_div(items, THREADS),
        trusted=True,
        ends=ends_of(out) if alpha is None and rows <= 4 else None,
    )


def _fills_once(groups: int) -> bool:
    """Whether so many full workgroups are about one to each multiprocessor of a large GPU."""
    return 3 * TARGET_GROUPS // 8 < groups <= TARGET_GROUPS // 2


def choose_tiling(out: View, k: int) -> Tiling:
    """The largest tile that the result fills, and that leaves enough workgroups."""
    (m, n), batch, dtype = out.shape[-2:], prod(out.shape[:-2]), out.dtype
    large_tiles = batch * ceil_div(m, 128) * ceil_div(n, 128)
    enough = large_tiles * max(1, k // _MIN_SPLIT_DEPTH) >= TARGET_GROUPS // 2
    # 64 accumulators fit the registers only when each is one or two words.
    # FXC takes many seconds on 64 that are two.
    per_thread = (
        8
        if enough and dtype.itemsize <= (4 if compiles_slowly(out.target.info, out.dtype) else 8)
        else 4
    )

    def side(extent: int) -> tuple[int, int]:
        if extent <= 64:
            return (4 if extent <= 16 else 8 if extent <= 32 else 16), 4
        return (ceil_div(extent, 8) if per_thread == 8 and extent < 128 else 16), per_thread

    (down, rows), (across, columns) = side(m), side(n)
    if n <= _THIN:
        across = 2
    # Halving the tiles fills the GPU as well as splitting a short product, and adds no pass.
    if (across, columns) == (16, 8) and k <= _SHORT and _fills_once(2 * large_tiles):
        columns = 4
    # A narrow result needs few threads across, so more go along its long side.
    if across <= 8 and m >= 256:
        down, rows = 128 // across, 4
    elif down <= 8 and n >= 256:
        across, columns = 128 // down, 4
    # A second buffer lets fewer workgroups run at once. That is a loss for thin products, for small
    # matrices, and for a single tile that is cut to fit.
    fitted = 64 < m < 128 and 64 < n < 128
    buffers = 1 if n <= _THIN or max(m, n, k) <= 32 or fitted else 2
    return within_limits(Tiling(down, across, rows, columns, 16, buffers), out)


def within_limits(tiling: Tiling, out: View) -> Tiling:
    """The same tile, with no more of a slab than the adapter can hold and compile."""
    dtype = out.dtype
    if compiles_slowly(out.target.info, out.dtype):
        # Fetching half the slab takes half the code.
        tiling = tiling._replace(depth=8)
    if tiling.shared_bytes(dtype) > out.target.info.max_workgroup_bytes:
        tiling = tiling._replace(depth=8)
    if dtype == COMPLEX128 and is_amd(out.target.info):
        while tiling.fetched_quads > _MAX_AMD_QUADS:
            tiling = tiling._replace(depth=tiling.depth // 2)
    if tiling.shared_bytes(dtype) > out.target.info.max_workgroup_bytes:
        tiling = tiling._replace(buffers=1)
    while tiling.shared_bytes(dtype) > out.target.info.max_workgroup_bytes:
        tiling = tiling._replace(depth=tiling.depth // 2)
    return tiling


def tile_grid(tiling: Tiling, batch: int, m: int, n: int, k: int) -> tuple[dict[str, int], int]:
    """The parameters that place the tiles, and into how many splits the inner dimension is cut."""
    down, across = ceil_div(m, tiling.height), ceil_div(n, tiling.width)
    tiles = batch * down * across
    wanted = TARGET_GROUPS * max(1, THREADS // tiling.threads) // tiles
    if k <= _SHORT and tiling.threads == THREADS and _fills_once(tiles):
        wanted = 1
    splits = max(1, min(wanted, k // _MIN_SPLIT_DEPTH), ceil_div(k, _MAX_SPLIT_DEPTH))
    chunk = ceil_div(ceil_div(k, splits), tiling.depth) * tiling.depth
    grid = {"tiles_down": down, "tiles_across": across, "tiles": tiles, "chunk": chunk}
    return grid | {"split_stride": batch * m * n}, ceil_div(k, chunk)


def tile_constants(tiling: Tiling, a: View, dtype: DType) -> dict[str, Hashable]:
    """What wgsl/product/gemm.wgsl needs to know of the tiles and of the left factor."""
    return {
        **tiling._asdict(),
        # Unrolled, a software adapter or FXC would take seconds to compile it.
        "unrolled": unrolls_well(a.target.info, dtype) and dtype.kind in "fc",
        "planes": ceil_div(dtype.itemsize, 4),
        "wide_a": _is_wide(a, -2),
        "a_along_k": abs(a.strides[-1]) < abs(a.strides[-2]),
    }


def _tiled(a: View, b: View, out: View, alpha: np.generic | None, upper: bool = False) -> None:
    (m, n), k = out.shape[-2:], a.shape[-1]
    tiling = choose_tiling(out, k)
    grid, splits = tile_grid(tiling, prod(out.shape[:-2]), m, n, k)
    partials = View.empty(out.target, (splits, *out.shape), out.dtype) if splits > 1 else None
    sums, scale = (out, alpha) if partials is None else (partials.select(0, 0), None)
    constants, parameters = product_interface(a, b, sums, scale)
    wide_out = _is_wide(sums, -1) and (partials is None or out.size % 4 == 0)
    wide_a, wide_b = _is_wide(a, -2), _is_wide(b, -1)
    launch(
        "product/gemm",
        {
            **constants,
            **tile_constants(tiling, a, out.dtype),
            "windowed": False,
            "wide_out": wide_out,
            "wide_b": wide_b,
            "b_along_k": abs(b.strides[-2]) < abs(b.strides[-1]),
        },
        {
            "a": reads(a, wide=wide_a),
            "b": reads(b, wide=wide_b),
            "out": writes(partials or out, wide=wide_out),
        },
        {**parameters, **grid, "upper": int(upper)},
        scalars=None if scale is None else {"alpha": scale},
        groups=grid["tiles"] * splits,
        threads=tiling.threads,
        cost=a.nbytes + b.nbytes + out.nbytes + out.nbytes * k // 20,
        trusted=True,
        ends=ends_of(out) if partials is None and alpha is None and not upper else None,
    )
    if partials is not None:
        _finish(out, reduce(out.target, "add", partials, partials.shape, (0,)), alpha)
