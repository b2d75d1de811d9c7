"""The SVD of matrices of any shape: QR makes a tall one square, and a wide one is transposed."""

from xgpu._compiler.expression import call, compare
from xgpu._compiler.sweeps import assign, stored
from xgpu._compiler.view import View
from xgpu._engine.primitive import primitive
from xgpu._primitives.linalg.jacobi import diagonalize
from xgpu._primitives.linalg.scaling import matrix_exponents, restored, shifted
from xgpu._primitives.linalg.tall import factor_any
from xgpu._primitives.product.gemm import matmul
from xgpu._runtime.dtypes import real_dtype


def svdvals(a: View) -> View:
    m, n = a.shape[-2:]
    if m == n:
        return diagonalize(a, hermitian=False, vectors=False)[0]
    scaled, exponents = _scaled(a if m > n else a.mT)
    return _restored(svdvals(factor_any(scaled, False).r), exponents)


def svd(a: View, full: bool) -> tuple[View, View, View]:
    """U, S and Vh."""
    m, n = a.shape[-2:]
    if m < n:
        u, s, vh = svd(a.mT, full)
        return vh.mT, s, u.mT
    if m == n:
        s, u, vh = diagonalize(a, hermitian=False, vectors=True)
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
