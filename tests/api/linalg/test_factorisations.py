"""LU, Cholesky and what follows. Stability is judged by residuals, in double precision."""

import numpy as np
import pytest
from support import (
    COMPLEXES,
    DEVICE,
    FLOATS,
    LAYOUTS,
    assert_close,
    assert_same,
    narrowed,
    put,
    sample,
)

import xgpu as xp
from xgpu import ext, linalg
from xgpu._api.operands import compute
from xgpu._engine.primitive import primitive
from xgpu._primitives.linalg import lu, triangular
from xgpu._runtime.adapters import compiles_slowly

INEXACT = FLOATS + COMPLEXES
WIDEST = COMPLEXES[-1]
# Each class of order costs shaders, so float32 takes them all and the other dtypes a few.
STACKS = [
    *[("float32", shape) for shape in [(3, 1), (300, 2), (5, 3), (2, 3, 4), (70, 7), (33, 8)]],
    *[("float32", shape) for shape in [(20, 9), (3, 14), (9, 32), (2, 45), (261,)]],
    *[(dtype, (5, 3)) for dtype in INEXACT[1:]],
    # The largest page for one thread, and the smallest for a panel.
    *[(dtype, (35, 4 if dtype == "complex128" else 6)) for dtype in INEXACT[1:]],
    *[(dtype, (35, 5 if dtype == "complex128" else 7)) for dtype in INEXACT[1:]],
    # More than one panel, which is narrower in complex128.
    *[(dtype, (2, 19 if dtype == "complex128" else 37)) for dtype in INEXACT[1:]],
]
# A thread, one panel, and several.
ORDERS = [3, 11, 45]
stacks = pytest.mark.parametrize(("dtype", "shape"), STACKS, ids=str)
devices = pytest.mark.parametrize("device", [DEVICE, "cpu"], ids=["gpu", "cpu"])


def wide(x):
    return np.asarray(x).astype(np.complex128)


def size(x):
    return np.linalg.norm(wide(x), np.inf, (-2, -1))


def square(shape, dtype, seed=0):
    return sample((*shape, shape[-1]), dtype, seed)


def definite(shape, dtype):
    a = square(shape, dtype)
    return (a @ a.conj().mT + np.eye(shape[-1])).astype(dtype)


def conditioned(n, condition):
    """Symmetric and positive definite, with geometrically spaced eigenvalues."""
    q = np.linalg.qr(square((n,), "float64")).Q
    return ((q * np.geomspace(1, 1 / condition, n)) @ q.T).astype("float32")


def assert_solves(a, x, b):
    assert x.dtype == a.dtype
    residual = size(wide(a) @ wide(x) - b) / (size(a) * size(x))
    assert residual.max() <= (2 + a.shape[-1] ** 0.5) * np.finfo(a.dtype).eps


def assert_factors(a, lower):
    assert lower.dtype == a.dtype
    lower = wide(lower)
    np.testing.assert_array_equal(lower, np.tril(lower))
    diagonal = np.linalg.diagonal(lower)
    assert (diagonal.real > 0).all() and not diagonal.imag.any()
    residual = size(lower @ lower.conj().mT - a) / size(a)
    assert residual.max() <= (2 + a.shape[-1] ** 0.5) * np.finfo(a.dtype).eps


@stacks
def test_solve(dtype, shape):
    a, b = square(shape, dtype), sample((*shape, 5), dtype, 1)
    assert_solves(a, linalg.solve(put(a), put(b)), b)


@stacks
def test_inv(dtype, shape):
    a = square(shape, dtype)
    assert_solves(a, linalg.inv(put(a)), np.eye(shape[-1]))


@stacks
def test_determinants(dtype, shape):
    n = shape[-1]
    # Well conditioned, with a determinant of moderate size, and in need of row exchanges.
    a = (np.linalg.qr(square(shape, dtype)).Q * np.linspace(0.5, 1.7, n)).astype(dtype)
    expected = np.linalg.slogdet(a)
    sign, logarithm = linalg.slogdet(put(a))
    determinant = linalg.det(put(a))
    assert (sign.dtype, logarithm.dtype) == (a.dtype, a.real.dtype) and determinant.dtype == a.dtype
    assert_close(sign, expected.sign, 4 * n)
    assert_close(logarithm, expected.logabsdet, 4 * n, 1)
    assert_close(determinant, np.linalg.det(a), 4 * n)


