"""The iterative solvers take SciPy's steps, and stop where it does with few waits.

Kernels are slow to compile, so every solver runs on the device in float32, and the other dtypes and
most options run the same formulas on the host.
"""

import pickle

import numpy as np
import pytest
import scipy.sparse as theirs
import scipy.sparse.linalg as reference
from support import DEVICE, put, sample

import xgpu as xp
from xgpu import ext
from xgpu._runtime.transfer import Transfers
from xgpu.scipy import sparse
from xgpu.scipy.sparse import linalg

SQUARE = ["cg", "bicgstab", "minres", "gmres"]
ALL = [*SQUARE, "lsqr", "lsmr"]
CPU = ext.Device("cpu", "f64")


@pytest.fixture
def on_cpu():
    with CPU:
        yield


def problem(name, dtype="float32", side=9, shift=0.3):
    """A matrix that suits the solver, and a right side."""
    n, line = side * side, theirs.diags_array([-1.0, 2, -1], offsets=[-1, 0, 1], shape=(side, side))
    A = theirs.kronsum(line, line) + theirs.diags_array(shift * (1 + abs(sample(n, float))))
    upper = theirs.diags_array(sample(n - 2, dtype, 1) / 8, offsets=2)
    A = A + upper + (upper.T.conj() if name in ("cg", "minres") else 0 * upper)
    return A.tocsr().astype(dtype), sample(n, dtype, 2)


def assert_near(got, expected, tolerance):
    assert isinstance(got, xp.Array) and got.shape == expected.shape
    assert np.linalg.norm(np.asarray(got) - expected) <= tolerance * np.linalg.norm(expected)


def watched(solver, *arguments, **options):
    seen = []
    if solver.__name__ == "gmres":
        options.setdefault("callback_type", "pr_norm")
    return *solver(*arguments, callback=lambda x: seen.append(np.array(x)), **options), seen


@pytest.mark.parametrize("name", SQUARE)
def test_each_step_is_scipys(name, place):
    A, b = problem(name)
    options = {"M": theirs.diags_array(1 / A.diagonal()), "x0": b / 4, "rtol": 1e-4}
    expected, _, steps = watched(getattr(reference, name), A, b, **options)
    x, info, seen = watched(getattr(linalg, name), sparse.csr_array(A), xp.asarray(b), **options)
    assert info == 0 and x.dtype == b.dtype and len(seen) == len(steps) > 5
    np.testing.assert_allclose(seen, steps, rtol=1e-3, atol=1e-5)
    assert_near(x, expected, 1e-5)
    # With no callback, the steps that are queued after the last one must change no bit.
    np.testing.assert_array_equal(getattr(linalg, name)(A, b, **options)[0], x)


@pytest.mark.parametrize("name", ["lsqr", "lsmr"])
def test_least_squares(name, place):
    A, b = problem(name, shift=3)
    options = {"damp": 0.5, "atol": 1e-4, "btol": 1e-4}
    expected = getattr(reference, name)(A[:, :50].astype(float), b.astype(float), **options)
    got = getattr(linalg, name)(sparse.csc_array(A[:, :50]), xp.asarray(b), **options)
    assert got[1:3] == expected[1:3] and got[1] == 2 and len(got) == len(expected)
    assert_near(got[0], expected[0], 1e-5)
    np.testing.assert_allclose(got[3:9], expected[3:9], rtol=1e-3)


@pytest.mark.parametrize("dtype", ["float64", "complex64", "complex128"])
@pytest.mark.parametrize("name", ALL)
def test_dtypes(name, dtype, on_cpu):
    A, b = problem(name, dtype, shift=1)
    tolerance = 100 * np.finfo(dtype).eps
    options = {"rtol": tolerance} if name in SQUARE else {"atol": tolerance, "btol": tolerance}
    x = getattr(linalg, name)(A, b, x0=b, **options)[0]
    assert x.dtype == dtype
    assert_near(x, np.linalg.solve(A.toarray(), b), 200 * tolerance)


