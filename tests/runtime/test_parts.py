"""Sorts, scans, transforms and what builds on them, of more than a kernel can bind."""

import numpy as np
import pytest
from size_cases import bindings
from support import assert_close, assert_same, put, sample

import xgpu as xp
from xgpu import ext

# As on a real device, a workgroup's share of a line is smaller than a buffer.
SEGMENT = 64 << 10
NBYTES = 9 * SEGMENT


@pytest.fixture(scope="module", autouse=True)
def eight_bindings():
    with bindings(8, SEGMENT):
        yield


def too_many(shape, dtype, seed=0, *, small=False):
    """Values that span more buffers than can be bound. The extent given as -1 makes them so."""
    missing = -(-NBYTES // (np.dtype(dtype).itemsize * -int(np.prod(shape)))) | 1
    return sample(tuple(missing if n == -1 else n for n in shape), dtype, seed, small=small)


def with_ties(shape, dtype):
    """Each value occurs many times, and they differ in every byte."""
    pool = sample(500, dtype)
    if pool.dtype.kind in "fc":
        pool[:4] = np.nan, 0.0, -0.0, np.inf
    return pool[too_many(shape, f"u{pool.itemsize}").astype("u8") % len(pool)]


def stable_order(values, axis, descending):
    if descending:
        values = -values if values.dtype.kind in "fc" else ~values
    return np.argsort(values, axis, stable=True)


@pytest.mark.parametrize(
    ("shape", "dtype", "axis", "layout", "descending"),
    [
        ((-1, 101), "float32", 1, "contiguous", False),
        ((-1, 4001), "float32", 1, "contiguous", True),
        ((4001, -1), "float32", 0, "strided", False),
        ((-1, 2001), "int64", 1, "reversed", True),
        ((2, -1), "float32", 1, "contiguous", False),
        ((-1,), "float32", 0, "offset", True),
        ((-1,), "complex64", 0, "contiguous", False),
    ],
)
def test_sorts_are_stable(shape, dtype, axis, layout, descending):
    values = with_ties(shape, dtype)
    x, order = put(values, layout), stable_order(values, axis, descending)
    assert_same(xp.argsort(x, axis=axis, descending=descending), order)
    ordered = ext.gather(xp.sort(x, axis=axis, descending=descending))
    assert ordered.tobytes() == np.take_along_axis(values, order, axis).tobytes()


def test_each_part_of_many_rows_is_sorted_once():
    rows = SEGMENT // (8 * 4000)

    def dispatches(parts):
        x = put(sample((parts * rows, 4000), "float32"))
        with ext.record() as ledger:
            ext.evaluate(xp.argsort(x))
        return ledger.dispatches

    assert dispatches(8) == 8 * dispatches(1)


@pytest.mark.parametrize(
    ("shape", "dtype", "axis", "layout"),
    [
        ((-1, 101), "float32", 1, "contiguous"),
        ((-1, 4000), "float32", 1, "reversed"),
        ((-1, 9001), "float32", 1, "contiguous"),
        ((-1,), "float32", 0, "contiguous"),
        ((-1,), "float32", 0, "offset"),
        ((-1,), "int64", 0, "strided"),
        ((-1, 3), "float32", 0, "contiguous"),
        ((-1, 70), "float32", 0, "contiguous"),
        ((5, -1), "float32", 0, "contiguous"),
        ((2, -1, 70), "float32", 1, "transposed"),
        ((2, 5, -1), "int64", 1, "contiguous"),
    ],
)
def test_running_sums(shape, dtype, axis, layout):
    values = too_many(shape, dtype, small=dtype == "float32")
    x = put(values, layout)
    for initial in (False, True):
        expected = np.cumulative_sum(values, axis=axis, include_initial=initial)
        assert_same(xp.cumulative_sum(x, axis=axis, include_initial=initial), expected)


def test_a_long_scan_has_the_bits_that_it_has_whole():
    values = too_many((-1,), "float32")
    in_parts = ext.gather(xp.cumulative_sum(put(values)))
    with bindings(8, 2 * NBYTES):
        assert_same(xp.cumulative_sum(put(values)), in_parts)


def test_a_running_product_keeps_its_exponent_from_one_buffer_to_the_next():
    values = np.ones(NBYTES // 4, "f4")
    values[[5, 6, -20, -19, -10, -9, -8]] = np.exp2([100, 100, -100, -100, -np.inf, 100, 100])
    with np.errstate(over="ignore"):
        expected = np.cumprod(values, dtype="f8").astype("f4")
    assert_same(xp.cumulative_prod(put(values)), expected)


def test_fused_work_around_the_parts(fusion):
    fusion("always")
    values = too_many((5, -1), "float32", small=True)
    x = put(values)
    assert_same(xp.cumulative_sum(x + 1, axis=0) * 2, np.cumsum(values + 1, 0) * 2)
    assert_same(xp.cumulative_sum(x + 1, axis=1) * 2, np.cumsum(values + 1, 1) * 2)
    assert_same(xp.sort(-x, axis=0) + 1, np.sort(-values, 0) + 1)


@pytest.mark.parametrize(
    ("name", "shape", "dtype", "options"),
    [
        ("fft", (-1, 64), "complex64", {}),
        ("fft", (-1, 2000), "complex64", {"n": 16}),
        ("ifft", (64, -1), "complex64", {"axis": 0}),
        ("fft", (2, 37, -1), "complex64", {"axis": 1}),
        ("fft", (8192, -1), "complex64", {"axis": 0}),
        ("rfft", (60, -1), "float32", {"axis": 0}),
        ("irfft", (33, -1), "complex64", {"axis": 0}),
        ("rfft2", (-1, 512), "float32", {"s": (288, 512)}),
    ],
)
@pytest.mark.parametrize("tiled", [False, True])
def test_transforms(name, shape, dtype, options, tiled, monkeypatch):
    monkeypatch.setattr("xgpu._primitives.fft.transform.MIN_TILED_SIZE", 0 if tiled else 2**31)
    values = too_many(shape, dtype)
    expected = getattr(np.fft, name)(values, **options)
    assert_close(getattr(xp.fft, name)(put(values), **options), expected, 8, abs(expected).max())


def test_unique():
    values = too_many((-1,), "float32")
    values[::3] = np.round(values[::3], 2)
    for found, expected in zip(xp.unique_all(put(values)), np.unique_all(values), strict=True):
        assert_same(found, expected)
    assert_same(xp.unique_values(put(values)), np.unique(values))


@pytest.mark.parametrize("dtype", ["float32", "int64"])
def test_searches(dtype):
    values = with_ties((-1,), dtype)
    table = np.sort(values)
    x, ascending = put(values), put(table)
    assert_same(xp.searchsorted(ascending, x), np.searchsorted(table, values))
    found = xp.searchsorted(ascending, ascending[-9:], side="right")
    assert_same(found, np.searchsorted(table, table[-9:], "right"))
    found = xp.searchsorted(ascending[::999], x)
    assert_same(found, np.searchsorted(table[::999], values))


def test_membership():
    members, values = too_many((-1,), "float32"), too_many((-1,), "float32", 1)
    values[::3] = members[::3]
    assert_same(xp.isin(put(values), put(members)), np.isin(values, members))


def test_masks():
    mask = too_many((-1, 1001), "bool")
    values = sample(mask.shape, "int16")
    x, chosen = put(values), put(mask)
    for found, expected in zip(xp.nonzero(chosen), np.nonzero(mask), strict=True):
        assert_same(found, expected)
    assert_same(x[chosen], values[mask])
    assert_same(xp.flip(x)[chosen], np.flip(values)[mask])
    assert_same(chosen[chosen], mask[mask])
    assert_same(x[:, 7][chosen[:, 0]], values[:, 7][mask[:, 0]])


@pytest.mark.parametrize(("shape", "axis"), [((-1,), None), ((-1, 100), 1), ((4, -1), 0)])
def test_quantiles(shape, axis):
    values = too_many(shape, "float32")
    levels = np.float32([0, 0.3, 0.99])
    x = put(values)
    assert_same(xp.median(x, axis), np.median(values, axis))
    expected = np.quantile(values, levels.astype("f8"), axis)
    assert_close(xp.quantile(x, levels, axis), expected, scale=1, dtype="float32")
    values.flat[::7] = np.nan
    assert_same(xp.nanmedian(put(values), axis), np.nanmedian(values, axis))


def test_counts():
    labels = too_many((-1,), "uint32") % 200
    weights = sample(labels.shape, "float32", small=True)
    x = put(labels)
    assert_same(xp.bincount(x), np.bincount(labels))
    assert_same(xp.bincount(x, put(weights)), np.bincount(labels, weights))
    # The exact sums of so many bins would not fit one binding.
    assert_same(xp.bincount(x * 30, put(weights)), np.bincount(labels * 30, weights))
    assert_same(xp.repeat(put(weights), x % 3), np.repeat(weights, labels % 3))


@pytest.mark.parametrize(
    ("shape", "dtype", "layout"),
    [
        ((-1, 20), "float32", "contiguous"),
        ((2, 4917, 30), "float32", "transposed"),
        ((-1, 3), "complex64", "strided"),
        # Its stacked triangles are factored in blocks too.
        ((21_000, 30), "float32", "contiguous"),
    ],
)
def test_tall_matrices_are_factored_by_blocks_of_rows(shape, dtype, layout):
    rng = np.random.default_rng(0)
    values = rng.standard_normal(too_many(shape, dtype).shape if -1 in shape else shape)
    values = (values * (1 + 2j) if dtype == "complex64" else values).astype(dtype)
    x, identity, bound = put(values, layout), np.eye(shape[-1]), 100 * np.finfo("f4").eps
    q, r = map(ext.gather, xp.linalg.qr(x))
    u, s, vh = map(ext.gather, xp.linalg.svd(x, full_matrices=False))
    for basis, rebuilt in (q, q @ r), (u, u * s[..., None, :] @ vh):
        assert np.abs(basis.conj().mT @ basis - identity).max() < bound
        assert np.linalg.norm(rebuilt - values) < bound * np.linalg.norm(values)
    assert np.array_equal(r, np.triu(r))
    assert np.allclose(ext.gather(xp.linalg.svdvals(x.mT)), np.linalg.svdvals(values), rtol=bound)


@pytest.mark.parametrize("axis", [None, 0, 1])
@pytest.mark.parametrize("dtype", ["float32", "complex64"])
def test_variances(dtype, axis):
    values = too_many((-1, 101), dtype, small=True)
    expected = np.var(values.astype("c16"), axis).astype("f4")
    assert np.allclose(ext.gather(xp.var(put(values), axis=axis)), expected, rtol=1e-5, atol=0)
