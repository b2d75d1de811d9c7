"""The elementwise functions and the operators."""

import operator

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from support import (
    COMPLEXES,
    DTYPES,
    FLOATS,
    INTEGERS,
    LAYOUTS,
    assert_close,
    assert_same,
    narrowed,
    put,
    sample,
)

import xgpu as xp
from xgpu import ext

COMPARISONS = ["equal", "not_equal", "less", "less_equal", "greater", "greater_equal"]


def edge_values(dtype):
    if np.dtype(dtype).kind == "f":
        info = np.finfo(dtype)
        positive = [0, info.smallest_subnormal, 3 * info.smallest_subnormal, 1.5, info.max, np.inf]
        return np.array([*positive, *np.negative(positive), np.nan], dtype)
    info = np.iinfo(dtype)
    near = [0, 1, 2, 3, 7, 23, info.bits - 1, info.bits, 100, info.max // 3, info.max]
    edges = [*near, *[-n for n in near if info.min], info.min]
    return np.concat([np.array(edges, dtype), sample(12, dtype)])


def all_pairs(values):
    return np.repeat(values, values.size), np.tile(values, values.size)


@pytest.mark.parametrize("dtype", INTEGERS)
def test_integer_arithmetic_is_numpys(dtype):
    a, b = all_pairs(edge_values(dtype))
    x, y = put(a), put(b)
    binary = ["add", "subtract", "multiply", "floor_divide", "remainder", "maximum", "minimum"]
    bitwise = [f"bitwise_{name}" for name in ("and", "or", "xor", "left_shift", "right_shift")]
    with np.errstate(all="ignore"):
        for name in [*binary, *bitwise, "less", "equal"]:
            assert_same(getattr(xp, name)(x, y), getattr(np, name)(a, b))
        for name in ("abs", "negative", "sign", "bitwise_invert"):
            assert_same(getattr(xp, name)(x), getattr(np, name)(a))
        assert_same(x ** put(np.maximum(b, 0)), a ** np.maximum(b, 0))


def test_negative_integer_powers_truncate():
    base, exponent = put(np.int32([1, -1, -1, 2, 0])), put(np.int32([-3, -3, -2, -1, -1]))
    assert_same(base**exponent, np.int32([1, -1, 1, 0, 0]))
    with pytest.raises(ValueError, match="negative power -1"):
        base**-1


@pytest.mark.parametrize("dtype", FLOATS)
def test_float_comparisons_keep_nan_and_subnormals(dtype):
    a, b = all_pairs(edge_values(dtype))
    x, y = put(a), put(b)
    for name in [*COMPARISONS, "maximum", "minimum", "copysign"]:
        assert_same(getattr(xp, name)(x, y), getattr(np, name)(a, b))
    for name in ("isnan", "isinf", "isfinite", "signbit", "abs", "negative", "sign"):
        assert_same(getattr(xp, name)(x), getattr(np, name)(a))
    assert_same(x != x, np.isnan(a))
    assert_same(xp.where(x < y, x, y), np.where(a < b, a, b))


@pytest.mark.parametrize("dtype", FLOATS)
def test_the_compiler_folds_no_special_value_away(dtype):
    x = put(np.array([np.inf, np.nan, 1], dtype))
    assert_same(x - x, np.array([np.nan, np.nan, 0], dtype))
    assert_same(x * 0.0, np.array([np.nan, np.nan, 0], dtype))
    assert_same(xp.signbit(-(x - x)[2]), True)


@pytest.mark.parametrize("dtype", COMPLEXES)
def test_complex_arithmetic(dtype):
    a, b = sample(50, dtype), sample(50, dtype, 1)
    x, y = put(a), put(b)
    assert_same(x + y, a + b)
    assert_same(x - xp.conj(y), a - b.conj())
    assert_close(x * y, a * b)
    assert_same(xp.imag(x * xp.conj(x)), np.zeros_like(a.real))
    assert_same(x < y, a < b)
    xp.imag(x)[...] = xp.real(x)
    assert_same(x, a.real + np.asarray(1j, dtype) * a.real)


def test_bool_arithmetic_is_logic():
    a, b = all_pairs(np.array([False, True]))
    x, y = put(a), put(b)
    for name in ["add", "multiply", "logical_xor", "bitwise_and", "less", "greater_equal"]:
        assert_same(getattr(xp, name)(x, y), getattr(np, name)(a, b))
    assert_same(~x, ~a)
    assert_same(xp.logical_or(put([0.0, 2.0]), put([0, 0])), [False, True])


@pytest.mark.parametrize("source", DTYPES)
@pytest.mark.filterwarnings("ignore::numpy.exceptions.ComplexWarning")
def test_casts(source):
    kind = np.dtype(source).kind
    a = edge_values(source) if kind in "iu" else sample(40, source)
    if kind in "fc":
        a = (np.abs(a.real) * 30).astype(source) if kind == "f" else a * a.conj() * 5 + 1j
    x = put(a)
    for target in DTYPES:
        assert_same(xp.astype(x, getattr(xp, target)), a.astype(target))


def test_large_and_negative_floats_cast_to_integers():
    a = np.float32([-2.5, -1e9, -(2.0**63), 2.0**40 + 2**20, 9e18])
    assert_same(xp.astype(put(a), xp.int64), a.astype(np.int64))
    assert_same(xp.astype(put(a[:2]), xp.int32), a[:2].astype(np.int32))
    assert_same(xp.astype(put(np.float32([1.8e19])), xp.uint64), np.float32([1.8e19]).astype("u8"))


@pytest.mark.f64
def test_casts_between_floats_keep_subnormals():
    a = edge_values("float32")
    assert_same(xp.astype(put(a), xp.float64), a.astype(np.float64))
    b = np.array([1e-40, -3.3e-44, 1e-46, -0.0, 1.1754943e-38, 1e300, np.nan])
    with np.errstate(over="ignore"):
        assert_same(xp.astype(put(b), xp.float32), b.astype(np.float32))


@given(
    shapes=hnp.mutually_broadcastable_shapes(num_shapes=2, max_dims=4, min_side=0, max_side=9),
    dtype=st.sampled_from(DTYPES),
    layouts=st.tuples(st.sampled_from(LAYOUTS), st.sampled_from(LAYOUTS)),
)
def test_broadcasting_over_layouts(shapes, dtype, layouts):
    a, b = (sample(shape, dtype, seed) for seed, shape in enumerate(shapes.input_shapes))
    with np.errstate(over="ignore"):
        assert_same(put(a, layouts[0]) + put(b, layouts[1]), a + b)


@pytest.mark.parametrize("dtype", ["int8", "float32", "complex64"])
@pytest.mark.parametrize("shape", [(64, 128), (3, 70, 33)])
def test_operands_that_run_across_each_other(dtype, shape):
    a, b = sample(shape, dtype), sample(shape, dtype, 1)
    assert_same(put(a) + put(b, "transposed"), a + b)
    assert_same(xp.reshape(put(b, "transposed"), (-1,)), b.ravel())


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("int8", "uint8"),
        ("int32", "float32"),
        ("bool", "int16"),
        ("uint64", "int8"),
        ("float32", "complex64"),
        ("int16", 2),
        ("int16", 2.5),
        ("float32", 2j),
        ("bool", 1),
        ("float32", np.float64(2)),
        ("uint8", np.int16(2)),
    ],
)
def test_promotion_is_numpys(left, right):
    a = sample(5, left, small=True)
    b = sample(5, right, 1, small=True) if isinstance(right, str) else right
    y = put(b) if isinstance(right, str) else b
    assert_same(put(a) * y, a * b)
    assert xp.result_type(put(a), y) == narrowed((a * b).dtype)