@stacks
def test_cholesky_reads_one_triangle(dtype, shape):
    a = definite(shape, dtype)
    half = np.where(np.tri(shape[-1], dtype=bool), a, np.nan)
    assert_factors(a, linalg.cholesky(put(half)))
    assert_factors(a, np.asarray(linalg.cholesky(put(half.conj().mT), upper=True)).conj().mT)


def test_panels_too_tall_for_the_registers(monkeypatch):
    # At their real size they take thousands of rows. No other test has this shape, or its plan.
    monkeypatch.setattr(lu, "PANEL_BYTES", 16)
    monkeypatch.setattr(lu, "PANEL_THREADS", 256)
    monkeypatch.setattr(lu, "_CACHED_BYTES", 200_000)
    monkeypatch.setattr(triangular, "_MAX_UPDATED_ROWS", 200)
    a, b = square((2, 270), "float32"), sample((2, 270, 5), "float32")
    assert_solves(a, linalg.solve(put(a), put(b)), b)
    assert_same(linalg.slogdet(put(a)).sign, np.linalg.slogdet(a).sign)
    a[1, :, 2] = 0
    with pytest.raises(linalg.LinAlgError, match=r"\(1,\) is singular"):
        linalg.solve(put(a), put(b))


@pytest.mark.parametrize("layout", LAYOUTS[1:])
@pytest.mark.parametrize("n", ORDERS[:2])
def test_layouts_and_untouched_inputs(layout, n):
    a, b = definite((2, 3, n), "float32"), sample((2, 3, n, 2), "float32")
    x, y = put(a, layout), put(b, layout)
    assert_solves(a, linalg.solve(x, y), b)
    assert_factors(a, linalg.cholesky(x))
    assert_same(x, a)
    assert_same(y, b)


@pytest.mark.parametrize("n", ORDERS[:2])
@pytest.mark.parametrize(("left", "right"), [((), (4,)), ((4,), ()), ((2, 1), (3, 1, 4))])
def test_solve_broadcasts(n, left, right):
    a, b = square((*left, n), "float32"), sample((*right, n, 2), "float32", 1)
    x = linalg.solve(put(a), put(b))
    assert x.shape == (*np.broadcast_shapes(left, right), n, 2)
    assert_solves(a, x, b)


@pytest.mark.parametrize("n", ORDERS)
def test_solve_takes_a_vector(n):
    a, b = square((n, n), "float32"), sample((n,), "float32", 1)
    x = linalg.solve(put(a), put(b))
    assert x.shape == (n, n)
    assert_solves(a, x[..., None], b[:, None])


@pytest.mark.parametrize("n", ORDERS)
def test_ill_conditioned(n):
    a, b = conditioned(n, 1e6), sample((n, 5), "float32")
    assert_solves(a, linalg.solve(put(a), put(b)), b)
    assert_factors(a, linalg.cholesky(put(a)))
    # Without exchanges, the tiny corner would be the first pivot.
    a = square((n,), "float32")
    a[0, 0] = 1e-20
    assert_solves(a, linalg.solve(put(a), put(b)), b)


@pytest.mark.parametrize(("dtype", "n"), [*[("float32", n) for n in ORDERS], (WIDEST, 3)])
def test_scaling_by_powers_of_two_changes_no_digit(dtype, n):
    a, b = definite((2, n), dtype), sample((2, n, 5), dtype)
    real = np.finfo(dtype)
    scales = np.ldexp(real.dtype.type(1), np.linspace(-0.4, 0.4, n).dot(real.maxexp).astype(int))
    if a.dtype.kind == "c":
        # The diagonal's imaginary parts are rounding errors, which the scaling would truncate.
        a += np.diag(np.full(n, 0.3j, dtype))
    assert np.array_equal(wide(a * scales**2) / scales**2, a)
    columns = linalg.solve(put(a * scales**2), put(b))
    assert_same(columns, np.asarray(linalg.solve(put(a), put(b))) / scales[:, None] ** 2)
    both = linalg.cholesky(put(a * scales * scales[:, None]))
    assert_same(both, np.asarray(linalg.cholesky(put(a))) * scales[:, None])


