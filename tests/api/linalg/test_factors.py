"""The functions that SciPy has for keeping a factorisation, against SciPy's."""

import sys

import numpy as np
import pytest
import scipy.linalg
from size_cases import bindings
from support import COMPLEXES, DEVICE, FLOATS, LAYOUTS, assert_close, assert_same, put, sample

import xgpu as xp
from xgpu import ext, linalg
from xgpu._primitives.linalg import lu

F32 = "float32"
INEXACT = FLOATS + COMPLEXES
dtypes = pytest.mark.parametrize("dtype", INEXACT)


@pytest.fixture(params=[DEVICE, ext.Device("cpu", DEVICE.precision)], ids=["gpu", "cpu"])
def device(request):
    with request.param:
        yield


def wide(x):
    x = np.asarray(x)
    return x.astype(np.result_type(x, float))


def dominant(shape, dtype):
    """Either triangle is well conditioned, with its diagonal or with ones."""
    n = shape[-1]
    return (sample((*shape, n), dtype) / n + 2 * np.eye(n)).astype(dtype)


def shuffled(shape, dtype):
    """Well conditioned, with other exchanges in each page."""
    order = np.argsort(sample((*shape, 1), F32, 3), axis=-2)
    return np.take_along_axis(dominant(shape, dtype), order, -2)


def definite(shape, dtype):
    a = dominant(shape, dtype)
    return a + a.conj().mT


def assert_solution(x, expected, dtype):
    assert_close(x, expected, eps=16, scale=np.abs(expected).max(), dtype=dtype)


def assert_scipys_factors(a, given=None):
    factors, pivots = linalg.lu_factor(a if given is None else given)
    expected, expected_pivots = scipy.linalg.lu_factor(wide(a))
    assert_same(pivots, expected_pivots)
    steps = min(a.shape[-2:])
    assert_close(factors, expected, 8 * steps, np.abs(expected).max(), dtype=a.dtype)

    rows, factors = wide(a), wide(factors)
    for page in np.ndindex(a.shape[:-2]):
        for step, partner in enumerate(expected_pivots[page]):
            rows[page][[step, partner]] = rows[page][[partner, step]]
    lower = np.tril(factors, -1)[..., :steps] + np.eye(a.shape[-2], steps)
    upper = np.triu(factors)[..., :steps, :]
    bound = (4 + steps**0.5) * np.finfo(a.dtype).eps * (np.abs(lower) @ np.abs(upper))
    assert (np.abs(lower @ upper - rows) <= bound).all()


@pytest.mark.parametrize(
    ("dtype", "shape"),
    [
        *[(F32, shape) for shape in [(1, 1), (2, 70, 3, 3), (5, 1), (1, 5), (3, 4), (9, 32, 32)]],
        # More than one panel, more than one block, and several rows to a thread.
        *[(F32, shape) for shape in [(2, 45, 45), (2, 35, 50), (2, 50, 35), (261, 261)]],
        *[(F32, shape) for shape in [(131, 150), (150, 131), (128, 140), (600, 3)]],
        *[(dtype, (3, 37, 37)) for dtype in INEXACT[1:]],
    ],
    ids=str,
)
def test_lu_factor(dtype, shape, device):
    assert_scipys_factors(sample(shape, dtype))


def close_calls(height, dtype):
    """Pages of two columns, in which a pivot wins by one rounding, or by coming first."""
    a = np.zeros((4, height, 2), dtype)
    a[..., 0], a[..., 1] = 1, sample((4, height), dtype) / 8
    a[0, -2, 0] = -1 - np.finfo(dtype).eps
    a[1, [3, -1], 0] = 2, -2
    # The first exchange puts row 0 behind row 2, which it then ties with.
    a[2, :, 0], a[2, -1, 0], a[2, [0, 2], 1] = 0, 1, 4
    if a.dtype.kind == "c":
        # Neither the modulus nor the larger part decides.
        a[3, [1, 2], 0] = 3.5, 2 + 2j
    return a