@pytest.mark.parametrize("name", ["cg", "gmres"])
def test_complex_kernels_with_a_general_preconditioner(name):
    A, b = problem(name, "complex64")
    M = np.linalg.inv(A.real.toarray())
    x, info = getattr(linalg, name)(put(A.toarray()), put(b, "strided"), M=put(M))
    assert info == 0
    assert_near(x, getattr(reference, name)(A, b, M=M)[0], 1e-5)


def test_a_long_system_takes_few_kernels_and_few_waits(monkeypatch):
    A, b = problem("cg", side=184, shift=0.05)
    jacobi = theirs.diags_array(1 / A.diagonal()).tocsr()
    expected, _, steps = watched(reference.cg, A, b, M=jacobi)
    given, M, reads = (sparse.csr_array(A), put(b)), sparse.csr_array(jacobi), []
    linalg.cg(*given, M=M, maxiter=1)
    download = Transfers.download
    monkeypatch.setattr(Transfers, "download", lambda *all: reads.append(1) or download(*all))
    with ext.record() as ledger:
        x, info = linalg.cg(*given, M=M)
    assert info == 0 and len(steps) > 40 and 1 <= len(reads) <= 4
    assert ledger.dispatches <= 6 * (len(steps) + 8)
    assert_near(x, expected, 1e-5)


def test_fusion_changes_no_bit(fusion):
    """A diagonal product fuses, so one step's last pass meets a kernel that reads its results."""
    A, b, results = theirs.diags_array(sample(10, "float32")).tocsr(), sample(10, "float32", 1), []
    for mode in "off", "always":
        fusion(mode)
        results.append(np.asarray(linalg.bicgstab(A, b, maxiter=2)[0]))
    np.testing.assert_array_equal(*results)


@pytest.mark.parametrize("name", SQUARE)
def test_limits_and_trivial_systems(name, place):
    (A, b), solver = problem(name), getattr(linalg, name)
    options = {"M": theirs.diags_array(1 / A.diagonal())} | (
        {"restart": 2} if name == "gmres" else {}
    )
    x, info = solver(A, b, maxiter=3, **options)
    assert info == 3
    assert_near(x, getattr(reference, name)(A, b, maxiter=3, **options)[0], 1e-5)
    guess = xp.asarray(b)
    x, info = solver(A, 0 * b, guess, **options)
    assert info == 0 and not x.any() and (guess == b).all()

    # The exact answer comes in one step, and those after it would divide zero by zero.
    twice = 2 * theirs.eye_array(len(b), dtype=b.dtype)
    x, info = solver(twice, b, M=twice)
    assert info == 0
    assert_near(x, b / 2, 1e-6)
    b[5] = np.nan
    assert solver(A, b, maxiter=10**9, **options)[1] != 0


@pytest.mark.parametrize("name", ["cg", "bicgstab", "gmres"])
@pytest.mark.parametrize("scale", [2.0**-80, 2.0**80])
def test_the_squares_of_a_right_side_may_be_out_of_range(name, scale, place):
    (A, b), solver = problem(name), getattr(linalg, name)
    M = theirs.diags_array(1 / A.diagonal())
    x, info = solver(A, b * scale, M=M)
    assert info == 0
    assert_near(x / scale, np.asarray(solver(A, b, M=M)[0]), 1e-5)


@pytest.mark.parametrize("name", ["lsqr", "lsmr"])
@pytest.mark.parametrize("scale", [2.0**-80, 2.0**80])
def test_the_squares_of_a_matrix_may_be_out_of_range(name, scale, place):
    (A, b), solver = problem(name, shift=3), getattr(linalg, name)
    got, expected = solver(A[:, :50] * scale, b * scale), solver(A[:, :50], b)
    assert got[1:3] == expected[1:3]
    assert_near(got[0], np.asarray(expected[0]), 1e-5)


def test_minres_goes_on_for_a_long_right_side(on_cpu):
    A, b = problem("minres", "float64")
    x, info = linalg.minres(A, 1e12 * b, rtol=1e-9, shift=2.0)
    assert info == 0
    assert_near(x, np.linalg.solve(A.toarray() - 2 * np.eye(len(b)), 1e12 * b), 1e-4)


