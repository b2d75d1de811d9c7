"""The eigenpairs of Hermitian matrices: scaling and ordering around the tridiagonal solver."""

import numpy as np

from xgpu._compiler.expression import Node, call, cast, compare, coordinate, pick
from xgpu._compiler.sweeps import assign, copy, full, reshape, stored
from xgpu._compiler.view import View, ceil_div
from xgpu._engine.primitive import primitive
from xgpu._primitives.linalg.batches import as_batch, block, in_parts
from xgpu._primitives.linalg.reflectors import HEADROOM
from xgpu._primitives.linalg.scaling import matrix_exponents, restored, shifted
from xgpu._primitives.linalg.tridiagonal import reduction
from xgpu._primitives.linalg.tridiagonal.merges import ORDER_STEP, diagonalize_bands
from xgpu._primitives.order.sort import sort_with_indices
from xgpu._primitives.product.gemm import matmul
from xgpu._primitives.reduce.folds import reduce
from xgpu._runtime.dtypes import INT32, DType, Shape, real_dtype


def by_reduction(a: View, vectors: bool) -> tuple[View, ...]:
    """The ascending eigenvalues of (..., n, n) matrices, and with `vectors` also those.

    Only the lower triangles are read. A matrix that is not finite gives NaN.
    """
    n, order = a.shape[-1], _padded_order(a)

    def solve(part: View) -> tuple[View, ...]:
        work, scaled, exponents, sources = _prepared(part)
        bands, reflectors = reduction.tridiagonalize(work, n)
        del work
        estimates, columns = _ascending(*diagonalize_bands(bands), n, part.dtype)
        reduction.transform_back(columns, bands, reflectors)
        values = _refined(scaled, estimates, columns, exponents, part.shape)
        if not vectors:
            return (values,)
        return values, _restored_rows(columns, sources, exponents, part.shape)

    return in_parts(solve, a, growth=ceil_div(reduction.reflector_rows(order) * order, n * n))


def _padded_order(a: View) -> int:
    return ceil_div(a.shape[-1], ORDER_STEP) * ORDER_STEP


@primitive()
def _prepared(given: View) -> tuple[View, View, View, View]:
    """The scaled and padded matrices, twice; the exponent of each; and where their rows came from.

    The largest diagonal entries go first, so that the rounding errors in a graded matrix are graded
    too. A matrix that is not finite becomes zeros.
    """
    a = as_batch(given)
    target, (batch, n, _), real = a.target, a.shape, real_dtype(a.dtype)
    zero, row, column = a.dtype.type(0), coordinate(-2), coordinate(-1)
    lower = call("where", compare("less", row, column), zero, _hermitian(a, row, column))
    exponents = matrix_exponents(lower, a)
    diagonal = stored(target, call("abs", call("real", a.diagonal(), dtype=real)), (batch, n))
    sources = sort_with_indices(diagonal, descending=True, dtype=INT32)[1]

    order = _padded_order(a)
    work = View.empty(target, (batch, order, order), a.dtype)
    place = sources.expand(-1), sources.expand(-2)
    below = pick(a.expand(1).expand(1), call("maximum", *place), call("minimum", *place))
    own = exponents.expand(-1).expand(-1)
    lift = call("subtract", np.int32(HEADROOM[real.itemsize]), own)
    scaled = shifted(_hermitian(below, *place), lift)
    assign(work, zero)
    assign(block(work, (0, n), (0, n)), call("where", _is_finite(own, real), scaled, zero))
    return work, copy(work), exponents, sources


def _hermitian(below: Node, row: Node, column: Node) -> Node:
    """An entry, from the one at or opposite it in the lower triangle."""
    if below.dtype.kind != "c":
        return below
    real = cast(call("real", below, dtype=real_dtype(below.dtype)), below.dtype)
    mirrored = call("where", compare("less", row, column), call("conj", below), below)
    return call("where", compare("equal", row, column), real, mirrored)


def _is_finite(exponents: View, dtype: DType) -> Node:
    return compare("less", exponents, np.int32(np.finfo(dtype).maxexp))


def _or_nan(x: Node, exponents: View) -> Node:
    return call("where", _is_finite(exponents, x.dtype), x, x.dtype.type(np.nan))


@primitive()
def _ascending(values: View, vectors: View, n: int, dtype: DType) -> tuple[View, View]:
    """The first n values in order, and their columns, with zeros for the padding."""
    values, ranking = sort_with_indices(values.slice(1, 0, n), dtype=INT32)
    out = full(vectors.target, vectors.shape, 0, dtype)
    assign(out.slice(2, 0, n), cast(pick(vectors.expand(2), ranking.expand(1)), dtype))
    return values, out


@primitive()
def _refined(scaled: View, estimates: View, columns: View, exponents: View, shape: Shape) -> View:
    """The eigenvalues as the caller gets them: the Rayleigh quotients of the vectors.

    That squares the errors of the reduction, which cost a graded matrix's small values some digits.
    """
    target, real = scaled.target, estimates.dtype
    v = columns.slice(2, 0, shape[-1])
    images = matmul(scaled, columns).slice(2, 0, shape[-1])
    residuals = call("subtract", images, call("multiply", v, cast(estimates.expand(1), v.dtype)))
    terms = call("real", call("multiply", call("conj", v), residuals), dtype=real)
    changes = reduce(target, "add", terms, v.shape, (1,))
    # Values change places only if they are closer than their errors, so the vectors stay.
    quotients = stored(target, call("add", estimates, changes), estimates.shape)
    values = sort_with_indices(quotients, dtype=INT32)[0]
    own = exponents.expand(-1)
    drop = call("subtract", own, np.int32(HEADROOM[real.itemsize]))
    unscaled = stored(target, _or_nan(restored(values, drop), own), values.shape)
    return reshape(unscaled, shape[:-1])


@primitive()
def _restored_rows(columns: View, sources: View, exponents: View, shape: Shape) -> View:
    n = shape[-1]
    places = sort_with_indices(sources, dtype=INT32)[1]
    rows = pick(columns.slice(2, 0, n).mT.expand(1), places.expand(-1))
    own = exponents.expand(-1).expand(-1)
    return reshape(stored(columns.target, _or_nan(rows, own), (*sources.shape, n)), shape)