@pytest.mark.parametrize("n", ORDERS)
@pytest.mark.parametrize("scale", [1e-30, 1e30])
def test_near_the_ends_of_the_range(n, scale):
    a, b = definite((2, n), "float32") * np.float32(scale), sample((2, n, 5), "float32")
    assert_solves(a, linalg.solve(put(a), put(b)), b)
    assert_factors(a, linalg.cholesky(put(a)))


@pytest.mark.parametrize("n", ORDERS)
def test_pivots_too_large_to_invert(n):
    a = np.float32(3e38) * np.eye(n, dtype="float32")[::-1]
    b = np.full((n, 5), 1.5e38, "float32")
    assert_same(linalg.solve(put(a), put(b)), np.full((n, 5), 0.5, "float32"))
    assert_close(linalg.slogdet(put(a)).logabsdet, n * np.log(3e38), dtype="float32")


def test_only_the_determinant_itself_overflows():
    a = np.diag(np.float32([1e30, 1e30, 1e30, -1e-30, 1e-30, 1e-30, 2, 1, 1]))
    assert_close(linalg.det(put(a)), -2, 8, dtype="float32")
    assert_same(linalg.det(put(a[:3, :3])), np.float32(np.inf))


@devices
@pytest.mark.parametrize("n", ORDERS)
def test_failures_name_the_first_page(device, n):
    a = definite((2, 3, n), "float32")
    a[1, 1, :, -1] = a[1, 2, :, 0] = a[1, 1, -1] = 0
    x = xp.asarray(a, device=device)
    with pytest.raises(linalg.LinAlgError, match=r"^inv: .* index \(1, 1\) is singular"):
        linalg.inv(x)
    with pytest.raises(np.linalg.LinAlgError, match=r"^solve: .* index \(1, 1\) is singular"):
        linalg.solve(x, xp.ones((4, 1, 1, n, 2), dtype=x.dtype, device=device))
    with pytest.raises(linalg.LinAlgError, match=r"^matrix_power: the matrix is singular"):
        linalg.matrix_power(x[1, 2], -1)
    with pytest.raises(linalg.LinAlgError, match=r"index \(1, 1\) is not positive definite"):
        linalg.cholesky(x)
    with pytest.raises(linalg.LinAlgError, match=r"^cholesky: the matrix is not positive"):
        linalg.cholesky(xp.asarray(-a[0, 0], device=device))
    sign, logarithm = linalg.slogdet(x)
    assert_same(linalg.det(x)[1, 1:], np.float32([0, 0]))
    assert_same(sign, np.float32([[1, 1, 1], [1, 0, 0]]))
    assert_same(logarithm[1, 1:], np.float32([-np.inf, -np.inf]))


@pytest.mark.parametrize(("dtype", "n"), [("float32", 3), ("float32", 11), (WIDEST, 3)])
def test_a_repeated_row_is_exactly_singular(dtype, n):
    a = square((200, n), dtype)
    a[:, -1] = a[:, 0]
    assert_same(linalg.det(put(a)), np.zeros(200, dtype))


@pytest.mark.parametrize("n", ORDERS)
def test_nan_stays_in_its_page(n):
    a = definite((3, n), "float32")
    a[1, 0, 0] = np.nan
    x = put(a)
    for result in map(np.asarray, (linalg.inv(x), linalg.cholesky(x), linalg.slogdet(x)[1])):
        assert np.isnan(result[1]).any() and np.isfinite(result[::2]).all()