def test_gmres_follows_scipy_through_many_cycles(place):
    A, b = problem("gmres", shift=0.1)
    expected, _, steps = watched(reference.gmres, A, b, restart=4, rtol=1e-4)
    x, info, seen = watched(linalg.gmres, A, b, restart=4, rtol=1e-4)
    assert info == 0 and len(seen) == len(steps) > 20
    assert_near(x, expected, 1e-5)


def test_breakdowns_leave_no_nan(on_cpu):
    swap, b = np.array([[0.0, 1], [1, 0]]), np.array([1.0, 0])
    for solver, expected in (linalg.cg, 20), (linalg.bicgstab, -11):
        x, info = solver(swap, b)
        assert info == expected and xp.isfinite(x).all()
    x, info = linalg.gmres(np.diag([2.0, 0]), np.ones(2))
    assert info == 20 and x[0] == pytest.approx(0.5) and xp.isfinite(x).all()
    with pytest.raises(ValueError, match="indefinite preconditioner"):
        linalg.minres(swap, b, M=-np.eye(2))


@pytest.mark.parametrize("name", ["lsqr", "lsmr"])
def test_least_squares_gives_scipys_reasons_and_estimates(name, on_cpu):
    A, b = problem(name, "float64", shift=2)
    limit = "iter_lim" if name == "lsqr" else "maxiter"
    extra = {"calc_var": True} if name == "lsqr" else {}
    cases = [{}, {"conlim": 1.5}, {limit: 4}, {"x0": b, "damp": 2.0}, {limit: 0}]
    for options in cases:
        got, expected = [
            getattr(x, name)(A[:60], b[:60], **options, **extra) for x in (linalg, reference)
        ]
        for own, value in zip(got, expected, strict=True):
            np.testing.assert_allclose(np.asarray(own), value, rtol=1e-6, atol=1e-9)


def test_a_function_of_xgpu_arrays_is_an_operator():
    n, calls = 81, []

    def stencil(x):
        calls.append(x)
        return 3 * x - xp.roll(x, 1) - xp.roll(x, -1)

    b, A = sample(n, "float32"), linalg.LinearOperator((n, n), stencil, dtype="float32")
    x, info = linalg.cg(A, put(b), M=theirs.eye_array(n))
    assert info == 0 and all(
        type(v) is xp.Array and np.isfinite(np.asarray(v)).all() for v in calls
    )
    assert_near(stencil(x), b, 2e-5)


def test_scipys_operators_are_called_no_more_than_needed():
    (A, b), calls = problem("cg"), []
    M = theirs.diags_array(1 / A.diagonal())
    operator = reference.LinearOperator(A.shape, lambda x: calls.append(x) or A @ x, dtype=A.dtype)
    x, info = linalg.cg(operator, b, M=M)
    assert info == 0 and {type(v) for v in calls} == {np.ndarray}
    assert len(calls) == len(watched(reference.cg, A, b, M=M)[2])
    with ext.record() as ledger:
        assert_near(linalg.cg(reference.aslinearoperator(A), b, M=M)[0], np.asarray(x), 1e-5)
    assert ledger.bytes_downloaded < b.nbytes * 3
    large = reference.LinearOperator((20_000,) * 2, np.copy, dtype=A.dtype)
    with pytest.raises(ext.FallbackError, match="LinearOperator"):
        linalg.aslinearoperator(large) @ xp.ones(20_000, xp.float32)


def test_direct_solvers_fall_back():
    A, b = problem("gmres")
    matrix, expected = sparse.csc_array(A), np.linalg.solve(A.toarray(), b)
    with pytest.raises(ext.FallbackError, match="splu"):
        linalg.splu(matrix)
    with ext.fallback("allow"), ext.record() as ledger:
        factors, rough = linalg.splu(matrix), linalg.spilu(matrix, drop_tol=0.1)
        M = linalg.LinearOperator(A.shape, rough.solve, dtype=A.dtype)
        for x in (
            linalg.spsolve(matrix, put(b)),
            factors.solve(put(b)),
            linalg.factorized(matrix)(put(b)),
            linalg.gmres(matrix, b, M=M)[0],
            linalg.lgmres(linalg.aslinearoperator(matrix), b, M=M)[0],
        ):
            assert_near(x, expected, 1e-4)
        assert isinstance(factors.L, sparse.csc_array | sparse.csc_matrix)
        assert factors.shape == A.shape and isinstance(factors.perm_r, xp.Array)
        values = linalg.eigs(
            2 * linalg.aslinearoperator(matrix), 1, v0=b, return_eigenvectors=False
        )
    assert abs(values.item()) == pytest.approx(2 * abs(np.linalg.eigvals(A.toarray())).max(), 1e-4)
    assert {"spsolve", "solve", "lgmres", "eigs"} <= {
        placement.op for placement in ledger.fallbacks
    }