def test_integers_become_floats_where_numpy_makes_them():
    assert_same(put(np.int8([1, 7])) / put(np.int8([2, 4])), [0.5, 1.75])
    assert_same(xp.sqrt(put(np.int16([4, 9]))), np.float32([2, 3]))
    assert_same(xp.sqrt(put([4, 9])), [2.0, 3.0])


def test_integers_compare_exactly_across_dtypes():
    a, b = np.int64([-1, 2**62 + 1, 5]), np.uint64([2**64 - 1, 2**62, 5])
    for name in ("equal", "less", "greater_equal"):
        assert_same(getattr(xp, name)(put(a), put(b)), getattr(np, name)(a, b))
        assert_same(getattr(xp, name)(put(b), put(a)), getattr(np, name)(b, a))
    small = put(np.uint8([0, 255]))
    assert_same(small < 200, [True, False])
    assert_same(small < 300, [True, True])
    assert_same(small == -1, [False, False])


@pytest.mark.parametrize(
    "name", ["add", "sub", "mul", "floordiv", "mod", "pow", "and", "or", "xor", "lshift", "rshift"]
)
def test_operators_forward_reflected_and_in_place(name):
    forward, in_place = getattr(operator, f"__{name}__"), getattr(operator, f"__i{name}__")
    a = np.arange(1, 8, dtype=np.int32)
    x = put(a)
    assert_same(forward(x, 3), forward(a, 3))
    assert_same(forward(3, x), forward(3, a))
    assert_same(forward(a, x), forward(a, a))
    assert in_place(x, 3) is x
    assert_same(x, forward(a, 3))


