"""The elementwise functions as ufuncs: NumPy's further functions, its options and its methods."""

import inspect
import pickle

import numpy as np
import pytest
from numpy_cases import Fixed, Host, case, check, table
from support import (
    DEVICE,
    DTYPES,
    FLOATS,
    assert_close,
    assert_same,
    narrowed,
    put,
    sample,
)

import xgpu as xp
from xgpu import ext

UFUNCS = sorted(name for name in xp.__all__ if isinstance(getattr(xp, name), xp.ufunc))
A, B = sample((3, 4), "float32"), sample((3, 4), "float32", 1)
N = np.int32([[12, -18, 0, 7], [5, 1, -1, 64], [-9, 30, 2, 3]])
M = np.int32([8, 12, 0, -21])
MASK = Fixed(A > 0)
EDGES = np.array(
    [0.0, -0.0, 1, -1, 0.5, -2.5, 8, -27, 100.25, 1e-30, 3e30, np.inf, -np.inf, np.nan]
)
LINE = sample(37, "int32", small=True)
WHOLE = ["int8", "uint16", "int32", "uint64", "int64"]


@pytest.mark.parametrize("name", UFUNCS)
def test_each_name_has_numpys_meaning_and_description(name):
    ours, theirs = getattr(xp, name), getattr(np, name)
    assert (ours.nin, ours.nout, ours.identity) == (theirs.nin, theirs.nout, theirs.identity)
    assert pickle.loads(pickle.dumps(ours)) is ours and ours.__name__ in repr(ours)
    assert list(inspect.signature(ours).parameters)[ours.nin] == "out"
    takes_floats = any(loop.startswith("d" * ours.nin) for loop in theirs.types)
    operands = [np.array([0.25, 1.5, 0.75]), np.array([2.0, 0.5, 0.75])]
    if not takes_floats:
        operands = [operands[0] if name == "ldexp" else np.array([6, 1, 4]), np.array([3, 1, 2])]
    with ext.Device("cpu", DEVICE.precision):
        check(case(name, *operands[: ours.nin]).close())


test_further_functions = table(
    [case(name, EDGES).over(FLOATS) for name in ("fabs", "rint", "spacing", "modf", "frexp")],
    [case(name, EDGES).close(1).over(FLOATS) for name in ("cbrt", "exp2", "deg2rad", "rad2deg")],
    [case(name, EDGES[:, None], EDGES).over(FLOATS) for name in ("fmax", "fmod", "heaviside")],
    case("logaddexp2", EDGES[:, None], EDGES).close(4, 1).over(FLOATS),
    case("ldexp", EDGES[:, None], Fixed(np.array([-(2**40), -140, -3, 0, 5, 200]))).over(FLOATS),
    case("spacing", np.float32([3.4028235e38, 1e-45, 1e-38])),
    case("exp2", np.complex64([1 + 2j, -3j])).close(8),
    case("fmin", np.complex64([np.nan, 1j, 2]), np.complex64([1, np.nan, 2 - 1j])),
    [case(name, N, M).over(WHOLE) for name in ("gcd", "lcm", "fmod")],
    case("gcd", np.int64([2**62, -(2**63), 7540113804746346429]), 4660046610375530309),
    case("bitwise_count", N).over(WHOLE),
    case("divmod", N, M),
    case("divmod", A, 0.75).close(1),
    case("float_power", N, 2).close(),
    case("ldexp", 3.0, M),
    case("reciprocal", np.int32([1, -1, 2, -7])).only("numpy"),
    case("gcd", A, B).raises(),
    case("ldexp", A, B).raises(),
    case("cbrt", A + 1j).raises(),
)


