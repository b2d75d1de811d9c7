"""Results whose shapes depend on the data: masks, sets, repeats and bins."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes
from numpy_cases import case, table
from support import (
    DTYPES,
    LAYOUTS,
    assert_close,
    assert_same,
    narrowed,
    put,
    sample,
)

import xgpu as xp
from xgpu import ext


def assert_all_same(results, expected):
    for result, values in zip(results, expected, strict=True):
        assert_same(result, values)


@given(array_shapes(min_side=0, max_side=19), st.sampled_from(LAYOUTS), st.data())
def test_masks_of_any_axes_and_layout(shape, layout, data):
    first = data.draw(st.integers(0, len(shape) - 1))
    last = data.draw(st.integers(first + 1, len(shape)))
    a, mask = sample(shape, "float32"), sample(shape[first:last], "bool")
    assert_all_same(xp.nonzero(put(mask, layout)), np.nonzero(mask))
    before = (slice(None),) * first
    assert_same(put(a, layout)[(*before, put(mask, layout))], a[(*before, mask)])


@pytest.mark.parametrize("size", [4096, 4097, 200_003])
@pytest.mark.parametrize("share", [0, 0.001, 0.5, 1])
def test_masks_across_workgroups(size, share):
    a, mask = sample(size, "float32"), np.random.default_rng(1).random(size) < share
    assert_all_same(xp.nonzero(put(mask)), np.nonzero(mask))
    assert_same(put(a)[put(mask)], a[mask])


@pytest.mark.parametrize("dtype", ["bool", "int16", "uint64", DTYPES[-1]])
def test_masks_of_every_width(dtype):
    a, mask = sample(9001, dtype), sample(9001, "bool", 1)
    assert_same(put(a)[mask], a[mask])


def test_nonzero_keeps_subnormals_and_nan():
    a = np.float32([0, 1e-44, -0.0, np.nan, 2])
    assert_all_same(xp.nonzero(put(a)), np.nonzero(a))


@pytest.mark.parametrize(
    ("dtype", "least"), [("int8", -128), ("int32", -50), ("int64", 2**63 - 100), ("uint64", 2**40)]
)
def test_membership_among_many_integers_of_a_narrow_range(dtype, least):
    members = (least + 3 * np.random.default_rng(0).integers(0, 33, 70_000)).astype(dtype)
    near = members[:900] + sample(900, dtype, small=True)
    far = (members[:100].astype("uint64") + 2**32).astype(dtype)
    values = np.r_[near, far, sample(1000, dtype)].reshape(40, 50)
    for invert in (False, True):
        found = xp.isin(put(values, "transposed"), put(members) + 0, invert=invert)
        assert_same(found, np.isin(values, members, invert=invert))


def test_bincount_of_known_labels_reads_nothing_back():
    a = sample((500, 6), "float32")
    labels = xp.argmin(put(a), axis=1)
    with ext.record() as ledger:
        counts = xp.bincount(labels, minlength=6)
    assert ledger.bytes_downloaded == 0
    assert_same(counts, np.bincount(a.argmin(1)))
    # Neither a bound nor the greatest of the whole is the greatest of a part.
    assert_same(xp.bincount(labels), counts)
    assert_same(xp.bincount(labels[:1]), np.bincount(a.argmin(1)[:1]))


def test_only_the_count_is_read():
    x = put(sample(20_000, "float32", small=True))
    for work in (xp.nonzero, xp.unique_all, lambda x: x[x > 0]):
        with ext.record() as ledger:
            work(x)
        assert ledger.bytes_downloaded <= 8


@pytest.mark.parametrize("shape", [(), (0, 3), (1,), (7, 9), (9001,)])
def test_unique(shape):
    a = np.array(np.round(sample(shape, "float32") * 4))
    a[a > 5] = np.nan
    x = put(a, "transposed")
    expected = np.unique_all(a)
    assert_all_same(xp.unique_all(x), expected)
    assert_all_same(xp.unique_counts(x), (expected.values, expected.counts))
    assert_all_same(xp.unique_inverse(x), (expected.values, expected.inverse_indices))
    assert_same(xp.unique_values(x), expected.values)


@pytest.mark.parametrize("dtype", ["bool", "int64", "complex64"])
def test_unique_of_each_kind(dtype):
    a = sample(200, dtype, small=True)
    counted = xp.unique_counts(put(a))
    assert_all_same((counted.values, counted.counts), np.unique(a, return_counts=True))


@pytest.mark.parametrize("invert", [False, True])
def test_isin(invert):
    pairs = [
        (sample((9, 30), "int8"), sample((10, 10), "int8", 1)),
        (np.float32([np.nan, -0.0, 1e-44, 2]), np.float32([2, np.nan, 0])),
        (np.int8([1, 2]), np.int8([])),
    ]
    for a, b in pairs:
        assert_same(xp.isin(put(a), put(b), invert=invert), np.isin(a, b, invert=invert))


def test_isin_is_exact_across_dtypes():
    signed, unsigned = np.int64([-1, 2**60, 2**60 + 1]), np.uint64([2**64 - 1, 2**60 + 1])
    assert_same(xp.isin(put(signed), put(unsigned)), [False, False, True])
    assert_same(xp.isin(put(unsigned), put(signed)), [False, True])
    assert_same(xp.isin(put(np.int8([1, 2])), 257), [False, False])
    assert_same(xp.isin(2, put(np.int8([1, 2]))), True)


@given(array_shapes(min_side=0, max_side=9), st.integers(0, 3), st.data())
def test_repeat(shape, count, data):
    axis = data.draw(st.none() | st.integers(-len(shape), len(shape) - 1))
    a = sample(shape, "float32")
    counts = sample(a.size if axis is None else shape[axis], "uint8", small=True)
    assert_same(xp.repeat(put(a), count, axis=axis), np.repeat(a, count, axis))
    assert_same(xp.repeat(put(a), put(counts), axis=axis), np.repeat(a, counts, axis))


def test_one_long_repeat():
    a, counts = np.float32([1, 2, 3]), np.uint8([0, 2, 1]) * np.int64(70_000)
    assert_same(xp.repeat(put(a), put(counts)), np.repeat(a, counts))


@pytest.mark.parametrize(
    ("size", "bins"), [(0, 1), (9, 3), (70_001, 3), (70_001, 5000), (9001, 20_000)]
)
def test_bincount(size, bins):
    a = np.random.default_rng(0).integers(0, bins, size, "int32")
    weights = sample(size, "float32", small=True)
    assert_same(xp.bincount(put(a, "offset"), minlength=5), np.bincount(a, minlength=5))
    expected = np.bincount(a, weights).astype("float64")
    assert_same(xp.bincount(put(a), put(weights, "reversed")), expected)


@pytest.mark.parametrize("bins", [2, 200_000])
def test_a_heavy_bin_costs_the_others_nothing(bins):
    a = np.arange(200_000, dtype="int32") % 2
    weights = np.where(a, 0.3, 1e30).astype(narrowed("float64"))
    sums = xp.bincount(put(a), put(weights), minlength=bins)
    assert_close(sums[:2], weights[:2].astype("float64") * 100_000, eps=8)


@pytest.mark.parametrize("device", [None, "cpu"])
def test_repeats_whose_sum_wraps_around(device):
    counts = xp.asarray([2**63 - 1, 2**63 - 1, 3], device=device)
    with pytest.raises(ValueError, match="repeat: the repeats add up to more than"):
        xp.repeat(counts, counts)


def test_errors():
    x = xp.ones(3)
    with pytest.raises(ValueError, match="repeat: repeats must not be negative, not -2"):
        xp.repeat(x, xp.asarray([3, -2, 1]))
    with pytest.raises(ValueError, match=r"repeat: repeats of shape \(2,\) do not match"):
        xp.repeat(x, xp.asarray([1, 2]))
    with pytest.raises(ValueError, match="bincount: x must not be negative, not -1"):
        xp.bincount(xp.asarray([1, -1]))
    with pytest.raises(ValueError, match="bincount: x needs more than"):
        xp.bincount(xp.asarray([2**32]))
    with pytest.raises(TypeError, match="bincount: expected bool or integer"):
        xp.bincount(x)
    with pytest.raises(ValueError, match=r"bincount: weights of shape \(3,\)"):
        xp.bincount(xp.asarray([1]), x)


A = sample((4, 6), "int32", small=True)
V, W = np.int32([5, 1, 5, 3, 9, 1, 7]), np.int32([7, 2, 5, 2])
S, E = np.array(7, np.int32), V[:0]
N = np.float32([np.nan, 2, -np.inf, np.nan, 2, 0.5, np.nan])
ROWS = sample((40, 2, 2), "int32", small=True) % 2
WIDE = np.repeat(sample((9, 70), "int32", small=True), 2, 0)[::-1]
WIDE[:, :60] = 0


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


@pytest.mark.usefixtures("place")
def test_sets_of_mixed_signs():
    ours = put(np.uint64([2**60 + 3, 2**64 - 1, 11, 2**53 + 1]))
    theirs = put(np.int64([2**53 + 1, 2**60 + 4, -1, 2**53, 11]))
    assert_same(xp.intersect1d(ours, theirs), [11, 2**53 + 1])
    assert_same(xp.intersect1d(put(np.int8([-1, 11])), ours), [11])
    found = xp.intersect1d(ours, theirs, return_indices=True)
    assert [part.tolist() for part in found] == [[11, 2**53 + 1], [2, 3], [4, 0]]
    assert_same(xp.setdiff1d(ours, theirs), np.uint64([2**60 + 3, 2**64 - 1]))
    assert_same(xp.isin(theirs, ours), [True, False, False, False, True])
