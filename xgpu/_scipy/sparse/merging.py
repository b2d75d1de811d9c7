"""Two canonical matrices of one shape, entry by entry.

Each entry searches the other matrix's row, which gives its partner and its place in the result.
So there is no sort, and the work is the same however the entries are spread over the rows.
"""

from collections.abc import Callable

import xgpu as xp
from xgpu._api.array import Array
from xgpu._compiler.view import checked_size
from xgpu._scipy.sparse.indices import formula, put, ramp, take_found
from xgpu._scipy.sparse.patterns import Csr, Order, Pattern


def _found(a: Pattern, b: Pattern) -> tuple[Array, Array]:
    """What `locate` gives for the entries of `a` in `b`, and for those of `b` in `a`."""
    checked_size((a.nnz + b.nnz,))
    return b.locate(a.rows, a.indices), a.locate(b.rows, b.indices)


@formula
def _merged(in_b: Array, in_a: Array, *pairs: Array) -> tuple[Array, ...]:
    """Each pair of vectors as one. They have a value for each entry of `a`, and of `b`."""
    device = in_b.device
    first = ramp(in_b.size, device) + xp.where(in_b < 0, ~in_b, in_b)
    second = ramp(in_a.size, device) + xp.where(in_a < 0, ~in_a, in_a + 1)

    def merged(x: Array, y: Array) -> Array:
        both = xp.empty(x.size + y.size, dtype=x.dtype, device=device)
        return put(put(both, x, first), y, second)

    return tuple(map(merged, pairs[::2], pairs[1::2]))


def _interleaved(a: Csr, b: Csr, in_b: Array, in_a: Array) -> Csr:
    """All the entries of both, in order. Of two at one place, the caller must drop the second."""
    data, indices = _merged(in_b, in_a, a.data, b.data, a.pattern.indices, b.pattern.indices)
    indptr = a.pattern.indptr + b.pattern.indptr
    return Csr(data, Pattern(a.pattern.shape, indptr, indices, Order.CANONICAL))


def disjoint_union(a: Csr, b: Csr) -> Csr:
    """For matrices of one dtype that share no place. This takes no wait."""
    return _interleaved(a, b, *_found(a.pattern, b.pattern))


def combined(function: Callable[[Array, Array], Array], a: Csr, b: Csr) -> Csr:
    """A function that is zero where both are, with no zeros stored. This waits for their count."""
    if a.pattern.indices is b.pattern.indices and a.pattern.indptr is b.pattern.indptr:
        return Csr(function(a.data, b.data), a.pattern).without_zeros()
    in_b, in_a = _found(a.pattern, b.pattern)
    first = function(a.data, take_found(b.data, in_b))
    alone = function(xp.zeros_like(b.data, dtype=a.data.dtype), b.data)
    second = xp.where(in_a < 0, alone, alone.dtype.type(0))
    return _interleaved(Csr(first, a.pattern), Csr(second, b.pattern), in_b, in_a).without_zeros()