@dtypes
def test_pivots_are_lapacks_in_close_calls(dtype, device):
    assert_scipys_factors(close_calls(20, dtype))


@dtypes
def test_panels_too_tall_for_the_registers(dtype, monkeypatch):
    monkeypatch.setattr(lu, "PANEL_BYTES", 16)
    assert_scipys_factors(close_calls(600, dtype))
    assert_scipys_factors(sample((2, 600, 7), dtype))


def test_a_column_too_tall_for_a_workgroup_is_refused(monkeypatch):
    monkeypatch.setattr(lu, "_MAX_THREAD_ROWS", 1)
    a = sample((600, 2), F32)
    with ext.fallback("allow"), ext.record() as ledger:
        assert_scipys_factors(a, put(a))
    assert [entry.refusal for entry in ledger.fallbacks] == [ext.Refusal.TOO_LARGE]


def test_a_zero_pivot_warns_and_spoils_only_its_page(device, monkeypatch):
    a, b = shuffled((2, 2, 3), F32), sample(3, F32)
    a[1, 0, :, 1] = 0
    with pytest.warns(scipy.linalg.LinAlgWarning):
        expected = scipy.linalg.lu_factor(a)
    message = r"lu_factor: the matrix at index \(1, 0\) is singular: diagonal 1 "
    with pytest.warns(scipy.linalg.LinAlgWarning, match=message) as caught:
        factors = linalg.lu_factor(a)
    assert caught[0].filename == __file__
    assert_solution(factors[0], expected[0], F32)
    assert_same(factors[1], expected[1])
    assert_same(xp.isfinite(linalg.lu_solve(factors, b)).all(-1), [[True, True], [False, True]])
    monkeypatch.delitem(sys.modules, "scipy.linalg")
    with pytest.warns(RuntimeWarning, match=message):
        linalg.lu_factor(a)


# One substitution, and two with a product between them.
SYSTEMS = [(F32, (1,)), (F32, (70, 3)), (F32, (150,)), *[(dtype, (2, 21)) for dtype in INEXACT]]
systems = pytest.mark.parametrize(("dtype", "shape"), SYSTEMS, ids=str)


@systems
def test_lu_solve_takes_scipys_factors_and_gives_it_ours(dtype, shape, device):
    a, b = shuffled(shape, dtype), sample((*shape, 5), dtype, 1)
    theirs, ours = scipy.linalg.lu_factor(a), linalg.lu_factor(a)
    for trans, matrix in enumerate([a, a.mT, a.conj().mT]):
        expected = np.linalg.solve(wide(matrix), b)
        assert_solution(linalg.lu_solve(theirs, b, trans), expected, dtype)
        assert_solution(linalg.lu_solve(ours, b, trans), expected, dtype)
        back = scipy.linalg.lu_solve(tuple(map(ext.gather, ours)), b, trans)
        assert_solution(put(back), expected, dtype)


@pytest.mark.parametrize("trans", [0, 1])
def test_pivots_may_name_earlier_rows(trans, device):
    factors, b = (dominant((6,), F32), [3, 0, 0, 5, 1, 2]), sample(6, F32)
    assert_solution(
        linalg.lu_solve(factors, b, trans), scipy.linalg.lu_solve(factors, b, trans), F32
    )


@systems
@pytest.mark.parametrize("lower", [False, True])
@pytest.mark.parametrize("unit", [False, True])
def test_solve_triangular_reads_one_triangle(dtype, shape, lower, unit, device):
    a, b = dominant(shape, dtype), sample((*shape, 5), dtype, 1)
    read = np.tri(shape[-1], k=-unit, dtype=bool)
    half = np.where(read if lower else read.T, a, np.nan)
    for trans in [0, 1, 2, "N", "T", "C"]:
        expected = scipy.linalg.solve_triangular(wide(a), b, trans, lower, unit)
        x = linalg.solve_triangular(half, b, trans, lower, unit, False, False)
        assert_solution(x, expected, dtype)