@pytest.mark.parametrize("dtype", FLOATS)
def test_roots_and_powers_of_two_are_accurate_over_the_range(dtype):
    exponents = np.random.default_rng(0).uniform(-1, 1, 5000) * (np.finfo(dtype).maxexp - 3)
    exponents = exponents.astype(dtype)
    values = np.exp2(exponents)
    assert_close(xp.exp2(put(exponents)), np.exp2(exponents.astype("g")), eps=1, dtype=dtype)
    assert_close(xp.cbrt(put(values)), np.cbrt(values.astype("g")), eps=1, dtype=dtype)
    whole = np.arange(-149, 128)
    assert_same(xp.exp2(put(whole.astype(dtype))), np.ldexp(1.0, whole).astype(dtype))
    assert_same(xp.cbrt(put((whole**3).astype(dtype))), whole.astype(dtype))


test_options = table(
    case("add", A, B, out=np.zeros_like(A)),
    case("add", A, B, A),
    case("add", A[0], 1, out=B),
    case("add", 1, 2.5, out=B),
    case("subtract", A[:, 1:], A[:, :-1], out=A[:, 1:]),
    case("negative", A[::-1], out=A),
    case("negative", A, A),
    case("multiply", A, B, out=B, where=MASK),
    case("multiply", A, 2, out=B, where=[True, False, True, False]),
    case("multiply", A, 2, out=B, where=False),
    case("less", A, B, out=N),
    case("less", N.astype("int8"), 1000, out=A < 0),
    case("power", A, 2, out=B),
    case("add", A, B, out=N, casting="unsafe"),
    case("add", N, 100, dtype="int8", casting="unsafe"),
    case("add", N.astype("int8"), 300, dtype="int32"),
    case("divide", N, 4, dtype="float32"),
    case("add", A, B, casting="no"),
    case("modf", A, out=(A, B)).only("device", "numpy"),
    case("divmod", N, 5, N, None).only("device", "numpy"),
    case("add", [1, 2], (3, 4.5)),
    case("sqrt", 4),
    case(lambda xp, a: xp.add(a, 1, order="F").strides, A),
    case(lambda xp, a: xp.add(a.T, 1, order="C").strides, A),
    case(lambda xp, a, b: xp.add([a[0], b[0]], 1), A, B),
    case("add", A, B, out=N).raises(),
    case("add", A, B, out=B[0]).raises(),
    case("add", A, B, dtype="int32").raises(),
    case("add", A, N, casting="no").raises(),
    case("add", A, B, out=B, where=N).raises(),
    case("add", A, B, out=[0]).raises(),
    case("add", A).raises(),
    case("add", A, B, B, out=B).raises("both"),
    case("add", A, B, axis=0).raises(),
)


def test_out_is_written_in_place(fusion):
    fusion("off")
    a, b, out, mask = put(A), put(B), put(B), put(A > 0)
    with ext.record() as ledger:
        for _ in range(2):
            assert xp.add(a, b, out=out) is np.multiply(out, 2, out=out, where=mask) is out
    assert ledger.dispatches == 4
    assert_same(out, np.where(A > 0, (A + B) * 2, A + B))


def test_a_masked_comparison_with_an_integer_out_of_range():
    out = put(A)
    xp.less(put(N.astype("int8")), 1000, out=out, where=put(B > 0))
    assert_same(out, np.where(B > 0, np.float32(1), A))


def test_a_read_only_out_is_refused():
    with pytest.raises(ValueError, match="add: the destination is read-only"):
        xp.add(put(A), 1, out=xp.broadcast_to(put(B[0]), (3, 4)))


REGROUPED = ["maximum", "fmin", "bitwise_xor", "bitwise_and", "logical_xor", "logical_and", "gcd"]
test_reduce = table(
    case("add.reduce", N).over(["bool", "int8", "float32"]),
    [case(f"{name}.reduce", N, axis) for name in REGROUPED for axis in (1, None)],
    case("bitwise_xor.reduce", LINE),
    case("multiply.reduce", N, (0, 1), "int8", keepdims=True),
    case("add.reduce", N, 1, out=np.zeros(3, "float32")),
    case("add.reduce", N, where=MASK, initial=5),
    case("minimum.reduce", N, 1, where=MASK, initial=4),
    case("hypot.reduce", -abs(A[:1])),
    case("logaddexp.reduce", A, 1).close(8, 1),
    case("subtract.reduce", N, 1),
    case("subtract.reduce", N, 1, where=MASK, initial=3),
    case("divide.reduce", A, 1),
    case("floor_divide.reduce", abs(N) + 1, where=MASK, initial=9999),
    case("bitwise_and.reduce", N[:0]),
    case("maximum.reduce", N[:0], initial=2),
    case("add.reduce", np.array(3)),
    case("maximum.reduce", N[:0]).raises(),
    case("maximum.reduce", N, where=MASK).raises(),
    case("subtract.reduce", N, None).raises(),
    case("add.reduce", N, 2).raises(),
    case("sqrt.reduce", A).raises(),
    case("bitwise_or.reduce", A).raises(),
)


