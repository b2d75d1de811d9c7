"""Large products in software float64, as exact float32 products: the second Ozaki scheme.

Each row of the left factor and each column of the right is scaled by a power of two and rounded
to whole numbers of up to 60 bits. Their product is taken modulo 20 small moduli, which float32
does exactly, and rebuilt by the Chinese remainder theorem (wgsl/math/residues.wgsl). Only the
first rounding loses anything. One more product, of magnitudes, bounds that loss for each result,
and those for which it is too much are summed term by term.
"""

from collections.abc import Callable

import numpy as np

from xgpu._compiler.expression import Node, call, cast, compare, coordinate
from xgpu._compiler.sweeps import assign, reshape, stored
from xgpu._compiler.view import View, ceil_div
from xgpu._primitives.reduce.folds import reduce
from xgpu._runtime.dtypes import COMPLEX128, FLOAT32, FLOAT64, INT32, UINT8

# Bounds the memory that residues take.
MAX_RESULTS = 1 << 24
_MODULI = 20
# A quarter of the product of the moduli exceeds 2 to this power.
_RANGE_BITS = 129
_MAX_BITS = 60
# Products of residues reach 64 * 64, and float32 holds their sum exactly up to 2^24.
_MAX_DEPTH = 4096
_MIN_ORDER, _MIN_PRODUCTS = 32, 1 << 26
# Moduli share launches while their operands and results have no more elements than this.
_GROUP_ELEMENTS = 1 << 24
_NOT_FINITE = np.int32(2047)

_Matmul = Callable[[View, View], View]
_Dots = Callable[[View, View, View], View]
"""A product term by term, but for the results that a mask says are known."""


def repays(a: View, b: View) -> bool:
    n = b.shape[-1]
    return min(*a.shape[-2:], n) >= _MIN_ORDER and a.size * n >= _MIN_PRODUCTS


def product(a: View, b: View, matmul: _Matmul, dots: _Dots) -> Node:
    """The factors have the same batch axes."""
    if a.dtype != COMPLEX128:
        return _real_product(a, b, matmul, dots)
    shape = (*a.shape[:-1], 2 * b.shape[-1])
    parts = stored(a.target, _real_product(*_as_real(a, b), matmul, dots), shape)
    return reshape(
        View(parts.base, COMPLEX128, (parts.size // 2,), (1,)), (*shape[:-1], b.shape[-1])
    )


def _as_real(a: View, b: View) -> tuple[View, View]:
    """Real factors whose product has the real and imaginary parts of `a @ b` side by side."""
    batch, (k, n) = b.shape[:-2], b.shape[-2:]
    left = View.empty(a.target, (*a.shape, 2), FLOAT64)
    right = View.empty(a.target, (*batch, k, 2, n, 2), FLOAT64)
    for part in range(2):
        assign(left.select(-1, part), a.component(FLOAT64, part))
        assign(right.select(-3, 0).select(-1, part), b.component(FLOAT64, part))
    assign(right.select(-3, 1).select(-1, 0), call("negative", b.component(FLOAT64, 1)))
    assign(right.select(-3, 1).select(-1, 1), b.component(FLOAT64, 0))
    return reshape(left, (*a.shape[:-1], 2 * k)), reshape(right, (*batch, 2 * k, 2 * n))


def _along(operation: str, node: Node, x: View, axis: int) -> View:
    return reduce(x.target, operation, node, x.shape, (x.ndim + axis,), x.strides).expand(axis)


def _real_product(a: View, b: View, matmul: _Matmul, dots: _Dots) -> Node:
    bits = min(_MAX_BITS, (_RANGE_BITS - (a.shape[-1] - 1).bit_length()) // 2)
    row_tops = _along("maximum", call("binade", a, dtype=INT32), a, -1)
    column_tops = _along("maximum", call("binade", b, dtype=INT32), b, -2)
    known = _is_accurate(a, b, row_tops, column_tops, bits, matmul)
    summed = dots(a, b, known)
    units = [call("add", tops, np.int32(_MAX_BITS - bits)) for tops in (row_tops, column_tops)]
    residues = _residues_of_product(a, b, units, matmul)
    power = call("subtract", call("add", row_tops, column_tops), np.int32(2 * (1022 + bits)))
    planes = [residues.select(0, index) for index in range(_MODULI)]
    return call("where", known, call("from_residues", power, *planes, dtype=FLOAT64), summed)


def _is_accurate(
    a: View, b: View, row_tops: View, column_tops: View, bits: int, matmul: _Matmul
) -> View:
    """Where rounding the factors costs at most `k * eps * (|a| @ |b|) / 4`.

    An error of half a unit in each element of one factor is multiplied by those of the other.
    """
    target = a.target
    left = stored(target, call("share", row_tops, a, dtype=FLOAT32), a.shape)
    right = stored(target, call("share", column_tops, b, dtype=FLOAT32), b.shape)
    scale = matmul(left, right)
    exposed = call("add", _along("add", left, left, -1), _along("add", right, right, -2))
    allowed = call("multiply", scale, np.float32(a.shape[-1] * 2.0 ** (bits - 53)))
    close = call("bitwise_or", compare("less_equal", exposed, allowed), compare("iszero", scale))
    finite = compare("less", call("maximum", row_tops, column_tops), _NOT_FINITE)
    return stored(target, call("bitwise_and", close, finite), scale.shape)


def _residues_of_product(a: View, b: View, units: list[Node], matmul: _Matmul) -> View:
    """A plane of bytes for each modulus."""
    shape, k = (*a.shape[:-1], b.shape[-1]), a.shape[-1]
    splits = ceil_div(k, _MAX_DEPTH)
    depth = 4 * ceil_div(k, 4 * splits)
    residues = View.empty(a.target, (_MODULI, *shape), UINT8)
    elements = a.size + b.size + splits * residues.size // _MODULI
    step = ceil_div(_MODULI, ceil_div(_MODULI, max(1, _GROUP_ELEMENTS // elements)))
    for first in range(0, _MODULI, step):
        planes = residues.slice(0, first, first + step)
        moduli = range(first, first + planes.shape[0])
        left = _residues_in_splits(a, units[0], moduli, -1, splits, depth).move_axis(-2, -3)
        sums = matmul(left, _residues_in_splits(b, units[1], moduli, -2, splits, depth))
        total = cast(sums.select(-3, 0), INT32)
        if splits > 1:
            each = call("residue", coordinate(-sums.ndim, first), cast(sums, INT32))
            total = reduce(a.target, "add", each, sums.shape, (sums.ndim - 3,))
        assign(planes, cast(call("residue", coordinate(-planes.ndim, first), total), UINT8))
    return residues


def _residues_in_splits(
    x: View, unit: Node, moduli: range, axis: int, splits: int, depth: int
) -> View:
    """In float32, with a first axis of moduli, and the inner axis filled with zeros and cut up."""
    before, after = (len(moduli), *x.shape[:axis]), x.shape[x.ndim + axis + 1 :]
    out = View.empty(x.target, (*before, splits * depth, *after), FLOAT32)
    residues = call("residue", coordinate(-out.ndim, moduli.start), unit, x, dtype=FLOAT32)
    assign(out.slice(axis, 0, x.shape[axis]), residues)
    assign(out.slice(axis, x.shape[axis], None), np.float32(0))
    return reshape(out, (*before, splits, depth, *after))