def test_a_repeated_operation_takes_new_operands_and_scalars():
    a, b = sample(10, "int16"), sample(10, "int16", 1)
    x, y = put(a), put(b)
    for scalar in (1, -7, 300):
        assert_same(x - x, a - a)
        assert_same(x - y, a - b)
        assert_same(y - x, b - a)
        x += scalar
        a += scalar
        assert_same(xp.where(x > scalar, scalar, y), np.where(a > scalar, scalar, b))
    with pytest.raises(OverflowError, match="add: cannot hold 70000 in int16"):
        x += 70000
    assert_same(x, a)


def test_scalars_are_neither_uploaded_nor_compiled_in():
    x = put(np.float32([1, 2]))
    x * 2.0
    with ext.record() as ledger:
        result = x * 3.5
    assert (ledger.bytes_uploaded, ledger.compiles) == (0, 0)
    assert_same(result, np.float32([3.5, 7]))


def test_clip():
    a = np.float32([np.nan, -2, 0.5, 3])
    assert_same(xp.clip(put(a), 0, 1), np.clip(a, 0, 1))
    assert_same(
        xp.clip(put(a), max=put(np.float32([0, np.nan, 0, 9]))), np.float32([np.nan, np.nan, 0, 3])
    )
    assert_same(xp.clip(put(np.uint8([1, 200])), -5, 1000), np.uint8([1, 200]))
    x = put(a)
    xp.clip(x)[...] = 0
    assert_same(x, a)


INF, NAN = np.inf, np.nan


@pytest.mark.usefixtures("place")
def test_clip_promotes_its_three_operands_together():
    a = np.uint8([20, 250])
    for low, high in [
        (np.int32([260, 0]), np.int32([400, 400])),
        (np.int16(300), None),
        (None, np.int8([-1, 5])),
        (300, np.int32([400, 500])),
        (0.5, np.float32([10, 500])),
        (-7, 300),
    ]:
        bounds = [put(x) if isinstance(x, np.ndarray) else x for x in (low, high)]
        assert_same(xp.clip(put(a), *bounds), np.clip(a, low, high))
    with pytest.raises(OverflowError):
        xp.clip(put(a), 260, 400)


@pytest.mark.usefixtures("place")
def test_a_complex_infinity_is_close_to_itself():
    assert_same(xp.isclose(put(np.complex64([INF, 1])), complex(INF, 0)), [True, False])


@pytest.mark.usefixtures("place")
def test_plus_of_bool_is_a_copy():
    mask = put([False, True])
    assert_same(+mask, [False, True])
    assert not xp.shares_memory(+mask, mask)