@systems
@pytest.mark.parametrize("lower", [False, True])
def test_cho_factor_and_cho_solve(dtype, shape, lower, device):
    a, b = definite(shape, dtype), sample((*shape, 5), dtype, 1)
    read = np.tri(shape[-1], dtype=bool)
    read = read if lower else read.T
    theirs, ours = scipy.linalg.cho_factor(a, lower), linalg.cho_factor(np.where(read, a, 7), lower)
    assert ours[1] is lower
    assert_close(ours[0], np.where(read, theirs[0], 7), eps=8, scale=1)
    for factors in theirs, ours:
        assert_solution(linalg.cho_solve(factors, b), np.linalg.solve(wide(a), b), dtype)


SOLVERS = {
    "lu_solve": lambda module, a, b, **more: module.lu_solve(module.lu_factor(a), b, 1, **more),
    "cho_solve": lambda module, a, b, **more: module.cho_solve(module.cho_factor(a), b, **more),
    "solve_triangular": lambda module, a, b, **more: module.solve_triangular(a, b, **more),
}
solvers = pytest.mark.parametrize("solver", SOLVERS.values(), ids=SOLVERS)


@solvers
@pytest.mark.parametrize(
    ("batch", "sides"),
    [((), (3,)), ((3,), (3,)), ((3,), (3, 3)), ((), (2, 3, 1)), ((2, 1), (4, 3, 2))],
    ids=str,
)
def test_batches_broadcast(solver, batch, sides, device):
    a, b = definite((*batch, 3), F32), sample(sides, F32)
    assert_solution(solver(linalg, a, b), solver(scipy.linalg, a, b), F32)


def test_pivots_broadcast_too(device):
    factors, b = (dominant((3,), F32), [[2, 2, 2], [1, 1, 2]]), sample(3, F32)
    for trans in 0, 1:
        expected = scipy.linalg.lu_solve(factors, b, trans)
        assert_solution(linalg.lu_solve(factors, b, trans), expected, F32)


@solvers
@pytest.mark.parametrize(
    ("matrices", "sides", "result"),
    [((0, 0), (0,), (0,)), ((2, 0, 0), (0, 3), (2, 0, 3)), ((0, 3, 3), (3,), (0, 3))],
    ids=str,
)
def test_empty(solver, matrices, sides, result, device):
    x = solver(linalg, np.ones(matrices, F32), np.ones(sides, F32))
    assert_same(x, np.ones(result, F32))
    assert_same(solver(linalg, np.eye(2, dtype=F32), np.ones((2, 0), F32)), np.ones((2, 0), F32))


@solvers
def test_dtypes_promote(solver, device):
    a, b = np.array([[4, 2], [2, 10]]), np.array([8, 22])
    expected = solver(scipy.linalg, a, b)
    for left, right, result in [("i4", "i8", "f8"), ("f2", "f2", "f4"), ("f4", "c8", "c8")]:
        assert_solution(solver(linalg, a.astype(left), b.astype(right)), expected, result)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_layout_is_taken_and_kept(layout, device):
    a, b = definite((2, 3), F32), sample((2, 3, 2), F32)
    x, y = put(a, layout), put(b, layout)
    for solver in SOLVERS.values():
        assert_solution(solver(linalg, x, y, overwrite_b=True), solver(scipy.linalg, a, b), F32)
    linalg.cho_factor(x, overwrite_a=True)
    linalg.lu_factor(x, overwrite_a=True)
    assert_same(x, a)
    assert_same(y, b)
    factors = scipy.linalg.lu_factor(shuffled((2, 3), F32))
    x = linalg.lu_solve([put(part, layout) for part in factors], b)
    assert_solution(x, scipy.linalg.lu_solve(factors, b), F32)


def test_a_stack_on_more_buffers_than_a_kernel_binds():
    a, b = shuffled((1500, 5), F32), sample((1500, 5, 2), F32)
    with bindings(8, 16 << 10):
        assert_solution(linalg.lu_solve(linalg.lu_factor(a), b), np.linalg.solve(a, b), F32)