test_accumulate_and_outer = table(
    [case(f"{name}.accumulate", LINE) for name in ("add", "maximum", "bitwise_xor", "subtract")],
    case("minimum.accumulate", LINE[:16]),
    case("maximum.accumulate", N, 1),
    case("maximum.accumulate", N[:0]),
    case("logical_or.accumulate", N < 0),
    case("multiply.accumulate", N, 1, "int8"),
    case("divide.accumulate", A, -1),
    case("add.accumulate", N, out=N),
    case("subtract.outer", N, M),
    case("multiply.outer", M, np.int64(2)),
    case("less.outer", M, M, out=np.zeros((4, 4), bool)),
    case("add.accumulate", np.array(1)).raises(),
    case("sqrt.outer", A, A).raises(),
)


test_reduceat = table(
    [
        case(f"{name}.reduceat", LINE, np.array([0, 1, 30, 3, 3, 36, 5]))
        for name in ("add", "maximum", "subtract")
    ],
    case("add.reduceat", N, [0, 3], 1),
    case("divide.reduceat", A, [1, 0]),
    case("add.reduceat", N, []),
    case("add.reduceat", M, [0, 2], out=np.zeros(2, "int32")),
    case("add.reduceat", M, [0, 4]).raises(),
    case("add.reduceat", M, [-1]).raises(),
)


REPEATS = Fixed(np.array([2, 0, -1, 2, 2, 1, 0]))
STEPS = np.int32([3, 1, 4, 1, 5, 9, 2])
test_at = table(
    [
        case(f"{name}.at", M, REPEATS, STEPS)
        for name in ("add", "subtract", "maximum", "floor_divide")
    ],
    case("add.at", M, REPEATS, STEPS).over(["int8", "float32"]),
    case("add.at", M, REPEATS, 2).over(["int32", "float32"]),
    case("add.at", np.float32([-0.0, 1]), [1, 1], np.inf),
    case("add.at", M, REPEATS, 0.75),
    case("add.at", LINE, REPEATS, STEPS),
    case("add.at", LINE, [3], 1),
    case("add.at", M, LINE, LINE),
    case("add.at", N, REPEATS, M),
    case("add.at", N, (slice(None), REPEATS), STEPS),
    case("add.at", N.T, (REPEATS, REPEATS), STEPS),
    case("add.at", LINE[:36].reshape(6, 6), (REPEATS, [[1], [1]]), STEPS),
    case("add.at", N, MASK, 1),
    case("add.at", N, np.s_[1:, 0], 5),
    case("add.at", M, [], 1),
    case("add.at", M, [1, 2, 3], M[:3]),
    case("negative.at", M, REPEATS),
    case("add.at", M, [4], 1).raises(),
    case("add.at", M, [0, 1], Host([1, 2, 3])).raises(),
    case("add.at", M, [0]).raises("operand"),
)


def test_at_sums_accurately_and_alike_on_every_run():
    rng = np.random.default_rng(0)
    index, values = rng.integers(0, 5, 20_000), rng.random(20_000, "float32")
    runs = [xp.zeros(5, "float32") for _ in range(3)]
    for totals in runs:
        xp.add.at(totals, put(index), put(values))
    assert_close(runs[0], np.bincount(index, values), dtype="float32")
    assert runs[0].tobytes() == runs[1].tobytes() == runs[2].tobytes()


