"""Sorting, searching and sets, against NumPy's."""

import pickle

import numpy as np
import pytest
from numpy_cases import case, table
from support import FLOATS, assert_same, put, sample

import xgpu as xp
from xgpu import ext

A = sample((4, 6), "int32", small=True)
V, W = np.int32([5, 1, 5, 3, 9, 1, 7]), np.int32([7, 2, 5, 2])
S, E = np.array(7, np.int32), V[:0]
N = np.float32([np.nan, 2, -np.inf, np.nan, 2, 0.5, np.nan])
ROWS = sample((40, 2, 2), "int32", small=True) % 2
WIDE = np.repeat(sample((9, 70), "int32", small=True), 2, 0)[::-1]
WIDE[:, :60] = 0

test_searching = table(
    case("where", A > 0, A, [1, 2, 3, 4, 5, 6]),
    case("where", A, 1, 2.5),
    case("where", A),
    case("where", A, A).raises(),
    case("nonzero", a=A),
    case("nonzero", S).raises(),
    [case(name, x) for name in ("argwhere", "flatnonzero") for x in (A.T, S, S * 0, E)],
    case("searchsorted", np.sort(V), A, "right"),
    case("searchsorted", a=V, v=5, sorter=np.argsort(V)),
    [
        case("digitize", A, bins, right)
        for bins in (np.int32([-2, 0, 0, 3]), [2, 2, -1], [1, 1], E)
        for right in (False, True)
    ],
    case("digitize", N, np.float32([2, 1, 0])),
    case("digitize", 1.5, [1, 2]),
    [case("digitize", *given).raises() for given in [(A, V), (A, A), (V * 1j, [0, 1])]],
)

test_sorting = table(
    [case(name, A, axis, "stable") for name in ("sort", "argsort") for axis in (0, -1, None)],
    case("sort", a=N, kind="quicksort"),
    case("argsort", N, stable=True),
    case("argsort", S),
    case("sort", V, kind="bogus").raises(),
    case("argsort", V, order="field").raises(),
    case("sort_complex", V).over(["int16", "int32", "complex64"]),
    [case("lexsort", keys) for keys in [(V,), (V, N), (N, V), A, V, (E, E), WIDE.T[::-1]]],
    [case("lexsort", keys, axis) for keys in (ROWS, (A, A[::-1])) for axis in (0, -1)],
    case("lexsort", np.float32([[np.nan, 0, np.nan, -0.0]] * 8 + [[1, 1, 1, 1]]) * np.arange(4)),
    case("lexsort", (V, W)).raises(),
    case("lexsort", ()).raises(),
    case("lexsort", A, 1).raises(),
    case("partition", V, range(7)),
    case("argpartition", W[:3], [0, 1, -1]),
    case("partition", A, 3, None).up_to(lambda x: x[3:4]),
    case("partition", A, np.array([0, -1]), axis=0).up_to(lambda x: x[[0, -1]]),
    case("argpartition", E, 0),
    [case("partition", V, kth).raises() for kth in (7, -8, 1.5)],
    case("argpartition", V, 1, kind="stable").raises(),
)

test_sets = table(
    [case("unique", x, True, True, True) for x in (A, N, E, S)],
    case("unique", N, return_inverse=True, equal_nan=False),
    case("unique", N, return_counts=True, axis=0),
    case("unique", N.astype(np.complex64)),
    case("unique", ar=V),
    [case("unique", ROWS, True, True, True, axis) for axis in (0, -1)],
    case("unique", WIDE, True, True, True, 0),
    case("unique", np.float32([[1, np.nan], [0, 2], [1, np.nan], [0, 2]]), True, axis=0),
    [case("unique", x, True, True, True, 0) for x in (A[:0], A[:, :0], A[:1])],
    case("unique", A, axis=2).raises(),
    [case(name, A) for name in ("unique_all", "unique_counts", "unique_inverse")],
    case("unique_values", V).up_to(np.sort),
    case("isin", element=A, test_elements=W, kind="sort"),
    case("isin", W[:3], [5, 7], True, True),
    case("isin", V, W, kind="hash").raises(),
    [
        case(name, *pair)
        for name in ("union1d", "intersect1d", "setdiff1d", "setxor1d")
        for pair in [(V, W), (A, V), (N, N[:2]), (V, E), (E, E), (V, 5)]
    ],
    [case("intersect1d", *pair, return_indices=True) for pair in [(V, W), (A, V), (V, E)]],
    [case(name, V[2:], W[:3], True) for name in ("intersect1d", "setdiff1d", "setxor1d")],
)


def test_in1d_is_flat():
    assert_same(xp.in1d(put(A), W, invert=True), ~np.isin(A, W).ravel())


def check_partitions(values, kth, axis=-1):
    x, ordered = put(values), np.sort(values, axis)
    order = ext.gather(xp.argpartition(x, kth, axis))
    assert order.dtype == np.int64
    np.testing.assert_array_equal(np.sort(order, axis), np.indices(values.shape)[axis])
    for got in np.take_along_axis(values, order, axis), ext.gather(xp.partition(x, kth, axis)):
        assert got.dtype == values.dtype
        for place in np.atleast_1d(kth) % values.shape[axis]:
            cut = [place, place + 1]
            for side, wanted in zip(*(np.split(y, cut, axis) for y in (got, ordered)), strict=True):
                np.testing.assert_array_equal(np.sort(side, axis), wanted)
    assert_same(x, values)


@pytest.mark.parametrize("kth", [0, 9, [2, 7], -1, -10, 500])
def test_partitions_of_long_rows(kth):
    values = sample((7, 1003), "float32")
    values[1].sort()
    values[2] = values[1, ::-1]
    values[3] = values[3].round()
    values[4, ::3], values[4, 1::50] = np.nan, -np.inf
    values[5, :-4] = -np.nan
    values[6, 3:12] -= 10
    check_partitions(values, kth)


@pytest.mark.parametrize(
    ("shape", "dtype", "kth", "axis"),
    [
        ((70_001,), "float32", 4, 0),
        ((2, 300, 3), FLOATS[-1], -3, 1),
        ((2, 400), "uint64", -2, 1),
        ((2, 400), "int8", 5, 1),
        ((2, 400), "complex64", 5, 1),
    ],
)
def test_partitions_of_other_shapes_and_dtypes(shape, dtype, kth, axis):
    check_partitions(sample(shape, dtype), kth, axis)


@pytest.mark.parametrize(
    ("dtype", "least", "span"), [("int32", -70, 200), ("int8", -128, 256), ("uint64", 2**64 - 9, 9)]
)
def test_many_integers_of_a_narrow_range_are_counted(dtype, least, span):
    steps = np.random.default_rng(0).integers(0, span, (3, 23_003)) // 2 * 2
    values = np.array(least, dtype) + steps.astype(dtype)
    x = put(values, "strided")
    for name in "unique_counts", "unique_inverse":
        for got, expected in zip(getattr(xp, name)(x), getattr(np, name)(values), strict=True):
            assert_same(got, expected)


def test_one_far_integer_among_many_is_not_lost():
    values = np.zeros(70_000, np.int32)
    values[-2:] = np.iinfo(np.int32).min, np.iinfo(np.int32).max
    assert_same(xp.unique_counts(put(values)).counts, np.int64([1, 69_998, 1]))


def test_results_pickle_under_public_names():
    found = xp.unique_all(put(V))
    stored = pickle.dumps(found)
    assert b"_api" not in stored and type(pickle.loads(stored)) is ext.UniqueAllResult
    assert_same(pickle.loads(stored).counts, ext.gather(found.counts))