def test_unchecked_solves_do_not_wait():
    a, b = put(definite((2, 3), F32)), put(sample(3, F32))
    pivoted, symmetric = linalg.lu_factor(a), linalg.cho_factor(a)
    with ext.record() as ledger:
        ext.evaluate(
            linalg.lu_solve(pivoted, b, check_finite=False),
            linalg.cho_solve(symmetric, b, check_finite=False),
            linalg.solve_triangular(a, b, unit_diagonal=True, check_finite=False),
        )
    assert ledger.dispatches and not ledger.bytes_downloaded


def test_pivots_that_were_changed_are_checked_again():
    factors, pivots = linalg.lu_factor(put(shuffled((3,), F32)))
    pivots[1] = 3
    with pytest.raises(ValueError, match="from 0 to 2"):
        linalg.lu_solve((factors, pivots), np.ones(3, F32))


@solvers
def test_unchecked_nan_stays_in_its_column(solver, device):
    b = np.array([[1, np.nan], [1, np.nan]], F32)
    assert_same(solver(linalg, np.eye(2, dtype=F32), b, check_finite=False), b)


EYE, B, ROWS = np.eye(2, dtype=F32), np.ones(2, F32), [0, 1]
SPOILED, FLAT = np.array([[1, 0], [np.inf, 1]], F32), np.array([[1, 1], [0, 0]], F32)
ERRORS = [
    ("lu_factor", (SPOILED,), ValueError, "a must not contain infs or NaNs"),
    ("lu_factor", (B,), ValueError, "expected at least 2 dimensions"),
    ("lu_solve", ((EYE, ROWS), SPOILED), ValueError, "b must not contain"),
    ("lu_solve", ((EYE, ROWS), B, 3), ValueError, "trans must be one of"),
    ("lu_solve", ((EYE, ROWS), B[:1]), ValueError, "incompatible"),
    ("lu_solve", ((EYE[:1], [0]), B), ValueError, "expected square"),
    ("lu_solve", ((EYE, [1, 2]), B), ValueError, "from 0 to 1"),
    ("lu_solve", ((EYE, [-1, 1]), B), ValueError, "from 0 to 1"),
    ("lu_solve", ((EYE, [0, 2**32]), B), ValueError, "from 0 to 1"),
    ("lu_solve", ((EYE, [0]), B), ValueError, r"piv has shape \(1,\)"),
    ("lu_solve", ((EYE, B), B), TypeError, "piv: expected integer"),
    ("lu_solve", (([EYE] * 2, [ROWS] * 3), B), ValueError, "do not broadcast"),
    ("lu_solve", (EYE, B), ValueError, "the pair that lu_factor gives"),
    ("cho_factor", (SPOILED,), ValueError, "a must not contain"),
    ("cho_factor", (B,), ValueError, "expected square"),
    ("cho_factor", ([EYE, -EYE],), linalg.LinAlgError, r"\(1,\) is not positive definite"),
    ("cho_solve", ((SPOILED, False), B), ValueError, "c must not contain"),
    ("cho_solve", ((EYE, False), 1.0), ValueError, "incompatible"),
    ("cho_solve", (([EYE] * 2, [True, False]), B), ValueError, "all lower or all upper"),
    ("cho_solve", (EYE, B), ValueError, "the pair that cho_factor gives"),
    ("solve_triangular", (SPOILED, B), ValueError, "a must not contain"),
    ("solve_triangular", (EYE, B, "H"), ValueError, "trans must be one of"),
    ("solve_triangular", ([EYE] * 2, [EYE] * 3), ValueError, "do not broadcast"),
    ("solve_triangular", ([EYE, FLAT], B), linalg.LinAlgError, r"\(1,\) is singular: diagonal 1"),
]


@pytest.mark.parametrize(("name", "arguments", "error", "message"), ERRORS)
def test_errors(name, arguments, error, message, device):
    with pytest.raises(error, match=f"^{name}: .*{message}"):
        getattr(linalg, name)(*arguments)
