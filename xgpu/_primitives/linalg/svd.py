"""The SVD of matrices of any shape: QR makes a tall one square, and a wide one is transposed."""

from xgpu._compiler.expression import call, compare, pick
from xgpu._compiler.sweeps import assign, stored
from xgpu._compiler.view import View
from xgpu._engine.composites import read_item
from xgpu._engine.primitive import primitive
from xgpu._primitives.linalg.jacobi import diagonalize
from xgpu._primitives.linalg.scaling import matrix_exponents, restored, shifted
from xgpu._primitives.linalg.tall import factor_any
from xgpu._primitives.linalg.tridiagonal.eigenpairs import by_reduction
from xgpu._primitives.order.sort import sort_with_indices
from xgpu._primitives.product.gemm import matmul
from xgpu._primitives.reduce.folds import reduce
from xgpu._runtime.dtypes import INT32, real_dtype

# From this order, asking whether a matrix is Hermitian costs little beside the rotations.
_MIN_REDUCED_ORDER = 256
# The ratio of diagonal entries up to which the reduction keeps the digits of small values.
_MAX_GRADING = 1 << 12


def svdvals(a: View) -> View:
    m, n = a.shape[-2:]
    if m == n:
        return _of_square(a, vectors=False)[0]
    scaled, exponents = _scaled(a if m > n else a.mT)
    return _restored(svdvals(factor_any(scaled, False).r), exponents)


def svd(a: View, full: bool) -> tuple[View, View, View]:
    """U, S and Vh."""
    m, n = a.shape[-2:]
    if m < n:
        u, s, vh = svd(a.mT, full)
        return vh.mT, s, u.mT
    if m == n:
        s, u, vh = _of_square(a, vectors=True)
        return u, s, vh
    scaled, exponents = _scaled(a)
    factors = factor_any(scaled, full)
    del scaled
    turn, s, vh = svd(factors.r, full)
    turn, vh = _with_steady_signs(turn, vh)
    if full:
        u = factors.q(True)
        _turn_columns(u.slice(-1, 0, n), turn)
    else:
        u = factors.q_times(turn)
    return u, _restored(s, exponents), vh


def _of_square(a: View, *, vectors: bool) -> tuple[View, ...]:
    """S, and with `vectors` also U and Vh."""
    if a.size and a.shape[-1] >= _MIN_REDUCED_ORDER and read_item(_is_plainly_hermitian(a)):
        return _from_eigenpairs(*by_reduction(a, vectors))
    return diagonalize(a, hermitian=False, vectors=vectors)


@primitive()
def _is_plainly_hermitian(a: View) -> View:
    """Whether all the matrices are Hermitian, and not so graded that only rotations would do."""
    real = real_dtype(a.dtype)
    sizes = [call("abs", a.diagonal().expand(axis), dtype=real) for axis in (-1, -2)]
    is_even = compare("less", call("multiply", sizes[0], real.type(1 / _MAX_GRADING)), sizes[1])
    is_mirrored = compare("equal", a, call("conj", a.mT) if a.dtype.kind == "c" else a.mT)
    holds = call("logical_and", is_even, is_mirrored)
    return reduce(a.target, "logical_and", holds, a.shape, tuple(range(a.ndim)), a.strides)


@primitive()
def _from_eigenpairs(values: View, vectors: View | None = None) -> tuple[View, ...]:
    target = values.target
    sizes = stored(target, call("abs", values), values.shape)
    s, order = sort_with_indices(sizes, descending=True, dtype=INT32)
    if vectors is None:
        return (s,)
    u = stored(target, pick(vectors.expand(-2), order.expand(-2)), vectors.shape)
    flips = stored(target, compare("signbit", pick(values.expand(-2), order)), order.shape)
    v = call("where", flips.expand(-2), call("negative", u), u)
    return s, u, stored(target, call("conj", v) if u.dtype.kind == "c" else v, u.shape).mT


@primitive()
def _with_steady_signs(turn: View, vh: View) -> tuple[View, View]:
    """Each left vector keeps the sign of its column of Q.

    Otherwise, where the rank is low, rounding errors in R would choose the signs of all.
    """
    diagonal = turn.diagonal()

    def signed(x: View, signs: View) -> View:
        flips = compare("signbit", call("real", signs, dtype=real_dtype(x.dtype)))
        return stored(x.target, call("where", flips, call("negative", x), x), x.shape)

    return signed(turn, diagonal.expand(-2)), signed(vh, diagonal.expand(-1))


@primitive(writes=1)
def _turn_columns(u: View, turn: View) -> None:
    assign(u, matmul(u, turn))


@primitive()
def _scaled(a: View) -> tuple[View, View]:
    """Each matrix over a power of two, so that its R stays in range; and the exponents."""
    exponents = matrix_exponents(a, a)
    inverse = call("negative", exponents.expand(-1).expand(-1))
    return stored(a.target, shifted(a, inverse), a.shape), exponents


@primitive()
def _restored(s: View, exponents: View) -> View:
    return stored(s.target, restored(s, exponents.expand(-1)), s.shape)