Z = np.complex64([1 + 1j, -2, 0, complex(np.nan, np.inf), 3e-9j])
test_formulas = table(
    case("round", A * 100, -1),
    case("round", N, -1),
    case("around", A, decimals=2),
    case("round", A, 1, B),
    case("round", A + 1j * B, 1),
    case("clip", N, 0, 9),
    case("clip", A, B, None),
    case("clip", A, a_min=-0.5, a_max=0.5, out=B),
    case("clip", N.astype("int8"), M, 1000).only("numpy"),
    case("clip", N.astype("int8"), a_min=M, a_max=None),
    case(lambda xp, a, b: a.clip(b), N.astype("int8"), M),
    case("clip", A, max=0.5, out=B, where=MASK),
    case("fix", A * 3),
    case("angle", Z[:3]).close(),
    case("angle", M, deg=True).close(),
    case("sinc", np.float32([0, 0.5, -1.25, 1e-20])).close(),
    case("i0", np.linspace(-80, 80, 321)).close(16).over(FLOATS),
    case("nan_to_num", EDGES).over(FLOATS),
    case("nan_to_num", EDGES, False, 1, 2, 3).only("device", "numpy"),
    case("nan_to_num", Z),
    case("nan_to_num", N),
    case("isclose", EDGES[:, None], EDGES),
    case("isclose", EDGES, EDGES + 0.01, atol=0.1, equal_nan=True),
    case("isclose", A, 0.1, atol=abs(B)),
    case("isclose", 12, N.astype("uint8")),
    case("isclose", 1.0, 1.0 + 1e-9),
    case("allclose", A, A + 1e-9),
    case("allclose", A, B),
    case("array_equal", N, N),
    case("array_equal", N, M),
    [case("array_equal", M, other) for other in (None, "text", [[1], [2, 3]])],
    case("array_equal", EDGES, EDGES),
    case("array_equal", EDGES, EDGES, equal_nan=True),
    case("array_equiv", M, np.array([M, M])),
    case("array_equiv", M, M[:3]),
    [case(name, x) for name in ("isreal", "iscomplex", "real") for x in (Z, M)],
    [case(name, EDGES) for name in ("isposinf", "isneginf")],
    case("real_if_close", Z[[1, 4]]),
    case("real_if_close", Z[:2]),
    case("isposinf", Z).raises(),
    case("i0", Z).raises(),
    case("isclose", A, M[:3]).raises(),
)


@pytest.mark.parametrize("dtype", DTYPES)
def test_fmax_has_a_kernel_for_each_dtype(dtype):
    a, b = sample(5, dtype), sample(5, dtype, 1)
    assert_same(xp.fmax(put(a), put(b)), np.fmax(a, b))


V = np.int32([1, 2, 3])


def test_vectorize_is_a_fallback():
    function = xp.vectorize(lambda a, b: (a if a > b else -b, b))
    with pytest.raises(ext.FallbackError):
        function(put(V), 2)
    with ext.fallback("allow"), ext.record() as ledger:
        assert function(put(V), b=2)[0].tolist() == [-2, -2, 3]
    assert [placement.op for placement in ledger.fallbacks] == ["vectorize"]
    assert_same(xp.vectorize(otypes=[int])(abs)([-1, 2]), [1, 2])


def test_strict_error_settings_warn_that_they_miss_the_device():
    with pytest.warns(RuntimeWarning, match="errstate: "), xp.errstate(divide="raise"):
        assert xp.geterr()["divide"] == "raise"
    with np.errstate(), pytest.warns(RuntimeWarning, match="seterr: "):
        xp.seterr("raise")


@pytest.mark.usefixtures("place")
@pytest.mark.parametrize(
    ("name", "target", "source"),
    [
        ("add", "uint32", "int64"),
        ("subtract", "uint8", "int32"),
        ("multiply", "uint16", "int32"),
        ("bitwise_xor", "uint32", "int32"),
        ("maximum", "uint32", "int64"),
        ("add", "int32", "float32"),
        ("logical_or", "bool", "int32"),
    ],
)
def test_at_of_another_dtype_takes_no_pass_for_each_repeat(name, target, source):
    indices = np.maximum(np.arange(600) - 500, 0)
    values, expected = (np.arange(600) % 3 * 2 + 1).astype(source), np.ones(200, target)
    x = put(expected)
    with ext.record() as ledger:
        getattr(xp, name).at(x, put(indices), put(values))
        ext.synchronize()
    getattr(np, name).at(expected, indices, values)
    assert_same(x, expected)
    assert ledger.dispatches + ledger.host_calls < 200


