"""Each kind of operation on the dtypes that share a word or span two.

Their kernels are full of masks and shifts, which compilers merge, and not always rightly.
"""

import numpy as np
import pytest
from support import assert_same, put, sample

import xgpu as xp

INTEGERS = ["int8", "uint8", "int16", "uint16", "int64", "uint64"]
DTYPES = ["bool", *INTEGERS, "complex64"]
UNARY = "abs negative positive sign square bitwise_invert logical_not"
BINARY = (
    "add subtract multiply floor_divide remainder pow maximum minimum bitwise_and bitwise_or "
    "bitwise_xor bitwise_left_shift bitwise_right_shift equal not_equal less less_equal greater "
    "greater_equal logical_and logical_or logical_xor"
)


def exact(shape, dtype, seed=0):
    """Values whose sums and products are not rounded."""
    return sample(shape, dtype, seed, small=dtype == "complex64")


@pytest.mark.parametrize("dtype", INTEGERS)
def test_integer_functions(dtype):
    a = sample((7, 43), dtype)
    # Counts of every size, for shifts and powers.
    b = np.arange(a.size).reshape(a.shape).astype(dtype) % 67
    x, y, strided = put(a), put(b), put(a, "strided")
    with np.errstate(all="ignore"):
        for name in UNARY.split():
            assert_same(getattr(xp, name)(x), getattr(np, name)(a))
        for name in BINARY.split():
            function, reference = getattr(xp, name), getattr(np, name)
            assert_same(function(x, y), reference(a, b))
            assert_same(function(strided, 3), reference(a, 3))


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("layout", ["contiguous", "transposed", "offset", "reversed"])
def test_moves(dtype, layout):
    a, b = exact((37, 43), dtype), exact((37, 43), dtype, 1)
    mask, rows = sample(a.shape, "bool", 2), np.array([5, 36, 0, 18])
    x, y = put(a, layout), put(b)
    assert_same(xp.where(put(mask), x, y), np.where(mask, a, b))
    assert_same(xp.concat([x, y], axis=1), np.concat([a, b], axis=1))
    assert_same(xp.tril(x), np.tril(a))
    assert_same(x[put(rows)], a[rows])
    assert_same(x[put(mask)], a[mask])
    x[put(rows)], a[rows] = y[:4], b[:4]
    x[:, 1::3], a[:, 1::3] = y[:, :14], b[:, :14]
    x += y
    assert_same(x, a + b)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("axis", [0, 1])
def test_reductions_and_scans(dtype, axis):
    a = exact((9, 4100), dtype)
    x = put(a)
    ordered = [] if dtype == "complex64" else ["max", "min", "argmax", "argmin", "prod"]
    for name in ["sum", "any", "all", "count_nonzero", "cumulative_sum", *ordered]:
        assert_same(getattr(xp, name)(x, axis=axis), getattr(np, name)(a, axis=axis))


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("size", [301, 9001])
def test_ordering(dtype, size):
    a = exact(size, dtype)
    x = put(a)
    assert_same(xp.sort(x), np.sort(a))
    assert_same(xp.argsort(x, stable=True), np.argsort(a, stable=True))
    assert_same(xp.searchsorted(put(np.sort(a)), x), np.searchsorted(np.sort(a), a))
    assert_same(xp.unique_values(x), np.unique(a))
    assert_same(xp.nonzero(x)[0], np.nonzero(a)[0])


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(("m", "k", "n"), [(5, 8, 6), (68, 72, 66), (67, 70, 1)])
def test_products(dtype, m, k, n):
    a, b = exact((m, k), dtype), exact((k, n), dtype, 1)
    assert_same(put(a) @ put(b), a @ b)
