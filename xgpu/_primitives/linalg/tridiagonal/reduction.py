"""Householder reduction of Hermitian matrices to real tridiagonal form, and the way back."""

from typing import NamedTuple

from xgpu._compiler.draft import THREADS
from xgpu._compiler.expression import call
from xgpu._compiler.launch import writes
from xgpu._compiler.sweeps import assign, full, reshape, stored
from xgpu._compiler.view import View, ceil_div
from xgpu._engine.primitive import primitive
from xgpu._primitives.linalg.batches import block, launch_linalg
from xgpu._primitives.linalg.reflectors import negligible
from xgpu._primitives.linalg.triangular import BLOCK, solve_triangular, subtract_product
from xgpu._primitives.linalg.tridiagonal.merges import ORDER_STEP
from xgpu._primitives.product.gemm import matmul
from xgpu._primitives.reduce.folds import reduce
from xgpu._runtime.adapters import compiles_slowly

# The device starts on one call while the next is planned.
_COLUMNS_PER_CALL = 256
_FEW_THREADS = 64


class Strip(NamedTuple):
    """A workgroup takes `rows` rows, and each of its threads `span` columns at a time."""

    rows: int
    span: int
    threads: int


def choose_strip(work: View) -> Strip:
    info, dtype = work.target.info, work.dtype
    if compiles_slowly(info, dtype):
        return Strip(2, 1, _FEW_THREADS)
    span = 4 if dtype.itemsize == 4 else 1
    rows = 8 if dtype.itemsize <= 8 else 4
    fits = (rows + 2 * span) * THREADS * dtype.itemsize <= info.max_workgroup_bytes
    return Strip(rows, span, THREADS if fits and work.shape[-1] > 128 * span else _FEW_THREADS)


def _block_rows(order: int) -> int:
    """The reflectors are applied in as few blocks of one size as a substitution allows."""
    return 4 * ceil_div(order, 4 * ceil_div(order, BLOCK))


def reflector_rows(order: int) -> int:
    return ceil_div(order, _block_rows(order)) * _block_rows(order)


def tridiagonalize(work: View, n: int) -> tuple[View, View]:
    """The bands and the reflectors of scaled matrices of order `n`, which are padded with zeros.

    `work` is overwritten. The bands are (batch, 3, order): the diagonal, the subdiagonal and the
    taus. Row i of the reflectors is the v that starts at index i.
    """
    bands, reflectors, products = _start(work)
    for first in range(0, n, _COLUMNS_PER_CALL):
        _reduce_columns(work, bands, reflectors, products, n, first)
    return bands, reflectors


@primitive()
def _start(work: View) -> tuple[View, ...]:
    batch, order, _ = work.shape
    heights = 3, reflector_rows(order), 2
    return tuple(full(work.target, (batch, height, order), 0, work.dtype) for height in heights)


@primitive(writes=4)
def _reduce_columns(
    work: View, bands: View, reflectors: View, products: View, n: int, first: int
) -> None:
    (batch, order, _), strip = work.shape, choose_strip(work)
    constants = {"rows": strip.rows, "span": strip.span, "negligible": negligible(work.dtype)}
    operands = {
        "work": writes(work, wide=strip.span > 1),
        "reflectors": writes(reflectors, wide=strip.span > 1),
        "products": writes(products, wide=strip.span > 1),
        "bands": writes(bands),
    }
    sizes = {"n": n, "order": order, "reflectors_batch": reflectors.strides[0]}
    for step in range(first, min(n, first + _COLUMNS_PER_CALL)):
        strips = ceil_div(n, strip.rows) - step // strip.rows
        launch_linalg(
            "tridiagonal/column",
            work.dtype,
            constants,
            operands,
            sizes | {"step": step, "strips": strips},
            groups=batch * strips,
            threads=strip.threads,
            cost=3 * batch * (n - step) * (n - step + strip.threads) * work.dtype.itemsize,
        )


@primitive(writes=1)
def transform_back(vectors: View, bands: View, reflectors: View) -> None:
    """Turn the (batch, order, k) vectors of the tridiagonal form into those of the matrices.

    A block of reflectors V is I - V W, where (I + tau * triu(V^H V, 1)) W = tau * V^H.
    """
    target, (batch, height, order) = vectors.target, reflectors.shape
    taus = full(target, (batch, height, 1), 0, vectors.dtype)
    assign(taus.slice(1, 0, order), bands.select(1, 2).expand(-1))
    weighted = stored(target, call("multiply", taus, call("conj", reflectors)), reflectors.shape)
    size = _block_rows(order)
    firsts = range(0, height, size)
    blocks = [
        [
            block(x, (first, first + size), (first - first % ORDER_STEP, None))
            for x in (reflectors, weighted)
        ]
        for first in firsts
    ]
    overlaps = View.empty(target, (batch, height, size), vectors.dtype)
    for first, (v, w) in zip(firsts, blocks, strict=True):
        assign(overlaps.slice(1, first, first + size), _overlaps(w, v))
    triangles, sides = (
        reshape(x, (batch * len(firsts), size, x.shape[-1])) for x in (overlaps, weighted)
    )
    solve_triangular(triangles, sides, lower=False, unit=True)
    for v, w in reversed(blocks):
        rows = vectors.slice(1, order - v.shape[-1], None)
        subtract_product(rows, v.mT, matmul(w, rows))


def _overlaps(a: View, b: View) -> View:
    """`a @ b.mT`, as a sum of short products.

    If a matrix's entries are equal, so are its reflectors'. The roundings of one long sum
    would then all go one way, and cost the vectors their orthogonality.
    """
    batch, rows, columns = a.shape
    shape = batch, columns // ORDER_STEP, rows, ORDER_STEP
    a, b = (x.restride(shape, (x.strides[0], ORDER_STEP, x.strides[1], 1)) for x in (a, b))
    parts = matmul(a, b.mT)
    return reduce(a.target, "add", parts, parts.shape, (1,))