@pytest.mark.usefixtures("place")
@pytest.mark.parametrize(
    ("name", "target", "values"),
    [
        ("add", "uint8", [-3, 700, -1]),
        ("minimum", "uint8", [-1, 3, 9]),
        ("maximum", "int8", [257, 3, 2]),
        ("add", "int32", np.float32([0.5, 0.5, -0.5])),
    ],
)
def test_at_casts_after_each_step(name, target, values):
    expected = np.full(2, 5, target)
    x = put(expected)
    getattr(xp, name).at(x, [1, 1, 1], put(values))
    getattr(np, name).at(expected, [1, 1, 1], np.asarray(values))
    assert_same(x, expected)


@pytest.mark.usefixtures("place")
def test_add_at_of_int64_into_uint64_is_exact():
    x = put(np.uint64([2**60, 0]))
    xp.add.at(x, [0, 0, 0], put(np.int64([3, -1, 1])))
    assert x.tolist() == [2**60 + 3, 0]


@pytest.mark.usefixtures("place")
def test_a_number_is_weak_in_outer():
    a = np.float32([1, 2])
    assert_same(xp.multiply.outer(put(a), 0.5), a * 0.5)
    assert_same(xp.subtract.outer(3, put(np.int8([1]))), np.int8([2]))


@pytest.mark.usefixtures("place")
def test_an_ndarray_that_shares_memory_with_an_operand_gets_its_old_values():
    def shared():
        line = np.arange(17, dtype="float32")
        return xp.asarray(line, device="cpu")[:9:4], line[::8]

    x, out = shared()
    assert xp.einsum("i->i", x, out=out).tolist() == [0, 4, 8]
    x, out = shared()
    xp.copyto(out, x)
    assert out.tolist() == [0, 4, 8]
    x, out = shared()
    rest = xp.divmod(x, 3, out=(xp.asarray(out, device="cpu"), None))[1]
    assert out.tolist() == [0, 1, 2] and rest.tolist() == [0, 1, 2]


@pytest.mark.usefixtures("place")
def test_a_ufunc_takes_a_signature():
    assert_same(xp.add(1, 2, signature="ff->f"), np.float32(3))
    assert_same(xp.sqrt(put(np.int8([4])), signature="e->e"), np.float16([2]))
    assert_same(xp.less(put([1.5]), 1.75, signature="ii->?", casting="unsafe"), [False])
    assert "dd->d" in xp.add.types and "OO->O" not in xp.add.types
    assert xp.add.ntypes == len(xp.add.types)
    assert xp.divide.resolve_dtypes((np.dtype("int32"), int, None)) == (narrowed(float),) * 3
    for options in [
        {"signature": "ii->i"},
        {"signature": "ff->f", "dtype": "f"},
        {"casting": None},
    ]:
        with pytest.raises(TypeError, match="add: "):
            xp.add(put([1.5]), 2, **options)


@pytest.mark.parametrize("name", ["add", "maximum", "minimum"])
def test_reduceat_of_rising_indices_takes_few_dispatches(place, name):
    values = np.arange(6000, dtype="f4").reshape(2, -1) % 7 - 3
    values[0, [1, 2900]], values[1, 5:9] = np.nan, -0.0
    starts, x = np.array([3, 5, 9, 10, 2800, 2999]), xp.asarray(values)
    with xp.ext.record() as ledger:
        got = np.asarray(getattr(xp, name).reduceat(x, starts, 1))
    expected = getattr(np, name).reduceat(values, starts, 1)
    np.testing.assert_array_equal(got, expected, strict=True)
    assert np.signbit(got[1, 1]) and ledger.dispatches <= 8