@pytest.mark.parametrize("shape", [(0, 0), (3, 0, 0), (0, 3, 3), (0, 11, 11)])
def test_empty(shape):
    a = np.ones(shape, "float32")
    for name in ("inv", "cholesky", "det"):
        assert_same(getattr(linalg, name)(put(a)), getattr(np.linalg, name)(a))
    assert_same(linalg.slogdet(put(a)).logabsdet, np.zeros(shape[:-2], "float32"))
    assert_same(linalg.solve(put(a), put(a)), a)


def test_integers_promote():
    a = np.array([[4, 2, 0], [2, 5, 2], [0, 2, 10]], "int8")
    assert_same(linalg.det(put(a)), 144.0)
    assert_same(linalg.cholesky(put(a)), np.linalg.cholesky(a))
    assert linalg.solve(put(a), put(a.astype("float32"))).dtype == narrowed("float64")


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: linalg.inv(xp.ones(3)), linalg.LinAlgError, r"inv: .* 2 dimensions.*\(3,\)"),
        (lambda: linalg.det(xp.ones((2, 3))), linalg.LinAlgError, r"det: .*square.*\(2, 3\)"),
        (lambda: linalg.solve(xp.eye(2), xp.ones(3)), ValueError, r"solve: .*\(2, 2\).*\(3,\)"),
        (lambda: linalg.solve(xp.ones((2, 1, 1)), xp.ones((3, 1, 1))), ValueError, "broadcast"),
        (lambda: linalg.matrix_power(xp.eye(2), 0.5), TypeError, "matrix_power: n .* 0.5"),
    ],
)
def test_bad_arguments(call, error, message):
    with pytest.raises(error, match=message):
        call()


@pytest.mark.parametrize("n", ORDERS)
def test_dispatches_do_not_grow_with_the_batch(n):
    def counts(pages):
        x = put(definite((pages, n), "float32"))
        with ext.record() as ledger:
            linalg.inv(x), linalg.cholesky(x)
        return ledger.dispatches, ledger.bytes_downloaded

    assert counts(2) == counts(40)
    assert counts(2)[1] == 8


def test_only_one_small_matrix_goes_to_the_host():
    a = definite((2, 7), "float32")
    x = put(a)
    with ext.fallback("warn"), ext.record() as ledger:
        assert_solves(a[0], linalg.inv(x[0]), np.eye(7))
        assert_solves(a, linalg.inv(x), np.eye(7))
    assert [(f.op, f.refusal) for f in ledger.fallbacks] == [("inv", ext.Refusal.TOO_SMALL)]


def test_a_repeated_call_sees_new_values():
    for seed in range(2):
        a = square((2, 45), "float32", seed)
        assert_solves(a, linalg.inv(put(a)), np.eye(45))


@pytest.mark.parametrize("power", [0, 1, 2, 5, 6, -1, -3])
def test_matrix_power(power):
    a = np.array([[[1, 2, 0], [0, 1, 3], [0, 0, 1]], [[0, 1, 0], [1, 1, 0], [0, 0, -1]]], "int32")
    x = put(a)
    result = linalg.matrix_power(x, power)
    assert_same(result, np.linalg.matrix_power(a, power))
    result[...] = 0
    assert_same(x, a)


@primitive(writes=1)
def triangular_solve(x, a, lower, unit):
    triangular.solve_triangular(a, x, lower=lower, unit=unit)


@pytest.mark.parametrize("lower", [True, False])
@pytest.mark.parametrize("unit", [True, False])
def test_triangular_solve(monkeypatch, lower, unit):
    # The upper triangles go by halves, and the others take the longest blocks that a GPU does.
    n = 333 if lower else 133
    monkeypatch.setattr(triangular, "BLOCK", 512 if lower else 64)
    if lower and not compiles_slowly(DEVICE.info, np.dtype("float32")):
        monkeypatch.setattr(triangular, "unrolls_well", lambda *_: True)
    full = square((2, n), "float32") / n + 2 * np.eye(n, dtype="float32")
    b = sample((2, n, 5), "float32", 1)
    x = put(b)
    compute("solve", triangular_solve, x, put(full), lower, unit)
    triangle = np.tril(full) if lower else np.triu(full)
    if unit:
        triangle[:, range(n), range(n)] = 1
    assert_solves(triangle, x, b)