class Dense(linalg.LinearOperator):
    def __init__(self, values):
        super().__init__(values.dtype, values.shape)
        self.values = xp.asarray(values)

    def _matmat(self, x):
        return self.values @ x

    def _rmatvec(self, x):
        return self.values.T.conj() @ x


def test_the_algebra_of_operators(on_cpu):
    a, c = sample((4, 3), complex), sample((3, 3), complex, 1)
    forms = [Dense(a), linalg.aslinearoperator(a), linalg.aslinearoperator(sparse.coo_array(a))]
    forms.append(linalg.LinearOperator(a.shape, xp.asarray(a).dot, xp.asarray(a.T.conj()).dot))
    C = reference.LinearOperator(c.shape, c.dot, c.T.conj().dot, dtype=complex)
    for A in forms:
        square = A.H @ A
        pairs = [(A.T, a.T), (A.H.T, a.conj()), (-A / 2j + A * 3, -a / 2j + 3 * a), (A @ C, a @ c)]
        pairs += [(square**2 - C, a.T.conj() @ a @ a.T.conj() @ a - c), (square**0, np.eye(3))]
        for operator, dense in pairs:
            m, n = dense.shape
            assert operator.shape == (m, n) and operator.dtype == complex
            for x in sample(n, float), sample((n, 1), complex), sample((n, 2), complex):
                assert_near(operator @ x, dense @ x, 1e-13)
            y = sample((2, m), complex)
            assert_near(xp.asarray(y) @ operator, y @ dense, 1e-13)
            assert_near(operator.rmatvec(y), y @ dense.conj(), 1e-13)


def test_operators_pickle_by_public_names(on_cpu):
    A = linalg.aslinearoperator(sparse.csr_array(sample((3, 3), float)))
    operator = (2 * A + linalg.LinearOperator((3, 3), xp.negative, xp.negative)).T ** 2
    data = pickle.dumps(operator)
    assert b"xgpu._" not in data
    np.testing.assert_array_equal(pickle.loads(data) @ np.eye(3), operator @ np.eye(3))


def test_bad_arguments():
    A, b = np.eye(3, dtype="f"), np.ones(3, "f")
    for error, words, call in [
        (ValueError, "square", lambda: linalg.cg(A[:2], b)),
        (ValueError, "b has shape", lambda: linalg.bicgstab(A, b[:2])),
        (ValueError, "x0 has shape", lambda: linalg.lsqr(A, b, x0=b[:2])),
        (ValueError, "M has shape", lambda: linalg.minres(A, b, M=A[:2, :2])),
        (ValueError, "atol", lambda: linalg.gmres(A, b, atol=-1)),
        (ValueError, "callback_type", lambda: linalg.gmres(A, b, callback_type="all")),
        (ValueError, "different devices", lambda: linalg.cg(put(A), xp.asarray(b, device=CPU))),
        (TypeError, "not understood", lambda: linalg.cg([[1.0]], [1.0])),
        (ValueError, "product has shape", lambda: linalg.LinearOperator((2, 3), xp.negative)),
        (
            NotImplementedError,
            "rmatvec",
            lambda: linalg.lsmr(linalg.LinearOperator((3, 3), abs), b),
        ),
    ]:
        with pytest.raises(error, match=words):
            call()
    broken = sparse.csr_array(A)
    broken.indices[1] = 7
    with pytest.raises(ValueError, match="ind"):
        linalg.cg(broken, b)


def test_the_result_is_on_the_device_of_the_matrix():
    with CPU:
        A = sparse.csr_array(np.eye(3, dtype="f"))
    assert linalg.cg(A, np.ones(3, "f"))[0].device == CPU != DEVICE
